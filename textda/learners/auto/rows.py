"""Prepare a matrix for `auto`: weight its terms, and choose a bounded sample of rows that are not near copies."""

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2

NEAR_COPY = 0.8  # the cosine above which two rows count as one


def shared_term_weights(X: sparse.csr_matrix, in_target: np.ndarray) -> np.ndarray:
    """Weigh a term towards 0 if it belongs to the source, and by 1 if it is at least as common in the target.

    The weight is the geometric mean of its two rates over their arithmetic mean, with add-one smoothing. It keeps
    the source's model from leaning on words that the target lacks.
    """
    if not in_target.any():
        return np.ones(X.shape[1], dtype=np.float32)
    target = X[in_target].getnnz(axis=0)
    counts = np.array([X.getnnz(axis=0) - target, target])
    totals = counts.sum(axis=1, keepdims=True) + 1
    source_rate, target_rate = (counts + 1) / totals
    ratio = np.minimum(target_rate / source_rate, 1)
    return (2 * np.sqrt(ratio) / (1 + ratio)).astype(np.float32)


def weighted(X: sparse.csr_matrix, weights: np.ndarray) -> sparse.csr_matrix:
    """Return the rows with their columns weighted, at unit length."""
    rows = sparse.csr_matrix(((X.data * weights[X.indices]).astype(np.float32), X.indices, X.indptr), X.shape)
    inplace_csr_row_normalize_l2(rows)
    return rows


def in_turns(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Reorder `rows` to take one from each group in turn, so that any first part keeps the rare groups."""
    by_group = np.argsort(groups[rows], kind="stable")
    ordered = groups[rows][by_group]
    turn = np.arange(len(rows)) - np.searchsorted(ordered, ordered)
    return rows[by_group[np.argsort(turn, kind="stable")]]


def originals(cosines: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return for each row the first row that it nearly repeats, or itself. `codes` has -1 for a row without a label.

    Rows with different labels are never copies of each other.
    """
    near = cosines > NEAR_COPY
    np.fill_diagonal(near, False)
    original = np.arange(len(codes))
    for row in np.flatnonzero(near.any(axis=1)):
        earlier = np.flatnonzero(near[row, :row])
        earlier = earlier[(original[earlier] == earlier) & ((codes[earlier] == codes[row]) | (codes[row] < 0))]
        original[row] = earlier[0] if len(earlier) else row
    return original


def one_hot(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return a row of zeros for each code of -1."""
    return (codes[:, None] == np.arange(n_classes)).astype(np.float32)
