"""Any scikit-learn estimator as the last step after a domain embedding."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from textda.estimator import DomainEstimator, Matrix, source_values


class SourceOnly(MetaEstimatorMixin, DomainEstimator):
    """Fit `estimator` on the source rows alone. In a plain `Pipeline` it would learn from the target rows' `y` too."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Matrix, y: ArrayLike | None = None, sample_domain: ArrayLike | None = None) -> Self:
        """Fit a copy of `estimator` to the source rows and their labels."""
        X, is_source = self._fit_input(X, sample_domain)
        self.estimator_ = clone(self.estimator, safe=False)
        self.estimator_.fit(X[is_source], source_values(y, is_source))
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    def predict(self, X: Matrix) -> np.ndarray:
        X = self._new_input(X)
        return self.estimator_.predict(X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Matrix) -> np.ndarray:
        X = self._new_input(X)
        return self.estimator_.predict_proba(X)

    def score(self, X: Matrix, y: ArrayLike) -> float:
        X = self._new_input(X)
        return self.estimator_.score(X, y)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator) if hasattr(self.estimator, "__sklearn_tags__") else super().__sklearn_tags__()
