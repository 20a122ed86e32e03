"""The default solver: the method of multipliers on a thin factor of the kernel (Burer and Monteiro)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order, minimum_spanning_tree

from textda import progress
from textda.embedding.mmde.certificate import lower_bound
from textda.embedding.mmde.graph import squared_lengths
from textda.embedding.mmde.lagrangian import Lagrangian
from textda.embedding.mmde.sdp import GAP_TOLERANCE, Problem, Solution
from textda.estimator import Matrix

RANK_STEP = 16  # a cache line of single-precision numbers
FEW_EDGES = 1_000  # problems this small are cheap to solve more exactly
CERTIFIED_ROWS = 30_000  # beyond this, closing the gap takes ten times as long as making the edges hold


class Schedule(NamedTuple):
    rank: int
    round_steps: int  # between updates of the multipliers
    penalty_growth: float
    max_steps: int
    closes_gap: bool


def schedule_for(problem: Problem, max_steps: int | None) -> Schedule:
    n = problem.size
    if n > CERTIFIED_ROWS and max_steps is None:
        return Schedule(4 * RANK_STEP, 30, 1.5, 3_000, closes_gap=False)
    rank = 8.5 * n**0.25  # on text, the optimum's rank stays below this
    return Schedule(
        rank=RANK_STEP * (1 if problem.rigid else max(1, round(rank / RANK_STEP))),
        round_steps=int(34 * max(1, n / 800) ** 0.2),
        penalty_growth=1.25,
        max_steps=max_steps or int(np.clip(5e7 / len(problem.edges), 3_000, 100_000)),
        closes_gap=True,
    )


def solve_low_rank(problem: Problem, X: Matrix, max_steps: int | None, rng: np.random.RandomState) -> Solution:
    """`X` holds the points, whose projection is the start."""
    plan, order, scale = schedule_for(problem, max_steps), _walk_order(problem), problem.lengths.mean()
    start = _first_factor(problem, X, plan.rank, rng)[order]
    Y, gap, steps = _optimise(replace(problem, lengths=problem.lengths / scale).renumbered(order), start, plan, rng)
    factor = Y[np.argsort(order)].astype(np.float64) * np.sqrt(scale)
    return Solution(factor, problem.residual(factor), gap, steps)


def _optimise(
    problem: Problem, Y: np.ndarray, plan: Schedule, rng: np.random.RandomState
) -> tuple[np.ndarray, float, int]:
    """Raise the penalty until the edges hold. If the gap is then too wide, add rank and lengthen the rounds."""
    lagrangian, penalty = Lagrangian(problem), 3.0 * max(problem.variance_weight, 0.1)
    round_steps, steps, last_residual = plan.round_steps, 0, np.inf
    aim = 0.9 * min(problem.residual_tolerance, 1e-4 if len(problem.edges) < FEW_EDGES else 1)
    with progress.step("Solving MMDE") as advance:
        while True:
            round_steps = min(round_steps, plan.max_steps - steps)
            errors = lagrangian.minimise(Y, penalty, round_steps)
            steps += round_steps
            advance(round_steps)
            residual = float(np.linalg.norm(errors) / np.linalg.norm(problem.lengths))
            if residual > aim and steps < plan.max_steps:
                penalty *= plan.penalty_growth
                if residual > 0.9 * last_residual:  # stalled: the rounds are too short to settle
                    round_steps += round_steps // 3
                last_residual = residual
                continue
            bound, direction = lower_bound(problem, lagrangian.multipliers / problem.size, Y, rough=not plan.closes_gap)
            gap = problem.gap(Y, bound)
            if gap <= GAP_TOLERANCE or steps == plan.max_steps or not plan.closes_gap:
                return Y, gap, steps
            if _needs_rank(Y):
                Y = _widen(Y, direction, rng)
            penalty, round_steps, last_residual = penalty / 2, round_steps + round_steps // 2, np.inf


def _walk_order(problem: Problem) -> np.ndarray:
    """The points along a shortest spanning tree, which puts neighbours close together in memory."""
    graph = sparse.csr_matrix((problem.lengths / problem.lengths.max() + 1, problem.edges.T), (problem.size,) * 2)
    return depth_first_order(minimum_spanning_tree(graph), 0, directed=False, return_predecessors=False)


def _first_factor(problem: Problem, X: Matrix, rank: int, rng: np.random.RandomState) -> np.ndarray:
    """A random projection of the rows, which keeps their distances roughly, with noise to leave any flat."""
    Y = X @ (rng.randint(2, size=(X.shape[1], rank), dtype=bool) - np.float32(0.5))
    Y = Y - Y.mean(axis=0)
    Y /= np.sqrt(squared_lengths(Y, problem.edges).mean())
    Y += rng.normal(scale=0.1 / np.sqrt(rank), size=Y.shape)
    return np.ascontiguousarray(Y, dtype=np.float64 if problem.rigid else np.float32)


def _needs_rank(Y: np.ndarray) -> bool:
    """Whether every column is in use. An optimum over factors with a column to spare is optimal for the SDP."""
    variances = np.linalg.eigvalsh(np.cov(Y, rowvar=False))
    return bool(variances[0] > 1e-5 * variances[-1])


def _widen(Y: np.ndarray, direction: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    columns = rng.normal(scale=0.01, size=(len(Y), RANK_STEP))
    columns[:, 0] = 0.05 * direction / direction.std()
    return np.hstack([Y, columns.astype(Y.dtype)])
