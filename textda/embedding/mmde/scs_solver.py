"""The reference solver: the full semidefinite programme, by cvxpy and SCS."""

import warnings

import numpy as np

from textda.embedding.mmde.certificate import lower_bound
from textda.embedding.mmde.sdp import Problem, Solution
from textda.errors import TextdaError

MAX_ROWS = 1_500
MAX_STEPS = 20_000
PRECISIONS = (1e-3, 1e-5, 1e-7)  # SCS's eps, tightened until the result passes the low-rank solver's test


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
    steps = 0
    for eps in PRECISIONS:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the certificate judges the accuracy
            programme.solve(solver=cp.SCS, eps=eps, max_iters=max_steps - steps, warm_start=True)
        if K.value is None:
            raise TextdaError(f"SCS found no solution ({programme.status}). Use solver='lowrank'.")
        steps += int(programme.solver_stats.num_iters or 0)
        values, vectors = np.linalg.eigh(scale * K.value)
        used = values > 1e-9 * values[-1]
        factor = vectors[:, used] * np.sqrt(values[used])
        bound, _ = lower_bound(problem, np.asarray(kept.dual_value) / n, factor)
        solution = Solution(factor, problem.residual(factor), problem.gap(factor, bound), steps)
        if problem.is_solved_by(solution) or steps >= max_steps:
            break
    return solution
