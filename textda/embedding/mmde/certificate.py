"""A lower bound on MMDE's optimum, from any edge multipliers y.

With S = ee' - variance_weight * (diag(mass) - mass mass') + Laplacian(y), find a small t >= 0 that makes
S + t * Laplacian(1) semidefinite. Then y + t is dual feasible, and -(y + t)'lengths bounds the optimum from below.
"""

from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from textda.embedding.mmde.graph import laplacian
from textda.embedding.mmde.sdp import GAP_TOLERANCE, Problem

DENSE_ROWS = 2_000  # up to this size, an n x n Cholesky factor gives the least t exactly
SHIFT_GROWTH = 1.4  # beyond it, t grows by this factor until it passes a test,
FALSE_PASS = 1e-6  # which too small a t passes with at most this probability


def lower_bound(problem: Problem, multipliers: np.ndarray, factor: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the bound, and a direction in which S is negative if there is one: a column that `factor` lacks."""
    n, weight = problem.size, problem.variance_weight
    unit = laplacian(problem.edges, np.ones(len(multipliers)), n)
    slack = _Operator(
        laplacian(problem.edges, multipliers, n) - sparse.diags(weight * problem.mass),
        np.column_stack([problem.contrast, np.sqrt(weight) * problem.mass]),
    )
    tolerable = GAP_TOLERANCE * sum(problem.terms(factor)) / problem.lengths.sum()  # the t that fills the tolerance
    if n <= DENSE_ROWS:
        shift, direction = _shift_by_cholesky(slack, unit, tolerable)
    else:
        definite = _Operator(slack.matrix, problem.columns())  # positive on the vector of ones; no other sign changes
        first = 0.85 * tolerable / SHIFT_GROWTH**3  # so that the fourth trial is just within the tolerance
        shift, direction = _shift_by_trials(definite, unit, first)
    return float(-(multipliers + shift) @ problem.lengths), direction


class _Operator(LinearOperator):
    """The sum of a sparse matrix and `columns @ columns.T`, which is never built."""

    def __init__(self, matrix: sparse.csr_matrix, columns: np.ndarray) -> None:
        super().__init__(np.float64, matrix.shape)
        self.matrix, self.columns = matrix, columns

    def _matmat(self, vectors: np.ndarray) -> np.ndarray:
        return self.matrix @ vectors + self.columns @ (self.columns.T @ vectors)


def _shift_by_cholesky(slack: _Operator, unit: sparse.csr_matrix, shift: float) -> tuple[float, np.ndarray]:
    """Find the least t from the least eigenvalue of S relative to the unit Laplacian.

    S is shifted until it has a Cholesky factor. That eigenvalue then stands out as the largest of the inverse.
    """
    # Both matrices send the vector of ones to zero. This term makes the second definite and moves no eigenvalue.
    metric = _Operator(unit, np.full((unit.shape[0], 1), unit.shape[0] ** -0.5))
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
    return max(0.0, shift - 1 / values[0]), solve(vectors[:, 0])


def _shift_by_trials(slack: _Operator, unit: sparse.csr_matrix, shift: float) -> tuple[float, np.ndarray]:
    """Raise t from `shift` until conjugate gradients meet no negative curvature. Memory is linear in the edges."""
    rng = np.random.default_rng(0)
    direction = rng.normal(size=unit.shape[0])
    while (found := _negative_direction(_Operator(slack.matrix + shift * unit, slack.columns), rng)) is not None:
        shift, direction = SHIFT_GROWTH * shift, found
    return shift, direction


def _negative_direction(operator: _Operator, rng: np.random.Generator) -> np.ndarray | None:
    """Return None if the operator is positive definite, and otherwise the direction that stopped the proof.

    Conjugate gradients solve for a standard normal right-hand side. While all curvatures are positive, the residual's
    component along an eigenvector of eigenvalue <= 0 cannot shrink. So the residual falls below FALSE_PASS only if no
    such eigenvector exists, or if that component began so small, which has a probability below FALSE_PASS.
    """
    scale = np.asarray(abs(operator.matrix).sum(axis=1)).ravel() ** -0.5  # a diagonal preconditioner
    residual = rng.normal(size=len(scale))
    direction, norm = residual.copy(), residual @ residual
    for _ in range(10 * len(scale)):  # exact arithmetic would need a tenth of this at most
        image = scale * (operator @ (scale * direction))
        curvature = direction @ image
        if curvature <= 0:
            break
        residual -= norm / curvature * image
        last_norm, norm = norm, residual @ residual
        if norm < FALSE_PASS**2:
            return None
        direction = residual + norm / last_norm * direction
    return scale * direction
