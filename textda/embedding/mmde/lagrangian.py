"""The augmented Lagrangian of MMDE in a factor Y of the kernel, and its minimisation by conjugate gradients.

    n * objective(Y) + sum over edges of (multiplier * error + penalty * stiffness / 2 * error^2)

An edge's error is its squared length in Y minus the one to keep. Along any line this is a quartic, so each step
is exact, and costs two passes over the edges.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from textda.embedding.mmde.sdp import Problem
from textda.numerics.compiled import kernel, spans, thread_map

ROWS_PER_JOB = 2_048  # fixed, so that sums do not depend on the number of threads


class Lagrangian:
    """The augmented Lagrangian of a problem, with its current multipliers.

    `problem.edges` must be sorted by their first row. `stiffness` scales the penalty, for all edges or for each.
    """

    def __init__(self, problem: Problem, stiffness: np.ndarray | float = 1.0) -> None:
        n, edges = problem.size, problem.edges
        self.problem = problem
        self.multipliers = np.zeros(len(edges))
        self._stiffness = np.broadcast_to(stiffness, len(edges))
        self._edges = edges.astype(np.uint32)
        order = np.argsort(edges.T.ravel(), kind="stable")
        starts = np.concatenate([[0], np.cumsum(np.bincount(edges.ravel(), minlength=n))])
        self._incidence = starts, self._edges[:, ::-1].T.ravel()[order], (order % len(edges)).astype(np.uint32)
        self._objective = problem.contrast, problem.mass, float(problem.variance_weight)
        rows = spans(n, ROWS_PER_JOB)
        self._jobs = [(s.start, s.stop, *np.searchsorted(edges[:, 0], [s.start, s.stop]).tolist()) for s in rows]

    def minimise(self, Y: np.ndarray, penalty: float, steps: int) -> np.ndarray:
        """Move `Y` in place by conjugate gradients, update the multipliers, and return the edges' errors.

        An edge's force is the derivative of the Lagrangian by its squared length. It becomes the next multiplier.
        """
        problem, n, penalties = self.problem, self.problem.size, penalty * self._stiffness
        gradient, direction = np.zeros_like(Y), np.zeros_like(Y)
        linear, square = np.empty((2, len(self.multipliers)), dtype=Y.dtype)
        self._sum(_measure_line, Y, Y, self._edges, self.multipliers, penalties, linear, square)
        forces = self.multipliers + penalties * (square - problem.lengths)
        means = np.stack([problem.contrast @ Y, problem.mass @ Y])
        last_norm = np.inf
        for _ in range(steps):
            norm, overlap = self._sum(_find_gradient, Y, forces, self._incidence, self._objective, means, gradient)
            if norm == 0:
                break
            momentum, last_norm = max(0.0, (norm - overlap) / last_norm), norm  # Polak-Ribiere
            sums = self._sum(_update_direction, gradient, momentum, self._incidence[0], self._objective, direction)
            line = self._sum(_measure_line, Y, direction, self._edges, forces, penalties, linear, square)
            length = _step_length(sums, line, problem.variance_weight, n, means)
            self._sum(_advance, direction, length, linear, square, penalties, Y, forces)
        errors = (forces - self.multipliers) / penalties
        self.multipliers = forces
        return errors

    def _sum(self, function: Callable, *arguments: Any) -> np.ndarray:
        """Run a kernel on every job, and add up what it returns."""
        if len(self._jobs) == 1:
            return function(self._jobs[0], *arguments)
        return np.sum(thread_map(lambda job: function(job, *arguments), self._jobs), axis=0)


# Each kernel works on a job: (first row, end row, first edge, end edge). It returns sums over that job.


@kernel
def _find_gradient(
    job: tuple,
    Y: np.ndarray,
    forces: np.ndarray,
    incidence: tuple,
    objective: tuple,
    means: np.ndarray,
    out: np.ndarray,
) -> np.ndarray:
    """Write half the gradient to `out`, and return its preconditioned products with itself and with the last one."""
    (starts, others, edge_of), (contrast, mass, variance_weight) = incidence, objective
    (n, rank), real = Y.shape, Y.dtype.type
    shift, centre, row = means[0].astype(Y.dtype), means[1].astype(Y.dtype), np.empty(rank, Y.dtype)
    sums = np.zeros(2)
    for i in range(np.uint64(job[0]), np.uint64(job[1])):
        pull, push = real(n * contrast[i]), real(n * variance_weight * mass[i])
        for k in range(rank):
            row[k] = pull * shift[k] - push * (Y[i, k] - centre[k])
        for at in range(np.uint64(starts[i]), np.uint64(starts[i + np.uint64(1)])):
            j, force = others[at], real(forces[edge_of[at]])
            for k in range(rank):
                row[k] += force * (Y[i, k] - Y[j, k])
        norm = overlap = real(0)
        for k in range(rank):
            norm += row[k] * row[k]
            overlap += row[k] * out[i, k]
            out[i, k] = row[k]
        degree = starts[i + np.uint64(1)] - starts[i]
        sums[0] += norm / degree
        sums[1] += overlap / degree
    return sums


@kernel
def _update_direction(
    job: tuple, gradient: np.ndarray, momentum: float, starts: np.ndarray, objective: tuple, D: np.ndarray
) -> np.ndarray:
    """Update the search direction D, and return contrast'D, mass'D, the slope along D and D's weighted square."""
    (contrast, mass, _), rank, real = objective, D.shape[1], D.dtype.type
    shift, centre = np.zeros(rank, D.dtype), np.zeros(rank, D.dtype)
    slope = spread = 0.0
    for i in range(np.uint64(job[0]), np.uint64(job[1])):
        kept, scale = real(momentum), real(1 / (starts[i + np.uint64(1)] - starts[i]))
        side, weight, product, square = real(contrast[i]), real(mass[i]), real(0), real(0)
        for k in range(rank):
            D[i, k] = kept * D[i, k] - scale * gradient[i, k]
            product += D[i, k] * gradient[i, k]
            square += D[i, k] * D[i, k]
        for k in range(rank):
            shift[k] += side * D[i, k]
            centre[k] += weight * D[i, k]
        slope += 2 * product
        spread += mass[i] * square
    return np.concatenate((shift, centre, np.array([slope, spread])))


@kernel
def _measure_line(
    job: tuple,
    Y: np.ndarray,
    D: np.ndarray,
    edges: np.ndarray,
    forces: np.ndarray,
    penalties: np.ndarray,
    linear: np.ndarray,
    square: np.ndarray,
) -> np.ndarray:
    """Find how each edge's error grows at Y + tD, as linear * t + square * t^2, and return the quartic's sums."""
    real = Y.dtype.type
    forced = linear_linear = linear_square = square_square = 0.0
    for edge in range(np.uint64(job[2]), np.uint64(job[3])):
        i, j, a, b = edges[edge, 0], edges[edge, 1], real(0), real(0)
        for k in range(Y.shape[1]):
            change = D[i, k] - D[j, k]
            a += change * (Y[i, k] - Y[j, k])
            b += change * change
        linear[edge], square[edge] = 2 * a, b
        forced += forces[edge] * b
        linear_linear += 4.0 * penalties[edge] * a * a
        linear_square += 2.0 * penalties[edge] * a * b
        square_square += penalties[edge] * b * b
    return np.array([forced, linear_linear, linear_square, square_square])


@kernel
def _step_length(sums: np.ndarray, line: np.ndarray, variance_weight: float, n: int, means: np.ndarray) -> float:
    """Return the step to a minimum of the quartic, found by bisection of its slope, and move `means` by it."""
    shifts, slope, spread = sums[:-2].reshape(means.shape), sums[-2], sums[-1]
    curvature = n * (np.sum(shifts[0] ** 2) - variance_weight * (spread - np.sum(shifts[1] ** 2)))
    first, second, third = 2 * (curvature + line[0]) + line[1], 3 * line[2], 2 * line[3]
    if slope >= 0 or third <= 0:
        return 0.0
    low, high = 0.0, 1e-3 * np.cbrt(-slope / third)
    while slope + high * (first + high * (second + high * third)) < 0:
        low, high = high, 2 * high
    for _ in range(50):
        t = (low + high) / 2
        low, high = (t, high) if slope + t * (first + t * (second + t * third)) < 0 else (low, t)
    means += low * shifts
    return low


@kernel
def _advance(
    job: tuple,
    D: np.ndarray,
    length: float,
    linear: np.ndarray,
    square: np.ndarray,
    penalties: np.ndarray,
    Y: np.ndarray,
    forces: np.ndarray,
) -> float:
    """Take the step: move Y along D, and update the forces to match."""
    moved, by, step = Y[job[0] : job[1]].ravel(), D[job[0] : job[1]].ravel(), Y.dtype.type(length)
    for at in range(len(moved)):
        moved[at] += step * by[at]
    for edge in range(np.uint64(job[2]), np.uint64(job[3])):
        forces[edge] += penalties[edge] * length * (linear[edge] + length * square[edge])
    return 0.0
