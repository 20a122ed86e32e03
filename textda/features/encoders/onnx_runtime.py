"""The built-in runtime: BERT and XLM-RoBERTa encoders on ONNX Runtime, with 8-bit weights and without torch."""

import hashlib
import json
import os
import shutil
import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from textda.features.encoders.hub import REQUIRED_FILES, WEIGHTS, has_required_files
from textda.features.encoders.prompts import expected_prefix
from textda.numerics.compiled import thread_map

MAX_TOKENS = 192  # of a longer input, the first two thirds come from its start and the rest from its end
END_CHARACTERS = 2_000  # a model of format 2 reads only this much of each end of a text
WORDS = "embeddings.word_embeddings.weight"


def runs_built_in(folder: Path, model_format: int) -> bool:
    """Whether the folder holds a plain BERT or XLM-RoBERTa, whose vector is the mean of its tokens or the first.

    Models of format 2 ran XLM-RoBERTa, and weights in bfloat16, through torch.
    """
    if not has_required_files(folder):
        return False
    config = _settings(folder / "config.json")
    modules = [module["type"].rpartition(".")[2] for module in _settings(folder / "modules.json")]
    is_later = config.get("model_type") != "bert" or config.get("dtype", config.get("torch_dtype")) == "bfloat16"
    return (
        (config.get("model_type"), config.get("hidden_act")) in (("bert", "gelu"), ("xlm-roberta", "gelu"))
        and config.get("position_embedding_type", "absolute") == "absolute"
        and (model_format > 2 or not is_later)
        and modules in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
        and _pooling(folder) is not None
        and not _settings(folder / "sentence_bert_config.json").get("do_lower_case")
    )


class OnnxRuntime:
    """Encodes texts with the model in `folder`. The weights are loaded only when a text needs them.

    With no `prefix`, it is the one that the folder asks for. `window` is the most tokens that it takes at a time.
    """

    def __init__(self, name: str, folder: Path, prefix: str | None, model_format: int) -> None:
        self._folder, self._pooling, self._loading = folder, _pooling(folder), threading.Lock()
        self._config = config = _settings(folder / "config.json")
        if prefix is None:
            declared = _settings(folder / "config_sentence_transformers.json")
            card = (folder / "README.md").read_text("utf-8", "replace") if (folder / "README.md").is_file() else ""
            prefix = expected_prefix(name, declared.get("prompts", {}), declared.get("default_prompt_name"), card)
        # RoBERTa numbers its positions from after the padding token's.
        self._first_position = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
        self.prefix, self.window = prefix, min(MAX_TOKENS, config["max_position_embeddings"] - self._first_position)
        if model_format > 2:
            self.window = min(self.window, _settings(folder / "sentence_bert_config.json").get("max_seq_length") or 512)
        shape = [config[key] for key in ("num_hidden_layers", "num_attention_heads", "layer_norm_eps")]
        digest = hashlib.sha256(repr(("onnx", self.prefix, self._pooling, self.window, shape)).encode())
        for file_name in ("tokenizer.json", WEIGHTS):
            with (folder / file_name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.fingerprint = digest.hexdigest()[:32]

    @cached_property
    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def single_piece(self, text: str) -> str:
        """Return as much of a text as can affect its vector, if it is read in one piece."""
        return text if len(text) <= 2 * END_CHARACTERS else f"{text[:END_CHARACTERS]} {text[-END_CHARACTERS:]}"

    def run(self, texts: list[str]) -> np.ndarray:
        """Return a vector for each text."""
        with self._loading:
            tokenizer, (session, words, positions) = self.tokenizer, self._model
        n_last = self.window // 3

        def vector(text: str) -> np.ndarray:
            ids = tokenizer.encode(self.prefix + text).ids
            del ids[self.window - n_last : max(len(ids) - n_last, 0)]
            # Only the rows in use are read from the file. A multilingual table has hundreds of megabytes.
            embeddings = np.concatenate([words[at : at + 1] for at in ids], dtype=np.float32) + positions[: len(ids)]
            states = session.run(None, {"embeddings": embeddings[None]})[0][0]
            return states.mean(axis=0) if self._pooling == "mean" else states[0]

        return np.array(thread_map(vector, texts))

    def export(self, folder: Path) -> None:
        """Copy the files that this runtime reads."""
        for name in [*REQUIRED_FILES, "sentence_bert_config.json"]:
            if (self._folder / name).is_file():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self._folder / name, folder / name)

    @cached_property
    def _model(self) -> tuple[Any, Any, np.ndarray]:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, when the library starts
        import ml_dtypes  # noqa: F401 - it teaches NumPy bfloat16
        import onnxruntime
        from safetensors import safe_open

        from textda.features.encoders.bert_graph import bert_graph

        onnxruntime.disable_telemetry_events()
        with safe_open(self._folder / WEIGHTS, "numpy") as file:
            keys = {key.removeprefix("bert.").removeprefix("roberta."): key for key in file.keys()}  # noqa: SIM118
            weights = {name: file.get_tensor(key) for name, key in keys.items() if name != WORDS}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a text for each core is quicker than all cores on each text
        session = onnxruntime.InferenceSession(bert_graph(weights, self._config), options, ["CPUExecutionProvider"])
        positions, segments = (
            weights[f"embeddings.{kind}_embeddings.weight"].astype(np.float32) for kind in ("position", "token_type")
        )
        words = safe_open(self._folder / WEIGHTS, "numpy").get_slice(keys[WORDS])
        return session, words, positions[self._first_position :] + segments[0]


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _pooling(folder: Path) -> str | None:
    """Return `mean` or `cls`, or None for any other pooling. sentence-transformers has written it in two forms."""
    settings = _settings(folder / "1_Pooling" / "config.json")
    flagged = [key.split("_")[2:] for key, on in settings.items() if key.startswith("pooling_mode_") and on]
    mode = settings.get("pooling_mode") or (flagged[0][0] if len(flagged) == 1 and len(flagged[0]) == 2 else None)
    return mode if mode in ("mean", "cls") and settings.get("include_prompt", True) else None
