"""The rounds of `auto`: label each target row from all other rows, hold the labels to the class mix, and repeat."""

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.preprocessing import normalize

from textda import progress
from textda.learners.auto.leave_one_out import SourceRidge, TargetRidge
from textda.learners.auto.mix_estimate import MixEstimator
from textda.learners.auto.term_weights import weighted
from textda.numerics.class_prior import LEAST_SHARE, offsets_for_labels, offsets_for_mix, spread
from textda.numerics.dual import ResumableModel

SHARPNESS = 2.8  # of soft labels, per standard deviation of the scores
COST = 0.5  # of a squared error: a ridge penalty of 1
LABELLED_WEIGHT = 4.0  # of a labelled target row
TOLERANCE = 0.005


class SelfTraining:
    """A ridge `model` of the source, to which `adapt` adds the target.

    `labels` is one-hot, and zero on rows without a label. `adapt` and `keep_to_source` take the target's row numbers
    and its class mix, if stated. They return what to add to the model's scores, and the class mix.
    """

    def __init__(
        self,
        X: sparse.csr_matrix,
        term_weights: np.ndarray,
        labels: np.ndarray,
        in_source: np.ndarray,
        sample_size: int,
        rng: np.random.RandomState,
    ) -> None:
        self._plain, self._X, self._labels, self._sample_size = X, weighted(X, term_weights), labels, sample_size
        self._source_mix = labels[in_source].mean(axis=0, dtype=np.float64)
        self._source = _sample_by_class(np.flatnonzero(in_source), labels.argmax(axis=1), sample_size, rng)
        self._is_known = labels.sum(axis=1) > 0
        self._weights = np.where(self._is_known & ~in_source, LABELLED_WEIGHT, 1.0)
        self._targets, self._costs = np.zeros(labels.shape), np.zeros(len(labels))
        self.model = ResumableModel(self._X, labels.shape[1], hinge=False, rng=rng)
        self._learn(in_source, labels[in_source] - self._source_mix)

    def keep_to_source(self, target: np.ndarray, stated: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        labels = self._labels[self._source]
        held_out = SourceRidge(self._X[self._source], self._targets[self._source].astype(np.float32), 1.0).held_out
        offsets = -(labels / labels.sum(axis=0)).mean(axis=1) @ held_out  # midway between the classes
        if stated is not None:
            return offsets + np.log(stated + LEAST_SHARE) / confidence(len(stated)), stated
        if not len(target):
            return offsets, self._source_mix
        scores = self.model.scores(self._X[target]) + offsets
        return offsets, softmax(confidence(len(offsets)) * scores, axis=1).mean(axis=0)

    def adapt(self, target: np.ndarray, stated: np.ndarray | None, n_rounds: int) -> tuple[np.ndarray, np.ndarray]:
        known = self._is_known[target]
        preferred = known & (np.cumsum(known) <= self._sample_size // 2)
        sample, rest = np.split(target[np.argsort(~preferred, kind="stable")], [self._sample_size])
        X = self._X[sample]
        ridge = TargetRidge(self._X[self._source], X, self.model.scores(X), 1 / self._weights[sample])
        scores, mix = self._run_rounds(sample, ridge, stated, n_rounds)
        soft = self._soft_labels(sample, scores, scores, mix)
        intercept = ridge.intercept(soft - self._source_mix)
        self._learn(sample, soft - self._source_mix - intercept)
        if len(rest):
            soft = self._soft_labels(rest, self.model.scores(self._X[rest]) + intercept, scores, mix)
            self._learn(rest, soft - self._source_mix - intercept)
        # Boundaries are set on held-out scores, which is how new documents will score.
        residuals = self._targets[sample] - self.model.scores(X)
        return _boundaries(self._targets[sample] - residuals / ridge.residual_shares, mix), mix

    def _run_rounds(
        self, sample: np.ndarray, ridge: TargetRidge, stated: np.ndarray | None, n_rounds: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The sample's last held-out scores, and its class mix."""
        if stated is None:
            source, target = normalize(self._plain[self._source]), normalize(self._plain[sample])
            estimator = MixEstimator(source, self._labels[self._source], target, self._source_mix)
        mix = counted = estimator.first_mix if stated is None else stated
        scores = ridge.source_scores
        with progress.step("Self-training", n_rounds) as advance:
            for _ in range(n_rounds):
                soft = self._soft_labels(sample, scores, scores, mix)
                scores = ridge.held_out(soft - self._source_mix)
                if stated is None:
                    counted = estimator.refine(counted, soft)
                    mix = _corrected_mix(counted, scores, self._labels[sample])
                advance(1)
        return scores, mix

    def _soft_labels(self, rows: np.ndarray, scores: np.ndarray, of_sample: np.ndarray, mix: np.ndarray) -> np.ndarray:
        soft = softmax(SHARPNESS / spread(of_sample) * (scores + _boundaries(of_sample, mix)), axis=1)
        return np.where(self._is_known[rows, None], self._labels[rows], soft)

    def _learn(self, rows: np.ndarray, targets: np.ndarray) -> None:
        self._targets[rows], self._costs[rows] = targets, COST * self._weights[rows]
        self.model.solve(self._targets, self._costs, TOLERANCE)


def confidence(n_classes: int) -> float:
    """Log odds per unit of score, in reported probabilities. Ridge scores lie closer together among more classes."""
    return 3.0 * (n_classes / 2) ** 0.4


def _boundaries(scores: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """What to add to the scores so that the soft labels have the given mix."""
    sharpness = SHARPNESS / spread(scores)
    return offsets_for_mix(sharpness * scores, mix) / sharpness


def _corrected_mix(mix: np.ndarray, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mix once the boundaries have moved towards the labelled rows. Those need not be a random sample."""
    known = labels.sum(axis=1) > 0
    if not known.any():
        return mix
    logits = SHARPNESS / spread(scores) * (scores + _boundaries(scores, mix))
    soft = softmax(logits + offsets_for_labels(logits[known], labels[known]), axis=1)
    return np.where(known[:, None], labels, soft).mean(axis=0)


def _sample_by_class(rows: np.ndarray, codes: np.ndarray, size: int, rng: np.random.RandomState) -> np.ndarray:
    """At most `size` rows, taken from the classes in turn so that rare ones keep all of theirs."""
    rows = rng.permutation(rows)
    turn = np.empty(len(rows), dtype=int)
    for code in np.unique(codes[rows]):
        turn[codes[rows] == code] = np.arange(np.sum(codes[rows] == code))
    return rows[np.argsort(turn, kind="stable")[: max(size, np.sum(turn == 0))]]
