import re
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import topic_texts
from nltk.stem.porter import PorterStemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from textda import AdaptiveTextClassifier, TextdaError, load
from textda.features.encoders.encoder import SentenceEncoder, load_encoder
from textda.features.words import tokens
from textda.features.words.tfidf import Tfidf

ENCODER = "intfloat/e5-small-v2"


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


def test_a_missing_encoders_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(TextdaError, match=r'pip install "\.\[encoders\]"'):
        SentenceEncoder(ENCODER)


@pytest.fixture(scope="module")
def encoder():
    pytest.importorskip("sentence_transformers", reason="needs the encoders extra")
    return load_encoder(ENCODER)


def test_the_encoder_adds_its_prefix_and_caches(encoder, monkeypatch):
    texts = ["a short text", "another, rather longer piece of text", "a short text"]
    expected = encoder.model.encode([f"query: {text}" for text in texts], normalize_embeddings=True)
    np.testing.assert_allclose(encoder.encode(texts), expected, atol=1e-5)
    monkeypatch.setattr(encoder, "_run", None)
    np.testing.assert_allclose(encoder.encode(texts[::-1]), expected[::-1], atol=1e-5)


def test_an_encoder_labels_words_that_the_source_never_used(encoder, tmp_path):
    animals, tools = ["dog", "cat", "horse", "rabbit", "sheep"], ["hammer", "drill", "wrench", "pliers", "chisel"]
    model = AdaptiveTextClassifier(encoder=ENCODER).fit(animals + tools, ["animal"] * 5 + ["tool"] * 5, ["goat", "saw"])
    model.save(tmp_path / "m")
    assert load(tmp_path / "m").predict(["donkey", "screwdriver"]).tolist() == ["animal", "tool"]
    np.testing.assert_allclose(model.predict_proba([" "])[0], list(model.class_mix_.values()))


def test_an_encoder_folder_keeps_its_prefix_and_a_changed_one_is_refused(encoder, tmp_path):
    encoder.model.save(str(tmp_path / "renamed"))
    assert SentenceEncoder(str(tmp_path / "renamed")).fingerprint == encoder.fingerprint
    texts, labels = topic_texts({"a": 3, "b": 3}, "a", length=5)
    model = AdaptiveTextClassifier(encoder=ENCODER).fit(texts, labels, texts)
    model.features_.fingerprint_ = "another"
    with pytest.raises(TextdaError, match="not the one"):
        model.predict(texts)
