"""The default solver: the method of multipliers on a thin factor of the kernel (Burer and Monteiro)."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order, minimum_spanning_tree

from textda import progress
from textda.embedding.mmde import certificate
from textda.embedding.mmde.graph import squared_lengths
from textda.embedding.mmde.lagrangian import Lagrangian
from textda.embedding.mmde.sdp import GAP_TOLERANCE, Problem, Solution
from textda.estimator import Matrix

RANK_STEP = 32  # compiled loops take this many single-precision numbers at a time
MOST_STARTING_RANK = 160  # further columns gain less than the tolerance, and are added if the gap stays open
FIRST_PENALTY = 0.15  # a higher one holds the edges sooner, but slows the unfolding
PENALTY_GROWTH = 1.22
FIRST_ROUND = 10  # in sweeps
DUAL_STEPS_PER_ROUND = 5  # at 10 the multipliers oscillate
FEW_EDGES = 1_000  # problems this small are cheap to solve more exactly
REFINING_SWEEPS, REFINING_RANK = 40, 8
SHORT_EDGE = 0.05  # as a share of the mean squared length; shorter edges are no stiffer than this
GREAT_FORCE = 3.0  # on text, few edges bear more
STIFFENING = 0.75  # the power to which an edge's penalty follows its need; at 1, the stiff edges slow their points


def starting_rank(problem: Problem) -> int:
    """Return the factor's columns at the start. On text, the optimum needs about 12 n^(1/4)."""
    if problem.rigid:
        return RANK_STEP // 2  # in double precision
    return min(RANK_STEP * max(1, round(12 * problem.size**0.25 / RANK_STEP)), MOST_STARTING_RANK)


def solve_low_rank(problem: Problem, X: Matrix, max_steps: int | None, rng: np.random.RandomState) -> Solution:
    """Solve the problem in at most `max_steps` sweeps, starting from a random projection of its points `X`."""
    order, scale = _walk_order(problem), problem.lengths.mean()
    start = _first_factor(problem, X, starting_rank(problem), rng)[order]
    max_steps = max_steps or int(np.clip(5e7 / len(problem.edges), 3_000, 100_000))
    # The same problem in units where the mean length and the variance weight are 1, as the schedule assumes.
    contrast = problem.contrast / np.sqrt(problem.variance_weight)
    unit = replace(problem, lengths=problem.lengths / scale, contrast=contrast, variance_weight=1.0)
    solution = _optimise(unit.renumbered(order), start, max_steps, rng)
    return replace(solution, factor=np.multiply(solution.factor[np.argsort(order)], np.sqrt(scale), dtype=np.float64))


def _optimise(problem: Problem, start: np.ndarray, max_steps: int, rng: np.random.RandomState) -> Solution:
    """Raise the penalty until the edges hold. If the gap is then too wide, add rank and lengthen the rounds.

    A longer round has more momentum and smaller steps of the multipliers, so it nears the classical method.
    """
    n_edges = len(problem.edges)
    lagrangian = Lagrangian(problem, start, problem.size / n_edges)
    penalty, sweeps, steps, last_residual = FIRST_PENALTY, FIRST_ROUND, 0, np.inf
    stiffness = _stiffness(problem)
    aim = 0.9 * min(problem.residual_tolerance, 1e-4 if n_edges < FEW_EDGES else 1)
    with progress.step("Solving MMDE") as advance:
        while True:
            count = min(sweeps, max_steps - steps)
            momentum, dual_step = 1 - 0.5 / sweeps, DUAL_STEPS_PER_ROUND / sweeps
            lagrangian.run(count, penalty, momentum, dual_step, stiffness * _load(problem, lagrangian.multipliers))
            steps += count
            advance(count)
            residual = np.sqrt(np.sum(lagrangian.errors**2) / np.sum(problem.lengths**2))
            if residual > aim and steps < max_steps:
                penalty *= PENALTY_GROWTH
                if residual > 0.9 * last_residual:  # stalled: the rounds are too short to settle
                    sweeps += sweeps // 3
                last_residual = residual
                continue
            Y = lagrangian.factor
            gap, direction = _certify(problem, Y, lagrangian.multipliers, rng)
            solution = Solution(Y, problem.residual(Y), gap, steps)
            if problem.is_solved_by(solution) or steps == max_steps:
                return solution
            if _needs_rank(Y):
                lagrangian.restart_from(_widen(Y, direction, rng))
            penalty, sweeps, last_residual = penalty / 4, sweeps + sweeps // 2, np.inf


def _certify(
    problem: Problem, Y: np.ndarray, multipliers: np.ndarray, rng: np.random.RandomState
) -> tuple[float, np.ndarray]:
    """Return the duality gap, and a column that `Y` lacks. Refining the multipliers helps on most large graphs."""

    def attempt(candidates: np.ndarray) -> tuple[float, np.ndarray]:
        bound, direction = certificate.lower_bound(problem, candidates / problem.size, Y)
        return problem.gap(Y, bound), direction

    if problem.size <= certificate.DENSE_ROWS:
        return attempt(multipliers)
    refined = attempt(refined_multipliers(problem, multipliers, rng))
    return refined if refined[0] <= GAP_TOLERANCE else min(refined, attempt(multipliers), key=lambda each: each[0])


def refined_multipliers(problem: Problem, multipliers: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """Raise the multipliers just where they violate the dual constraint, which tightens the certificate.

    The certificate raises all of them by what the worst place needs, and in a large corpus that is some pair of near
    copies. The nearest dual feasible point is the multiplier update of the same problem with every length zero.
    """
    start = rng.normal(scale=0.05, size=(problem.size, REFINING_RANK)).astype(np.float32)
    lagrangian = Lagrangian(replace(problem, lengths=np.zeros(len(multipliers))), start, multipliers)
    lagrangian.run(REFINING_SWEEPS, penalty=1.0, momentum=0.9, dual_step=0.0)
    return multipliers + lagrangian.errors


def _stiffness(problem: Problem) -> np.ndarray:
    """Scale each edge's penalty up where its multiplier would lag: on short edges, and on those between hubs."""
    degrees = np.bincount(problem.edges.ravel())[problem.edges]
    stiffness = ((1 / degrees).sum(axis=1) * np.maximum(problem.lengths, SHORT_EDGE)) ** -STIFFENING
    return stiffness / np.median(stiffness)


def _load(problem: Problem, multipliers: np.ndarray) -> np.ndarray:
    """Scale the penalty up further on an edge under great force, such as the one bridge between two clusters."""
    forces = abs(multipliers) * np.sqrt(problem.lengths)
    return np.maximum(forces / GREAT_FORCE, 1) ** STIFFENING


def _walk_order(problem: Problem) -> np.ndarray:
    """Order the points along a minimum spanning tree, which puts neighbours close together in memory."""
    graph = sparse.csr_matrix((problem.lengths / problem.lengths.max() + 1, problem.edges.T), (problem.size,) * 2)
    return depth_first_order(minimum_spanning_tree(graph), 0, directed=False, return_predecessors=False)


def _first_factor(problem: Problem, X: Matrix, rank: int, rng: np.random.RandomState) -> np.ndarray:
    """Project the rows at random, which roughly keeps their distances, and add noise so that every column is used."""
    Y = X @ (rng.randint(2, size=(X.shape[1], rank), dtype=bool) - np.float32(0.5))
    Y = Y - Y.mean(axis=0)
    Y /= np.sqrt(squared_lengths(Y, problem.edges).mean())
    Y += rng.uniform(-0.17, 0.17, size=Y.shape) / np.sqrt(rank)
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
