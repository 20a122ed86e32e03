"""The views of co-training. Each is one kind of feature with a ridge regression of its own.

A view's `fit` takes the regression targets and the weights of all rows, of which it reads only the labelled ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from textda.learners.auto.descent import RidgeDescent
from textda.learners.auto.ridge import Posterior, inverse_factor, scores

DENSE_PENALTY = 3.0  # for rows of about unit length; that of sparse rows is 1


class RowSample(NamedTuple):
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
    """Sparse rows of unit length, such as TF-IDF.

    `kernels` are the inner products among the labelled sample, between the target and it, and among the target.
    """

    def __init__(self, X: sparse.csr_matrix, rows: RowSample, kernels: Sequence[np.ndarray], seed: int) -> None:
        self._X, self._rows, self._kernels, self._seed = X, rows, kernels, seed
        self.labelled, self.target = X[rows.labelled], X[rows.target]

    def overlap(self) -> float:
        """Return the share of a target row's squared length that lies on terms which the labelled sample has."""
        return float(np.mean(self.target.power(2) @ (self.labelled.getnnz(axis=0) > 0)))

    def fit(self, targets: np.ndarray, weights: np.ndarray) -> Posterior:
        """Fit all labelled rows by coordinate descent, and the sample also through its kernel matrix.

        The leave-one-out scores are those of a model in two stages: the further rows, then the sample. The two have
        different class mixes, which tilts that model. So its scores are moved to the full model's mean.
        """
        rows, (among_labelled, between, among_target) = self._rows, self._kernels
        model, centre = RidgeDescent(self._X, targets, weights, self._seed), np.asarray(self._X.mean(axis=0))[0]
        model.solve(rows.further)
        residuals = (targets[rows.labelled] - scores(self.labelled, model.coef)).astype(np.float32)
        staged_mean = scores(centre, model.coef)
        model.solve(np.r_[rows.further, rows.labelled, rows.copies])

        factor = inverse_factor(among_labelled + 1, 1 / weights[rows.labelled])  # adding 1 gives an intercept
        sample_duals = factor.T @ (factor @ residuals)
        held_out = targets[rows.labelled] - sample_duals / np.einsum("ij,ij->j", factor, factor)[:, None]
        if len(rows.further):
            held_out += scores(centre, model.coef) - staged_mean - (self.labelled @ centre + 1) @ sample_duals
        explained = linalg.blas.strmm(1.0, factor, between.T + 1, lower=1, overwrite_b=1)

        def update(duals: np.ndarray) -> np.ndarray:
            both = sparse.vstack([self.target, self.labelled])
            design = sparse.hstack([both, np.ones((both.shape[0], 1), np.float32)], format="csr")
            return design.T @ np.vstack([duals, -factor.T @ (explained @ duals)])

        covariance = among_target - explained.T @ explained
        covariance += 1
        return Posterior(model.coef, held_out, covariance, rows.labelled, update)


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
        return Posterior(
            coef, held_out, whitened @ whitened.T, self._numbers, lambda duals: root @ (whitened.T @ duals)
        )
