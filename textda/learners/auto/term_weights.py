"""Weights for the columns of a document-term matrix. Dense columns are in every row, so theirs come out even."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

BASE_WEIGHT = 2.0
SHARED_POWER = 3


def telling_terms(X: sparse.csr_matrix, one_hot: np.ndarray) -> np.ndarray:
    """Larger where a term's rate differs between the classes: the log-count ratio of Wang and Manning (2012)."""
    counts = _presence(X).T @ one_hot
    totals = counts.sum(axis=0) + 1
    logs = np.log(counts * (totals.mean() / totals) + 1)
    return (BASE_WEIGHT + np.ptp(logs, axis=1)).astype(np.float32)


def shared_terms(source: sparse.csr_matrix, target: sparse.csr_matrix) -> np.ndarray:
    """1 for a term that is as common in both domains, and towards 0 for one that belongs to one of them."""
    first, second = ((X.getnnz(axis=0) + 1) / X.nnz for X in (source, target))
    return ((2 * np.sqrt(first * second) / (first + second)) ** SHARED_POWER).astype(np.float32)


def weighted(X: sparse.csr_matrix, weights: np.ndarray) -> sparse.csr_matrix:
    """The rows with their columns weighted, at unit length."""
    return normalize(sparse.csr_matrix((X.data * weights[X.indices], X.indices, X.indptr), X.shape), copy=False)


def _presence(X: sparse.csr_matrix) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(X.nnz, dtype=np.float32), X.indices, X.indptr), X.shape)
