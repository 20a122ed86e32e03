"""Non-negative features from any embedding, so that multinomial naive Bayes can follow it."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import TransformerMixin

from textda.estimator import DomainEstimator, Matrix


class NonNegative(TransformerMixin, DomainEstimator):
    """Split each coordinate z into max(z, 0) and max(-z, 0).

    Nothing is lost: the first half of the output minus the second is the input, and norms are unchanged. Unlike
    a shift by the minimum, the split holds for new rows of any size and does not hang on an outlier.
    """

    def fit(self, X: Matrix, y: object = None, sample_domain: ArrayLike | None = None) -> Self:
        """Note the width of `X`. There is nothing to learn."""
        self._fit_input(X, sample_domain)
        return self

    def transform(self, X: Matrix) -> Matrix:
        """The positive parts of each row, followed by its negative parts."""
        X = self._new_input(X)
        if sparse.issparse(X):
            return sparse.hstack([X, -X], format="csr").maximum(0)
        return np.maximum(np.hstack([X, -X]), 0)
