import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats
from scipy.optimize import approx_fprime
from sklearn import config_context
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from textda.errors import TextdaError
from textda.learners.srica.alignment import align, combined, pseudo_labels
from textda.learners.srica.autoencoder import Autoencoder, symmetric_kl
from textda.learners.srica.estimator import SRICA
from textda.learners.srica.rica import SMOOTHING, fit_rica, rica_objective

seeds = st.integers(0, 2**16)


@pytest.fixture(scope="module")
def shifted():
    """Two classes. Column 0 tells them apart in both domains, and column 1 as well but for an offset in the target."""
    y, domain = np.arange(160) % 2, np.repeat([1, -1], 80)
    X = np.random.default_rng(0).normal(size=(160, 6))
    X[:, :2] += np.outer(2 * y - 1, [2, 2])
    X[domain < 0, 1] += 6
    X.flags.writeable = False
    return X, y, domain


def assert_gradient(objective, point):
    assert objective(point)[1] == pytest.approx(approx_fprime(point, lambda p: objective(p)[0], 1e-7), abs=1e-4)


@parametrize_with_checks([SRICA(n_components=5)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@given(seeds)
def test_rica_value_and_gradient(seed):
    rng = np.random.default_rng(seed)
    X, W = rng.normal(size=(9, 4)), 0.4 * rng.normal(size=(3, 4))
    expected = np.mean([0.3 * np.sqrt((W @ x) ** 2 + SMOOTHING).sum() + ((W.T @ W @ x - x) ** 2).sum() / 2 for x in X])
    assert rica_objective(W.ravel(), X, X.T @ X / 9, 0.3)[0] == pytest.approx(expected)
    assert_gradient(lambda flat: rica_objective(flat, X, X.T @ X / 9, 0.3), W.ravel())


def test_rica_unmixes_sparse_sources():
    sources = np.random.default_rng(0).laplace(size=(2000, 3))
    mixing = stats.ortho_group.rvs(3, random_state=1)
    filters = fit_rica(sources @ mixing, 0.1, 200, np.random.RandomState(0))
    assert abs(filters @ mixing.T).max(axis=1) / np.linalg.norm(filters, axis=1) == pytest.approx(1, abs=0.01)


@given(seeds, st.integers(2, 4), st.integers(8, 14))
def test_autoencoder_gradient(seed, n_classes, n_source):
    rng = np.random.RandomState(seed)
    is_source, classes = rng.permutation(14) < n_source, rng.randint(n_classes, size=14)
    problem = Autoencoder(rng.randn(14, 4), is_source, np.eye(n_classes)[classes[is_source]], 3, 0.7, 0.02)
    alignment = combined(align(is_source, np.zeros(14, int), 2.0), align(is_source, classes, 3.0))
    assert_gradient(lambda flat: problem.objective(flat, alignment), 2 * problem.start(rng))


def test_divergence_equals_scipys():
    p, q = np.random.default_rng(0).random((2, 3, 5))
    assert symmetric_kl(p, q)[0] == pytest.approx(stats.entropy(p, q, axis=1) + stats.entropy(q, p, axis=1))


def test_only_groups_in_both_domains_are_paired():
    alignment = align(np.arange(8) < 4, np.array([0, 2, 2, 1, 2, 0, 2, 2]), 8.0)
    assert (alignment.source @ np.arange(8)).tolist() == [0, 1.5]
    assert alignment.target @ np.arange(8) == pytest.approx([5, 17 / 3])
    assert alignment.weights.tolist() == [2, 6]


def test_guesses_follow_the_mix_and_the_neighbours():
    def guesses(second, neighbours):
        proba = np.c_[1 - np.array(second), second]
        return pseudo_labels(proba, np.array(neighbours, dtype=int), np.array([0.5, 0.5])).tolist()

    assert guesses([0.6, 0.7, 0.95, 0.99], [[]] * 4) == [0, 0, 1, 1]
    assert guesses([0.1, 0.6, 0.4, 0.9], [[1], [0], [3], [2]]) == [0, 0, 1, 1]


@pytest.mark.parametrize("settings", [{}, {"n_layers": 0}, {"n_layers": 3}, {"n_rounds": 0}], ids=str)
def test_the_kl_term_undoes_a_shift(shifted, settings):
    X, y, domain = shifted
    aligned, plain = (SRICA(kl_weight=w, **settings).fit(X, y, domain).score(X[80:], y[80:]) for w in (200, 0))
    assert aligned > 0.9 and aligned > plain + 0.1


def test_many_classes_survive_weight_decay():
    X, y = make_blobs(400, 30, centers=40, cluster_std=3, random_state=0)
    assert SRICA(n_rounds=1).fit(X, y, np.repeat([1, -1], 200)).score(X[200:], y[200:]) > 0.9


def test_y_on_target_rows_is_not_read(shifted):
    X, y, domain = shifted
    expected = SRICA().fit(X, y, domain).predict_proba(X)
    for hidden in (np.random.default_rng(0).integers(-1, 9, 80), [None] * 80):
        assert np.array_equal(SRICA().fit(X, [*y[:80], *hidden], domain).predict_proba(X), expected)


def test_batch_format_and_scale_do_not_matter(shifted):
    X, y, domain = shifted
    model = SRICA().fit(X, y, domain)
    assert model.transform(sparse.csr_array(X[90:91])) == pytest.approx(model.transform(X)[90:91])
    rescaled = SRICA().fit(sparse.csr_array(1e4 * X), y, domain)
    assert rescaled.predict_proba(1e4 * X) == pytest.approx(model.predict_proba(X), abs=0.02)


@pytest.mark.filterwarnings("error")
@given(arrays(int, st.tuples(st.integers(2, 5), st.integers(1, 3)), elements=st.integers(0, 1)), st.integers(2, 5))
def test_tiny_empty_repeated_and_source_only_inputs_give_probabilities(rows, n_source):
    index = np.arange(len(rows))
    model = SRICA(n_components=3, n_rounds=1).fit(sparse.csr_matrix(rows), index % 2, n_source - 1 - index)
    assert model.predict_proba(rows).sum(axis=1) == pytest.approx(1)


@config_context(enable_metadata_routing=False)
def test_follows_tfidf_in_a_pipeline():
    texts = [f"{word} {thing}" for thing in ("book", "novel", "pan", "pot") for word in ("good", "bad")]
    pipeline = make_pipeline(TfidfVectorizer(), SRICA())
    pipeline.fit(texts, ["+", "-"] * 2 + [None] * 4, srica__sample_domain=np.repeat([1, -1], 4))
    assert pipeline.predict(texts[4:]).tolist() == ["+", "-"] * 2


@pytest.mark.parametrize("seed", range(8))
def test_a_tiny_target_does_not_hang_on_rounding_or_the_seed(seed):
    texts = [f"{word} {thing}" for thing in ("book", "novel", "pan", "pot") for word in ("good", "bad")]
    X, y = TfidfVectorizer().fit_transform(texts).toarray(), np.arange(8) % 2
    X *= 1 + 1e-15 * np.random.default_rng(seed).normal(size=X.shape)
    model = SRICA(random_state=seed).fit(X, y, np.repeat([1, -1], 4))
    assert model.predict_proba(X)[np.arange(8), y].min() > 0.75


@pytest.mark.parametrize(
    "scorer",
    [
        "PredictionEntropyScorer",
        "ImportanceWeightedScorer",
        "SoftNeighborhoodDensity",
        "DeepEmbeddedValidation",
        "CircularValidation",
        "MixValScorer",
        "MaNoScorer",
    ],
)
def test_works_in_skada_with_its_scorers(shifted, scorer):
    X, y, domain = shifted
    with config_context(enable_metadata_routing=True):
        skada = pytest.importorskip("skada")
        pipeline = skada.make_da_pipeline(StandardScaler(), SRICA(n_rounds=2).set_score_request(sample_weight=True))
        assert np.mean(pipeline.fit(X, y.copy(), sample_domain=domain).predict(X[80:]) == y[80:]) > 0.9
        scores = cross_validate(
            pipeline,
            X,
            np.where(domain < 0, -1, y),
            params={"sample_domain": domain},
            cv=skada.model_selection.SourceTargetShuffleSplit(1, test_size=0.3, random_state=0),
            scoring=getattr(skada.metrics, scorer)(),
            error_score="raise",
        )
    assert np.isfinite(scores["test_score"]).all()


@pytest.mark.parametrize("settings", [{"n_layers": -1}, {"kl_weight": np.nan}, {"n_components": 2.5}], ids=str)
def test_bad_parameters_are_named(shifted, settings):
    with pytest.raises(TextdaError, match=next(iter(settings))):
        SRICA(**settings).fit(*shifted)


def test_beats_a_linear_svm_on_corel(real_data):
    table = np.loadtxt(real_data / "corel_tlda" / "corel.csv", delimiter=",", skiprows=1)
    tasks = itertools.product(itertools.permutations(range(11, 15), 2), itertools.permutations(range(15, 19), 2))
    gains = []
    for first, second in list(tasks)[::11]:
        rows = table[np.isin(table[:, 0], first + second)]
        X, y, source = scale(rows[:, 2:]), rows[:, 1], np.isin(rows[:, 0], [first[0], second[0]])
        models = SRICA().fit(X, y, np.where(source, 1, -1)), LinearSVC().fit(X[source], y[source])
        gains.append(np.subtract(*(model.score(X[~source], y[~source]) for model in models)))
    assert np.mean(gains) > 0.03
