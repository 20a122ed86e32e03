"""From a matrix and its labels to the views that `auto` learns from."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textda.estimator import Matrix
from textda.learners.auto.ridge import inner_products
from textda.learners.auto.rows import in_turns, originals, shared_term_weights, weighted
from textda.learners.auto.views import DenseView, RowSample, SparseView
from textda.numerics.scales import typical_norm

Vectors: TypeAlias = Callable[[np.ndarray], np.ndarray]  # row numbers -> an encoder's vectors, computed on demand
WIDEST_DENSE = 2_048  # a dense view needs a square matrix of its width


class TrainingViews:
    """Sample the rows, merge near copies, and build a view of `X` and perhaps one of `vectors`.

    `codes` is -1 on rows without a label, and `domains` is -1 on target rows.

    Attributes
    ----------
    rows : RowSample
    views : list of views
    multiplicities : ndarray of shape (n_target,)
        How many of the sampled target rows each one of `rows.target` stands for.
    term_weights : ndarray of shape (n_features,), or None
        The weights of the columns, if `X` is taken as sparse.
    centre, norm : ndarray of shape (n_features,), float
        Otherwise its view is `(X - centre) / norm`.
    vector_centre : ndarray of shape (n_dimensions,), or None
    """

    def __init__(
        self,
        X: Matrix,
        vectors: Vectors | None,
        codes: np.ndarray,
        domains: np.ndarray,
        counts: np.ndarray,
        sample_size: int,
        rng: np.random.RandomState,
    ) -> None:
        self.term_weights: Any = None
        self.vector_centre: Any = None
        self.views: list[SparseView | DenseView] = []
        X = sparse.csr_matrix(X) if sparse.issparse(X) else X
        nonzero = X.getnnz(axis=1) if sparse.issparse(X) else np.count_nonzero(X, axis=1)
        is_dense = X.shape[1] <= WIDEST_DENSE and nonzero.mean() > X.shape[1] / 2
        shuffled = rng.permutation(len(codes))
        labelled = in_turns(shuffled[codes[shuffled] >= 0], codes + (codes.max() + 1) * (domains + 1))
        usable = (domains < 0) & ((nonzero > 0) | is_dense | (vectors is not None))
        target = in_turns(shuffled[usable[shuffled]], -(codes >= 0).astype(int))[:sample_size]
        target = target[np.argsort(codes[target] < 0, kind="stable")]  # a copy gives way to a labelled row
        labelled = labelled[np.argsort(~np.isin(labelled, target), kind="stable")]
        size = max(sample_size // 2, np.sum(codes[target] >= 0) + 2 * (codes.max() + 1))
        self.rows, self.multiplicities = (
            RowSample(labelled[:size], target, labelled[size:], labelled[:0]),
            counts[target],
        )

        if is_dense:
            self._add_dense(X.toarray() if sparse.issparse(X) else X)
        else:
            self._add_sparse(sparse.csr_matrix(X), codes, domains, rng)
        if vectors is not None:
            self._add_vectors(vectors, sample_size)

    def _add_dense(self, X: np.ndarray) -> None:
        self.centre = X.mean(axis=0)
        self.norm = typical_norm(X - self.centre)
        X, numbers = (X - self.centre) / self.norm, np.r_[self.rows.labelled, self.rows.further]
        self.views.append(DenseView(X[numbers], numbers, len(self.rows.labelled), X[self.rows.target]))

    def _add_sparse(
        self, X: sparse.csr_matrix, codes: np.ndarray, domains: np.ndarray, rng: np.random.RandomState
    ) -> None:
        self.term_weights = shared_term_weights(X, domains < 0)
        X, (labelled, target, further, _) = weighted(X, self.term_weights), self.rows
        kernel, n = inner_products(X[np.r_[labelled, target]]), len(labelled)
        target_originals = originals(kernel[n:, n:], codes[target])
        in_target = target_originals == np.arange(len(target))
        in_labelled = originals(kernel[:n, :n], codes[labelled]) == np.arange(n)
        self.multiplicities = np.bincount(target_originals, self.multiplicities, len(target))[in_target]
        # Copies of a labelled target text are not further labels.
        copies = labelled[~in_labelled & (domains[labelled] >= 0)]
        self.rows = RowSample(labelled[in_labelled], target[in_target], further, copies)
        first, second = np.flatnonzero(in_labelled), n + np.flatnonzero(in_target)
        blocks = [kernel[np.ix_(*pair)] for pair in ((first, first), (second, first), (second, second))]
        self.views.append(SparseView(X, self.rows, blocks, rng.randint(2**31)))

    def _add_vectors(self, vectors: Vectors, sample_size: int) -> None:
        numbers = np.r_[self.rows.labelled, self.rows.further[:sample_size]]
        encoded = vectors(np.r_[numbers, self.rows.target])
        self.vector_centre = encoded.mean(axis=0)  # encoders crowd all texts into a narrow cone
        training, target = np.split(normalize(encoded - self.vector_centre), [len(numbers)])
        self.views.append(DenseView(training, numbers, len(self.rows.labelled), target))
