"""SRICA."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.base import TransformerMixin
from sklearn.utils import check_random_state

from textda.embedding.lsa import LSA, typical_norm
from textda.embedding.rica import fit_rica
from textda.embedding.srica_autoencoder import Autoencoder
from textda.estimator import DomainClassifier, Matrix


class SRICA(TransformerMixin, DomainClassifier):
    """Stacked RICA layers, then an autoencoder whose code aligns the domains and predicts the source's labels."""

    def __init__(self, n_layers: int = 1, kl_weight: float = 1.0, random_state: int | None = 0) -> None:
        self.n_layers = n_layers
        self.kl_weight = kl_weight
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike | None = None, sample_domain: ArrayLike | None = None) -> Self:
        X, is_source = self._fit_input(X, sample_domain)
        labels = self._encode_labels(y, is_source)
        rng = check_random_state(self.random_state)
        self.svd_ = LSA(100, self.random_state).fit(X)
        H = self.svd_.transform(X)
        self.layers_ = []
        for _ in range(self.n_layers):
            mean = H.mean(axis=0)
            scale = typical_norm(H - mean) / np.sqrt(H.shape[1])
            W = fit_rica((H - mean) / scale, H.shape[1], 0.1, 30, rng).T / scale
            self.layers_.append([W, -mean @ W])
            H = expit((H - mean) @ W)
        mean = H.mean(axis=0)
        scale = typical_norm(H - mean)
        problem = Autoencoder((H - mean) / scale, is_source, labels, 20, self.kl_weight, 1.0, 1e-4)
        W, b, _, _, self.coef_, self.intercept_ = problem.solve(100, rng)
        self.layers_.append([W / scale, b - mean @ W / scale])
        return self

    def transform(self, X: Matrix) -> np.ndarray:
        """The code of each row."""
        X = self._new_input(X)
        H = self.svd_.transform(X)
        for weights, bias in self.layers_:
            H = expit(H @ weights + bias)
        return H

    def predict_proba(self, X: Matrix) -> np.ndarray:
        """The probability of each of `classes_`, for each row."""
        return softmax(np.asarray(self.transform(X)) @ self.coef_ + self.intercept_, axis=1)
