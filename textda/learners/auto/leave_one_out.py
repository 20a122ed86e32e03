"""Exact leave-one-out scores of ridge regression, on samples small enough for a kernel matrix.

With G the inverse of (kernel + penalty), row i's score by a model fitted to all other rows is y_i - (Gy)_i / G_ii.
"""

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import safe_sparse_dot

COMMON = 1 / 25  # columns in a larger share of the rows than this are quicker to multiply as dense ones


class SourceRidge:
    """Ridge regression on `source`: each source row's score without that row, and the scores of other rows."""

    def __init__(self, source: sparse.csr_matrix, targets: np.ndarray, penalty: float) -> None:
        inverse = _inverse(_kernel(source, source), penalty)
        duals = inverse @ targets
        self.held_out = targets - duals / inverse.diagonal()[:, None]
        self.coef, self.intercept = source.T @ duals, duals.sum(axis=0)

    def scores(self, X: sparse.csr_matrix) -> np.ndarray:
        return X @ self.coef + self.intercept


class TargetRidge:
    """Ridge regression on both domains, with a free intercept for the target, for any labels of the target rows.

    The source's labels enter through `source_scores`, the target's scores by a model of the source alone.
    """

    def __init__(
        self, source: sparse.csr_matrix, target: sparse.csr_matrix, source_scores: np.ndarray, penalties: np.ndarray
    ) -> None:
        factor = linalg.cholesky(_penalised(_kernel(source, source), 1.0), lower=True, overwrite_a=True)
        explained = linalg.solve_triangular(factor, _kernel(target, source).T, lower=True, overwrite_b=True)
        inverse = _inverse(_kernel(target, target) - explained.T @ explained, penalties)
        sums = inverse.sum(axis=1)
        self._intercept_weights = sums / sums.sum()
        self._inverse = inverse - np.outer(sums, self._intercept_weights)
        self.source_scores = source_scores
        self.residual_shares = (self._inverse.diagonal() * penalties)[:, None]  # fitted over held-out residual

    def held_out(self, targets: np.ndarray) -> np.ndarray:
        residuals = (targets - self.source_scores).astype(np.float32)
        return targets - self._inverse @ residuals / self._inverse.diagonal()[:, None]

    def intercept(self, targets: np.ndarray) -> np.ndarray:
        return self._intercept_weights @ (targets - self.source_scores)


def _kernel(A: sparse.csr_matrix, B: sparse.csr_matrix) -> np.ndarray:
    """Inner products of the rows, plus 1 for an intercept."""
    common = A.getnnz(axis=0) + B.getnnz(axis=0) > COMMON * (A.shape[0] + B.shape[0])
    dense = A[:, common].toarray()
    products = dense @ (dense if B is A else B[:, common].toarray()).T + 1
    if not common.all():
        products += safe_sparse_dot(A[:, ~common], B[:, ~common].T.tocsr(), dense_output=True)
    return products


def _penalised(kernel: np.ndarray, penalty: float | np.ndarray) -> np.ndarray:
    kernel[np.diag_indices_from(kernel)] += penalty
    return kernel.T  # symmetric, and now in the order that LAPACK overwrites


def _inverse(kernel: np.ndarray, penalty: float | np.ndarray) -> np.ndarray:
    lower, _ = linalg.lapack.spotri(linalg.cholesky(_penalised(kernel, penalty), lower=True, overwrite_a=True), lower=1)
    return lower + np.tril(lower, -1).T
