"""A linear SVM solver that resumes from its last solution, for self-training (Hsieh et al. 2008).

It minimises what `LinearSVC` does: (|w|^2 + b^2) / 2 + the sum over rows of cost * squared hinge loss.
"""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from textda.compiled import kernel, thread_map
from textda.estimator import Matrix

MOST_PASSES = 1_000


class ResumableSVM:
    """One-against-rest machines on fixed rows, whose labels and costs may change between calls to `solve`."""

    def __init__(self, X: Matrix, n_classes: int, rng: np.random.RandomState) -> None:
        X = sparse.csr_matrix(X)
        self._rows = X.indptr.astype(np.int64), X.indices.astype(np.uint32), np.array(X.data)
        self._norms = row_norms(X, squared=True).astype(np.float64) + 1
        self._positives = [1] if n_classes == 2 else list(range(n_classes))
        self._duals = np.zeros((len(self._positives), X.shape[0]))
        self._rng = rng
        self.weights = np.zeros((len(self._positives), X.shape[1] + 1))  # the intercept comes last

    def solve(self, codes: np.ndarray, costs: np.ndarray, tolerance: float) -> None:
        """Rows of cost 0 are left out."""
        order = np.flatnonzero((costs > 0) | self._duals.any(axis=0))
        seed = self._rng.randint(2**31)

        def descend(machine: int) -> None:
            signs = np.where(codes == self._positives[machine], 1.0, -1.0)
            state = self._duals[machine], self.weights[machine]
            _descend(self._rows, self._norms, signs, costs, order.copy(), seed, tolerance, *state)

        thread_map(descend, range(len(self._positives)))


@kernel
def _descend(
    rows: tuple,
    norms: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    order: np.ndarray,
    seed: int,
    tolerance: float,
    duals: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Coordinate descent on the signed duals, until no row's margin is off by more than `tolerance`."""
    indptr, columns, values = rows
    np.random.seed(seed)  # numba's own generator, one for each thread
    for _ in range(MOST_PASSES):
        np.random.shuffle(order)
        worst = 0.0
        for row in order:
            entries, dual = range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])), 0.0
            if costs[row] > 0:
                score, slack = weights[-1], 0.5 / costs[row]
                for at in entries:
                    score += weights[columns[at]] * values[at]
                dual = duals[row] + (signs[row] - score - slack * duals[row]) / (norms[row] + slack)
                dual = dual if dual * signs[row] > 0 else 0.0
            change = dual - duals[row]
            if change != 0:
                for at in entries:
                    weights[columns[at]] += change * values[at]
                weights[-1] += change
                duals[row] = dual
                worst = max(worst, abs(change) * norms[row])
        if worst < tolerance:
            break
