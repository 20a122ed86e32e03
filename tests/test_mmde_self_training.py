import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import topic_matrix, topic_texts
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from textda import TextdaError
from textda.learners.linear import MARGIN_SCALE, SVM
from textda.learners.mmde_self_training import MMDESelfTraining, along_class_means
from textda.learners.tsvm import TSVM

pytestmark = pytest.mark.filterwarnings("ignore:The domains barely touch")


def accuracy(model, X, y, domain):
    return np.mean(model.fit(X, y, domain).predict(X[domain < 0]) == y[domain < 0])


def shifted_clusters():
    """Dense rows of two classes. The target has moved along the axis that separates them, and far along another."""
    rng, y, domain = np.random.default_rng(0), np.tile([0, 1], 120), np.repeat([1, -1], 120)
    X = rng.normal(size=(240, 40)) / 8
    X[:, 0] += y + (domain < 0)
    X[:, 1] += 3 * (domain < 0)
    return X, y, domain


@parametrize_with_checks([MMDESelfTraining()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_follows_a_change_of_class_prior_where_tsvm_cannot():
    source, labels = topic_texts({0: 100, 1: 100, 2: 20}, "a", seed=0, length=60)
    target, truth = topic_texts({0: 100, 1: 20, 2: 100}, "a", seed=1, length=60)
    X, y, domain = TfidfVectorizer().fit_transform(source + target), np.r_[labels, truth], np.repeat([1, -1], 220)
    model = MMDESelfTraining()
    assert accuracy(model, X, y, domain) > accuracy(TSVM(), X, y, domain) + 0.1
    assert model.converged_ and model.class_mix_[2] > 0.2


def test_it_undoes_a_shift_of_dense_rows():
    X, y, domain = shifted_clusters()
    assert accuracy(SVM(), X, y, domain) < 0.6
    assert accuracy(MMDESelfTraining(), X, y, domain) > 0.9


def test_the_latent_probabilities_steer_the_pseudo_labels(monkeypatch):
    X, y, domain = topic_matrix(40)
    contrary = np.eye(2)[1 - y[domain < 0]]
    monkeypatch.setattr(MMDESelfTraining, "_latent_probabilities", lambda *_: contrary)
    assert accuracy(MMDESelfTraining(latent_weight=0), X, y, domain) > 0.8
    assert accuracy(MMDESelfTraining(), X, y, domain) < 0.3


def test_a_stated_prior_replaces_the_estimate():
    X, y, domain = topic_matrix(40)
    model = MMDESelfTraining(class_mix={0: 0.8, 1: 0.2}).fit(X, y, domain)
    np.testing.assert_allclose(model.class_mix_, [0.8, 0.2])
    assert np.mean(model.predict(X[domain < 0]) == 0) > 0.7


def test_with_a_tiny_target_it_is_scikit_learns_svm_and_forgets_an_earlier_fit():
    X, y, domain = topic_matrix(20)
    model = MMDESelfTraining().fit(X, y, domain).fit(X[:45], y[:45], domain[:45])
    expected = LinearSVC(C=0.5, tol=1e-8).fit(X[:40], y[:40]).coef_
    np.testing.assert_allclose(model.coef_[1:] / MARGIN_SCALE, expected, atol=5e-3)
    assert not hasattr(model, "class_mix_")


def test_a_rows_result_does_not_depend_on_its_batch():
    X, y, domain = topic_matrix(20)
    model = MMDESelfTraining().fit(X[:70], y[:70], domain[:70])
    np.testing.assert_allclose(np.vstack([model.predict_proba(row) for row in X[70:]]), model.predict_proba(X[70:]))


@given(st.integers(0, 1000), st.integers(2, 6), st.integers(1, 8))
def test_the_projection_keeps_the_distances_between_class_means(seed, classes, width):
    latent, codes = np.random.default_rng(seed).normal(size=(40, width)), np.arange(40) % classes
    is_source = np.arange(40) < 30
    projected = along_class_means(latent, codes, is_source)

    def distances(rows):
        means = np.array([rows[is_source & (codes == code)].mean(axis=0) for code in range(classes)])
        between = np.linalg.norm(means[:, None] - means, axis=2)
        return between / between.max()

    assert projected.shape == (40, min(width, classes - 1))
    np.testing.assert_allclose(distances(projected), distances(latent), atol=1e-9)


@pytest.mark.parametrize("setting", [{"latent_weight": -1}, {"n_rounds": 0}, {"n_neighbors": 0}, {"C": 0}])
def test_bad_settings_are_refused_by_name(setting):
    with pytest.raises(TextdaError, match=next(iter(setting))):
        MMDESelfTraining(**setting).fit(*topic_matrix(15))
