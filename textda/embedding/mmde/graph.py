"""The connected neighbour graph whose edge lengths MMDE keeps."""

import hashlib
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import KernelCenterer
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from textda.estimator import Matrix
from textda.numerics.compiled import kernel
from textda.numerics.neighbours import nearest_neighbours


def row_keys(X: Matrix) -> np.ndarray:
    """Hash each row to 64 bits. Equal rows get equal keys, whether sparse or dense, and a row of zeros gets 0."""
    rows = sparse.csr_matrix(X, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    entries = np.column_stack([rows.indices, rows.data])
    digests = (hashlib.sha256(entries[start:stop].data).digest()[:8] for start, stop in pairwise(rows.indptr.tolist()))
    return np.where(np.diff(rows.indptr) > 0, np.frombuffer(b"".join(digests), dtype="<u8"), 0)


def zero_means_empty(X: Matrix) -> bool:
    """Tell whether a row of zeros is an empty document, as among sparse or unit-length rows, or an ordinary point."""
    filled = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    norms = row_norms(X)
    return bool(2 * filled < X.shape[0] * X.shape[1] or np.allclose(norms[norms > 0], 1))


def distinct_points(X: Matrix, skip_empty: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Merge equal rows into points.

    Returns the points' keys in sorted order, each point's first row, the rows that were not skipped as empty, and
    the point of each of those rows.
    """
    keys = row_keys(X)
    rows = np.flatnonzero(keys != 0) if skip_empty else np.arange(len(keys))
    distinct, first, point = np.unique(keys[rows], return_index=True, return_inverse=True)
    return distinct, rows[first], rows, point


def neighbour_edges(X: Matrix, k: int, is_source: np.ndarray, cross_k: int = 0) -> np.ndarray:
    """Return the edges (i < j) of the symmetric k-nearest-neighbour graph.

    Its components are joined by their shortest links. `cross_k` adds each row's nearest rows of the other domain.
    """
    n = X.shape[0]
    found = [nearest_neighbours(X, k)[0]]
    if cross_k:
        found.append(nearest_neighbours(X, cross_k, groups=(is_source, is_source))[0])
    neighbours = np.hstack(found)
    pairs = np.column_stack([np.repeat(np.arange(n), neighbours.shape[1]), neighbours.ravel()])[neighbours.ravel() >= 0]
    while len(links := _shortest_links(X, pairs)):
        pairs = np.vstack([pairs, links])
    return np.column_stack(np.divmod(np.unique(pairs.min(axis=1) * n + pairs.max(axis=1)), n))


def _shortest_links(X: Matrix, pairs: np.ndarray) -> np.ndarray:
    """Find the shortest link out of each component but the largest: one round of Boruvka's algorithm."""
    n = X.shape[0]
    count, component = connected_components(sparse.csr_matrix((np.ones(len(pairs)), pairs.T), (n, n)), directed=False)
    if count == 1:
        return pairs[:0]
    rows = np.flatnonzero(component != np.bincount(component).argmax())
    nearest, distances = nearest_neighbours(X, 1, X[rows], groups=(component, component[rows]))
    by_length = np.argsort(distances[:, 0], kind="stable")
    shortest = by_length[np.unique(component[rows][by_length], return_index=True)[1]]
    return np.column_stack([rows[shortest], nearest[shortest, 0]])


def squared_lengths(X: Matrix, edges: np.ndarray) -> np.ndarray:
    """Return each edge's squared length, from the difference of its rows, which stays exact if they nearly coincide."""
    if sparse.issparse(X):
        return _sparse_lengths(X.indptr, X.indices, X.data.astype(np.float64, copy=False), X.shape[1], edges)
    return _dense_lengths(np.require(X, np.result_type(X, np.float32), ["C", "W"]), edges)


@kernel
def _dense_lengths(X: np.ndarray, edges: np.ndarray) -> np.ndarray:
    lengths = np.empty(len(edges))
    for edge in range(len(edges)):
        i, j, total = edges[edge, 0], edges[edge, 1], 0.0
        for k in range(X.shape[1]):
            total += (np.float64(X[i, k]) - np.float64(X[j, k])) ** 2
        lengths[edge] = total
    return lengths


@kernel
def _sparse_lengths(
    indptr: np.ndarray, columns: np.ndarray, values: np.ndarray, width: int, edges: np.ndarray
) -> np.ndarray:
    """Measure the edges between CSR rows, by writing each difference into one dense row."""
    lengths, difference = np.zeros(len(edges)), np.zeros(width)
    for edge in range(len(edges)):
        for row, sign in ((edges[edge, 0], 1.0), (edges[edge, 1], -1.0)):
            for at in range(indptr[row], indptr[row + 1]):
                difference[columns[at]] += sign * values[at]
        total = 0.0
        for row in edges[edge]:
            for at in range(indptr[row], indptr[row + 1]):
                total += difference[columns[at]] ** 2
                difference[columns[at]] = 0
        lengths[edge] = total
    return lengths


def laplacian(edges: np.ndarray, weights: np.ndarray, n: int) -> sparse.csr_matrix:
    """Return the graph Laplacian of `n` points: the weighted degrees on the diagonal, less the adjacency matrix."""
    adjacency = sparse.csr_matrix((weights, edges.T), (n, n))
    adjacency = adjacency + adjacency.T
    return (sparse.diags(np.asarray(adjacency.sum(axis=1)).ravel()) - adjacency).tocsr()


def is_flat(X: Matrix, dimensions: int) -> bool:
    """Tell whether the rows nearly lie in fewer than `dimensions` dimensions, judged by a sample of them."""
    sample = X[:: max(1, X.shape[0] // (4 * dimensions + 20))].astype(np.float64)
    if not sparse.issparse(sample):
        sample = sample - sample.mean(axis=0)
    products = safe_sparse_dot(sample, sample.T, dense_output=True)
    variances = np.linalg.eigvalsh(KernelCenterer().fit_transform(products))[::-1]
    return bool(variances[min(dimensions, len(variances) - 1) - 1 :].sum() < 1e-3 * variances.sum())
