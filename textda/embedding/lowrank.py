"""The default solver: the method of multipliers on a thin factor of the kernel (Burer and Monteiro)."""

from dataclasses import replace

import numpy as np

from textda import progress
from textda.embedding.certificate import lower_bound
from textda.embedding.graph import squared_lengths
from textda.embedding.lagrangian import Lagrangian
from textda.embedding.problem import GAP_TOLERANCE, Problem, Solution
from textda.estimator import Matrix

RANK_STEP = 16  # a cache line of single-precision numbers
FIRST_PENALTY, PENALTY_GROWTH = 3.0, 1.3
FIRST_ROUND = 30  # steps between updates of the multipliers
MARGIN = 0.8  # aim this far inside the tolerances


def solve_low_rank(problem: Problem, X: Matrix, max_steps: int, rng: np.random.RandomState) -> Solution:
    """Raise the penalty until the edges hold. If the gap is then too wide, add rank or lengthen the rounds."""
    scale = problem.lengths.mean()
    scaled = replace(problem, lengths=problem.lengths / scale)
    lagrangian, Y = Lagrangian(scaled), _first_factor(scaled, X, rng)
    penalty = FIRST_PENALTY * max(problem.variance_weight, 0.1)
    round_steps, steps, last_residual = FIRST_ROUND, 0, np.inf
    with progress.step("Solving MMDE") as advance:
        while True:
            errors = lagrangian.minimise(Y, penalty, round_steps)
            steps += round_steps
            advance(round_steps)
            residual = np.linalg.norm(errors) / np.linalg.norm(scaled.lengths)
            if residual > MARGIN * problem.residual_tolerance and steps < max_steps:
                penalty *= PENALTY_GROWTH
                if residual > 0.9 * last_residual:  # stalled: the rounds are too short to settle
                    round_steps += round_steps // 3
                last_residual = residual
                continue
            multipliers = lagrangian.multipliers / problem.size
            bound, direction = lower_bound(scaled, multipliers, Y)
            gap = scaled.gap(Y, bound)
            if gap <= GAP_TOLERANCE or steps >= max_steps:
                factor = Y.astype(np.float64) * np.sqrt(scale)
                return Solution(factor, problem.residual(factor), gap, steps)
            if _needs_rank(Y):
                Y = _widen(Y, direction, rng)
            penalty, round_steps, last_residual = penalty / 2, round_steps + round_steps // 2, np.inf


def _first_factor(problem: Problem, X: Matrix, rng: np.random.RandomState) -> np.ndarray:
    """A random projection of the rows, which keeps their distances roughly, with noise to leave any flat."""
    n = problem.size
    rank = RANK_STEP * (1 if problem.rigid else 2 if n < 300 else 3 if n < 1_500 else 4)
    Y = X @ rng.normal(size=(X.shape[1], rank))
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
