import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from tiny_encoder import write_encoder

from textda import TextdaError
from textda.features.encoders.cache import VectorCache, clear_vectors, vector_folder
from textda.features.encoders.encoder import DEFAULT_ENCODER, SentenceEncoder, load_encoder
from textda.features.encoders.onnx_runtime import OnnxRuntime

WORDS = {"goal": "sport", "match": "sport", "bread": "food", "soup": "food"}
TEXTS = ["goal", "bread soup goal", "match goal unheard", "goal", "soup " * 30]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTDA_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def folder(tmp_path):
    write_encoder(tmp_path / "encoder", WORDS)
    return tmp_path / "encoder"


def reference(name, texts, **options):
    library = pytest.importorskip("sentence_transformers", reason="needs the encoders extra")
    return library.SentenceTransformer(name).encode(texts, normalize_embeddings=True, **options)


@pytest.mark.parametrize(("pooling", "tolerance"), [("mean", 0.01), ("cls", 0.01), ("max", 1e-6)])
def test_vectors_equal_those_of_sentence_transformers(tmp_path, pooling, tolerance, capfd):
    name = write_encoder(tmp_path / "encoder", WORDS, pooling)
    expected, encoder = reference(name, TEXTS), SentenceEncoder(name)
    assert isinstance(encoder.runtime, OnnxRuntime) == (pooling != "max")
    np.testing.assert_allclose(encoder.encode(TEXTS), expected, atol=tolerance)


def test_the_default_encoder_agrees_with_sentence_transformers_and_gets_its_prefix(default_encoder):
    texts = ["The team won the final", "My flight was cancelled, and nobody told me why.", "bread"]
    ours, theirs = default_encoder.encode(texts), reference(DEFAULT_ENCODER, texts, prompt="query: ")
    assert np.linalg.norm(ours - theirs, axis=1).max() < 0.1
    assert np.linalg.norm(ours - theirs) < np.linalg.norm(ours - reference(DEFAULT_ENCODER, texts)) / 2


def test_a_vector_does_not_depend_on_its_batch(folder, monkeypatch):
    monkeypatch.setenv("TEXTDA_VECTOR_CACHE_MB", "0")
    encoder = SentenceEncoder(str(folder))
    np.testing.assert_array_equal(encoder.encode(TEXTS), np.vstack([encoder.encode([text]) for text in TEXTS]))
    assert not vector_folder().exists()


def test_a_long_text_is_read_at_both_ends(folder):
    encoder = SentenceEncoder(str(folder))  # its window has 64 tokens, of which two mark the ends
    long, ends = "goal " * 42 + "soup " * 5_000 + "bread " * 20, "goal " * 42 + "bread " * 20
    np.testing.assert_array_equal(encoder.encode([long]), encoder.encode([ends]))


def test_the_built_in_runtime_imports_no_torch_and_sends_no_telemetry(folder):
    program = (
        "import os, sys; from textda.features.encoders.encoder import load_encoder; "
        "load_encoder(sys.argv[1]).encode(['goal']); print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", program, folder], text=True).split() == ["False", "1"]


@pytest.mark.parametrize("poolings", [("mean", "cls"), ("max", "none")], ids=["built in", "torch"])
def test_the_fingerprint_follows_pooling_tokenizer_and_weights_but_not_unused_weights(folder, poolings):
    first, second = poolings
    if first == "max":
        pytest.importorskip("sentence_transformers", reason="needs the encoders extra")

    def fingerprint(words=WORDS, pooling=first, seed=0):
        return SentenceEncoder(write_encoder(folder, words, pooling, seed)).fingerprint

    original = fingerprint()
    assert fingerprint() == original  # the folder has no pooler, so transformers draws a new one at each load
    assert fingerprint(seed=1) != original
    assert fingerprint({word.upper(): group for word, group in WORDS.items()}) != original
    write_encoder(folder, WORDS, first)
    mode = '"cls"' if second == "cls" else '"lasttoken"'
    (folder / "1_Pooling" / "config.json").write_text(f'{{"word_embedding_dimension": 32, "pooling_mode": {mode}}}')
    assert SentenceEncoder(str(folder)).fingerprint != original


def test_a_folder_that_changes_is_loaded_again(folder):
    before = load_encoder(str(folder)).encode(TEXTS)
    write_encoder(folder, WORDS, "cls")
    os.utime(folder / "1_Pooling" / "config.json", (0, 0))
    assert not np.allclose(load_encoder(str(folder)).encode(TEXTS), before)


def test_the_cache_serves_known_texts_privately_until_it_is_cleared(folder, monkeypatch):
    encoder = SentenceEncoder(str(folder))
    expected = encoder.encode(TEXTS)
    monkeypatch.setattr(encoder.runtime, "run", lambda texts: pytest.fail("encoded again"))
    np.testing.assert_array_equal(encoder.encode(TEXTS[::-1]), expected[::-1])
    [file] = vector_folder().iterdir()
    assert b"bread" not in file.read_bytes()
    if os.name == "posix":
        assert not (file.stat().st_mode | vector_folder().stat().st_mode) & 0o077
    clear_vectors()
    assert not vector_folder().exists()


def test_the_cache_drops_its_oldest_vectors_at_its_limit(monkeypatch):
    monkeypatch.setenv("TEXTDA_VECTOR_CACHE_MB", "1")
    cache, keys = VectorCache(), [str(number).encode() for number in range(2_000)]
    for start in range(0, 2_000, 200):
        cache.put(dict.fromkeys(keys[start : start + 200], bytes(1_536)))
    assert set(cache.get([keys[0], keys[-1]])) == {keys[-1]}
    cache.close()
    assert sum(file.stat().st_size for file in vector_folder().iterdir()) <= 10**6


@pytest.mark.parametrize("fault", ["damaged", "unwritable"])
def test_a_broken_cache_costs_only_time(folder, tmp_path, monkeypatch, fault):
    encoder = SentenceEncoder(str(folder))
    expected = encoder.encode(TEXTS)
    (vector_folder() / "vectors.sqlite").write_bytes(b"not a database" * 100)
    if fault == "unwritable":
        monkeypatch.setenv("TEXTDA_CACHE", str(folder / "config.json" / "cache"))
    np.testing.assert_array_equal(encoder.encode(TEXTS), expected)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        ("model.safetensors", "cut short", "undamaged"),
        ("tokenizer.json", "{", "undamaged"),
        ("config.json", "{", "undamaged"),
    ],
)
def test_a_damaged_folder_gets_a_clear_error(folder, file, content, message):
    (folder / file).write_text(content)
    with pytest.raises(TextdaError, match=message):
        SentenceEncoder(str(folder)).encode(TEXTS)


def test_another_kind_of_model_asks_for_the_extra(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(TextdaError, match=r'pip install "\.\[encoders\]"'):
        SentenceEncoder(write_encoder(folder, WORDS, "max"))
    with pytest.raises(TextdaError, match="no folder here"):
        SentenceEncoder("mistyped-folder")


def test_a_hub_that_never_answers_is_given_up(tmp_path):
    program = (
        "from textda.features.encoders import encoder, hub; hub.SECONDS_TO_ANSWER = 0.2\n"
        "try: encoder.load_encoder(encoder.DEFAULT_ENCODER)\n"
        "except hub.EncoderUnavailableError as error: print(error)"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", program], env=os.environ | settings, capture_output=True, text=True, timeout=120
        )
    assert "did not supply it" in done.stdout
