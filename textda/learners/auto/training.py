"""The data of one fit, from which the views are built."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from textda.estimator import Matrix
from textda.learners.auto.inputs import DenseInput, Input, TermInput, VectorInput
from textda.learners.auto.predictor import Vectors
from textda.learners.auto.ridge import inner_products
from textda.learners.auto.sample import RowSample


class Training:
    """The labels, a sample of the rows, and the inputs.

    Attributes
    ----------
    codes : ndarray of shape (n_rows,)
        The position of each row's class, or -1 if it has no label.
    domains : ndarray of shape (n_rows,)
        The number of each row's source, or -1 on target rows.
    rows : RowSample
    inputs : list
        The matrix, and then each encoder's vectors.
    given : ndarray of shape (n_target, n_classes)
        One-hot on the sampled target rows that have a label, and zero on the others.
    source_sizes : ndarray of shape (n_classes,)
        The number of source rows of each class. It is 0 for a class that only the target's labels have.
    seed : int
    """

    def __init__(
        self,
        X: Matrix,
        vectors: Sequence[tuple[Vectors, np.ndarray | None]],
        codes: np.ndarray,
        domains: np.ndarray,
        counts: np.ndarray,
        sample_size: int,
        rng: np.random.RandomState,
    ) -> None:
        self.codes, self.domains, self.n_classes = codes, domains, int(codes.max()) + 1
        X = sparse.csr_matrix(X) if sparse.issparse(X) else X
        nonzero = X.getnnz(axis=1) if sparse.issparse(X) else np.count_nonzero(X, axis=1)
        is_dense = nonzero.mean() > X.shape[1] / 2
        self._is_counted = (domains < 0) & (counts > 0)
        counts = counts if is_dense or vectors else counts * (nonzero > 0)
        self.rows, self.seed = RowSample.draw(codes, domains, counts, sample_size, rng), rng.randint(2**31)
        self.inputs: list[Input] = [
            DenseInput(X.toarray() if sparse.issparse(X) else X, self.rows) if is_dense else self._terms(X)
        ]
        self.inputs += [VectorInput(each, names, self.rows, sample_size) for each, names in vectors]
        self.given = one_hot(codes[self.rows.target], self.n_classes)
        self.source_sizes = np.bincount(codes[domains >= 0], minlength=self.n_classes)

    def _terms(self, X: Matrix) -> TermInput:
        """Weigh the terms, and use them to clear the sample of near copies."""
        terms, n = TermInput(sparse.csr_matrix(X), self.domains >= 0, self._is_counted), len(self.rows.labelled)
        cosines = inner_products(terms.X[np.r_[self.rows.labelled, self.rows.target]])
        self.rows, is_kept = self.rows.without_near_copies(terms.X, cosines, self.codes, self.domains)
        first, second = np.flatnonzero(is_kept[:n]), n + np.flatnonzero(is_kept[n:])
        terms.kernels = [cosines[np.ix_(*pair)] for pair in ((first, first), (second, first), (second, second))]
        return terms


def one_hot(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return a row of zeros for each code of -1."""
    return (codes[:, None] == np.arange(n_classes)).astype(np.float32)
