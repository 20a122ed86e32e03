"""Run skada's estimators and adapters as steps of a method.

skada differs from textda in four ways that this module bridges. It takes dense rows only. Its classes are numbers,
with -1 (NaN in regression) for a row without a label. It writes into the `y` that it is given. And it needs
scikit-learn's metadata routing, which importing it turns on for the whole process.
"""

import sys
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if

from textda.errors import TextdaError
from textda.estimator import Matrix, source_mask

MOST_DENSE_VALUES = 50_000_000


def skada_settings() -> AbstractContextManager[None]:
    """A context in which skada can be imported and used. scikit-learn's settings are restored when it ends."""
    return config_context(enable_metadata_routing=True)


def settings_for(code: Any) -> AbstractContextManager[None]:
    """The context in which to call a user's class, function or estimator: skada's, if its module imports skada."""
    module = sys.modules.get(getattr(code, "__module__", ""))
    imported = [getattr(each, "__module__", None) or getattr(each, "__name__", "") for each in _globals(module)]
    return skada_settings() if any(map(_in_skada, imported)) else config_context()


def is_skada(step: Any) -> bool:
    """Whether `step` is an estimator of skada, a subclass of one, or a pipeline that ends in one."""
    last = step[-1] if isinstance(step, Pipeline) else step
    return any(_in_skada(base.__module__) for base in type(last).__mro__)


class SkadaStep(BaseEstimator):
    """An estimator or adapter of skada that takes textda's rows and labels.

    Attributes
    ----------
    estimator_ : estimator
        The fitted copy of `estimator`.
    classes_ : ndarray of shape (n_classes,)
        Absent in regression, which is when the labels are floats.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(
        self, X: Matrix, y: ArrayLike, sample_domain: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit on the rows of both domains and the labels of the source rows."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        self._fit("fit", X, y, sample_domain, **weights)
        return self

    def fit_transform(self, X: Matrix, y: ArrayLike, sample_domain: ArrayLike | None = None) -> Any:
        """Fit an adapter. It returns rows, or `(X, metadata)`, or `(X, y, metadata)` if it changes the labels too."""
        output = self._fit("fit_transform", X, y, sample_domain)
        if not isinstance(output, tuple) or len(output) == 2:
            return output
        X, numbers, metadata = output
        is_labelled = numbers >= 0 if hasattr(self, "classes_") else np.isfinite(numbers)
        labels = self._labels(np.where(is_labelled, numbers, numbers[is_labelled][0]))
        return X, labels, {**metadata, "sample_domain": np.where(is_labelled, 1, -1)}

    @available_if(lambda self: self._offers("transform"))
    def transform(self, X: Matrix) -> Matrix:
        """Transform rows of the target domain."""
        return self._apply("transform", X)

    @available_if(lambda self: not self._offers("transform"))
    def predict(self, X: Matrix) -> np.ndarray:
        """Label rows of the target domain."""
        return self._labels(self._apply("predict", X))

    @available_if(lambda self: self._offers("predict_proba"))
    def predict_proba(self, X: Matrix) -> np.ndarray:
        """The probability of each of `classes_`, for each row of the target domain."""
        known = np.asarray(getattr(_last_estimator(self.estimator_), "classes_", self._numbers))
        probabilities = np.zeros((X.shape[0], len(self.classes_)))
        probabilities[:, np.searchsorted(self._numbers, known)] = self._apply("predict_proba", X)
        return probabilities

    def _fit(self, method: str, X: Matrix, y: ArrayLike, sample_domain: ArrayLike | None, **metadata: Any) -> Any:
        is_source, labels = source_mask(sample_domain, X.shape[0]), np.asarray(y)
        if labels.dtype.kind == "f" and (is_regressor(self) or (labels[is_source] % 1).any()):
            numbers = labels.copy()
            numbers[~is_source] = np.nan
        else:
            self.classes_ = np.unique(labels[is_source])
            fit_as_they_are = labels.dtype.kind in "iu" and self.classes_[0] >= 0
            self._numbers = self.classes_.astype(int) if fit_as_they_are else np.arange(len(self.classes_))
            numbers = np.full(len(labels), -1)
            numbers[is_source] = self._numbers[np.searchsorted(self.classes_, labels[is_source])]
        with skada_settings():
            self.estimator_ = clone(self.estimator)
            domains = np.where(is_source, 2, -1)  # skada gives new rows -1, and may take 1 and -1 for one domain
            return getattr(self.estimator_, method)(_dense(X), numbers, sample_domain=domains, **metadata)

    def _apply(self, method: str, X: Matrix) -> Any:
        with skada_settings():
            return getattr(self.estimator_, method)(_dense(X))

    def _labels(self, numbers: np.ndarray) -> np.ndarray:
        return self.classes_[np.searchsorted(self._numbers, numbers)] if hasattr(self, "classes_") else numbers

    def _offers(self, method: str) -> bool:
        return hasattr(_last_estimator(self.estimator), method)

    def __sklearn_tags__(self) -> Tags:
        tags, last = super().__sklearn_tags__(), _last_estimator(self.estimator)
        if is_regressor(last) or type(last).__name__.endswith("Regressor"):  # skada's own have no tags
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        elif hasattr(last, "predict"):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags


def _last_estimator(estimator: Any) -> Any:
    """The estimator that ends a skada pipeline, without the selector that wraps it."""
    if not isinstance(estimator, Pipeline):
        return estimator
    return getattr(estimator[-1], "base_estimator_", getattr(estimator[-1], "base_estimator", estimator[-1]))


def _dense(X: Matrix) -> np.ndarray:
    if sparse.issparse(X) and X.shape[0] * X.shape[1] > MOST_DENSE_VALUES:
        raise TextdaError(
            f"skada needs dense rows, and {X.shape[0]:,} rows of {X.shape[1]:,} features are too many for that. "
            "Put an embedding before it, as in lsa+skada:KMMReweight."
        )
    return np.array(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)


def _globals(module: Any) -> list[Any]:
    return [each for each in getattr(module, "__dict__", {}).values() if callable(each) or isinstance(each, type(sys))]


def _in_skada(module: object) -> bool:
    return str(module).partition(".")[0] == "skada"
