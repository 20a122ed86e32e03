import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn import config_context, svm
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from textda.errors import TextdaError
from textda.learners.regressors import RLS, SVR, LapRLS

REGRESSORS = [RLS(), SVR(), LapRLS()]
X = np.random.default_rng(0).normal(size=(90, 4))
Y = np.c_[np.sin(X[:, 0]) + X[:, 1], 50 + 10 * X[:, 2]]
DOMAIN = np.tile([0, -1, 3], 30)
SOURCE = DOMAIN >= 0
GAMMA = 1 / (8 * X[SOURCE].var(axis=0).sum())
MEAN, SPREAD = Y[SOURCE].mean(axis=0), Y[SOURCE].std(axis=0)
X.flags.writeable = Y.flags.writeable = False


def predictions(estimator, rows=X, y=Y):
    return clone(estimator).fit(rows, y, sample_domain=DOMAIN).predict(rows)


@parametrize_with_checks(REGRESSORS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [RLS(), LapRLS(graph_weight=0)], ids=repr)
def test_least_squares_equals_kernel_ridge(estimator):
    reference = KernelRidge(alpha=0.1, kernel="rbf", gamma=GAMMA).fit(X[SOURCE], Y[SOURCE] - MEAN)
    assert predictions(estimator) == pytest.approx(reference.predict(X) + MEAN, abs=1e-5)


def test_laplacian_least_squares_equals_its_closed_form():
    links = kneighbors_graph(X, 5).toarray()
    links += links.T
    laplacian, K, J = np.diag(links.sum(axis=1)) - links, rbf_kernel(X, gamma=GAMMA), np.diag(SOURCE * 1.0)
    dual = np.linalg.solve(J @ K + 0.1 * np.eye(90) + 2 * 60 / (90 * 5) * laplacian @ K, J @ (Y - MEAN))
    assert predictions(LapRLS(n_neighbors=5, graph_weight=2)) == pytest.approx(K @ dual + MEAN, abs=1e-5)


def test_svr_equals_scikit_learns_on_each_standardised_output():
    columns = ((Y[SOURCE] - MEAN) / SPREAD).T
    expected = np.column_stack([svm.SVR(C=10, gamma=GAMMA).fit(X[SOURCE], y).predict(X) for y in columns])
    assert (predictions(SVR()) - MEAN) / SPREAD == pytest.approx(expected, abs=5e-3)


def test_a_sample_of_centres_comes_close_to_all():
    assert RLS(max_centres=30).fit(X, Y).centres_.shape == (30, 4)
    assert predictions(RLS(max_centres=30)) / SPREAD == pytest.approx(predictions(RLS()) / SPREAD, abs=0.05)


def test_svr_refuses_too_many_rows_and_names_a_method_that_fits():
    with pytest.raises(TextdaError, match="rls for regression"):
        SVR().fit(np.ones((SVR.max_rows + 1, 1)), np.ones(SVR.max_rows + 1))


@pytest.mark.parametrize("estimator", REGRESSORS, ids=repr)
class TestEveryRegressor:
    def test_y_on_target_rows_is_not_read(self, estimator):
        hidden = [list(row) if known else None for row, known in zip(Y, SOURCE, strict=True)]
        for y in (hidden, np.where(SOURCE[:, None], Y, np.nan), np.where(SOURCE[:, None], Y, Y[::-1])):
            assert np.array_equal(predictions(estimator, y=y), predictions(estimator))

    def test_units_and_origins_do_not_matter(self, estimator):
        moved = predictions(estimator, 1e3 * X - 70, Y / 100 + 3)
        assert (moved - 3) * 100 / SPREAD == pytest.approx(predictions(estimator) / SPREAD, abs=5e-3)

    def test_sparse_equals_dense(self, estimator):
        assert predictions(estimator, sparse.csr_array(X)) == pytest.approx(predictions(estimator), abs=0.05)

    @config_context(enable_metadata_routing=False)
    def test_follows_tfidf_in_a_pipeline(self, estimator):
        pipeline = Pipeline([("tfidf", TfidfVectorizer()), ("model", clone(estimator))])
        pipeline.fit(["good book", "bad book", "", "good pan"], [5, 1, 3, None], model__sample_domain=[1, 1, 1, -1])
        good, bad = pipeline.predict(["good pan", "bad pan"])
        assert good > 3 > bad

    @given(arrays(int, st.tuples(st.integers(1, 4), st.just(2)), elements=st.integers(0, 1)))
    def test_a_constant_is_learnt_from_tiny_empty_or_repeated_rows(self, estimator, rows):
        assert clone(estimator).fit(sparse.csr_matrix(rows), [7] * len(rows)).predict([[1, 5]]) == pytest.approx([7])

    def test_repeated_rows_with_rounding_error_give_the_mean(self, estimator):
        model = clone(estimator).fit(np.full((7, 3), 0.1), [1, 2, 3, 4, 5, 6, 7])
        assert model.predict([[0.1, 0.1, 0.1]]) == pytest.approx([4], abs=0.25)

    @pytest.mark.parametrize("y", [["a"] * 90, [None] * 90, [np.inf] * 90])
    def test_outputs_must_be_numbers(self, estimator, y):
        with pytest.raises(TextdaError, match="finite number"):
            predictions(estimator, y=y)
