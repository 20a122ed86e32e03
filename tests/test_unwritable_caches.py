"""A cache that cannot be written costs time, never the result."""

import numpy as np
import pytest

from textda.evaluate import evaluate
from textda.features.encoders.encoder import SentenceEncoder
from textda.numerics.compiled import kernel


@pytest.fixture
def no_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TEXTDA_CACHE", str(tmp_path / "file" / "cache"))


def test_an_experiment(no_cache):
    assert evaluate("sample", methods=["svm"], repeats=1).mean("svm") > 0.4  # chance is 0.25


def test_a_kernel():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # with no file, numba finds no place for a cache
    assert kernel(namespace["double"])(21) == 42


def test_an_encoder_which_also_loads_quietly(no_cache, tmp_path, capfd):
    pytest.importorskip("sentence_transformers", reason="needs the encoders extra")
    from transformers import BertConfig, BertModel, BertTokenizerFast

    (tmp_path / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "goal", "bread"]))
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=7, **sizes)).save_pretrained(tmp_path)
    BertTokenizerFast.from_pretrained(tmp_path).save_pretrained(tmp_path)
    capfd.readouterr()
    encoder, texts = SentenceEncoder(str(tmp_path)), ["goal", "bread", "goal"]
    assert capfd.readouterr().err == ""
    np.testing.assert_allclose(encoder.encode(texts), encoder.model.encode(texts, normalize_embeddings=True), atol=1e-6)
