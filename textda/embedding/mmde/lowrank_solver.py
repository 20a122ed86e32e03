"""The default solver: the method of multipliers on a thin factor of the kernel (Burer and Monteiro)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order, minimum_spanning_tree

from textda import progress
from textda.embedding.mmde import certificate
from textda.embedding.mmde.graph import squared_lengths
from textda.embedding.mmde.lagrangian import Lagrangian
from textda.embedding.mmde.sdp import GAP_TOLERANCE, Problem, Solution
from textda.estimator import Matrix

RANK_STEP = 16  # a cache line of single-precision numbers
MOST_STARTING_RANK = 128  # further columns gain less than the tolerance, and are added if the gap stays open
FEW_EDGES = 1_000  # problems this small are cheap to solve more exactly
REFINING_STEPS = 100
SHORT_EDGE = 0.05  # as a share of the mean squared length; shorter edges are no stiffer than this


class Schedule(NamedTuple):
    """The settings of the method of multipliers for one problem."""

    rank: int  # the factor's columns at the start
    round_steps: int  # between updates of the multipliers
    penalty: float  # at the start
    penalty_growth: float
    max_steps: int
    large: bool  # whether each edge has its own stiffness, and the multipliers are refined before they are certified


def schedule_for(problem: Problem, max_steps: int | None) -> Schedule:
    """Choose the settings by the problem's size."""
    n, weight = problem.size, max(problem.variance_weight, 0.1)
    max_steps = max_steps or int(np.clip(5e7 / len(problem.edges), 3_000, 100_000))
    lines = 1 if problem.rigid else max(1, round(8.5 * n**0.25 / RANK_STEP))  # on text, the optimum needs no more
    rank = min(RANK_STEP * lines, MOST_STARTING_RANK)
    if n > certificate.DENSE_ROWS and not problem.rigid:
        return Schedule(rank, 56, 1.2 * weight, 1.5, max_steps, large=True)
    return Schedule(rank, int(34 * max(1, n / 800) ** 0.2), 3.0 * weight, 1.25, max_steps, large=False)


def solve_low_rank(problem: Problem, X: Matrix, max_steps: int | None, rng: np.random.RandomState) -> Solution:
    """Solve the problem, starting from a random projection of its points `X`."""
    plan, order, scale = schedule_for(problem, max_steps), _walk_order(problem), problem.lengths.mean()
    start = _first_factor(problem, X, plan.rank, rng)[order]
    Y, gap, steps = _optimise(replace(problem, lengths=problem.lengths / scale).renumbered(order), start, plan, rng)
    factor = Y[np.argsort(order)].astype(np.float64) * np.sqrt(scale)
    return Solution(factor, problem.residual(factor), gap, steps)


def _optimise(
    problem: Problem, Y: np.ndarray, plan: Schedule, rng: np.random.RandomState
) -> tuple[np.ndarray, float, int]:
    """Raise the penalty until the edges hold. If the gap is then too wide, add rank and lengthen the rounds."""
    lagrangian, penalty = Lagrangian(problem, _stiffness(problem) if plan.large else 1.0), plan.penalty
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
            multipliers = lagrangian.multipliers
            if plan.large:
                multipliers = refined_multipliers(problem, multipliers, rng)
            bound, direction = certificate.lower_bound(problem, multipliers / problem.size, Y)
            gap = problem.gap(Y, bound)
            if gap <= GAP_TOLERANCE or steps == plan.max_steps:
                return Y, gap, steps
            if _needs_rank(Y):
                Y = _widen(Y, direction, rng)
            penalty, round_steps, last_residual = penalty / 2, round_steps + round_steps // 2, np.inf


def refined_multipliers(problem: Problem, multipliers: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """Raise the multipliers just where they violate the dual constraint, which tightens the certificate.

    The certificate raises all of them by what the worst place needs, and in a large corpus that is some pair of near
    copies. The nearest dual feasible point is the multiplier update of the same problem with every length zero.
    """
    lagrangian = Lagrangian(replace(problem, lengths=np.zeros(len(multipliers))))
    lagrangian.multipliers = multipliers
    start = rng.normal(scale=0.02, size=(problem.size, RANK_STEP)).astype(np.float32)
    lagrangian.minimise(start, problem.variance_weight, REFINING_STEPS)
    return lagrangian.multipliers


def _stiffness(problem: Problem) -> np.ndarray:
    """Scale each edge's penalty up where its multiplier would lag: on short edges, and on those between hubs."""
    degrees = np.bincount(problem.edges.ravel())[problem.edges]
    stiffness = ((1 / degrees).sum(axis=1) * np.maximum(problem.lengths, SHORT_EDGE)) ** -0.75
    return stiffness / np.median(stiffness)


def _walk_order(problem: Problem) -> np.ndarray:
    """Order the points along a minimum spanning tree, which puts neighbours close together in memory."""
    graph = sparse.csr_matrix((problem.lengths / problem.lengths.max() + 1, problem.edges.T), (problem.size,) * 2)
    return depth_first_order(minimum_spanning_tree(graph), 0, directed=False, return_predecessors=False)


def _first_factor(problem: Problem, X: Matrix, rank: int, rng: np.random.RandomState) -> np.ndarray:
    """Project the rows at random, which roughly keeps their distances, and add noise so that every column is used."""
    Y = X @ (rng.randint(2, size=(X.shape[1], rank), dtype=bool) - np.float32(0.5))
    Y = Y - Y.mean(axis=0)
    Y /= np.sqrt(squared_lengths(Y, problem.edges).mean())
    Y += rng.normal(scale=0.1 / np.sqrt(rank), size=Y.shape)
    return np.ascontiguousarray(Y, dtype=np.float64 if problem.rigid else np.float32)


def _needs_rank(Y: np.ndarray) -> bool:
    """Tell whether every column is in use. An optimum over factors with a column to spare is optimal for the SDP."""
    variances = np.linalg.eigvalsh(np.cov(Y, rowvar=False))
    return bool(variances[0] > 1e-5 * variances[-1])


def _widen(Y: np.ndarray, direction: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """Add small columns to the factor: one along `direction`, and the rest at random."""
    columns = rng.normal(scale=0.01, size=(len(Y), RANK_STEP))
    columns[:, 0] = 0.05 * direction / direction.std()
    return np.hstack([Y, columns.astype(Y.dtype)])
