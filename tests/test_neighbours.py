import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import topic_matrix
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from textda.embedding.mmde.graph import neighbour_edges, squared_lengths
from textda.numerics import neighbours


@given(st.integers(0, 1000), st.integers(2, 30), st.integers(1, 8), st.booleans())
def test_distances_equal_scikit_learns(seed, n, k, as_sparse):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 6)) * (rng.random((n, 6)) < 0.5)
    expected = NearestNeighbors(n_neighbors=min(k, n - 1)).fit(X).kneighbors()[0] ** 2
    indices, distances = neighbours.nearest_neighbours(sparse.csr_matrix(X) if as_sparse else X, k)
    np.testing.assert_allclose(distances, expected, atol=1e-9)
    np.testing.assert_allclose(((X[:, None] - X[indices]) ** 2).sum(axis=2), expected, atol=1e-9)


def test_the_shortlist_search_finds_most_neighbours(monkeypatch):
    X = sparse.vstack([topic_matrix(200)[0], sparse.csr_matrix((1, topic_matrix(200)[0].shape[1]))], "csr")
    exact = neighbours.nearest_neighbours(X[:-1], 5, X)[1]
    monkeypatch.setattr(neighbours, "EXACT_ROWS", 0)
    monkeypatch.setattr(neighbours, "POSTINGS", 50)
    indices, distances = neighbours.nearest_neighbours(X[:-1], 5, X)
    assert indices.min() >= 0
    assert np.mean(distances <= exact[:, -1:] + 1e-9) > 0.9


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_components_are_joined_by_their_shortest_links(container):
    X = np.random.default_rng(0).normal(size=(60, 3))
    edges = neighbour_edges(container(X), 1, np.ones(60, bool))
    assert len(edges) == 59  # nearest neighbours, so joined, are the minimum spanning tree
    assert squared_lengths(container(X), edges).sum() == pytest.approx(minimum_spanning_tree(cdist(X, X) ** 2).sum())


def test_cross_neighbours_give_every_row_an_edge_to_the_other_domain():
    X, _, domain = topic_matrix()
    edges = neighbour_edges(X, 2, domain > 0, cross_k=1)
    assert len(np.unique(edges[domain[edges[:, 0]] != domain[edges[:, 1]]])) == len(domain)
