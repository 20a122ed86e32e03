"""Weighted ridge regression with exact leave-one-out scores, read as a Gaussian process.

With G the inverse of (kernel + noise), the score of row i by a model of all other rows is y_i - (Gy)_i / G_ii
(Rasmussen and Williams 2006, section 5.4.2). The last row of every `coef` is the intercept.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import safe_sparse_dot

COMMON = 1 / 25  # columns in a larger share of the rows than this are quicker to multiply as dense ones


class Posterior(NamedTuple):
    """A ridge regression of the labelled rows, and what it leaves uncertain about the target rows.

    Attributes
    ----------
    coef : ndarray of shape (n_features + 1, n_classes)
    held_out : ndarray of shape (n_labelled, n_classes)
        The leave-one-out scores of the sampled labelled rows.
    covariance : ndarray of shape (n_target, n_target)
        The posterior covariance of the target rows' scores, in units of the noise variance.
    observed : ndarray
        The numbers of the labelled rows on which that covariance is conditioned.
    update : callable
        Maps dual coefficients of the target rows to the change that they make to `coef`.
    """

    coef: np.ndarray
    held_out: np.ndarray
    covariance: np.ndarray
    observed: np.ndarray
    update: Callable[[np.ndarray], np.ndarray]


class TargetRidge:
    """Ridge regression on the target rows' residuals, which continues from a `Posterior`, for any pseudo-labels."""

    def __init__(self, covariance: np.ndarray) -> None:
        self._inverse, _ = linalg.lapack.slauum(inverse_factor(covariance.copy(), 1.0), lower=1, overwrite_c=1)

    def duals(self, residuals: np.ndarray) -> np.ndarray:
        """Return the dual coefficients that fit the residuals."""
        return linalg.blas.ssymm(1.0, self._inverse, residuals.astype(np.float32), lower=1)

    def held_out(self, residuals: np.ndarray) -> np.ndarray:
        """Return each row's residual as the other rows predict it."""
        return residuals - self.duals(residuals) / self._inverse.diagonal()[:, None]


def inverse_factor(kernel: np.ndarray, noise: float | np.ndarray) -> np.ndarray:
    """Return the inverse of the lower Cholesky factor of `kernel + diag(noise)`. The kernel is overwritten."""
    kernel[np.diag_indices_from(kernel)] += noise
    factor = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)  # .T is LAPACK's order
    return linalg.lapack.strtri(factor, lower=1, overwrite_c=1)[0]


def inner_products(X: sparse.csr_matrix) -> np.ndarray:
    """Return the dense matrix of the rows' inner products."""
    common = X.getnnz(axis=0) > COMMON * X.shape[0]
    dense, rare = X[:, common].toarray(), X[:, ~common]
    products = dense @ dense.T
    if rare.nnz:
        products += safe_sparse_dot(rare, rare.T.tocsr(), dense_output=True)
    return products


def scores(X: np.ndarray | sparse.csr_matrix, coef: np.ndarray) -> np.ndarray:
    """Return the rows' scores under a linear model whose last row is its intercept."""
    return X @ coef[:-1] + coef[-1]
