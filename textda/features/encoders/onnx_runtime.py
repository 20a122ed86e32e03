"""The built-in runtime: BERT sentence encoders on ONNX Runtime, with 8-bit weights and without torch."""

import hashlib
import json
import os
import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from textda.features.encoders.hub import WEIGHTS, has_required_files
from textda.features.encoders.prompts import expected_prefix
from textda.numerics.compiled import thread_map

MAX_TOKENS = 192  # of a longer text, the first two thirds come from its start and the rest from its end
END_CHARACTERS = 2_000  # the tokenizer is spared all but this much of each end


def runs_built_in(folder: Path) -> bool:
    """Whether the folder holds a plain BERT whose vector is the mean of its tokens, or its first token."""
    if not has_required_files(folder):
        return False
    config = _settings(folder / "config.json")
    modules = [module["type"].rpartition(".")[2] for module in _settings(folder / "modules.json")]
    return (
        (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu")
        and config.get("position_embedding_type", "absolute") == "absolute"
        and config.get("dtype", config.get("torch_dtype")) != "bfloat16"  # NumPy has no such type
        and modules in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
        and _pooling(folder) is not None
        and not _settings(folder / "sentence_bert_config.json").get("do_lower_case")
    )


class OnnxRuntime:
    """Encodes texts with the model in `folder`. The weights are loaded only when a text needs them."""

    def __init__(self, name: str, folder: Path) -> None:
        self._folder, self._pooling, self._loading = folder, _pooling(folder), threading.Lock()
        self._config = _settings(folder / "config.json")
        declared = _settings(folder / "config_sentence_transformers.json")
        card = (folder / "README.md").read_text("utf-8", "replace") if (folder / "README.md").is_file() else ""
        self.prefix = expected_prefix(name, declared.get("prompts", {}), declared.get("default_prompt_name"), card)
        self._max_tokens = min(MAX_TOKENS, self._config["max_position_embeddings"])
        shape = [self._config[key] for key in ("num_hidden_layers", "num_attention_heads", "layer_norm_eps")]
        digest = hashlib.sha256(repr(("onnx", self.prefix, self._pooling, self._max_tokens, shape)).encode())
        for file_name in ("tokenizer.json", WEIGHTS):
            with (folder / file_name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.fingerprint = digest.hexdigest()[:32]

    def visible_part(self, text: str) -> str:
        """Return as much of a text as can affect its vector."""
        return text if len(text) <= 2 * END_CHARACTERS else f"{text[:END_CHARACTERS]} {text[-END_CHARACTERS:]}"

    def run(self, texts: list[str]) -> np.ndarray:
        """Return a vector for each text."""
        with self._loading:
            tokenizer, session, words, positions = self._model
        n_last = self._max_tokens // 3

        def vector(text: str) -> np.ndarray:
            ids = tokenizer.encode(self.prefix + text).ids
            del ids[self._max_tokens - n_last : max(len(ids) - n_last, 0)]
            states = session.run(None, {"embeddings": (words[ids] + positions[: len(ids)])[None]})[0][0]
            return states.mean(axis=0) if self._pooling == "mean" else states[0]

        return np.array(thread_map(vector, texts))

    @cached_property
    def _model(self) -> tuple[Any, Any, np.ndarray, np.ndarray]:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, when the library starts
        import onnxruntime
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        from textda.features.encoders.bert_graph import bert_graph

        onnxruntime.disable_telemetry_events()
        tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        weights = {key.removeprefix("bert."): array for key, array in load_file(self._folder / WEIGHTS).items()}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a text for each core is quicker than all cores on each text
        session = onnxruntime.InferenceSession(bert_graph(weights, self._config), options, ["CPUExecutionProvider"])
        words, positions, segments = (
            weights[f"embeddings.{kind}_embeddings.weight"].astype(np.float32, copy=False)
            for kind in ("word", "position", "token_type")
        )
        return tokenizer, session, words, positions + segments[0]


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _pooling(folder: Path) -> str | None:
    """Return `mean` or `cls`, or None for any other pooling. sentence-transformers has written it in two forms."""
    settings = _settings(folder / "1_Pooling" / "config.json")
    flagged = [key.split("_")[2:] for key, on in settings.items() if key.startswith("pooling_mode_") and on]
    mode = settings.get("pooling_mode") or (flagged[0][0] if len(flagged) == 1 and len(flagged[0]) == 2 else None)
    return mode if mode in ("mean", "cls") and settings.get("include_prompt", True) else None
