"""The rounds of `auto`: pseudo-label the target, score each row again from all the others in each view, and repeat."""

from typing import NamedTuple

import numpy as np

from textda import progress
from textda.learners.auto.prior import ClassPrior
from textda.learners.auto.quantifiers import trust
from textda.learners.auto.ridge import TargetRidge
from textda.learners.auto.stack import Stack

IGNORED = 1e4  # the noise variance of a row that is scored, but not learned from


class Adaptation(NamedTuple):
    """The outcome of the rounds. A row's calibrated score is the stack's intercept plus the sum over the views.

    Attributes
    ----------
    coefs : list of ndarray
        Each view's adapted linear model, multiplied by its scale.
    held_out : list of ndarray of shape (n_target, n_classes)
        Each view's part of the target rows' scores, without the row's own pseudo-label.
    """

    coefs: list[np.ndarray]
    held_out: list[np.ndarray]


def co_train(stack: Stack, prior: ClassPrior, is_drawn: np.ndarray, n_rounds: int) -> Adaptation:
    """Adapt the views to the target, and keep `prior` up to date. `is_drawn` marks a uniform sample of the target.

    Each view's correction has a mean of zero over the target: it moves rows relative to each other, and leaves the
    class prior to `prior`.
    """
    scales, first = stack.scales, stack.view_scores
    coefs = [float(scale) * each.coef for scale, each in zip(scales, stack.posteriors, strict=True)]
    held_out = [scale * each for scale, each in zip(scales, first, strict=True)]
    prior.update(stack.target_scores)
    if not (is_drawn.any() and n_rounds):
        return Adaptation(coefs, held_out)

    learning = [(view, each.uncertainty) for view, each in enumerate(stack.posteriors) if each.uncertainty]
    noise = np.where(is_drawn | prior.given.any(axis=1), 1, IGNORED)  # a chosen row teaches by its label or not at all
    ridges = [TargetRidge(each.covariance, noise) for _, each in learning]
    steps = trust(is_drawn.sum()) * (1 - prior.evidence.likeness) * scales  # with no shift, rounds add only noise
    with progress.step("Self-training", n_rounds) as advance:
        for done in range(1, n_rounds + 1):
            pseudo_labels = prior.pseudo_labels(stack.intercept + sum(held_out), is_last=done == n_rounds)
            for (view, uncertainty), ridge in zip(learning, ridges, strict=True):
                residuals = pseudo_labels - first[view]
                residuals -= residuals[is_drawn].mean(axis=0)
                correction = steps[view] * ridge.held_out(residuals)
                mean = correction[is_drawn].mean(axis=0)
                held_out[view] = scales[view] * first[view] + correction - mean
                if done == n_rounds:
                    coefs[view] += uncertainty.update(float(steps[view]) * ridge.duals(residuals))
                    coefs[view][-1] -= mean
            prior.update(stack.intercept + sum(held_out))
            advance(1)
    return Adaptation(coefs, held_out)
