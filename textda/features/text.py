"""Texts -> the matrix that a method sees: TF-IDF, and beside it a sentence encoder's vectors if one is named."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize

from textda.errors import TextdaError
from textda.features.encoders.encoder import load_encoder
from textda.features.words.tfidf import Tfidf

ENCODER_SHARE = 0.3  # of a row's squared length


class TextFeatures(BaseEstimator):
    """Sparse rows of unit length, or of zeros for a text that says nothing known. See `Tfidf` for its parameters."""

    def __init__(self, stem: bool = False, encoder: str | None = None) -> None:
        self.stem = stem
        self.encoder = encoder

    def fit_transform(self, texts: Sequence[str]) -> sparse.csr_matrix:
        if self.encoder is not None:
            self.fingerprint_ = load_encoder(str(self.encoder)).fingerprint
        self.tfidf_ = Tfidf(self.stem)
        X = self.tfidf_.fit_transform(texts)
        if self.encoder is not None:
            vectors = self._encode(texts)
            self.centre_ = vectors.mean(axis=0)  # encoders crowd all texts into a narrow cone
            X = self._join(X, vectors, texts)
        self.n_features_ = X.shape[1]
        return X

    def transform(self, texts: Sequence[str]) -> sparse.csr_matrix:
        X = self.tfidf_.transform(texts)
        return X if self.encoder is None else self._join(X, self._encode(texts), texts)

    def terms(self, texts: Sequence[str]) -> np.ndarray:
        """The spelling of each TF-IDF column, found in `texts`. These columns come first."""
        return self.tfidf_.terms(texts)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        encoder = load_encoder(str(self.encoder))
        if encoder.fingerprint != self.fingerprint_:
            raise TextdaError(
                f"The encoder {self.encoder!r} is not the one that this model was fitted with. "
                "Restore that version of it, or fit again."
            )
        return encoder.encode(texts)

    def _join(self, words: sparse.csr_matrix, vectors: np.ndarray, texts: Sequence[str]) -> sparse.csr_matrix:
        dense = normalize(vectors - self.centre_) * (ENCODER_SHARE / (1 - ENCODER_SHARE)) ** 0.5
        dense[[not text.strip() for text in texts]] = 0
        return normalize(sparse.hstack([words, sparse.csr_matrix(dense)], format="csr"), copy=False)
