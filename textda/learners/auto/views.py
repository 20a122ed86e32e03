"""The views of co-training. Each is one kind of feature with a ridge regression of its own.

A view is built on `Rows`. Its `fit` takes the regression targets and the weights of all rows, of which it reads only
the labelled ones.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from textda.learners.auto.ridge import Posterior, inverse_factor, scores
from textda.numerics.dual import ResumableModel

DENSE_PENALTY = 3.0  # for rows of about unit length; that of sparse rows is 1
TOLERANCE = 0.005


class Rows(NamedTuple):
    """The row numbers that take part in a fit.

    Attributes
    ----------
    labelled, target : ndarray
        The bounded samples that get leave-one-out scores. A labelled target row is in both.
    further : ndarray
        The labelled rows beyond the sample.
    copies : ndarray
        The labelled rows that nearly repeat one in the sample, and would give its label away.
    """

    labelled: np.ndarray
    target: np.ndarray
    further: np.ndarray
    copies: np.ndarray


class SparseView:
    """Sparse rows of unit length, such as TF-IDF. `kernel` has the inner products of the labelled and target rows."""

    def __init__(self, X: sparse.csr_matrix, rows: Rows, kernel: np.ndarray, rng: np.random.RandomState) -> None:
        self._X, self._rows, self._kernel, self._rng = X, rows, kernel, rng
        self.labelled, self.target = X[rows.labelled], X[rows.target]

    def overlap(self) -> float:
        """Return the share of a target row's squared length that lies on terms which the labelled sample has."""
        return float(np.mean(self.target.power(2) @ (self.labelled.getnnz(axis=0) > 0)))

    def fit(self, targets: np.ndarray, weights: np.ndarray) -> Posterior:
        """Fit all labelled rows by coordinate descent, and the sample also through its kernel matrix."""
        rows, n, costs = self._rows, len(self._rows.labelled), np.zeros(len(weights))
        model = ResumableModel(self._X, targets.shape[1], hinge=False, rng=self._rng)
        costs[rows.further] = weights[rows.further] / 2
        model.solve(targets, costs, TOLERANCE)
        residuals = (targets[rows.labelled] - model.scores(self.labelled)).astype(np.float32)
        for part in (rows.labelled, rows.copies):
            costs[part] = weights[part] / 2
        model.solve(targets, costs, TOLERANCE)

        factor = inverse_factor(self._kernel[:n, :n] + 1, 1 / weights[rows.labelled])
        errors = factor.T @ (factor @ residuals) / np.einsum("ij,ij->j", factor, factor)[:, None]
        explained = linalg.blas.strmm(1.0, factor, self._kernel[n:, :n].T + 1, lower=1, overwrite_b=1)

        def update(duals: np.ndarray) -> np.ndarray:
            undone = factor.T @ (explained @ duals)
            return np.vstack([self.target.T @ duals - self.labelled.T @ undone, duals.sum(axis=0) - undone.sum(axis=0)])

        covariance = self._kernel[n:, n:] + 1 - explained.T @ explained
        return Posterior(
            np.vstack([model.coef.T, model.intercept]), targets[rows.labelled] - errors, covariance, update
        )


class DenseView:
    """Centred dense rows of about unit length. `training` has the rows in `numbers`: the sample, then others."""

    def __init__(self, training: np.ndarray, numbers: np.ndarray, n_sampled: int, target: np.ndarray) -> None:
        self._training, self._numbers = training, numbers
        self.labelled, self.target = training[:n_sampled], target

    def overlap(self) -> float:
        """Return 1 less the squared distance between the two domains' means, or 0 if they are further apart."""
        return max(1 - float(np.sum((self.labelled.mean(axis=0) - self.target.mean(axis=0)) ** 2)), 0)

    def fit(self, targets: np.ndarray, weights: np.ndarray) -> Posterior:
        """Solve the normal equations."""
        design, target = (np.c_[rows, np.ones(len(rows))] for rows in (self._training, self.target))
        targets, weights, n = targets[self._numbers], weights[self._numbers, None], len(self.labelled)
        precision = design.T @ (weights * design) + DENSE_PENALTY * np.eye(design.shape[1])
        root = linalg.solve_triangular(linalg.cholesky(precision), np.eye(len(precision)))  # covariance = root @ root.T
        coef = root @ (root.T @ (design.T @ (weights * targets)))
        leverage = weights[:n] * np.square(design[:n] @ root).sum(axis=1, keepdims=True)
        held_out = (scores(self.labelled, coef) - leverage * targets[:n]) / (1 - leverage)
        whitened = (target @ root).astype(np.float32)
        return Posterior(coef, held_out, whitened @ whitened.T, lambda duals: root @ (whitened.T @ duals))
