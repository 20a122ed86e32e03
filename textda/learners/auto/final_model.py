"""What `auto` keeps of a fit: one linear model whose confidence is calibrated, and what it expects of the target."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from textda.estimator import Matrix
from textda.learners.auto.calibration import inverse_temperature, probability_of
from textda.learners.auto.cascade import fit_cascade
from textda.learners.auto.co_training import Adaptation, PriorMatcher
from textda.learners.auto.quantifiers import SHARPNESS, trust
from textda.learners.auto.ridge import scores
from textda.learners.auto.source_model import SourceModel
from textda.learners.auto.training import TrainingViews
from textda.numerics.class_prior import LEAST_SHARE, completed_mix, offsets_for_counts

SHORT_SHARE = 0.05  # a row with fewer terms than all but this share of the fitted ones gets less confidence
LEAST_OVERLAP = 0.25  # below this overlap of the domains in every view, confidence falls to chance
EXCLUDED = -1e4  # the bias of a class whose stated share is 0


class FinalModel:
    """Sets the last biases and the temperature. Its attributes are those of `AutoAdapter`, less the underscore."""

    def __init__(
        self, training: TrainingViews, source: SourceModel, adapted: Adaptation, matcher: PriorMatcher
    ) -> None:
        self._training, self._source, self._adapted = training, source, adapted
        self._biases, self._inverse_temperature = adapted.biases, 1 / SHARPNESS
        self._excluded = np.where(matcher.stated == 0, EXCLUDED, 0)
        self._fitted = [scores(view.target, coef) for view, coef in zip(training.views, adapted.coefs, strict=True)]
        first, has_target = training.views[0], len(training.rows.target) > 0
        rows: Matrix = first.target if has_target else first.labelled
        self.short_length = float(np.quantile(rows.getnnz(axis=1), SHORT_SHARE)) if sparse.issparse(rows) else 0.0
        self.class_mix, self.overlap = matcher.prior, 1.0
        self.expected_accuracy = float(softmax(source.held_out + self._biases, axis=1).max(axis=1).mean())
        if has_target:
            self._calibrate_on_target(matcher)

    def weights(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Return the first view's coefficients, the intercept, and the second view's coefficients if there is one."""
        training, source, scale = self._training, self._source, SHARPNESS * self._inverse_temperature
        coefs = self._adapted.coefs
        intercept = scale * source.biases + self._inverse_temperature * self._biases + self._excluded
        intercept += scale * sum(each[-1] for each in coefs)
        # A sparse product would copy any other layout at each call.
        coef = np.multiply(scale, coefs[0][:-1], order="C").T
        if training.term_weights is None:
            coef = coef / training.norm
            intercept -= coef @ training.centre
        vector_coef = scale * (coefs[1][:-1] + source.name_coef).T if len(coefs) > 1 else None
        return coef, intercept, vector_coef

    def cascade(self) -> tuple[float, np.ndarray, float] | None:
        """Return the words' own model and its threshold, or None if there is no second view to spare."""
        if len(self._fitted) == 1 or not len(self._fitted[0]) or self._training.term_weights is None:
            return None
        fitted, held_out = (
            (
                SHARPNESS * self._inverse_temperature * (parts[0] - self._adapted.coefs[0][-1]),
                softmax(self._inverse_temperature * self._logits(parts) + self._excluded, axis=1),
            )
            for parts in (self._fitted, self._adapted.held_out)
        )
        scale, biases, threshold = fit_cascade(fitted, held_out)
        return scale, biases + self._excluded, threshold

    def _logits(self, view_scores: list[np.ndarray]) -> np.ndarray:
        return SHARPNESS * (self._source.fixed_scores + sum(view_scores)) + self._biases

    def _calibrate_on_target(self, matcher: PriorMatcher) -> None:
        training, stated, reliance = self._training, matcher.stated, trust(len(self._training.rows.target))
        weights = training.multiplicities * length_factor(training.views[0].target, self.short_length) + 1e-12
        if (stated > 0).any():
            offsets = offsets_for_counts(self._logits(self._fitted), matcher.prior, weights)
            self._biases = self._biases + reliance * offsets
        logits = self._logits(self._fitted)
        shares = np.average(softmax(self._logits(self._adapted.held_out), axis=1), axis=0, weights=weights)

        # Self-trained scores are confident whether or not they are right. So the expected accuracy is the mean
        # probability that the source's model gives the chosen labels, at the target's offset and prior.
        offsets = self._biases / SHARPNESS + (1 - 1 / SHARPNESS) * np.log(matcher.prior + LEAST_SHARE)
        accuracy = probability_of(self._source.target_scores + offsets, logits.argmax(axis=1)).mean()

        # Far from every labelled row a model extrapolates, and its calibration says nothing.
        self.overlap = max(view.overlap() for view in training.views)
        known = min(self.overlap / LEAST_OVERLAP, 1) ** 2
        self.class_mix = completed_mix(stated, known * shares + (1 - known) * matcher.evidence.source_prior)
        self.expected_accuracy = float(known * accuracy + (1 - known) / np.sum(stated != 0))
        self._inverse_temperature *= (SHARPNESS * inverse_temperature(logits, self.expected_accuracy)) ** reliance


def length_factor(X: Matrix, short_length: float) -> np.ndarray:
    """Return a factor for each row's logits, which is below 1 for one far shorter than those of calibration."""
    if not short_length:
        return np.ones(X.shape[0])
    return np.minimum((np.diff(X.indptr) + 1) / (short_length + 1), 1)
