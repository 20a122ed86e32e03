"""A method as one estimator: embeddings, then a learner."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.utils.validation import has_fit_parameter

from textda.estimator import Matrix, check_rows, source_mask, source_values


class Chain(BaseEstimator):
    """What `make_method` returns.

    Parameters
    ----------
    embeddings : list of transformers
    learner : estimator whose `fit` takes `sample_domain`
    harmonic : HarmonicFunction or None
        If given, it labels new rows from the fitted target rows, in place of the embeddings and the learner.
    """

    def __init__(self, embeddings: list[Any], learner: Any, harmonic: Any = None) -> None:
        self.embeddings = embeddings
        self.learner = learner
        self.harmonic = harmonic

    def check_size(self, n_rows: int) -> None:
        for step in self.embeddings:
            check_rows(step, n_rows)

    def fit(
        self, X: Matrix, y: ArrayLike, sample_domain: ArrayLike | None = None, from_target: np.ndarray | None = None
    ) -> Self:
        """`from_target` marks the labelled rows that were drawn from the target, for a learner that can use that."""
        self.check_size(X.shape[0])
        self.embeddings_, embedded = [clone(step) for step in self.embeddings], X
        for step in self.embeddings_:
            embedded = step.fit_transform(embedded, sample_domain=sample_domain)
        return self._fit_learner(X, embedded, y, sample_domain, from_target)

    def resized(self, n_components: int, X: Matrix, y: ArrayLike, sample_domain: ArrayLike | None) -> "Chain":
        """This chain with another dimension of its MMDE or MVU, from the same solve. Give the data of `fit`."""
        other = copy.copy(self)
        other.embeddings_ = [copy.copy(self.embeddings_[0]).set_params(n_components=n_components)]
        return other._fit_learner(X, other.transform(X), y, sample_domain, None)

    def transform(self, X: Matrix) -> Matrix:
        """The rows as the learner sees them."""
        for step in self.embeddings_:
            X = step.transform(X)
        return X

    def predict(self, X: Matrix) -> np.ndarray:
        if self.harmonic_ is None:
            return self.learner_.predict(self.transform(X))
        values = self.harmonic_.predict(X)
        return values if is_regressor(self.learner_) else self.classes_[values.argmax(axis=1)]

    def predict_proba(self, X: Matrix) -> np.ndarray:
        if self.harmonic_ is not None:
            values = np.maximum(self.harmonic_.predict(X), 0)
            return values / values.sum(axis=1, keepdims=True)
        if hasattr(self.learner_, "predict_proba"):
            return self.learner_.predict_proba(self.transform(X))
        return self._one_hot(self.predict(X))

    def _fit_learner(
        self, X: Matrix, embedded: Matrix, y: ArrayLike, sample_domain: ArrayLike | None, from_target: np.ndarray | None
    ) -> Self:
        is_source = source_mask(sample_domain, X.shape[0])
        known = source_values(y, is_source)
        hidden = np.repeat(known[:1], len(is_source), axis=0)  # a user's estimator is never shown a target label
        hidden[is_source] = known
        self.learner_, self.harmonic_ = clone(self.learner, safe=False), None
        extra = {"from_target": from_target} if has_fit_parameter(self.learner_, "from_target") else {}
        self.learner_.fit(embedded, hidden, sample_domain=sample_domain, **extra)
        self.classes_ = np.unique(known)
        if self.harmonic is not None:
            clamped = is_source if is_source.all() else ~is_source
            predicted = self.learner_.predict(embedded[clamped])
            values = predicted.reshape(len(predicted), -1) if is_regressor(self.learner_) else self._one_hot(predicted)
            self.harmonic_ = clone(self.harmonic).fit(X[clamped], values)
        return self

    def _one_hot(self, labels: np.ndarray) -> np.ndarray:
        return (np.asarray(labels)[:, None] == self.classes_).astype(np.float64)
