"""Ridge regression on sparse rows by dual coordinate descent, for many classes at once.

All classes share their rows and weights, so a block of them is updated together, in vector instructions.
"""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from textda.numerics.compiled import kernel, spans, sparse_arrays, thread_map

CLASSES_PER_BLOCK = 32
TOLERANCE = 0.005
MOST_PASSES = 1_000


class RidgeDescent:
    """Minimises |coef|^2 + the sum over rows of weight * squared error. The last row of `coef` is the intercept."""

    def __init__(self, X: sparse.csr_matrix, targets: np.ndarray, weights: np.ndarray, seed: int) -> None:
        self._rows, self._weights, self._seed = sparse_arrays(X), weights, seed
        self._norms = row_norms(X, squared=True).astype(np.float64) + 1
        self._targets, self._blocks = targets, spans(targets.shape[1], CLASSES_PER_BLOCK)
        self._duals = [np.zeros((X.shape[0], block.stop - block.start), np.float32) for block in self._blocks]
        self.coef = np.zeros((X.shape[1] + 1, targets.shape[1]), np.float32)

    def solve(self, rows: np.ndarray) -> None:
        """Fit `rows`, starting from the last solution. They must include all rows of earlier calls."""

        def descend(number: int) -> None:
            block = self._blocks[number]
            coef, targets = self.coef[:, block].copy(), self._targets[:, block].astype(np.float32, order="C")
            problem = self._rows, self._norms, self._weights
            _descend(*problem, rows.copy(), self._seed, targets, self._duals[number], coef)
            self.coef[:, block] = coef

        if len(rows):
            thread_map(descend, range(len(self._blocks)))


@kernel
def _descend(
    rows: tuple,
    norms: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    seed: int,
    targets: np.ndarray,
    duals: np.ndarray,
    coef: np.ndarray,
) -> None:
    """Pass over the rows in random order, until a pass moves their scores by less than the tolerance (RMS)."""
    (indptr, columns, values), width = rows, coef.shape[1]
    step = np.empty(width, np.float32)
    np.random.seed(seed)  # numba's own generator, one for each thread
    for _ in range(MOST_PASSES):
        np.random.shuffle(order)
        moved = 0.0
        for row in order:
            for code in range(width):
                step[code] = targets[row, code] - coef[-1, code] - duals[row, code] / weights[row]
            for at in range(indptr[row], indptr[row + 1]):
                line, value = coef[columns[at]], values[at]
                for code in range(width):
                    step[code] -= value * line[code]
            for code in range(width):
                step[code] /= norms[row] + 1 / weights[row]
                duals[row, code] += step[code]
                coef[-1, code] += step[code]
                moved += (step[code] * norms[row]) ** 2
            for at in range(indptr[row], indptr[row + 1]):
                line, value = coef[columns[at]], values[at]
                for code in range(width):
                    line[code] += value * step[code]
        if moved <= TOLERANCE**2 * len(order) * width:
            break
