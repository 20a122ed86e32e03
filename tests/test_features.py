import pickle
import re
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import topic_texts
from nltk.stem.porter import PorterStemmer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from textda import AdaptiveTextClassifier, TextdaError, Tfidf
from textda.features.words import tokens


def spelled(text):
    found = tokens.tokenise([text])
    return found.spell(np.arange(len(found.hashes)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t STOP!!!", ["don", "'", "t", "stop", "!!!"]),
        ("Straße cafe\u0301", ["strasse", "café"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("我爱NLP。", ["我", "爱", "nlp", "。"]),
        ("ＡＢＣ 😀\x00\ud800x", ["abc", "😀", "x"]),
    ],
)
def test_tokens(text, expected):
    assert spelled(text) == expected


@given(st.text(alphabet="abcXYZ019 \n.,-"))
def test_tokens_agree_with_a_regular_expression(text):
    assert spelled(text) == re.findall(r"[a-z0-9]+|\.+|,+|-+", text.lower())


def test_stem_features_equal_scikit_learns():
    rng, stem = np.random.default_rng(0), PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS).stem
    words = ["running", "runs", "The", "ponies", "pony", "of", "relational", "relate", "cats,", *map(str, range(300))]
    texts = [" ".join(rng.choice(words, rng.integers(40))) for _ in range(80)]

    def analyse(text):
        return [stem(word) for word in re.findall(r"\w+", text.lower()) if word not in ENGLISH_STOP_WORDS]

    expected = TfidfVectorizer(analyzer=analyse, sublinear_tf=True, min_df=2).fit_transform(texts)
    X = Tfidf(stem=True).fit_transform(texts)
    assert X.shape == expected.shape
    np.testing.assert_allclose((X @ X.T).toarray(), (expected @ expected.T).toarray(), atol=1e-5)


def test_rich_terms_are_words_marks_pairs_and_roots():
    texts = ["the cakes!", "Travelling"]
    features = Tfidf()
    features.fit_transform(texts)
    expected = ["the", "cakes", "!", "the cakes", "cakes !", "cak*", "travelling", "trave*"]
    assert Counter(features.terms(texts)) == Counter(expected)


@given(st.lists(st.text(max_size=30), max_size=8), st.booleans())
def test_rows_do_not_depend_on_batches(texts, stem):
    texts, features = [*texts, "some words here"], Tfidf(stem)
    X = features.fit_transform(texts).toarray()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "CHARACTERS_PER_BATCH", 5)
        np.testing.assert_array_equal(Tfidf(stem).fit_transform(texts).toarray(), X)
    np.testing.assert_array_equal(np.vstack([features.transform([text]).toarray() for text in texts]), X)


@given(
    st.lists(st.sampled_from([*"ab  \n,!!<\u0338\u0301我爱かﾞ\u3099가\u11a8ก⒈._ß", "the ", "cats "]), max_size=40).map(
        "".join
    ),
    st.booleans(),
    st.integers(1, 6),
)
def test_a_text_read_in_pieces_gives_the_same_row_and_names(text, stem, size):
    whole = Tfidf(stem)
    X = whole.fit_transform([text, "some words"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "CHARACTERS_PER_BATCH", size)
        cut = Tfidf(stem)
        assert (cut.fit_transform([text, "some words"]) != X).nnz == (whole.transform([text]) != X[0]).nnz == 0
    assert cut.get_feature_names_out().tolist() == whole.get_feature_names_out().tolist()


@pytest.mark.parametrize("unit", ["many words, and more words. ", "我爱自然语言", "1,2,3,"])
def test_a_long_text_takes_less_memory_than_its_own_size(unit, monkeypatch):
    monkeypatch.setattr(tokens, "CHARACTERS_PER_BATCH", 2_000)
    text = unit * (1_000_000 // len(unit))
    Tfidf().fit([text[:10_000]])  # compiles
    tracemalloc.start()
    Tfidf().fit([text])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(text)


def test_content_words_are_not_stop_words():
    source, labels = ["the bill is here", "the system is here", "the fire is here"], ["money", "computer", "danger"]
    predicted = AdaptiveTextClassifier("svm").fit_predict(source, labels, ["a bill", "a system", "a fire"])
    assert predicted.tolist() == labels
    kept = "interest amount call down empty full mill move name not side top without"
    assert Tfidf(stem=True).fit_transform([f"{kept} the of whereas"]).nnz == len(kept.split())


def test_tfidf_is_an_ordinary_transformer():
    texts, labels = topic_texts({"a": 30, "b": 30}, "a")
    with pytest.raises(NotFittedError):
        Tfidf().transform(texts)
    search = GridSearchCV(make_pipeline(Tfidf(), LinearSVC()), {"tfidf__stem": [False, True]}, cv=2)
    assert search.fit(np.array(texts), labels).best_score_ > 0.8
    fitted = pickle.loads(pickle.dumps(Tfidf().fit(iter(texts))))
    np.testing.assert_array_equal(fitted.transform(pd.Series(texts)).toarray(), Tfidf().fit_transform(texts).toarray())
    assert fitted.transform([]).shape == (0, len(fitted.get_feature_names_out()))
    with pytest.raises(TextdaError, match="must be a list"):
        fitted.transform("one text")


def test_feature_names_name_the_columns():
    features = Tfidf(stem=True, stop_words=["red"]).fit(["the red ponies", "a pony ran"])
    names = features.get_feature_names_out()
    assert sorted(names) == ["a", "ponies", "ran", "the"]
    assert names[features.transform(["pony red"]).indices].tolist() == ["ponies"]
    with pytest.raises(TextdaError, match="only hashes"):
        Tfidf(keep_names=False).fit(["some words"]).get_feature_names_out()
