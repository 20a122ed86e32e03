"""The reference solver: the full semidefinite programme, by cvxpy and SCS."""

import warnings
from typing import Any

import numpy as np

from textda.embedding.mmde.certificate import lower_bound
from textda.embedding.mmde.sdp import Problem, Solution
from textda.errors import TextdaError

MAX_ROWS = 1_500
MAX_STEPS = 20_000
PRECISIONS = (1e-3, 1e-5, 1e-7)  # SCS's eps, tightened until the result passes the low-rank solver's test


def check_size(n_rows: int) -> None:
    """Refuse a problem that is too large for SCS."""
    if n_rows > MAX_ROWS:
        raise TextdaError(
            f"solver='scs' decomposes an n x n matrix at every step and takes at most {MAX_ROWS:,} rows, "
            f"not {n_rows:,}. Use solver='lowrank', which solves the same problem."
        )


def solve_with_scs(problem: Problem, max_steps: int) -> Solution:
    """Solve for the whole kernel, tightening SCS's precision until the certificate accepts the result."""
    import cvxpy as cp

    n, (i, j), scale = problem.size, problem.edges.T, problem.lengths.mean()
    K = cp.Variable((n, n), PSD=True)
    # With K1 = 0 the rows are centred without their masses, so the variance subtracts their weighted mean.
    variance = problem.mass @ cp.diag(K) - problem.mass @ K @ problem.mass
    objective = problem.contrast @ K @ problem.contrast - problem.variance_weight * variance
    kept = K[i, i] + K[j, j] - 2 * K[i, j] == problem.lengths / scale
    programme = cp.Problem(cp.Minimize(n * objective), [kept, cp.sum(K) == 0])
    steps, last_run = 0, dict[str, Any]()
    for eps in PRECISIONS:
        steps += _run_scs(programme, last_run, eps=eps, max_iters=max_steps - steps)
        values, vectors = np.linalg.eigh(scale * K.value)
        used = values > 1e-9 * values[-1]
        factor = vectors[:, used] * np.sqrt(values[used])
        bound, _ = lower_bound(problem, np.asarray(kept.dual_value) / n, factor)
        solution = Solution(factor, problem.residual(factor), problem.gap(factor, bound), steps)
        if problem.is_solved_by(solution) or steps >= max_steps:
            break
    return solution


def _run_scs(programme: Any, last_run: dict[str, Any], **options: float) -> int:
    """Run SCS, resuming from `last_run`, set the programme's variables, and return the number of steps taken.

    SCS catches Ctrl-C itself and returns a status, which `programme.solve` would report as a failure of the solver.
    So the three stages of that method are called one by one.
    """
    import scs

    data, chain, inverse_data = programme.get_problem_data("SCS")
    result = chain.solver.solve_via_data(data, True, False, options, last_run)
    info = result["info"]
    if info["status_val"] == scs.SIGINT:
        raise KeyboardInterrupt
    if info["status_val"] not in (scs.SOLVED, scs.SOLVED_INACCURATE):
        raise TextdaError(f"SCS found no solution ({info['status']}). Use solver='lowrank'.")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the certificate judges the accuracy
        programme.unpack_results(result, chain, inverse_data)
    return int(info["iter"])
