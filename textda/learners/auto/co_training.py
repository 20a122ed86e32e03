"""The rounds of `auto`: pseudo-label the target, score each row again from all the others in each view, and repeat."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from textda import progress
from textda.learners.auto.quantifiers import SHARPNESS, SOURCE_PRIOR_WEIGHT, Evidence, Quantifier, trust
from textda.learners.auto.ridge import TargetRidge
from textda.learners.auto.source_model import SourceModel
from textda.numerics.class_prior import LEAST_SHARE, completed_mix, offsets_for_labels, offsets_for_mix

SLACK_ROWS = 0.25  # the biases may miss a class's share by this many rows


class Adaptation(NamedTuple):
    """The outcome of the rounds. A row's logits are SHARPNESS times the sum of its views' scores, plus `biases`.

    Attributes
    ----------
    coefs : list of ndarray
        Each view's adapted linear model, multiplied by its scale.
    held_out : list of ndarray of shape (n_target, n_classes)
        Each view's part of the target rows' scores, without the row's own pseudo-label.
    biases : ndarray of shape (n_classes,)
    """

    coefs: list[np.ndarray]
    held_out: list[np.ndarray]
    biases: np.ndarray


class PriorMatcher:
    """Finds the biases that give the target its class prior, as stated or estimated.

    `stated` has NaN for each share that is to be estimated. `labels` is one-hot on the labelled target rows, and
    zero on the others.
    """

    def __init__(self, quantifier: Quantifier, evidence: Evidence, stated: np.ndarray, labels: np.ndarray) -> None:
        self._quantifier, self.evidence, self.stated, self._labels = quantifier, evidence, stated, labels
        self._known = labels.any(axis=1)
        self._last: np.ndarray | None = None
        self.prior = completed_mix(stated, evidence.source_prior)

    def biases(self, scores: np.ndarray) -> np.ndarray:
        """Return what to add to `SHARPNESS * scores`, and update `prior`."""
        stated, evidence, logits = self.stated, self.evidence, SHARPNESS * scores
        unadapted = np.log(completed_mix(stated, evidence.source_prior) + LEAST_SHARE)
        if not len(scores):
            return unadapted
        if np.isnan(stated).any():
            self.prior = completed_mix(stated, self._estimate(scores))
        # Between well-separated classes, the last fraction of a row would push the boundary to a cluster's edge.
        slack = SLACK_ROWS / len(scores)
        start = np.log(self.prior + LEAST_SHARE) if self._last is None else self._last
        self._last = offsets_for_mix(logits, self.prior, start, slack=slack)
        biases = trust(len(scores)) * self._last + (1 - trust(len(scores))) * unadapted
        if self._known.any() and np.isnan(stated).any():
            biases = biases + offsets_for_labels((logits + biases)[self._known], self._labels[self._known])
            self.prior = completed_mix(stated, softmax(logits + biases, axis=1).mean(axis=0))
            biases = offsets_for_mix(logits, self.prior, biases, slack=slack)
        return biases

    def log_estimated_prior(self) -> np.ndarray:
        """Return the part of the biases that the estimate of the prior accounts for. It is 0 for a stated share."""
        unknown, logs = np.isnan(self.stated), np.zeros(len(self.stated))
        if unknown.any():
            shares = (self.prior + SOURCE_PRIOR_WEIGHT * self.evidence.source_prior)[unknown]
            logs[unknown] = np.log(shares / shares.mean())
        sizes = np.bincount(self.evidence.source_codes, minlength=len(logs))
        return logs * (sizes > 1)  # a class of one example is not calibrated, so only its prior holds it back

    def _estimate(self, scores: np.ndarray) -> np.ndarray:
        """Run the quantifier on the classes that are not stated to be absent."""
        present, evidence, estimate = self.stated != 0, self.evidence, np.zeros(len(self.stated))
        rows = present[evidence.source_codes]
        estimate[present] = self._quantifier(
            evidence._replace(
                target_scores=evidence.target_scores[:, present],
                adapted_scores=scores[:, present],
                source_scores=evidence.source_scores[rows][:, present],
                source_codes=(np.cumsum(present) - 1)[evidence.source_codes[rows]],
                source_sizes=evidence.source_sizes[present],
            )
        )
        return estimate


def co_train(source: SourceModel, labels: np.ndarray, matcher: PriorMatcher, n_rounds: int) -> Adaptation:
    """Adapt the views to the target. `labels` is one-hot on its labelled rows, and zero on the others.

    Each view's correction has a mean of zero over the target: it moves rows relative to each other, and leaves the
    class prior to the quantifier.
    """
    posteriors, scales = source.posteriors, source.scales
    first_scores, fixed_scores = source.view_scores, source.fixed_scores
    coefs = [float(scale) * each.coef for scale, each in zip(scales, posteriors, strict=True)]
    held_out = [scale * each for scale, each in zip(scales, first_scores, strict=True)]
    biases = matcher.biases(fixed_scores + sum(held_out))
    if not (len(labels) and n_rounds):
        return Adaptation(coefs, held_out, biases)

    ridges, known = [TargetRidge(each.covariance) for each in posteriors], labels.any(axis=1, keepdims=True)
    steps = trust(len(labels)) * (1 - matcher.evidence.likeness) * scales  # with no shift, rounds add only noise
    with progress.step("Self-training", n_rounds) as advance:
        for done in range(1, n_rounds + 1):
            logits = SHARPNESS * (fixed_scores + sum(held_out)) + biases
            if done < n_rounds:  # until the last round, an estimated prior would only confirm itself
                logits -= matcher.log_estimated_prior()
            pseudo_labels = np.where(known, labels, softmax(logits, axis=1))
            for view, (ridge, first) in enumerate(zip(ridges, first_scores, strict=True)):
                residuals = pseudo_labels - first
                residuals -= residuals.mean(axis=0)
                correction = steps[view] * ridge.held_out(residuals)
                held_out[view] = scales[view] * first + correction - correction.mean(axis=0)
                if done == n_rounds:
                    coefs[view] += posteriors[view].update(float(steps[view]) * ridge.duals(residuals))
                    coefs[view][-1] -= correction.mean(axis=0)
            biases = matcher.biases(fixed_scores + sum(held_out))
            advance(1)
    return Adaptation(coefs, held_out, biases)
