"""From the adapted views to what a fit keeps: one predictor with calibrated confidence, and what it expects."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from textda.learners.auto.calibration import inverse_temperature
from textda.learners.auto.cascade import fit_cascade
from textda.learners.auto.co_training import Adaptation
from textda.learners.auto.confidence import Expectation, expect, familiarity
from textda.learners.auto.inputs import TermInput
from textda.learners.auto.predictor import Cascade, Predictor, length_factor
from textda.learners.auto.prior import ClassPrior
from textda.learners.auto.quantifiers import SHARPNESS, trust
from textda.learners.auto.ridge import scores
from textda.learners.auto.stack import Stack
from textda.learners.auto.training import Training
from textda.learners.auto.views import View
from textda.numerics.class_prior import completed_mix

SHORT_SHARE = 0.05  # a row with fewer terms than all but this share of the fitted ones gets less confidence


class Outcome:
    """Sets the temperature, and builds the predictor.

    Attributes
    ----------
    class_mix, overlap
        As in `AutoAdapter`.
    expectation : Expectation
    """

    def __init__(
        self, training: Training, views: Sequence[View], stack: Stack, prior: ClassPrior, adapted: Adaptation
    ) -> None:
        self._training, self._views, self._stack, self._prior, self._adapted = training, views, stack, prior, adapted
        self._fitted = [scores(view.target, coef) for view, coef in zip(views, adapted.coefs, strict=True)]
        self._inverse_temperature, self._short_length = 1 / SHARPNESS, 0.0
        first, rows = training.inputs[0], training.rows
        weights = rows.multiplicities
        if isinstance(first, TermInput):
            lengths = np.diff(first.X.indptr)[rows.target if len(weights) else rows.labelled]
            self._short_length = float(np.quantile(lengths, SHORT_SHARE))
            weights = weights * length_factor(first.X[rows.target], self._short_length)
        self.class_mix, self.overlap = prior.shares, 1.0
        if len(weights):
            self._calibrate_on_target(weights)
        else:
            confidence = softmax(stack.held_out + prior.biases, axis=1).max(axis=1)
            self.expectation = Expectation.around(confidence.mean(), 0, len(confidence))

    def predictor(self, with_cascade: bool) -> Predictor:
        """Add up the views of each input, and return the record that predicts."""
        scale = SHARPNESS * self._inverse_temperature
        intercept = scale * self._stack.intercept + self._inverse_temperature * self._prior.biases
        parts = []
        for each in self._training.inputs:
            coef = self._of_input(each, self._adapted.coefs, (each.width + 1, len(intercept)))
            part, offset = each.part(scale * coef[:-1])
            parts.append(part)
            intercept = intercept + scale * coef[-1] + offset
        can_spare = len(parts) > 1 and parts[0].term_weights is not None and len(self._training.rows.target)
        cascade = self._cascade() if with_cascade and can_spare else None
        return Predictor(parts, intercept + self._prior.exclusions, cascade, self._short_length)

    def _of_input(self, wanted: object, values: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
        """Sum the values, one for each view, of the views that read an input."""
        own = (value for view, value in zip(self._views, values, strict=True) if view.input is wanted)
        return sum(own, np.zeros(shape, dtype=np.float32))

    def _cascade(self) -> Cascade:
        terms, exclusions = self._training.inputs[0], self._prior.exclusions
        constant = self._of_input(terms, [coef[-1] for coef in self._adapted.coefs], exclusions.shape)
        fitted, held_out = (
            (
                SHARPNESS * self._inverse_temperature * (self._of_input(terms, parts, parts[0].shape) - constant),
                softmax(self._inverse_temperature * self._logits(parts) + exclusions, axis=1),
            )
            for parts in (self._fitted, self._adapted.held_out)
        )
        scale, biases, threshold = fit_cascade(fitted, held_out)
        return Cascade(scale, biases + exclusions, threshold)

    def _logits(self, view_scores: list[np.ndarray]) -> np.ndarray:
        return SHARPNESS * (self._stack.intercept + sum(view_scores)) + self._prior.biases

    def _calibrate_on_target(self, weights: np.ndarray) -> None:
        prior, is_drawn = self._prior, self._training.rows.is_drawn
        prior.hold_to_stated(self._stack.intercept + sum(self._fitted), weights)
        logits = self._logits(self._fitted)
        guesses = softmax(self._logits(self._adapted.held_out), axis=1)
        shares = np.average(np.where(prior.given.any(axis=1, keepdims=True), prior.given, guesses), 0, weights)
        self.overlap = max(view.overlap for view in self._views)
        known = familiarity(self.overlap)
        self.class_mix = completed_mix(prior.stated, known * shares + (1 - known) * prior.evidence.source_prior)
        self.expectation = expect(self._stack, prior, logits.argmax(axis=1), is_drawn, self.overlap)
        factor = SHARPNESS * inverse_temperature(logits[is_drawn], self.expectation.accuracy)
        self._inverse_temperature *= factor ** trust(is_drawn.sum())
