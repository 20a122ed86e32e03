"""Classifiers that learn from the source rows alone."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils import Tags

from textda.errors import TextdaError
from textda.estimator import DomainClassifier, Matrix, check_weight

MARGIN_SCALE = 2.0  # margins of +1 and -1 become probabilities of 0.98 and 0.02


class LinearClassifier(DomainClassifier):
    """Base of the classifiers whose probabilities are `softmax(X @ coef_.T + intercept_)`, a row for each class."""

    coef_: np.ndarray
    intercept_: np.ndarray

    def predict_proba(self, X: Matrix) -> np.ndarray:
        """The probability of each of `classes_`, for each row."""
        return softmax(self._new_input(X) @ self.coef_.T + self.intercept_.astype(np.float64), axis=1)

    def _set_weights(self, coef: np.ndarray, intercept: np.ndarray, scale: float = 1.0) -> None:
        """From one row for each class, or from the single row that scores the second of two."""
        if len(coef) == 1:
            coef, intercept = np.vstack([-coef, coef]), np.concatenate([-intercept, intercept])
        self.coef_, self.intercept_ = scale * coef, scale * intercept

    def _source(self, X: Matrix, y: ArrayLike | None, sample_domain: ArrayLike | None) -> tuple[Matrix, np.ndarray]:
        X, is_source = self._fit_input(X, sample_domain)
        return X[is_source], self._encode_labels(y, is_source)


class SVM(LinearClassifier):
    """scikit-learn's `LinearSVC` on the source rows. Its probabilities rank documents, but are not calibrated."""

    def __init__(self, C: float = 1.0, random_state: int | None = 0) -> None:
        self.C = C
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike | None = None, sample_domain: ArrayLike | None = None) -> Self:
        from sklearn.svm import LinearSVC

        check_weight("C", self.C)
        model = LinearSVC(C=self.C, random_state=self.random_state).fit(*self._source(X, y, sample_domain))
        self._set_weights(model.coef_, model.intercept_, MARGIN_SCALE)
        return self


class LogReg(LinearClassifier):
    """scikit-learn's `LogisticRegression` on the source rows."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: Matrix, y: ArrayLike | None = None, sample_domain: ArrayLike | None = None) -> Self:
        from sklearn.linear_model import LogisticRegression

        check_weight("C", self.C)
        model = LogisticRegression(C=self.C, max_iter=1_000).fit(*self._source(X, y, sample_domain))
        self._set_weights(model.coef_, model.intercept_, 0.5 if len(self.classes_) == 2 else 1.0)
        return self


class NaiveBayes(LinearClassifier):
    """scikit-learn's `MultinomialNB` on the source rows."""

    def __init__(self, alpha: float = 0.1) -> None:
        self.alpha = alpha

    def fit(self, X: Matrix, y: ArrayLike | None = None, sample_domain: ArrayLike | None = None) -> Self:
        from sklearn.naive_bayes import MultinomialNB

        check_weight("alpha", self.alpha)
        X, codes = self._source(X, y, sample_domain)
        if X.min() < 0:
            raise TextdaError("Negative values in data: naive Bayes takes none. Put nonneg before it: mmde+nonneg+nb.")
        model = MultinomialNB(alpha=self.alpha).fit(X, codes)
        self._set_weights(model.feature_log_prob_, model.class_log_prior_)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags: Any = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.classifier_tags.poor_score = True
        return tags
