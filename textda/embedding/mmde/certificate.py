"""A lower bound on MMDE's optimum, from any edge multipliers y.

With S = ee' - variance_weight * (diag(mass) - mass mass') + Laplacian(y), take the least t >= 0 that makes
S + t * Laplacian(1) semidefinite. Then y + t is dual feasible, and -(y + t)'lengths bounds the optimum from below.
"""

import warnings
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg, eigsh, lobpcg

from textda.embedding.mmde.graph import laplacian
from textda.embedding.mmde.sdp import GAP_TOLERANCE, Problem

DENSE_ROWS = 2_000
BLOCK = 4
MOST_ITERATIONS = 400


def lower_bound(
    problem: Problem, multipliers: np.ndarray, factor: np.ndarray, rough: bool = False
) -> tuple[float, np.ndarray]:
    """The bound, and the direction in which S is most negative: the column that `factor` lacks, if any.

    A `rough` bound is looser, and quicker to find.
    """
    n, weight = problem.size, problem.variance_weight
    unit = laplacian(problem.edges, np.ones(len(multipliers)), n)
    slack = _Operator(
        laplacian(problem.edges, multipliers, n) - sparse.diags(weight * problem.mass),
        np.column_stack([problem.contrast, np.sqrt(weight) * problem.mass]),
    )
    # Both matrices send the vector of ones to zero. This term makes the second definite and moves no eigenvalue.
    metric = _Operator(unit, np.full((n, 1), n**-0.5))
    tolerable = GAP_TOLERANCE * sum(problem.terms(factor)) / problem.lengths.sum()  # the t that fills the tolerance
    if n <= DENSE_ROWS:
        least, direction = _least_by_cholesky(slack, metric, tolerable)
    else:
        least, direction = _least_by_lobpcg(slack, metric, factor, tolerable * (4 if rough else 0.2))
    return float(-(multipliers + max(0.0, -least)) @ problem.lengths), direction


class _Operator(LinearOperator):
    """A sparse matrix plus columns @ columns.T."""

    def __init__(self, matrix: sparse.csr_matrix, columns: np.ndarray) -> None:
        super().__init__(np.float64, matrix.shape)
        self.matrix, self.columns = matrix, columns

    def _matmat(self, vectors: np.ndarray) -> np.ndarray:
        return self.matrix @ vectors + self.columns @ (self.columns.T @ vectors)


def _least_by_cholesky(slack: _Operator, metric: _Operator, shift: float) -> tuple[float, np.ndarray]:
    """Shift until a Cholesky factor exists. The least eigenvalue then stands out as the largest of the inverse."""
    while True:
        columns = np.hstack([slack.columns, np.sqrt(shift) * metric.columns])
        shifted = (slack.matrix + shift * metric.matrix).toarray(order="F")
        shifted = linalg.blas.dsyrk(1.0, columns, 1.0, shifted, overwrite_c=True)
        upper, failed = linalg.lapack.dpotrf(shifted, overwrite_a=True, clean=False)
        if not failed:
            break
        shift *= 4
    solve = partial(linalg.blas.dtrsv, upper)
    inverse = LinearOperator(slack.shape, lambda vector: solve(metric @ solve(vector), trans=1), dtype=np.float64)
    values, vectors = eigsh(inverse, k=1, v0=np.random.default_rng(0).normal(size=len(upper)), tol=1e-4)
    return 1 / values[0] - shift, solve(vectors[:, 0])


def _least_by_lobpcg(
    slack: _Operator, metric: _Operator, factor: np.ndarray, precision: float
) -> tuple[float, np.ndarray]:
    """By LOBPCG, from the best directions within the factor and random ones. Its error bound is subtracted."""
    degrees = metric.matrix.diagonal()
    basis = np.linalg.qr(factor.astype(np.float64))[0]
    within = linalg.eigh(basis.T @ (slack @ basis), basis.T @ (metric @ basis))[1][:, : BLOCK // 2]
    start = np.hstack([basis @ within, np.random.default_rng(0).normal(size=(len(basis), BLOCK // 2))])
    inverse_degrees = sparse.diags(1 / degrees)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # an early stop widens the error bound
        values, vectors = lobpcg(
            slack, start, metric, inverse_degrees, tol=precision, maxiter=MOST_ITERATIONS, largest=False
        )
    least, direction = values.min(), vectors[:, values.argmin()]
    remainder = slack @ direction - least * (metric @ direction)
    solved, _ = cg(metric, remainder, rtol=1e-3, M=inverse_degrees)
    return least - np.sqrt(abs(remainder @ solved)), direction
