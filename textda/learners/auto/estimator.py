"""The default method: leave-one-out self-training, held to an estimate of the target's class mix."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax
from sklearn.utils import check_random_state

from textda.estimator import DomainClassifier, Matrix, check_count
from textda.learners.auto.self_training import SelfTraining, confidence
from textda.learners.auto.term_weights import telling_terms, weighted
from textda.numerics.class_prior import FEWEST_TARGET_ROWS, stated_mix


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
        fit = SelfTraining(X, self.term_weights_, labels, in_source, self.sample_size, rng)
        if can_adapt:
            offsets, self.class_mix_ = fit.adapt(target, mix, self.n_rounds)
        else:
            offsets, self.class_mix_ = fit.keep_to_source(target, mix)
        scale = confidence(len(self.classes_))
        self.coef_, self.intercept_ = scale * fit.model.coef, scale * (fit.model.intercept + offsets)
        return self

    def predict_proba(self, X: Matrix) -> np.ndarray:
        """The probability of each of `classes_`, for each row."""
        X = weighted(sparse.csr_matrix(self._new_input(X), dtype=np.float32), self.term_weights_)
        return softmax(X @ self.coef_.T + self.intercept_.astype(np.float64), axis=1)
