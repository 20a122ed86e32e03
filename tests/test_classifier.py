import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import topic_texts
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier

from textda import AdaptiveTextClassifier, TextdaError
from textda.data.splits import load_split

SOURCE, LABELS = topic_texts({"ham": 150, "spam": 150}, "a")
TARGET, TRUTH = topic_texts({"ham": 240, "spam": 60}, "b", seed=1)


def accuracy(predicted, truth=TRUTH):
    return np.mean(np.asarray(predicted) == np.asarray(truth))


@pytest.fixture(scope="module")
def model():
    return AdaptiveTextClassifier().fit(SOURCE, LABELS, TARGET)


def test_auto_follows_a_shift_of_the_mix_that_misleads_tsvm(model):
    assert model.class_mix_["spam"] == pytest.approx(0.2, abs=0.07)
    for rival in ("svm", "tsvm"):
        theirs = AdaptiveTextClassifier(rival).fit_predict(SOURCE, LABELS, TARGET)
        assert accuracy(model.predict(TARGET)) > accuracy(theirs) + 0.05


def test_unseen_texts_are_labelled_well_whatever_their_batch(model):
    texts, truth = topic_texts({"ham": 80, "spam": 20}, "b", seed=2)
    assert accuracy(model.predict(texts), truth) > 0.9
    np.testing.assert_array_equal(
        np.vstack([model.predict_proba([text]) for text in texts]), model.predict_proba(texts)
    )
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize("method", ["auto", "tsvm"])
@pytest.mark.parametrize("spam", [0.0, 0.2, 0.7])
def test_a_stated_mix_is_kept(method, spam):
    stated = AdaptiveTextClassifier(method, class_mix={"spam": spam, "ham": 1 - spam})
    assert np.mean(stated.fit_predict(SOURCE, LABELS, TARGET) == "spam") == pytest.approx(spam, abs=0.06)
    assert stated.class_mix_ == pytest.approx({"spam": spam, "ham": 1 - spam})


def test_labelled_target_texts_inform_the_model_and_the_mix():
    # The target's classes have swapped their shared words, so only its own labels can tell.
    swapped = ["ham" if label == "spam" else "spam" for label in TRUTH]
    fitted = AdaptiveTextClassifier().fit(SOURCE, LABELS, TARGET, swapped[:60] + [None] * 240)
    assert accuracy(fitted.predict(TARGET[60:]), swapped[60:]) > 0.8
    assert fitted.class_mix_["spam"] > 0.6


@pytest.mark.parametrize("method", ["auto", "svm", "mmde+tsvm"])
def test_order_does_not_matter_and_unknown_words_get_the_mix(method):
    fitted = AdaptiveTextClassifier(method)
    probabilities = fitted.fit_predict_proba(SOURCE, LABELS, [*TARGET, "", "0s1 !", "0s2 !"])
    np.testing.assert_array_equal(probabilities[:-2], fitted.predict_proba([*TARGET, ""]))
    first, second = np.argsort(LABELS), np.argsort(TRUTH)
    by_label = clone(fitted).fit(
        np.take(SOURCE, first), np.take(LABELS, first), ["", "0s2 !", "0s1 !", *np.take(TARGET, second)]
    )
    np.testing.assert_array_equal(by_label.predict_proba(TARGET), probabilities[:-3])
    np.testing.assert_allclose(fitted.predict_proba(["", None, "qqq zzz !"]), [list(fitted.class_mix_.values())] * 3)


@pytest.mark.parametrize("names", [(-1, 1), ("-1", "NA"), (True, False), (1, "1"), (2**70, 0), ("", " ")])
def test_labels_come_back_as_given(names):
    labels = [names[label == "spam"] for label in LABELS]
    predicted = AdaptiveTextClassifier().fit_predict(pd.Series(SOURCE, index=SOURCE), labels, np.array(TARGET)).tolist()
    assert {(type(label), label) for label in predicted} == {(type(name), name) for name in names}
    assert np.mean([ours == names[label == "spam"] for ours, label in zip(predicted, TRUTH, strict=True)]) > 0.9


def test_a_pandas_column_with_gaps_gives_target_labels():
    labels, given = [int(label == "spam") - 1 for label in LABELS], [-1, 0] + [None] * 298
    expected = AdaptiveTextClassifier().fit_predict_proba(SOURCE, labels, TARGET, given)
    for column in (pd.Series(given), pd.Series(given, dtype="Int64")):
        np.testing.assert_array_equal(
            AdaptiveTextClassifier().fit_predict_proba(SOURCE, labels, TARGET, column), expected
        )


@pytest.mark.parametrize("method", ["auto", "svm"])
@pytest.mark.parametrize("first_letter", ["一", "ก", "あ"])
def test_scripts_without_spaces(method, first_letter):
    words = {
        word: code for code, word in enumerate(sorted({word for text in SOURCE + TARGET for word in text.split()}))
    }

    def unspaced(texts):
        letters = [chr(ord(first_letter) + offset) for offset in range(40)]
        return ["".join(letters[words[w] // 20] + letters[20 + words[w] % 20] for w in text.split()) for text in texts]

    assert accuracy(AdaptiveTextClassifier(method).fit_predict(unspaced(SOURCE), LABELS, unspaced(TARGET))) > 0.7


@pytest.mark.parametrize("method", ["auto", "svm", "tsvm", "mmde+svm"])
def test_two_texts_are_enough(method):
    fitted = AdaptiveTextClassifier(method).fit(["good film", "bad film"], [1, 0], ["good book", "bad book"])
    assert fitted.predict(["good book", "bad book"]).tolist() == [1, 0]


@given(st.lists(st.sampled_from([*TARGET[:3], "", "?", "other"]), max_size=40), st.integers(2, 30), st.integers(2, 4))
def test_odd_corpora_give_probabilities(target, n_source, classes):
    labels = [row % classes for row in range(n_source)]
    fitted = AdaptiveTextClassifier()
    probabilities = fitted.fit_predict_proba(["", *SOURCE[1:n_source]], labels, [*target, SOURCE[1]])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert sum(fitted.class_mix_.values()) == pytest.approx(1)


def test_a_class_of_one_example_does_not_take_over_the_target():
    source, labels = topic_texts({"ham": 50, "spam": 1}, "a")
    predicted = AdaptiveTextClassifier().fit_predict(source, labels, topic_texts({"ham": 100}, "b", seed=1)[0])
    assert np.mean(predicted == "ham") > 0.9


@pytest.mark.parametrize("method", ["auto", "tsvm"])
def test_a_few_target_texts_are_not_forced_into_a_mix(method):
    texts = topic_texts({"ham": 4}, "a", seed=3)[0]
    assert set(AdaptiveTextClassifier(method).fit_predict(SOURCE, LABELS, texts)) == {"ham"}


def test_any_estimator_is_a_method():
    assert accuracy(AdaptiveTextClassifier(RidgeClassifier()).fit_predict(SOURCE, LABELS, TARGET)) > 0.7


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, (SOURCE, ["a"] * 300, TARGET), "only one class"),
        ({}, (SOURCE, LABELS[1:], TARGET), "300 texts but 299 source_labels"),
        ({}, (SOURCE, [None, *LABELS[1:]], TARGET), "text 0 has no label"),
        ({}, (SOURCE, LABELS, []), "target is empty"),
        ({}, (SOURCE, LABELS, "one text"), "must be a list"),
        ({}, (pd.DataFrame({"text": SOURCE}), LABELS, TARGET), "one column"),
        ({}, (SOURCE, LABELS, [b"bytes"]), "type bytes"),
        ({}, (SOURCE * 2, range(600), TARGET), "600 classes"),
        ({}, (SOURCE, LABELS, TARGET, [-1] * 300), "Use None"),
        ({"class_mix": {"span": 0.1, "ham": 0.9}}, (SOURCE, LABELS, TARGET), "Did you mean 'spam'"),
        ({"class_mix": {"spam": 10}}, (SOURCE, LABELS, TARGET), "leaves out 'ham'"),
        ({"class_mix": {"spam": -1, "ham": 2}}, (SOURCE, LABELS, TARGET), "at least 0"),
        ({"method": "svm", "class_mix": {"spam": 1}}, (SOURCE, LABELS, TARGET), "cannot use a class mix"),
        ({"method": "mmde"}, (SOURCE, LABELS, TARGET), r"mmde\+svm"),
        ({"method": "mdme+svm"}, (SOURCE, LABELS, TARGET), "Did you mean 'mmde'"),
        ({"method": "rls"}, (SOURCE, LABELS, TARGET), "predicts numbers"),
        ({"settings": {"n_round": 2}}, (SOURCE, LABELS, TARGET), "Did you mean 'n_rounds'"),
    ],
)
def test_bad_input_names_its_cause(parameters, arguments, message):
    with pytest.raises(TextdaError, match=message):
        AdaptiveTextClassifier(**parameters).fit(*arguments)


def test_on_reuters_mmde_beats_the_svm(real_data):
    split, scores = load_split("orgs_vs_people"), {}
    for method in ("svm", "mmde+svm"):
        predicted = AdaptiveTextClassifier(method).fit_predict(
            split.source.inputs, split.source.labels, split.target.inputs
        )
        scores[method] = accuracy(predicted, split.target.labels)
    assert scores["mmde+svm"] > scores["svm"] + 0.02


def test_the_encoder_may_be_switched_off_as_on_the_command_line(monkeypatch):
    monkeypatch.setenv("TEXTDA_ENCODER", "would/fail")
    fitted = AdaptiveTextClassifier(encoder="none").fit(SOURCE[:20], LABELS[:20])
    assert (fitted.encoder_, fitted.encoder_missing_, fitted.feature_set_) == (None, False, "words")
