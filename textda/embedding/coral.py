"""Correlation alignment (Sun, Feng and Saenko): give the source the target's mean and covariance."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.covariance import shrunk_covariance

from textda.embedding.lsa import LSA
from textda.errors import TextdaError
from textda.estimator import DomainEstimator, Matrix, check_weight
from textda.numerics.scales import typical_norm

WHOLE_WIDTH = 1000  # by default, input up to this wide keeps every direction
REDUCED_WIDTH = 200  # and wider input keeps this many


class CORAL(TransformerMixin, DomainEstimator):
    """Whiten the source rows and recolour them as the target, among the leading SVD directions.

    Only `fit_transform` moves source rows: `transform` takes every row for a target row.

    Parameters
    ----------
    n_components : int or None, default=None
        SVD directions to keep. None keeps all of them for up to 1,000 columns, and 200 for wider input.
    shrinkage : float in (0, 1], default=0.5
        How far each covariance is pulled towards a multiple of the identity. On standardised columns, 0.5 is
        the paper's covariance plus identity.
    random_state : int, RandomState or None, default=0
        Seeds the randomised SVD.

    Attributes
    ----------
    svd_ : LSA
        The reduction.
    target_mean_ : ndarray of shape (n_kept,)
        The origin of the output.
    scale_ : float
        The divisor that gives the fitted rows mean squared norm 1.
    """

    def __init__(self, n_components: int | None = None, shrinkage: float = 0.5, random_state: int | None = 0) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.random_state = random_state

    def fit(self, X: Matrix, y: object = None, sample_domain: ArrayLike | None = None) -> Self:
        """Learn the space of the target rows. `y` is ignored."""
        self.fit_transform(X, sample_domain=sample_domain)
        return self

    def fit_transform(self, X: Matrix, y: object = None, sample_domain: ArrayLike | None = None) -> np.ndarray:
        """Fit, and return the coordinates of the rows, with the source aligned to the target."""
        check_weight("shrinkage", self.shrinkage)
        if self.shrinkage > 1:
            raise TextdaError(f"shrinkage must be at most 1, not {self.shrinkage!r}.")
        X, is_source = self._fit_input(X, sample_domain)
        default_width = X.shape[1] if X.shape[1] <= WHOLE_WIDTH else REDUCED_WIDTH
        self.svd_ = LSA(default_width if self.n_components is None else self.n_components, self.random_state).fit(X)
        Z = self.svd_.transform(X)
        self.target_mean_ = (Z if is_source.all() else Z[~is_source]).mean(axis=0)
        Z -= self.target_mean_
        if is_source.any() and not is_source.all():
            Z[is_source] = _recoloured(Z[is_source] - Z[is_source].mean(axis=0), Z[~is_source], self.shrinkage)
        self.scale_ = typical_norm(Z)
        return Z / self.scale_

    def transform(self, X: Matrix) -> np.ndarray:
        """The coordinates of target rows."""
        X = self._new_input(X)
        return (self.svd_.transform(X) - self.target_mean_) / self.scale_


def _recoloured(source: np.ndarray, target: np.ndarray, shrinkage: float) -> np.ndarray:
    """Centred `source` rows with the covariance of the centred `target` rows."""
    if min(source.std(), target.std()) < 1e-12:  # one distinct row has no covariance to take or to give
        return source
    return source @ (_covariance_power(source, shrinkage, -0.5) @ _covariance_power(target, shrinkage, 0.5))


def _covariance_power(centred: np.ndarray, shrinkage: float, power: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(shrunk_covariance(centred.T @ centred / len(centred), shrinkage))
    return (vectors * np.maximum(values, 1e-15 * values[-1]) ** power) @ vectors.T
