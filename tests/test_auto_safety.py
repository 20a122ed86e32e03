"""Inputs on which `auto` could be wrong and sure: a few odd labels, split sources, copies, and far domains."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import topic_texts
from sklearn.datasets import make_blobs

from textda import AdaptiveTextClassifier, AutoAdapter, TextdaError
from textda.learners.auto import views
from textda.learners.auto.views import dense
from textda.model.confounding import confounded

SOURCE, LABELS = topic_texts({"ham": 150, "spam": 150}, "a")
TARGET, TRUTH = topic_texts({"ham": 240, "spam": 60}, "b", seed=1)


def fit(*arguments, **parameters):
    return AdaptiveTextClassifier(**parameters).fit(*arguments)


def with_labels(labels, n=300):
    return [*labels, *[None] * (n - len(labels))]


@pytest.mark.parametrize("start", range(0, 12, 2))
def test_two_arbitrary_texts_of_a_new_class_do_not_take_the_target(start):
    predicted = fit(SOURCE, LABELS, TARGET, with_labels([None] * start + ["unsure"] * 2)).predict(TARGET)
    assert np.mean(predicted == "unsure") < 0.05 and np.mean(predicted == TRUTH) > 0.8


def test_many_labels_of_a_class_that_fills_the_target_do_take_it():
    target = topic_texts({"ham": 0, "spam": 0, "medicine": 300}, "b", seed=1)[0]
    assert np.mean(fit(SOURCE, LABELS, target, with_labels(["medicine"] * 80)).predict(target) == "medicine") > 0.8


def test_a_few_wrong_labels_do_not_overturn_a_sound_source():
    target, truth = topic_texts({"ham": 240, "spam": 60}, "a", seed=1)
    model = fit(SOURCE, LABELS, target, with_labels(["spam" if label == "ham" else "ham" for label in truth[:4]]))
    assert model.source_weights_["source"] > 0.8 and np.mean(model.predict(target) == truth) > 0.95


@pytest.mark.parametrize("sample_size", [500, 3_000])
def test_labels_that_were_chosen_by_class_are_no_sample_of_the_mix(sample_size):
    target, truth = topic_texts({"ham": 4_750, "spam": 250}, "a", seed=1, length=10)
    chosen = set(np.flatnonzero(np.array(truth) == "spam")[:200])
    known = ["spam" if row in chosen else None for row in range(5_000)]
    model = fit(SOURCE, LABELS, target, known, settings={"sample_size": sample_size})
    assert model.class_mix_["spam"] == pytest.approx(0.05, abs=0.03)


def test_random_labels_mend_a_wrong_estimate_of_the_mix():
    (source, labels), (target, truth) = (topic_texts({"ham": n, "spam": 300 - n}, "a", n, 4) for n in (150, 240))
    settings = {"quantifier": lambda evidence: np.array([0.3, 0.7])}
    model = fit(source, labels, target, with_labels(truth[:60]), settings=settings)
    assert model.class_mix_["ham"] == pytest.approx(0.8, abs=0.12)


def test_texts_that_only_teach_need_one_flag_each():
    for flags in ([True] * 300, [False] * 299, [0] * 300):
        with pytest.raises(TextdaError, match="teach_only must hold"):
            fit(SOURCE, LABELS, TARGET, None, None, flags)


@pytest.mark.parametrize("prefix", ["", "FW{}: "])
def test_copies_count_in_the_mix(prefix):
    target, truth = topic_texts({"ham": 240, "spam": 60}, "a", seed=1)
    spam = [text for text, label in zip(target, truth, strict=True) if label == "spam"]
    model = fit(SOURCE, LABELS, target + [prefix.format(turn) + text for turn in range(3) for text in spam])
    assert model.class_mix_["spam"] == pytest.approx(0.5, abs=0.06)


def test_sources_that_each_hold_some_classes_do_not_teach_their_style():
    def side(counts, style, seed):
        texts, labels = topic_texts(dict(enumerate(counts)), "a", seed, length=12)
        words = np.random.default_rng(seed).integers(30, size=(len(texts), 12))
        return [
            f"{text} {' '.join(f'{style}{n}' for n in row)}" for text, row in zip(texts, words, strict=True)
        ], labels

    first, second, whole = side([100, 100, 0, 0], "x", 0), side([0, 0, 100, 100], "y", 1), side([100] * 4, "x", 2)
    target, truth = (a + b for a, b in zip(side([40] * 4, "y", 3), side([40] * 4, "x", 4), strict=True))
    with pytest.warns(UserWarning, match="confounded"):
        model = fit(first[0] + second[0], first[1] + second[1], target, None, ["x"] * 200 + ["y"] * 200)
    assert model.confounded_classes_ == [0, 1, 2, 3]
    assert np.mean(model.predict(target) == truth) > np.mean(fit(*whole, target).predict(target) == truth) - 0.1


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([[50, 50, 0], [0, 50, 50]], [True, False, True]),
        ([[500, 3], [2, 500]], [True, True]),
        ([[4, 0], [0, 4]], [True, True]),
        ([[50, 50, 50], [50, 0, 0]], [False] * 3),
        ([[500, 2, 0], [500, 0, 3]], [False] * 3),
        ([[500, 20, 1]], [False] * 3),
    ],
)
def test_classes_are_confounded_if_no_source_holds_both(sizes, expected):
    assert confounded(np.array(sizes)).tolist() == expected


def test_near_copies_beyond_the_sample_do_not_give_labels_away():
    texts = topic_texts({"ham": 400, "spam": 400}, "a")[0]
    labels = np.random.default_rng(0).choice(["a", "b"], 800).tolist()
    copies = [prefix + text for prefix in ("", "FW: ", "RE: ") for text in texts]
    assert fit(copies, labels * 3, TARGET, settings={"sample_size": 800}).source_score_ == pytest.approx(0.5, abs=0.08)


def test_arbitrary_labels_on_a_few_texts_score_at_chance_or_not_at_all():
    def models(n):
        for seed in range(30):
            texts = [
                " ".join(f"w{word}" for word in row) for row in np.random.default_rng(seed).integers(999, size=(n, 8))
            ]
            yield fit(texts, ["a", "b"] * (n // 2))

    tiny = list(models(8))
    assert {model.source_score_ for model in tiny} == {None}
    assert np.mean([model.expected_accuracy_ for model in tiny]) < 0.6
    assert fit(SOURCE[:8], [*"aaabaaab"], TARGET).expected_accuracy_range_[0] < 0.5
    assert np.mean([model.source_score_ for model in models(20)]) == pytest.approx(0.5, abs=0.06)


def test_classes_of_a_row_or_two_are_named_and_left_out_of_the_score():
    strays = ["c", "d", "e", "f", "g", "g"]
    model = fit(SOURCE + TARGET[:6], LABELS + strays)
    assert model.unscored_classes_ == sorted(set(strays))
    assert model.source_score_ == pytest.approx(fit(SOURCE, LABELS).source_score_, abs=0.02)


def test_a_wide_dense_matrix_is_treated_as_the_narrow_one_that_it_rotates():
    X, y = make_blobs(200, 20, centers=3, cluster_std=12, random_state=0)
    rotation, domain = np.linalg.qr(np.random.default_rng(0).normal(size=(2_100, 20)))[0].T, np.tile([1, -1], 100)
    X[domain < 0] += 3
    narrow, wide = (AutoAdapter().fit(each, y, domain).predict_proba(each) for each in (X, X @ rotation + 5))
    np.testing.assert_allclose(wide, narrow, atol=1e-3)


def far_domains(separation=3.0, seed=0):
    """Vectors in which the source's class 1 is one event and the target's another, and a matrix that says nothing."""
    rng, y, domain = np.random.default_rng(seed), np.arange(800) % 2, np.repeat([1, -1], 400)
    vectors = rng.normal(size=(800, 64))
    vectors[:, 0] += separation * y
    vectors[:, 1] += 8 * y * (domain > 0)
    vectors[:, 2] += 8 * y * (domain < 0)
    return (rng.normal(size=(800, 2)), y, domain), vectors.__getitem__


def test_mmdes_coordinates_have_one_mean_in_both_domains_and_count_only_where_the_classes_survive():
    found = []

    def spy(training):
        found.append((training.inputs[1], dense.aligned_basis(training.inputs[1], training)))
        return dense.views(training)

    (X, y, domain), vectors = far_domains()
    with warnings.catch_warnings(action="error"):
        AutoAdapter(views=["dense", spy]).fit(X, y, domain, vectors=vectors)
    source, target = (rows @ found[0][1][:, 64:] for rows in (found[0][0].training, found[0][0].target))
    np.testing.assert_allclose(source.mean(axis=0), target.mean(axis=0), atol=1e-6)
    assert source.std() > 0.1

    faint = np.random.default_rng(0).normal(size=(800, 64)) * np.r_[0.1, np.ones(63)]  # the classes lie on column 0
    AutoAdapter(views=[spy]).fit(X, faint[:, 0] > 0, domain, vectors=faint.__getitem__)
    assert found[1][1] is None


def test_a_target_whose_scores_barely_vary_gets_less_confidence_and_a_wider_range_unless_its_mix_is_stated():
    rng, y, domain = np.random.default_rng(0), np.arange(800) % 2, np.repeat([1, -1], 400)
    X = rng.normal(size=(800, 15))
    X[:, 0] = np.where(domain > 0, 4 * y, 0.5) + 0.5 * X[:, 0]  # one class, or both with nothing to tell them apart
    guessed, stated = (AutoAdapter(class_mix=mix).fit(X, y, domain) for mix in (None, {0: 0.99, 1: 0.01}))
    assert guessed.expected_accuracy_ < 0.85 and stated.expected_accuracy_ > 0.95
    assert guessed.predict_proba(X[400:]).max(axis=1).mean() == pytest.approx(guessed.expected_accuracy_, abs=0.02)
    assert guessed.expected_accuracy_range_[0] < 0.55 and stated.expected_accuracy_range_[0] > 0.8


def test_the_range_holds_the_accuracy_on_most_made_up_tasks():
    held = []
    for seed in range(20):
        n, length = np.random.default_rng(seed).integers([30, 4], [170, 20])
        source, labels = topic_texts({"ham": 100, "spam": 100}, "a", seed, length)
        target, truth = topic_texts({"ham": n, "spam": 200 - n}, "ab"[seed % 2], 100 + seed, length)
        model = fit(source, labels, target)
        low, high = model.expected_accuracy_range_
        held.append(low <= np.mean(model.predict(target) == truth) <= high and high - low < 0.65)
    assert np.mean(held) >= 0.8


def test_any_number_of_encoders_are_views():
    rng, y, domain = np.random.default_rng(0), np.arange(600) % 2, np.repeat([1, -1], 300)
    X, vectors = (
        rng.normal(size=(600, 2)),
        [(rng.normal(size=(600, 8)) + 0.6 * y[:, None]).__getitem__ for _ in range(3)],
    )
    one, three = (
        np.mean(AutoAdapter().fit(X, y, domain, vectors=each).predict_proba(X, each).argmax(axis=1) == y)
        for each in (vectors[0], vectors)
    )
    assert three > one + 0.08


NEW_VIEW = """
import numpy as np
from textda.learners.auto.ridge import Posterior

class FirstColumn:
    overlap = 1.0

    def __init__(self, dense):
        self.input, self.labelled, self.target = dense, dense.training, dense.target

    def fit(self, targets, weights):
        coef = np.zeros((self.input.width + 1, 2))
        coef[0] = -1, 1
        return Posterior(coef, self.labelled @ coef[:-1], np.zeros(len(self.labelled)))

def views(training):
    return [FirstColumn(training.inputs[0])]
"""


def test_a_new_view_takes_one_new_file(tmp_path, monkeypatch):
    rng, y, domain = np.random.default_rng(0), np.arange(400) % 2, np.where(np.arange(400) < 20, 1, -1)
    X = rng.normal(size=(400, 300))
    X[:, 0] += 2.5 * y
    before = np.mean(AutoAdapter().fit(X, y, domain).predict(X) == y)
    (tmp_path / "first_column.py").write_text(NEW_VIEW)
    monkeypatch.setattr(views, "__path__", [*views.__path__, str(tmp_path)])
    assert np.mean(AutoAdapter().fit(X, y, domain).predict(X) == y) > before + 0.05
    with pytest.raises(TextdaError, match="first_column"):
        AutoAdapter(views=["first"]).fit(X, y, domain)


@given(
    st.lists(st.integers(0, 9), min_size=3, max_size=3).filter(any),
    st.integers(1, 40),
    st.integers(0, 5),
    st.booleans(),
)
def test_any_mix_size_and_labels_give_probabilities_and_a_range_around_the_expectation(
    shares, size, n_given, is_stated
):
    (source, labels), (target, truth) = (topic_texts(dict.fromkeys("abc", 15), "ab"[at], at) for at in (0, 1))
    known = with_labels([*truth[:n_given], "new"][: min(n_given + (not is_stated), size)], size)
    mix = dict(zip("abc", shares, strict=True)) if is_stated else None
    model = fit(source, labels, target[:size], known, class_mix=mix)
    low, high = model.expected_accuracy_range_
    assert 0 <= low <= model.expected_accuracy_ <= high <= 1
    np.testing.assert_allclose([*model.predict_proba(target).sum(axis=1), sum(model.class_mix_.values())], 1, rtol=1e-5)
