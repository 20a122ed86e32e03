import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import linalg, sparse
from scipy.spatial.distance import pdist
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from textda.embedding.coral import CORAL
from textda.embedding.lsa import LSA
from textda.embedding.msda import MSDA, denoiser
from textda.embedding.nonnegative import NonNegative
from textda.embedding.scl import SCL
from textda.embedding.shared import SharedFeatures
from textda.embedding.tca import TCA
from textda.errors import TextdaError

RIVALS = [LSA(), TCA(), CORAL(), MSDA(), SCL()]
TRANSFORMERS = [*RIVALS, NonNegative(), SharedFeatures()]
DOMAIN = np.tile([1, -1, 2], 20)
SOURCE = DOMAIN >= 0


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60, 8)) * (rng.random((60, 8)) < 0.7)
    rows[~SOURCE] = rows[~SOURCE] * np.linspace(0.5, 2, 8) + 0.5
    rows.flags.writeable = False
    return rows


@parametrize_with_checks(TRANSFORMERS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_lsa_is_the_truncated_svd(X):
    left, values, _ = np.linalg.svd(X, full_matrices=False)
    expected = left[:, :3] * values[:3] * np.sqrt(60) / np.linalg.norm(values[:3])
    assert abs(LSA(3).fit_transform(X)) == pytest.approx(abs(expected))


@pytest.mark.parametrize("mu", [0.01, 10])
def test_tca_solves_the_papers_kernel_problem(X, mu):
    K = X @ X.T / (X**2).sum(axis=1).mean()
    e, H = np.where(SOURCE, 1 / 40, -1 / 20), np.eye(60) - 1 / 60
    values, W = linalg.eigh(K @ H @ K, np.outer(K @ e, K @ e) + mu * np.eye(60), subset_by_index=[57, 59])
    expected = (H @ K @ W / np.sqrt(values))[:, ::-1] * np.sqrt(60 / 3)
    assert abs(TCA(3, mu).fit_transform(X, sample_domain=DOMAIN)) == pytest.approx(abs(expected), abs=1e-6)


@config_context()  # importing skada changes scikit-learn's configuration
def test_tca_spans_the_same_space_as_skadas(X):
    # skada hands a non-symmetric matrix to a symmetric eigensolver, which is right only for a faint mean term.
    skada = pytest.importorskip("skada")
    rows, domain = np.vstack([X[SOURCE], X[~SOURCE]]), np.repeat([1, -1], [40, 20])
    theirs = skada.TransferComponentAnalysisAdapter("linear", 3, mu=1e-7).fit_transform(rows, sample_domain=domain)
    ours = TCA(3, mu=1e7 / (X**2).sum(axis=1).mean() ** 2).fit_transform(rows, sample_domain=domain)
    assert linalg.subspace_angles(ours, theirs - theirs.mean(axis=0)).max() < 1e-3


@pytest.mark.parametrize("shrinkage", [1e-6, 0.5])
@config_context()
def test_coral_equals_skadas_up_to_rotation_and_scale(X, shrinkage):
    skada = pytest.importorskip("skada")
    domain = np.sign(DOMAIN)
    theirs = skada.CORALAdapter(reg=shrinkage).fit_transform(X.copy(), sample_domain=domain)
    ours = CORAL(shrinkage=shrinkage).fit_transform(X, sample_domain=domain)
    assert ours @ ours.T == pytest.approx(theirs @ theirs.T / (theirs**2).sum(axis=1).mean(), abs=1e-8)


def test_denoiser_equals_least_squares_over_every_corruption(X):
    rows, noise = X[:, :4], 0.3
    masks = np.array(list(itertools.product([0, 1], repeat=4)))
    roots = np.sqrt(np.where(masks, 1 - noise, noise).prod(axis=1))
    inputs = np.vstack([root * np.c_[rows * mask, np.ones(60)] for mask, root in zip(masks, roots, strict=True)])
    expected = np.linalg.lstsq(inputs, np.vstack([root * rows[:, :3] for root in roots]))[0]
    assert np.vstack(denoiser(rows, 3, noise)) == pytest.approx(expected, abs=1e-7)


@given(arrays(float, (5, 3), elements=st.floats(-1e6, 1e6)))
def test_non_negative_split_loses_nothing_on_new_rows(Z):
    parts = NonNegative().fit(np.ones((2, 3))).transform(Z)
    assert parts.min() >= 0
    assert np.array_equal(parts[:, :3] - parts[:, 3:], Z)


def test_naive_bayes_reads_signs_after_the_split():
    y = np.arange(100) % 2
    Z = np.random.default_rng(0).normal(size=(100, 3)) + np.outer(2 * y - 1, [3, 0, 0])
    assert make_pipeline(NonNegative(), MultinomialNB()).fit(Z, y).score(Z, y) > 0.95


def test_shared_features_compares_shares_of_rows():
    used_in = [(100, 10), (10, 1), (100, 0), (0, 10), (100, 2), (0, 0)]  # of 100 source and 10 target rows
    X = -1.0 * np.array([np.r_[np.arange(100) < s, np.arange(10) < t] for s, t in used_in]).T
    domain = np.repeat([1, -1], [100, 10])
    assert np.array_equal(SharedFeatures().fit_transform(X, sample_domain=domain), X[:, :2])
    assert SharedFeatures(0).fit(X, sample_domain=domain).columns_.tolist() == [0, 1, 4]
    with pytest.raises(TextdaError, match="Lower min_ratio"):
        SharedFeatures().fit(X[:, 2:], sample_domain=domain)


@pytest.mark.parametrize("estimator", RIVALS, ids=repr)
def test_output_has_mean_squared_norm_one_at_any_input_scale(estimator, X):
    Z = clone(estimator).fit_transform(X, sample_domain=DOMAIN)
    assert (Z**2).sum(axis=1).mean() == pytest.approx(1)
    for scale in (1e-6, 1e6):
        assert pdist(clone(estimator).fit_transform(scale * X, sample_domain=DOMAIN)) == pytest.approx(pdist(Z))


@pytest.mark.parametrize("estimator", TRANSFORMERS, ids=repr)
class TestEveryTransformer:
    def test_sparse_equals_dense(self, estimator, X):
        Z = clone(estimator).fit_transform(sparse.csr_array(X), sample_domain=DOMAIN)
        assert dense(Z) == pytest.approx(clone(estimator).fit_transform(X, sample_domain=DOMAIN), abs=1e-7)

    def test_target_labels_change_nothing(self, estimator, X):
        y = np.arange(60) % 2
        first, second = (clone(estimator).fit_transform(X, v, sample_domain=DOMAIN) for v in (y, y * SOURCE))
        assert np.array_equal(first, second)

    def test_a_target_row_alone_gets_its_fitted_coordinates(self, estimator, X):
        model = clone(estimator)
        Z = model.fit_transform(X, sample_domain=DOMAIN)
        assert model.transform(X[1:2]) == pytest.approx(Z[1:2])

    @config_context(enable_metadata_routing=True)
    def test_follows_tfidf_in_a_pipeline(self, estimator):
        texts = ["good book", "bad book", "", "good pan", "bad pan", "good good pan"]
        pipeline = make_pipeline(TfidfVectorizer(), clone(estimator))
        Z = dense(pipeline.fit_transform(texts, sample_domain=[1, 1, 1, -1, -1, -1]))
        assert dense(pipeline.transform(["bad pan", "unseen"]))[0] == pytest.approx(Z[4])
        assert not np.allclose(Z[3], Z[4])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("estimator", RIVALS, ids=repr)
@given(
    rows=arrays(int, st.tuples(st.integers(1, 5), st.integers(1, 4)), elements=st.integers(0, 2)), cut=st.integers(0, 5)
)
def test_tiny_empty_repeated_and_one_domain_inputs_stay_bounded(estimator, rows, cut):
    domain = np.where(np.arange(len(rows)) < cut, 1, -1)
    Z = dense(clone(estimator).fit_transform(sparse.csr_matrix(rows), sample_domain=domain))
    assert len(Z) == len(rows) and Z.shape[1] >= 1
    assert (Z**2).sum(axis=1).mean() < 1 + 1e-6


@pytest.mark.parametrize(
    "estimator", [LSA(5), TCA(5), CORAL(5), MSDA(n_pivots=5, max_features=50), SCL(5, 5, max_features=50)], ids=repr
)
def test_nothing_square_or_dense_is_built_from_sparse_input(estimator):
    X = sparse.random_array((6000, 50_000), density=2e-5, rng=0, format="csr")
    tracemalloc.start()
    clone(estimator).fit_transform(X, sample_domain=np.tile([1, -1], 3000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 8 / 4


@pytest.mark.parametrize(
    ("estimator", "name"),
    [(LSA(0), "n_components"), (TCA(mu=0), "mu"), (CORAL(shrinkage=2), "shrinkage"), (MSDA(noise=1), "noise")],
)
def test_bad_parameters_are_named(estimator, name, X):
    with pytest.raises(TextdaError, match=name):
        estimator.fit(X)
