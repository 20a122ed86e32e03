"""The reference solver: the full semidefinite programme, by cvxpy and SCS."""

import warnings

import numpy as np

from textda.embedding.certificate import lower_bound
from textda.embedding.problem import Problem, Solution
from textda.errors import TextdaError

MAX_ROWS = 1_500
EPS = 1e-3


def check_size(n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise TextdaError(
            f"solver='scs' decomposes an n x n matrix at every step and takes at most {MAX_ROWS:,} rows, "
            f"not {n_rows:,}. Use solver='lowrank', which solves the same problem."
        )


def solve_with_scs(problem: Problem, max_steps: int) -> Solution:
    import cvxpy as cp

    n, (i, j), scale = problem.size, problem.edges.T, problem.lengths.mean()
    K = cp.Variable((n, n), PSD=True)
    # With K1 = 0 the rows are centred without their masses, so the variance subtracts their weighted mean.
    variance = problem.mass @ cp.diag(K) - problem.mass @ K @ problem.mass
    objective = problem.contrast @ K @ problem.contrast - problem.variance_weight * variance
    kept = K[i, i] + K[j, j] - 2 * K[i, j] == problem.lengths / scale
    programme = cp.Problem(cp.Minimize(n * objective), [kept, cp.sum(K) == 0])
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the certificate judges the accuracy
        programme.solve(solver=cp.SCS, eps=EPS * 1e-3 if problem.rigid else EPS, max_iters=max_steps)
    if K.value is None:
        raise TextdaError(f"SCS found no solution ({programme.status}). Lower n_neighbors, or use solver='lowrank'.")
    values, vectors = np.linalg.eigh(scale * K.value)
    used = values > 1e-9 * values[-1]
    factor = vectors[:, used] * np.sqrt(values[used])
    bound, _ = lower_bound(problem, kept.dual_value / n, factor)
    return Solution(factor, problem.residual(factor), problem.gap(factor, bound), programme.solver_stats.num_iters)
