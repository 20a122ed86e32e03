"""Turn texts into what a method reads: TF-IDF, a sentence encoder's vectors, both side by side, or the texts."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize

from textda.errors import TextdaError
from textda.estimator import Matrix
from textda.features.encoders.encoder import SentenceEncoder, load_encoder
from textda.features.words.tfidf import Tfidf

FEATURE_SETS = {
    "stems": "TF-IDF of stems",
    "words": "TF-IDF of words and pairs",
    "encoder": "an encoder's vectors",
    "stems+encoder": "TF-IDF of stems, and an encoder's vectors",
    "words+encoder": "TF-IDF of words and pairs, and an encoder's vectors",
}
RAW_TEXT = "text"
ENCODER_SHARE = 0.3  # of a row's squared length, when the vectors stand beside TF-IDF


class TextFeatures(BaseEstimator):
    """Rows of unit length, or of zeros for a text that says nothing known.

    Parameters
    ----------
    kind : str
        A key of `FEATURE_SETS`. The rows are dense for "encoder", and sparse for the others.
        With `RAW_TEXT`, the texts pass unchanged.
    encoder : str or None
        The encoder's name or folder. If `kind` has no place for its vectors, a method asks for them as it needs them.
    format_1 : bool
        Whether the encoder runs as it did for models of format 1.

    Attributes
    ----------
    n_features_ : int or None
        The width of the rows. None for raw texts.
    tfidf_ : Tfidf or None
    centre_ : ndarray of shape (n_dimensions,)
        The mean of the fitted texts' vectors, which is taken from each: encoders crowd all texts into a narrow cone.
    fingerprint_ : str
        Identifies the encoder's weights.
    """

    def __init__(self, kind: str = "words", encoder: str | None = None, format_1: bool = False) -> None:
        self.kind = kind
        self.encoder = encoder
        self.format_1 = format_1

    @property
    def feature_set(self) -> str:
        """All that a method reads, as a key of `FEATURE_SETS`, or `RAW_TEXT`."""
        return f"{self.kind}+encoder" if self.on_demand else self.kind

    @property
    def on_demand(self) -> list[Callable[[Sequence[str]], np.ndarray]]:
        """The functions from texts to the vectors that are not in the rows."""
        return [self.vectors] if self.encoder is not None and "encoder" not in self.kind else []

    def fit_transform(self, texts: Sequence[str]) -> Matrix:
        """Learn the terms and the centre from `texts`, and return their rows."""
        self.tfidf_, self.n_features_ = None, None
        if self.kind == RAW_TEXT:
            return list(texts)
        parts, words, vectors = self.kind.split("+"), None, None
        if self.encoder is not None:
            self.fingerprint_ = load_encoder(str(self.encoder)).fingerprint
        elif "encoder" in parts:
            raise TextdaError("This method reads an encoder's vectors. Name one, such as intfloat/e5-small-v2.")
        if parts[0] != "encoder":
            self.tfidf_ = Tfidf(stem=parts[0] == "stems", keep_names=False)
            words = self.tfidf_.fit_transform(texts)
        if "encoder" in parts:
            vectors = self.vectors(texts)
            self.centre_ = vectors.mean(axis=0)
        X = self._join(words, vectors, texts)
        self.n_features_ = X.shape[1]
        return X

    def transform(self, texts: Sequence[str]) -> Matrix:
        """The row of each text."""
        if self.kind == RAW_TEXT:
            return list(texts)
        words = None if self.tfidf_ is None else self.tfidf_.transform(texts)
        return self._join(words, self.vectors(texts) if "encoder" in self.kind else None, texts)

    def is_blank(self, texts: list[str], X: Matrix) -> np.ndarray:
        """Mark the texts in which a method has nothing to read. `X` holds their rows."""
        return says_nothing(texts if self.on_demand else X)

    def terms(self, texts: Sequence[str]) -> np.ndarray:
        """The spelling of each TF-IDF column, found in `texts`. These columns come first."""
        return np.empty(0, dtype=object) if self.tfidf_ is None else self.tfidf_.terms(texts)

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """The encoder's vector of each text, at unit length and not centred."""
        return self.checked_encoder().encode(texts)

    def checked_encoder(self) -> SentenceEncoder:
        """Load the encoder, and refuse one that differs from that of `fit`."""
        encoder = load_encoder(str(self.encoder), self.format_1)
        if encoder.fingerprint != self.fingerprint_:
            raise TextdaError(
                f"The encoder {self.encoder!r} is not the one that this model was fitted with. "
                "Restore that version of it, or fit again."
            )
        return encoder

    def _join(self, words: sparse.csr_matrix | None, vectors: np.ndarray | None, texts: Sequence[str]) -> Matrix:
        if vectors is None:
            return words
        dense = normalize(vectors - self.centre_)
        dense[says_nothing(list(texts))] = 0
        if words is None:
            return dense
        dense *= (ENCODER_SHARE / (1 - ENCODER_SHARE)) ** 0.5
        return normalize(sparse.hstack([words, sparse.csr_matrix(dense)], format="csr"), copy=False)


def says_nothing(X: Matrix) -> np.ndarray:
    """For the output of `TextFeatures`: true on each row of zeros, and on each blank text."""
    if isinstance(X, list):
        return np.array([not text.strip() for text in X], dtype=bool)
    return np.diff(X.indptr) == 0 if sparse.issparse(X) else ~X.any(axis=1)
