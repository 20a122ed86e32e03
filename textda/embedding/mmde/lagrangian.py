"""The augmented Lagrangian of MMDE in a factor Y of the kernel, and Gauss-Seidel sweeps towards its saddle point.

    n * objective(Y) + sum over edges of (multiplier * error + penalty / 2 * error^2)

An edge's error is its squared length in Y minus the one to keep. A sweep moves each point in turn, with Nesterov's
momentum, and reads its neighbours from memory only once.
"""

from functools import partial

import numpy as np

from textda.embedding.mmde.sdp import Problem
from textda.numerics.compiled import kernel, prefetch, spans, thread_map

# The jobs of a wave run side by side, and do not see each other's moves. Neither number depends on the threads.
ROWS_PER_JOB = 1_024
WAVES = 6
LEAST_CURVATURE = 0.3  # bounds the step of a point that hangs loose
MOST_COUPLING = 130.0  # times the penalty; sweeps stall on a stiffer term that ties all points together
MULTIPLIER, PENALTY, LENGTH, ERROR = range(4)  # the columns of the table of edges
LOOKAHEAD = 6  # in neighbours
CACHE_LINE = 16  # in single-precision numbers


class Lagrangian:
    """A factor of the kernel with its velocity, and a multiplier for each edge.

    While the distance between the domains is stiffer than MOST_COUPLING, only a share of its pull acts at once. The
    rest follows by degrees, as a multiplier does.
    """

    def __init__(self, problem: Problem, factor: np.ndarray, multipliers: np.ndarray | float) -> None:
        n, edges, weight, real = problem.size, problem.edges, problem.variance_weight, factor.dtype
        self._edges = np.zeros((len(edges), 4), real)  # a row for each, so that one read from memory fetches it all
        self._edges[:, MULTIPLIER], self._edges[:, LENGTH] = multipliers, problem.lengths
        order = np.argsort(edges.T.ravel(), kind="stable")
        starts = np.concatenate([[0], np.cumsum(np.bincount(edges.ravel(), minlength=n))])
        incidence = starts, edges[:, ::-1].T.ravel()[order], order % len(edges)
        self._incidence = tuple(array.astype(np.uint32) for array in incidence)
        self._columns = (np.sqrt(n) * problem.columns()).astype(real)
        self._diagonal = (n * weight * problem.mass).astype(real)
        rows = spans(n, ROWS_PER_JOB)
        waves = (rows[wave] for wave in spans(len(rows), -(-len(rows) // WAVES)))
        self._waves = [[(job.start, job.stop, wave[0].start, len(wave)) for job in wave] for wave in waves]
        self.restart_from(factor)

    def restart_from(self, factor: np.ndarray) -> None:
        """Put the points at rest at `factor`, which the sweeps will overwrite. The edges keep their multipliers."""
        self.factor, self._earlier = factor, factor.copy()
        self._braking, self._lagging_pull = np.zeros(len(factor), bool), np.zeros_like(factor[0])

    @property
    def multipliers(self) -> np.ndarray:
        """A copy of the edges' multipliers."""
        return self._edges[:, MULTIPLIER].astype(np.float64)

    @property
    def errors(self) -> np.ndarray:
        """The edges' errors after the last sweep. They lag by a move where two jobs of one wave share an edge."""
        return self._edges[:, ERROR]

    def run(
        self, n_sweeps: int, penalty: float, momentum: float, dual_step: float, stiffness: np.ndarray | float = 1.0
    ) -> None:
        """Sweep the points. After each sweep, a multiplier rises by `dual_step` times its penalty times its error.

        `stiffness` scales the penalty of each edge.
        """
        edges, lagging = self._edges, self._lagging_pull
        edges[:, PENALTY] = penalty * stiffness
        share = 1 / max(float(np.sum(self._columns[:, 0] ** 2)) / (MOST_COUPLING * penalty), 1.0)
        pulls = np.einsum("ij,ik->jk", self._columns, self.factor)
        pulls[0] = share * pulls[0] + (1 - share) * lagging
        rates, objective = dual_step * edges[:, PENALTY], (self._columns, self._diagonal, share, pulls)
        for _ in range(n_sweeps):
            points = self.factor, self._earlier, self._braking
            move = partial(_move_points, points, self._incidence, edges, objective, momentum)
            for wave in self._waves:
                pulls += sum(thread_map(move, wave))
            self.factor, self._earlier = self._earlier, self.factor
            edges[:, MULTIPLIER] += rates * edges[:, ERROR]
            change = dual_step * (pulls[0] - lagging)
            lagging += change
            pulls[0] += (1 - share) * change


@kernel
def _move_points(
    points: tuple,
    incidence: tuple,
    edges: np.ndarray,
    objective: tuple,
    momentum: float,
    job: tuple,
) -> np.ndarray:
    """Move a job's points, and return the change in the pulls along the objective's two columns.

    A point coasts on with its last move, and then takes a Newton step along its gradient. Its new position overwrites
    the one before last, in `moved`. If the gradient opposed its motion, it brakes in the next sweep.
    """
    (Y, moved, braking), (starts, others, edge_of), (columns, diagonal, share, pulls) = points, incidence, objective
    rank, real, most = Y.shape[1], Y.dtype.type, np.diff(starts[job[0] : job[1] + 1]).max()
    move, ahead, gradient = np.empty(rank, Y.dtype), np.empty(rank, Y.dtype), np.empty(rank, Y.dtype)
    spokes, errors, slopes = np.empty((most, rank), Y.dtype), np.empty(most, Y.dtype), np.empty(most, Y.dtype)
    # Each job assumes that the others of its wave change the pulls as it does, so they do not overshoot together.
    shift, centre, n_jobs = pulls[0].copy(), pulls[1].copy(), real(job[3])
    for i in range(np.uint64(job[0]), np.uint64(job[1])):
        start, kept = np.uint64(starts[i]), real(momentum / 2 if braking[i] else momentum)
        degree = np.uint64(starts[i + np.uint64(1)]) - start
        side, weight, push = columns[i, 0], columns[i, 1], diagonal[i]
        coupling, tension = n_jobs * (real(share) * side * side + weight * weight), -push
        for k in range(rank):
            move[k] = kept * (Y[i, k] - moved[i, k])
            ahead[k] = Y[i, k] + move[k]
        for k in range(rank):
            gradient[k] = side * shift[k] + weight * centre[k] + coupling * move[k] - push * ahead[k]

        _measure_spokes(i, ahead, Y, moved, incidence, edges, job, spokes, errors)
        for at in range(degree):
            edge = edge_of[start + at]
            force = edges[edge, MULTIPLIER] + edges[edge, PENALTY] * errors[at]
            tension += force
            for k in range(rank):
                gradient[k] += force * spokes[at, k]

        norm = uphill = bending = real(0)
        for k in range(rank):
            norm += gradient[k] * gradient[k]
            uphill += gradient[k] * move[k]
        for at in range(degree):
            slope = real(0)
            for k in range(rank):
                slope += spokes[at, k] * gradient[k]
            slopes[at] = slope
            bending += edges[edge_of[start + at], PENALTY] * slope * slope
        step = real(1 / (2 * bending / norm + abs(tension) + coupling + LEAST_CURVATURE)) if norm > 0 else real(0)

        braking[i] = uphill > 0
        for k in range(rank):
            move[k] -= step * gradient[k]
            moved[i, k] = Y[i, k] + move[k]
        for k in range(rank):
            shift[k] += n_jobs * real(share) * side * move[k]
            centre[k] += n_jobs * weight * move[k]
        for at in range(degree):
            if others[start + at] < i:
                edges[edge_of[start + at], ERROR] = errors[at] + step * (step * norm - 2 * slopes[at])
    change = np.empty_like(pulls)
    for k in range(rank):
        change[0, k], change[1, k] = (shift[k] - pulls[0, k]) / n_jobs, (centre[k] - pulls[1, k]) / n_jobs
    return change


@kernel
def _measure_spokes(
    i: int,
    position: np.ndarray,
    Y: np.ndarray,
    moved: np.ndarray,
    incidence: tuple,
    edges: np.ndarray,
    job: tuple,
    spokes: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Write the vectors from point i's neighbours to `position`, and those edges' errors."""
    (starts, others, edge_of), (first, _, wave_start, _), rank = incidence, job, Y.shape[1]
    start = np.uint64(starts[i])
    for at in range(np.uint64(starts[i + np.uint64(1)]) - start):
        later = min(np.int64(start + at) + LOOKAHEAD, len(others) - 1)
        prefetch(edges, edges.shape[1] * np.int64(edge_of[later]))
        coming = np.int64(others[later])
        for k in range(0, rank, CACHE_LINE):
            prefetch(moved if coming < wave_start else Y, coming * rank + k)
        j, square = others[start + at], Y.dtype.type(0)
        latest = moved if j < wave_start or first <= j < np.int64(i) else Y
        for k in range(rank):
            spokes[at, k] = position[k] - latest[j, k]
            square += spokes[at, k] * spokes[at, k]
        errors[at] = square - edges[edge_of[start + at], LENGTH]
