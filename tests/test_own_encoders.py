"""The user's own encoders, several at once, devices, and models that carry their encoder."""

# ruff: noqa: F811 - fixtures are imported

import json
import pickle
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from made_up import topic_texts
from sklearn.base import clone
from test_cli import read, run, write  # noqa: F401
from tiny_encoder import write_encoder

from textda import AdaptiveTextClassifier, TextdaError, load
from textda.model import storage

WORDS = {f"{code}{domain}{number}": code for code in range(2) for domain in "ab" for number in range(20)}
(SOURCE, LABELS), (TARGET, TRUTH) = (topic_texts({"ham": 80, "spam": 80}, "ab"[seed], seed) for seed in (0, 1))
# Only an encoder can link these domains.
SOURCE, TARGET = (
    [" ".join(word for word in text.split() if "s" not in word) for text in side] for side in (SOURCE, TARGET)
)


def first_digits(texts):
    return [[sum(word.startswith(digit) for word in text.split()) for digit in "019"] for text in texts]


class Digits:
    def __init__(self):
        self.seen = []

    def encode(self, texts):
        self.seen += texts
        return np.array(first_digits(texts))


def fit(encoder, **parameters):
    return AdaptiveTextClassifier(encoder=encoder, **parameters).fit(SOURCE, LABELS, TARGET)


def accuracy(model):
    return np.mean(model.predict(TARGET) == TRUTH)


@pytest.fixture
def folder(tmp_path):
    return write_encoder(tmp_path / "encoder", WORDS)


@pytest.mark.parametrize("method", ["auto", "probe", "mmde+svm"])
@pytest.mark.parametrize("encoder", [first_digits, Digits()], ids=["function", "object"])
def test_an_own_encoder_is_used_and_given_again_at_loading(encoder, method, tmp_path):
    model = fit(encoder, method=method)
    assert accuracy(model) > (0.9 if method != "mmde+svm" else 0.6) and model.encoder_ in ("first_digits", "Digits")
    model.save(tmp_path / "m", bundle=True)
    for again in (load(tmp_path / "m", encoder=encoder), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(again.predict_proba(TARGET), model.predict_proba(TARGET))
        assert again.novelty([""]).shape == (1,) and accuracy(clone(again).fit(SOURCE, LABELS, TARGET)) > 0.6
    with pytest.raises(TextdaError, match=r"Give it again, in Python: textda.load"):
        load(tmp_path / "m")
    with pytest.raises(TextdaError, match=r"returned the shape \(\d+, 2\), but .* \(\d+, 3\)"):
        load(tmp_path / "m", encoder=lambda texts: np.ones((len(texts), 2))).predict(TARGET)


def test_stored_vectors_serve_though_they_lack_the_names_and_no_text_is_asked_for_twice():
    table = dict(zip(SOURCE + TARGET, first_digits(SOURCE + TARGET), strict=True))
    assert accuracy(fit(lambda texts: [table[text] for text in texts])) > 0.9
    AdaptiveTextClassifier(encoder=(counting := Digits())).fit_predict(SOURCE, LABELS, [*TARGET, *TARGET, " "])
    assert sorted(counting.seen) == sorted({*SOURCE, *TARGET, "ham", "spam"})


def test_a_sentence_transformer_object_equals_its_folder(folder):
    library = pytest.importorskip("sentence_transformers", reason="needs the encoders extra")
    assert np.mean(fit(library.SentenceTransformer(folder)).predict(TARGET) == fit(folder).predict(TARGET)) > 0.97


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (lambda texts: np.ones(len(texts)), "returned the shape"),
        (lambda texts: np.ones((len(texts) + 1, 3)), "returned the shape"),
        (lambda texts: np.ones((len(texts), 0)), "returned the shape"),
        (lambda texts: [[1.0] * len(text) for text in texts], "returned a list"),
        (lambda texts: None, "returned the shape"),
        (lambda texts: np.full((len(texts), 3), np.nan), "NaN or infinity for '"),
        (7, "An encoder is a model's name"),
        (Digits, "An encoder is a model's name"),
        ([["nested"]], "An encoder is a model's name"),
    ],
)
def test_a_faulty_encoder_gets_a_clear_error(encoder, message):
    with pytest.raises(TextdaError, match=message):
        fit(encoder)


@pytest.mark.parametrize("method", ["auto", "probe"])
def test_each_encoder_of_a_list_counts(tmp_path, method):
    blind = write_encoder(tmp_path / "blind", {"9f1": 0})
    model = fit([blind, first_digits], method=method)
    assert accuracy(model) > 0.9 > accuracy(fit(blind, method=method)) and model.encoder_ == f"{blind} + first_digits"
    model.save(tmp_path / "m")
    moved = shutil.copytree(blind, tmp_path / "moved")
    for given in (first_digits, [None, first_digits], [moved, first_digits]):
        np.testing.assert_array_equal(load(tmp_path / "m", given).predict_proba(TARGET), model.predict_proba(TARGET))
    assert model.explain(TARGET[0])
    with pytest.raises(TextdaError, match="Give one for each"):
        load(tmp_path / "m", [None, None, first_digits])


def test_a_copy_of_the_encoder_needs_no_card_to_get_its_prefix(tmp_path):
    original = Path(write_encoder(tmp_path / "one", WORDS | {"query": 0}))
    (original / "README.md").write_text("# E5-small-v2")
    model = fit(original)
    model.save(tmp_path / "m")
    copy = shutil.copytree(original, tmp_path / "two", ignore=shutil.ignore_patterns("README.md"))
    again = load(tmp_path / "m", encoder=copy)
    assert again.features_.encoders[0].prefix == "query: "
    np.testing.assert_array_equal(again.predict_proba(TARGET), model.predict_proba(TARGET))
    again.features_.encoders[0].prefix = None  # as in a file of format 2
    np.testing.assert_array_equal(again.predict_proba(TARGET), model.predict_proba(TARGET))


@pytest.mark.parametrize("device", ["cuda:99", "toaster"])
def test_an_absent_device_is_refused(folder, tmp_path, device):
    fit(folder, device="cpu").save(tmp_path / "m")
    for work in (lambda: fit(folder, device=device), lambda: load(tmp_path / "m", device=device)):
        with pytest.raises(TextdaError, match=f"device '{device}'"):
            work()


def test_a_named_device_reaches_torch_and_the_model_then_runs_anywhere(folder, tmp_path, monkeypatch):
    library = pytest.importorskip("sentence_transformers", reason="needs the encoders extra")
    real, devices = library.SentenceTransformer, []
    monkeypatch.setattr(library, "SentenceTransformer", lambda *a, **k: devices.append(k["device"]) or real(*a, **k))
    model = fit(folder, device="cpu:0")  # any name but auto and cpu takes the path of a GPU
    model.save(tmp_path / "m")
    np.testing.assert_allclose(load(tmp_path / "m").predict_proba(TARGET), model.predict_proba(TARGET), atol=1e-3)
    assert devices == ["cpu:0", None]


@pytest.mark.parametrize("pooling", ["mean", "max"], ids=["built in", "torch"])
def test_a_bundle_predicts_the_same_with_no_hub_folder_or_cache(run, tmp_path, monkeypatch, pooling):
    if pooling == "max":
        pytest.importorskip("sentence_transformers", reason="needs the encoders extra")
    folder = write_encoder(tmp_path / "encoder", WORDS, pooling)
    write("source.csv", [{"text": text, "label": label} for text, label in zip(SOURCE, LABELS, strict=True)])
    write("target.csv", [{"text": text} for text in TARGET])
    command = "adapt", "source.csv", "target.csv", "-o", "a.csv", "--encoder", folder, "--bundle"
    assert "--save" in run(*command, code=1).err
    run(*command, "--save", "m")
    shutil.rmtree(folder)
    load("m").save("again", bundle=True)
    for name, value in {"HF_HUB_OFFLINE": "1", "TEXTDA_VECTOR_CACHE_MB": "0", "TMPDIR": str(tmp_path / "tmp")}.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "tmp").mkdir()
    subprocess.run([sys.executable, "-m", "textda", "predict", "again", "target.csv", "-o", "p.csv"], check=True)
    assert read("p.csv") == read("a.csv") and not list((tmp_path / "tmp").glob("textda-*"))
    Path("short").write_bytes(Path("m").read_bytes()[:-2_000])
    assert "damaged" in run("predict", "short", "target.csv", "-o", "-", code=1).err


def resealed(path, changes):
    """Rewrite a model with some members changed, and with a digest that fits."""
    with zipfile.ZipFile(path) as original:
        members = {name: original.read(name) for name in original.namelist()} | changes
    content = json.loads(members.pop("model.json"))
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
        archive.writestr("model.json", json.dumps(content | {"digest": storage._digest(content["model"], archive)}))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("../../escaped.json", "{}"),
        ("pytorch_model.bin", ""),
        ("modeling.py", ""),
        ("modules.json", '[{"type": "webbrowser.Mozilla", "path": ""}]'),
        ("modules.json", '[{"type": "sentence_transformers.models.Transformer", "path": "../.."}]'),
        ("2_Dense/config.json", '{"activation_function": "builtins.input"}'),
        ("sentence_bert_config.json", '{"model_args": {"trust_remote_code": true}}'),
    ],
)
def test_a_bundle_that_names_code_or_other_places_is_refused(tmp_path, name, content):
    pytest.importorskip("sentence_transformers", reason="needs the encoders extra")
    fit(write_encoder(tmp_path / "encoder", WORDS, "max")).save(tmp_path / "m", bundle=True)
    resealed(tmp_path / "m", {})
    load(tmp_path / "m")
    resealed(tmp_path / "m", {f"encoders/0/{name}": content})
    with pytest.raises(TextdaError, match=r"would run|no part of an encoder"):
        load(tmp_path / "m")
