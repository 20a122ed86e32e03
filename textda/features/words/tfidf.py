"""Sparse TF-IDF over hashed terms."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2
from sklearn.utils.validation import check_is_fitted

from textda import progress
from textda.errors import TextdaError
from textda.features.columns import as_texts
from textda.features.words.counting import TermTable
from textda.features.words.stems import stemmed
from textda.features.words.stop_words import STOP_WORDS
from textda.features.words.terms import PAIR, ROOT, WORD, spell_terms, term_hashes
from textda.features.words.tokens import Tokens, batches, hash_words, tokenise
from textda.numerics.compiled import thread_map

ROOT_WEIGHT = 1.3
SCARCE_TEXTS, AMPLE_TEXTS, SCARCE_PAIR_WEIGHT = 250, 1_000, 0.4
FEW_TEXTS = 50  # below this, a term of a single text is kept: there may be little else


class Tfidf(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Rows of (1 + log count) * smoothed IDF, scaled to unit length, over the terms of two texts or more.

    A text with no known word gives a row of zeros, whatever its punctuation.

    Parameters
    ----------
    stem : bool
        If true, the terms are Porter stems, without punctuation and English stop words.
        If false, they are words, punctuation, pairs of those, and the words' roots.
    stop_words : collection of str, or None
        The words that get no stem and no root. None stands for English function words.
    keep_names : bool
        Whether to keep the spelling of the terms, for `get_feature_names_out`. Otherwise only hashes are kept.

    Attributes
    ----------
    hashes_, weights_ : ndarray of shape (n_terms,)
        The hash and the inverse document frequency of each column's term.
    stop_hashes_ : ndarray of shape (n_stop_words,)
    """

    def __init__(self, stem: bool = False, stop_words: Collection[str] | None = None, keep_names: bool = True) -> None:
        self.stem = stem
        self.stop_words = stop_words
        self.keep_names = keep_names

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Learn the terms and their weights from the texts `X`. `y` is ignored."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sparse.csr_matrix:
        """Fit, and return the row of each text."""
        texts = as_texts(X, "X")
        if not texts:
            raise TextdaError("There are no texts to learn terms from.")
        if isinstance(self.stop_words, str):
            raise TextdaError(f"stop_words must be a list of words, or None for English, not {self.stop_words!r}.")
        self.stop_hashes_ = hash_words(STOP_WORDS if self.stop_words is None else self.stop_words)
        self._stop_table = TermTable(self.stop_hashes_)
        table, parts = TermTable(np.empty(0, dtype=np.uint64), growing=True), []
        with progress.step("Reading words", len(texts)) as advance:
            for batch in batches(texts):
                parts.append(self._count(batch, table))
                advance(len(batch))
        hashes = table.hashes
        frequency = np.bincount(np.concatenate([part.indices for part in parts]), minlength=len(hashes))
        kept = np.flatnonzero(frequency >= (2 if len(texts) >= FEW_TEXTS else 1))
        if not len(kept):
            raise TextdaError("The texts hold no words that they share. Check that the right column is read as text.")
        kept = kept[np.lexsort((hashes[kept], -frequency[kept]))]  # common terms together, whatever the texts' order
        self.hashes_ = hashes[kept]
        idf = np.log((1 + len(texts)) / (1 + frequency[kept])) + 1
        self.weights_ = (idf if self.stem else _rich_weights(idf, self.hashes_ % 4, len(texts))).astype(np.float32)
        self._prepare()
        self._names = self.terms(texts) if self.keep_names else None
        column = np.full(len(hashes), -1, dtype=np.int32)
        column[kept] = np.arange(len(kept))

        def renumber(counts: sparse.csr_matrix) -> sparse.csr_matrix:
            columns = column[counts.indices]
            known = columns >= 0
            indptr = np.concatenate([[0], np.cumsum(known)])[counts.indptr]
            return self._weigh(
                sparse.csr_matrix((counts.data[known], columns[known], indptr), (len(indptr) - 1, len(kept)))
            )

        return sparse.vstack(thread_map(renumber, parts), format="csr")

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        """The row of each text. It does not depend on the other texts."""
        self._require_tables()
        texts = as_texts(X, "X")
        if not texts:
            return sparse.csr_matrix((0, len(self.hashes_)), dtype=np.float32)
        parts = thread_map(lambda batch: self._weigh(self._count(batch, self._table)), batches(texts))
        return sparse.vstack(parts, format="csr")

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The term of each column. A stem is spelled as the first word that had it, and a root ends in an asterisk."""
        check_is_fitted(self)
        names = getattr(self, "_names", None)
        if names is None:
            raise TextdaError("This Tfidf holds only hashes. Fit it with keep_names=True, or call terms(texts).")
        return names.copy()

    def terms(self, texts: Sequence[str]) -> np.ndarray:
        """The spelling of each column as first met in `texts`, or "" if it is not in them."""
        self._require_tables()
        names = np.full(len(self.hashes_), "", dtype=object)
        for batch in batches(texts):
            tokens = self._tokens(batch)
            hashes, first = np.unique(term_hashes(tokens, not self.stem, self._stop_table), return_index=True)
            unnamed = np.flatnonzero(names == "")
            _, found, columns = np.intersect1d(hashes, self.hashes_[unnamed], assume_unique=True, return_indices=True)
            names[unnamed[columns]] = spell_terms(tokens, *np.divmod(first[found], 3))
        return names

    def _require_tables(self) -> None:
        if not hasattr(self, "_table"):
            check_is_fitted(self, "hashes_")
            self._prepare()

    def _prepare(self) -> None:
        """Derive what a model file need not hold."""
        self._is_word = (self.hashes_ % 4 == WORD).astype(np.float32)
        self._table = TermTable(self.hashes_)
        self._stop_table = TermTable(self.stop_hashes_)

    def _tokens(self, texts: Sequence[str]) -> Tokens:
        return stemmed(tokenise(texts), self._stop_table) if self.stem else tokenise(texts)

    def _count(self, texts: Sequence[str], table: TermTable) -> sparse.csr_matrix:
        tokens = self._tokens(texts)
        return table.count(term_hashes(tokens, not self.stem, self._stop_table), tokens.ends)

    def _weigh(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        counts.data = (1 + np.log(counts.data)) * self.weights_[counts.indices]
        wordless = counts @ self._is_word == 0
        if wordless.any():
            counts.data[np.repeat(wordless, np.diff(counts.indptr))] = 0
            counts.eliminate_zeros()
        inplace_csr_row_normalize_l2(counts)
        return counts

    def __sklearn_tags__(self) -> Tags:
        tags: Any = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _rich_weights(idf: np.ndarray, types: np.ndarray, n_texts: int) -> np.ndarray:
    """Among few texts, most terms that recur are function words and their pairs. So IDF then counts up to twice."""
    scarcity = np.interp(np.log(n_texts), np.log([SCARCE_TEXTS, AMPLE_TEXTS]), [1, 0])
    damping = (idf * np.where(types == PAIR, SCARCE_PAIR_WEIGHT, 1)) ** scarcity
    return idf * damping * np.where(types == ROOT, ROOT_WEIGHT, 1)
