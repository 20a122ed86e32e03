"""Any other sentence-transformers model, through the `encoders` extra."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from textda.errors import missing_extra
from textda.features.encoders.devices import AUTO
from textda.features.encoders.prompts import expected_prefix

BATCH = 16
LONGEST_WINDOW = 8192
CHARACTERS_PER_TOKEN = 20  # a generous bound: the model never sees text beyond this many for each token of its window


class TorchRuntime:
    """Encodes texts with sentence-transformers, at the model's own precision and length. See `OnnxRuntime`."""

    def __init__(self, name: str, folder: Path, prefix: str | None, device: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise missing_extra(f"The encoder {name!r}", "encoders") from error
        with _bars_only_on_a_terminal():  # given no device, it takes a GPU if torch finds one
            model: Any = SentenceTransformer(
                str(folder), device=None if device == AUTO else device, trust_remote_code=False
            )
        self.model, self.window = model, min(model.max_seq_length or LONGEST_WINDOW, LONGEST_WINDOW)
        card = getattr(model, "_model_card_text", None) or ""
        self.prefix = (
            expected_prefix(name, model.prompts, model.default_prompt_name, card) if prefix is None else prefix
        )
        pooling = [sorted(module.get_config_dict().items()) for module in model if "Pooling" in type(module).__name__]
        self.fingerprint = self._digest(self._used_weights(), pooling, self._tokenizer_rules())

    @cached_property
    def tokenizer(self) -> Any:
        """A copy of the model's tokenizer that cuts no text short, or None if it is not of the `tokenizers` library."""
        from tokenizers import Tokenizer

        backend = getattr(self.model.tokenizer, "backend_tokenizer", self.model.tokenizer)
        if not isinstance(backend, Tokenizer):
            return None
        tokenizer = Tokenizer.from_str(backend.to_str())
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def single_piece(self, text: str) -> str:
        """Return as much of a text as can affect its vector, if it is read in one piece."""
        return text[: CHARACTERS_PER_TOKEN * self.window]

    def export(self, folder: Path) -> None:
        """Write the model's files, with its weights in safetensors."""
        with _bars_only_on_a_terminal():
            self.model.save(str(folder), create_model_card=False)

    def run(self, texts: list[str]) -> np.ndarray:
        """Return a vector for each text."""
        return self.model.encode(texts, prompt=self.prefix, batch_size=BATCH, show_progress_bar=False)

    def format_1_fingerprint(self) -> str:
        """Return the fingerprint that model files of format 1 hold, which covers all weights and nothing more."""
        return self._digest(self.model.parameters())

    def _digest(self, weights: Iterable[Any], *settings: Any) -> str:
        modules = [type(module).__name__ for module in self.model]
        digest = hashlib.sha256(repr((self.prefix, self.model.max_seq_length, modules, *settings)).encode())
        for tensor in weights:
            digest.update(tensor.detach().float().cpu().numpy().tobytes())
        return digest.hexdigest()[:32]

    def _used_weights(self) -> list[Any]:
        """Return the weights that reach a vector. Others, such as a pooler that was not saved, may be random."""
        import torch
        from sentence_transformers.util import batch_to_device

        self.model.eval()
        tokenise = getattr(self.model, "preprocess", self.model.tokenize)
        with torch.enable_grad():
            vector = self.model(batch_to_device(tokenise(["a text"]), self.model.device))["sentence_embedding"]
        reached, waiting = set(), [vector.grad_fn]
        while waiting:
            if (step := waiting.pop()) is not None and step not in reached:
                reached.add(step)
                waiting += [earlier for earlier, _ in step.next_functions]
        used = {id(step.variable) for step in reached if hasattr(step, "variable")}
        return [tensor for tensor in self.model.parameters() if id(tensor) in used or not tensor.requires_grad]

    def _tokenizer_rules(self) -> Any:
        tokenizer = self.model.tokenizer
        backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
        rules = [str(getattr(backend, part, None)) for part in ("normalizer", "pre_tokenizer")]
        return sorted(tokenizer.get_vocab().items()) if hasattr(tokenizer, "get_vocab") else None, rules


@contextmanager
def _bars_only_on_a_terminal() -> Iterator[None]:
    from transformers.utils import logging

    hide = logging.is_progress_bar_enabled() and not sys.stderr.isatty()
    if hide:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        if hide:
            logging.enable_progress_bar()
