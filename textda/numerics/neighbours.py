"""Nearest neighbours by Euclidean distance, for sparse and dense rows, in memory linear in the rows."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from textda.errors import TextdaError
from textda.estimator import Matrix
from textda.numerics.compiled import kernel, prefetch, spans, sparse_arrays, thread_map

EXACT_ROWS = 40_000  # among more sparse rows than this, the approximate search is the quicker one
POSTINGS = 600  # the rows that its inverted index keeps for each column
SHORTLIST = 10  # the candidates that it measures exactly, for each neighbour wanted
DENSE_BLOCK = 4_000_000  # distances held at once


def nearest_neighbours(
    X: Matrix, k: int, queries: Matrix | None = None, *, groups: tuple[np.ndarray, np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `k` nearest rows of `X` to each query, nearest first, and their squared distances.

    With no `queries`, each row of `X` is a query and not its own neighbour. `groups` numbers the rows and the
    queries, and bars neighbours of the query's own group. Where too few rows qualify, the index is -1.
    """
    n = X.shape[0]
    if queries is None:
        queries, groups, k = X, groups or (np.arange(n), np.arange(n)), min(k, n - 1)
    if queries.shape[1] != X.shape[1]:
        raise TextdaError(f"The queries have {queries.shape[1]} columns, but the rows have {X.shape[1]}.")
    row_groups, query_groups = (np.asarray(g, np.int64) for g in groups or (np.zeros(n), np.ones(queries.shape[0])))
    indices = np.full((queries.shape[0], min(k, n)), -1, dtype=np.int64)
    distances = np.full(indices.shape, np.inf)
    if indices.size:
        search = _search_sparse if sparse.issparse(X) else _search_dense
        search(X, queries, row_groups, query_groups, indices, distances)
    return indices, np.maximum(distances, 0)


def _search_dense(
    X: np.ndarray, queries: Matrix, groups: np.ndarray, own: np.ndarray, indices: np.ndarray, distances: np.ndarray
) -> None:
    """Fill `indices` and `distances` by exact search, a block of queries at a time. `own` is each query's group."""
    centre = X.mean(axis=0, dtype=np.float64)  # far from the origin, norms would swamp distances
    X = X - centre
    norms = row_norms(X, squared=True)
    for span in spans(queries.shape[0], max(1, DENSE_BLOCK // max(X.shape))):
        block = (queries[span].toarray() if sparse.issparse(queries) else queries[span]) - centre
        for row, products in enumerate(block @ X.T, span.start):
            _scan_all(products, norms, groups, own[row], indices[row], distances[row])
        distances[span] += row_norms(block, squared=True)[:, None]


def _search_sparse(
    X: Matrix, queries: Matrix, groups: np.ndarray, own: np.ndarray, indices: np.ndarray, distances: np.ndarray
) -> None:
    """Fill `indices` and `distances` through an inverted index, which lists the rows that use each column."""
    X, queries = sparse.csr_matrix(X, dtype=np.float64), sparse.csr_matrix(queries, dtype=np.float64)
    norms, exact = row_norms(X, squared=True), X.shape[0] <= EXACT_ROWS
    postings = sparse_arrays(X.tocsc() if exact else _heaviest_postings(X))

    def search(span: slice) -> None:
        block = sparse_arrays(queries[span])
        if exact:
            _search_exactly(block, postings, norms, groups, own[span], indices[span], distances[span])
        else:
            _search_shortlist(block, postings, rows, norms, groups, own[span], indices[span], distances[span])

    rows = sparse_arrays(X)
    thread_map(search, spans(queries.shape[0], 2_000))
    distances += row_norms(queries, squared=True)[:, None]


def _heaviest_postings(X: sparse.csr_matrix) -> sparse.csc_matrix:
    """Build an inverted index that keeps, for each column, only the rows in which it weighs most."""
    postings = X.tocsc()
    for column in np.flatnonzero(np.diff(postings.indptr) > POSTINGS):
        weights = postings.data[postings.indptr[column] : postings.indptr[column + 1]]
        weights[np.argpartition(abs(weights), -POSTINGS)[:-POSTINGS]] = 0
    postings.eliminate_zeros()
    return postings


@kernel
def _insert(row: int, distance: float, indices: np.ndarray, distances: np.ndarray) -> None:
    """Put a row in its place in a list sorted by distance, dropping the last."""
    at, one = np.uint64(len(indices) - 1), np.uint64(1)  # unsigned indices are the quicker ones
    while at > 0 and distances[at - one] > distance:
        indices[at], distances[at] = indices[at - one], distances[at - one]
        at -= one
    indices[at], distances[at] = row, distance


@kernel
def _scan_all(
    products: np.ndarray, norms: np.ndarray, groups: np.ndarray, own: int, indices: np.ndarray, distances: np.ndarray
) -> None:
    """Keep the nearest rows outside the group `own`. The distances still lack the query's squared norm."""
    farthest = distances[-1]
    for row in range(len(norms)):
        distance = norms[row] - 2 * products[row]
        if distance < farthest and groups[row] != own:
            _insert(row, distance, indices, distances)
            farthest = distances[-1]


@kernel
def _accumulate(queries: tuple, query: int, postings: tuple, products: np.ndarray) -> None:
    """Add one query's inner product with each indexed row to `products`."""
    (indptr, columns, values), (starts, rows, weights) = queries, postings
    for at in range(indptr[query], indptr[query + 1]):
        start, stop, value = starts[columns[at]], starts[columns[at] + 1], values[at]
        for entry in range(np.uint64(start), np.uint64(stop)):
            products[rows[entry]] += value * weights[entry]


@kernel
def _search_exactly(
    queries: tuple,
    postings: tuple,
    norms: np.ndarray,
    groups: np.ndarray,
    own: np.ndarray,
    indices: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Measure every row's distance to each query."""
    products = np.empty(len(norms))
    for query in range(len(indices)):
        products[:] = 0
        _accumulate(queries, query, postings, products)
        _scan_all(products, norms, groups, own[query], indices[query], distances[query])


@kernel
def _search_shortlist(
    queries: tuple,
    postings: tuple,
    rows: tuple,
    norms: np.ndarray,
    groups: np.ndarray,
    own: np.ndarray,
    indices: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Shortlist rows by their inner products within the pruned index, then measure those rows exactly."""
    (indptr, columns, values), (starts, posted, _) = queries, postings
    products, spread = np.zeros(len(norms)), np.zeros(len(starts) - 1)
    shortlist, rough = np.empty(SHORTLIST * indices.shape[1], np.int64), np.empty(SHORTLIST * indices.shape[1])
    for query in range(len(indices)):
        terms, weights = columns[indptr[query] : indptr[query + 1]], values[indptr[query] : indptr[query + 1]]
        shortlist[:], rough[:] = -1, np.inf
        _accumulate(queries, query, postings, products)
        farthest = np.inf
        for column in terms[np.argsort(-np.abs(weights))]:  # the best rows come early, so few are inserted in vain
            for entry in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                row = posted[entry]
                product, products[row] = products[row], 0
                distance = norms[row] - 2 * product
                if distance < farthest and product != 0 and groups[row] != own[query]:
                    _insert(row, distance, shortlist, rough)
                    farthest = rough[-1]
        if shortlist[indices.shape[1] - 1] < 0:  # too few rows share a term: choose among all
            _accumulate(queries, query, postings, products)
            shortlist[:], rough[:] = -1, np.inf
            _scan_all(products, norms, groups, own[query], shortlist, rough)
            products[:] = 0
        spread[terms] = weights
        chosen = shortlist[shortlist >= 0]
        for row in chosen:
            for at in range(rows[0][row], rows[0][row + 1], 8):  # a cache line of values
                prefetch(rows[1], at)
                prefetch(rows[2], at)
        for row in chosen:
            distance = norms[row]
            for at in range(np.uint64(rows[0][row]), np.uint64(rows[0][row + 1])):
                distance -= 2 * spread[rows[1][at]] * rows[2][at]
            if distance < distances[query, -1]:
                _insert(row, distance, indices[query], distances[query])
        spread[terms] = 0
