"""Linear SVMs by dual coordinate descent (Hsieh et al. 2008), resuming from the last solution.

The objective is that of `LinearSVC`: (|w|^2 + b^2) / 2 + the sum over rows of cost * squared hinge loss. Texts are
nearly orthogonal, so few passes suffice.
"""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from textda.estimator import Matrix
from textda.numerics.compiled import kernel, sparse_arrays, thread_map

MOST_PASSES = 1_000


class ResumableModel:
    """A linear model on fixed rows, whose targets and costs may change between calls to `solve`."""

    def __init__(self, X: Matrix, n_classes: int, rng: np.random.RandomState) -> None:
        X = sparse.csr_matrix(X)
        self._rows = sparse_arrays(X)
        self._norms = row_norms(X, squared=True).astype(np.float64) + 1
        self._solved = range(1, 2) if n_classes == 2 else range(n_classes)  # of two scores, one mirrors the other
        self._duals = np.zeros((n_classes, X.shape[0]))
        self._weights = np.zeros((n_classes, X.shape[1] + 1), dtype=X.dtype)
        self._rng = rng
        self.coef, self.intercept = self._weights[:, :-1], self._weights[:, -1]

    def solve(self, targets: np.ndarray, costs: np.ndarray, tolerance: float) -> None:
        """Minimise the objective, starting from the last solution (a warm start).

        `targets` has a column for each class, of +1 or -1. Rows of cost 0 are left out.
        """
        order = np.flatnonzero((costs > 0) | self._duals.any(axis=0))
        seed = self._rng.randint(2**31)

        def descend(code: int) -> None:
            problem = self._rows, self._norms, np.array(targets[:, code], dtype=np.float64), costs
            _descend(*problem, order.copy(), seed, tolerance, self._duals[code], self._weights[code])

        thread_map(descend, self._solved)
        if len(self._solved) == 1:
            self._weights[0] = -self._weights[1]

    def scores(self, X: Matrix) -> np.ndarray:
        """The score of each class, for each row."""
        return X @ self.coef.T + self.intercept


@kernel
def _descend(
    rows: tuple,
    norms: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    order: np.ndarray,
    seed: int,
    tolerance: float,
    duals: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Pass over the rows in random order, until a pass moves their scores by less than `tolerance` (RMS)."""
    (indptr, columns, values), real = rows, weights.dtype.type
    np.random.seed(seed)  # numba's own generator, one for each thread
    for _ in range(MOST_PASSES):
        np.random.shuffle(order)
        moved = 0.0
        for row in order:
            start, stop, dual = np.uint64(indptr[row]), np.uint64(indptr[row + 1]), 0.0
            if costs[row] > 0:
                score, slack = weights[-1], 0.5 / costs[row]
                for at in range(start, stop):
                    score += weights[columns[at]] * values[at]
                dual = duals[row] + (targets[row] - score - slack * duals[row]) / (norms[row] + slack)
                if dual * targets[row] < 0:
                    dual = 0.0
            change = real(dual - duals[row])
            if change != 0:
                for at in range(start, stop):
                    weights[columns[at]] += change * values[at]
                weights[-1] += change
                duals[row] = dual
                moved += (change * norms[row]) ** 2
        if moved <= tolerance**2 * len(order):
            break
