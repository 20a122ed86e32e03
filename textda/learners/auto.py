"""The default method: leave-one-out self-training, held to an estimate of the target's class mix."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from textda import progress
from textda.estimator import DomainClassifier, Matrix, check_count
from textda.learners.class_mix import LEAST_SHARE, offsets_for_labels, offsets_for_mix, stated_mix
from textda.learners.counting import MixCounter, spread
from textda.learners.dual import ResumableModel
from textda.learners.leave_one_out import SourceRidge, TargetRidge
from textda.learners.term_weights import telling_terms, weighted

SHARPNESS = 2.5  # of soft labels, per standard deviation of the scores
CONFIDENCE = 4.0  # of reported probabilities, per unit of score
COST = 0.5  # of a squared error: a ridge penalty of 1
LABELLED_WEIGHT = 4.0  # of a labelled target row
FEWEST_TARGET_ROWS = 20  # fewer say too little about their domain to adapt to
TOLERANCE = 0.005


class AutoAdapter(DomainClassifier):
    """Relabel each target row from all other rows, in the class mix that both domains agree on.

    Parameters
    ----------
    class_mix : mapping of class to share, or None
        The target's class mix. None estimates it.
    n_rounds : int
        Rounds of relabelling.
    sample_size : int
        The rounds use at most about this many rows of each domain. The final model learns from all rows.
    random_state : int, RandomState or None

    Attributes
    ----------
    class_mix_ : ndarray of shape (n_classes,)
    term_weights_ : ndarray of shape (n_features,)
    coef_ : ndarray of shape (n_classes, n_features)
        Applies to rows that are multiplied by `term_weights_` and scaled to unit length.
    """

    def __init__(
        self,
        class_mix: Mapping[Any, float] | None = None,
        n_rounds: int = 12,
        sample_size: int = 3_000,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.class_mix = class_mix
        self.n_rounds = n_rounds
        self.sample_size = sample_size
        self.random_state = random_state

    def fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        sample_domain: ArrayLike | None = None,
        from_target: np.ndarray | None = None,
    ) -> Self:
        """`from_target` marks those labelled rows (`sample_domain >= 0`) that were drawn from the target."""
        check_count("n_rounds", self.n_rounds)
        check_count("sample_size", self.sample_size, least=FEWEST_TARGET_ROWS)
        X, is_labelled = self._fit_input(X, sample_domain)
        X, rng = sparse.csr_matrix(X, dtype=np.float32), check_random_state(self.random_state)
        codes = self._encode_labels(y, is_labelled)
        labels = np.zeros((X.shape[0], len(self.classes_)), dtype=np.float32)
        labels[is_labelled, codes] = 1
        mix = None if self.class_mix is None else stated_mix(self.class_mix, self.classes_.tolist())
        in_target = ~is_labelled if from_target is None else ~is_labelled | from_target
        target = rng.permutation(np.flatnonzero(in_target & (X.getnnz(axis=1) > 0)))
        can_adapt = len(target) >= FEWEST_TARGET_ROWS
        in_source = ~in_target if can_adapt else is_labelled

        self.term_weights_ = telling_terms(X, labels * in_source[:, None])
        fit = _Fit(X, weighted(X, self.term_weights_), labels, in_source, self.sample_size, rng)
        if can_adapt:
            offsets, self.class_mix_ = fit.adapt(target, mix, self.n_rounds)
        else:
            offsets, self.class_mix_ = fit.keep_to_source(target, mix)
        self.coef_, self.intercept_ = CONFIDENCE * fit.model.coef, CONFIDENCE * (fit.model.intercept + offsets)
        return self

    def predict_proba(self, X: Matrix) -> np.ndarray:
        """The probability of each of `classes_`, for each row."""
        X = weighted(sparse.csr_matrix(self._new_input(X), dtype=np.float32), self.term_weights_)
        return softmax(X @ self.coef_.T + self.intercept_.astype(np.float64), axis=1)


class _Fit:
    """A ridge model of the source, to which `adapt` adds the target. Both ways return offsets and the class mix."""

    def __init__(
        self,
        plain: sparse.csr_matrix,
        X: sparse.csr_matrix,
        labels: np.ndarray,
        in_source: np.ndarray,
        sample_size: int,
        rng: np.random.RandomState,
    ) -> None:
        self.plain, self.X, self.labels, self.sample_size = plain, X, labels, sample_size
        self.source_mix = labels[in_source].mean(axis=0, dtype=np.float64)
        self.source = _sample_by_class(np.flatnonzero(in_source), labels.argmax(axis=1), sample_size, rng)
        self.targets, self.costs = labels - self.source_mix, COST * in_source
        self.model = ResumableModel(X, labels.shape[1], hinge=False, rng=rng)
        self.model.solve(self.targets, self.costs, TOLERANCE)

    def keep_to_source(self, target: np.ndarray, mix: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        labels = self.labels[self.source]
        held_out = SourceRidge(self.X[self.source], self.targets[self.source].astype(np.float32), 1.0).held_out
        offsets = -(labels / labels.sum(axis=0)).mean(axis=1) @ held_out  # midway between the classes
        if mix is not None:
            return offsets + np.log(mix + LEAST_SHARE) / CONFIDENCE, mix
        if not len(target):
            return offsets, self.source_mix
        return offsets, softmax(CONFIDENCE * (self.model.scores(self.X[target]) + offsets), axis=1).mean(axis=0)

    def adapt(self, target: np.ndarray, stated: np.ndarray | None, n_rounds: int) -> tuple[np.ndarray, np.ndarray]:
        is_known = self.labels.any(axis=1)
        weights = np.where(is_known, LABELLED_WEIGHT, 1.0)
        # Labelled rows join the sample, up to half of it.
        preferred = is_known[target] & (np.cumsum(is_known[target]) <= self.sample_size // 2)
        sample, rest = np.split(target[np.argsort(~preferred, kind="stable")], [self.sample_size])
        known, scores = is_known[sample], self.model.scores(self.X[sample])
        ridge = TargetRidge(self.X[self.source], self.X[sample], scores, 1 / weights[sample])
        counter = None
        if stated is None:
            counter = MixCounter(
                normalize(self.plain[self.source]), self.labels[self.source], normalize(self.plain[sample])
            )
        mix = counted = counter.first_mix if counter else np.asarray(stated)
        with progress.step("Self-training", n_rounds) as advance:
            for _ in range(n_rounds):
                soft = self._soft_labels(sample, scores, scores, mix)
                scores = ridge.held_out(soft - self.source_mix)
                if counter:
                    mix = counted = counter.recount(soft, counted)
                    if known.any():
                        mix = _corrected_mix(scores, counted, known, self.labels[sample][known])
                advance(1)
        soft = self._soft_labels(sample, scores, scores, mix)
        shift = self.source_mix + ridge.intercept(soft - self.source_mix)
        self._add(sample, soft - shift, weights)
        if len(rest):
            self._add(
                rest,
                self._soft_labels(rest, self.model.scores(self.X[rest]) + shift - self.source_mix, scores, mix) - shift,
                weights,
            )
        # Boundaries are set on held-out scores, which is how new documents will score.
        residuals = self.targets[sample] - self.model.scores(self.X[sample])
        return _boundaries(self.targets[sample] - residuals / ridge.residual_shares, mix), mix

    def _soft_labels(
        self, rows: np.ndarray, scores: np.ndarray, sample_scores: np.ndarray, mix: np.ndarray
    ) -> np.ndarray:
        soft = softmax(SHARPNESS / spread(sample_scores) * (scores + _boundaries(sample_scores, mix)), axis=1)
        return np.where(self.labels[rows].any(axis=1, keepdims=True), self.labels[rows], soft)

    def _add(self, rows: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
        self.targets[rows], self.costs[rows] = targets, COST * weights[rows]
        self.model.solve(self.targets, self.costs, TOLERANCE)


def _boundaries(scores: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """What to add to the scores so that the soft labels have the given mix."""
    sharpness = SHARPNESS / spread(scores)
    return offsets_for_mix(sharpness * scores, mix) / sharpness


def _corrected_mix(scores: np.ndarray, mix: np.ndarray, known: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mix once the boundaries have moved towards the labelled rows, however those were chosen."""
    centred = scores + _boundaries(scores, mix)
    centred += offsets_for_labels(CONFIDENCE * centred[known], labels) / CONFIDENCE
    return softmax(SHARPNESS / spread(scores) * centred, axis=1).mean(axis=0)


def _sample_by_class(rows: np.ndarray, codes: np.ndarray, size: int, rng: np.random.RandomState) -> np.ndarray:
    """At most `size` rows, taken from the classes in turn so that rare ones keep all of theirs."""
    rows = rng.permutation(rows)
    turn = np.empty(len(rows), dtype=int)
    for code in np.unique(codes[rows]):
        turn[codes[rows] == code] = np.arange(np.sum(codes[rows] == code))
    return rows[np.argsort(turn, kind="stable")[: max(size, np.sum(turn == 0))]]
