"""Dense features from a sentence-transformers model, with a disk cache."""

import hashlib
import re
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from typing import Any

import numpy as np

from textda import progress
from textda.errors import TextdaError, missing_extra
from textda.locations import cache_folder

BATCH = 16
TEXTS_PER_COMMIT = 256
CHARACTERS_PER_TOKEN = 20  # a generous bound: the model never sees text beyond this many per token of its window


class SentenceEncoder:
    """A loaded model. `fingerprint` changes with its weights, modules and prefix, and keys the cache."""

    def __init__(self, name: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise missing_extra("An encoder", "encoders") from error
        try:
            with _bars_only_on_a_terminal():
                self.model = SentenceTransformer(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise TextdaError(
                f"Cannot load the encoder {name!r}. Give a sentence-transformers name or a folder that holds one. "
                f"The loader said: {str(error).strip().splitlines()[0]}"
            ) from error
        self.prefix = expected_prefix(name, self.model)
        modules = [type(module).__name__ for module in self.model]
        digest = hashlib.sha256(repr((self.prefix, self.model.max_seq_length, modules)).encode())
        for weights in self.model.parameters():
            digest.update(weights.detach().float().cpu().numpy().tobytes())
        self.fingerprint = digest.hexdigest()[:32]

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """One unit vector per text. Texts met before come from the cache, which holds their hashes, not the texts."""
        keys = [hashlib.sha256(text.encode("utf-8", "replace")).digest() for text in texts]
        with closing(_open_cache(self.fingerprint)) as cache:
            vectors, missing = {}, {}
            for key, text in zip(keys, texts, strict=True):
                if row := cache.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone():
                    vectors[key] = row[0]
                else:
                    missing[key] = text
            by_length = sorted(missing, key=lambda key: len(missing[key]))  # like lengths waste no padding
            with progress.showing(), progress.step("Encoding", len(missing)) as advance:
                for start in range(0, len(by_length), TEXTS_PER_COMMIT):
                    chunk = by_length[start : start + TEXTS_PER_COMMIT]
                    fresh = dict(zip(chunk, map(bytes, self._run([missing[key] for key in chunk])), strict=True))
                    with suppress(sqlite3.OperationalError), cache:  # a full or read-only cache costs only time
                        cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", fresh.items())
                    vectors.update(fresh)
                    advance(len(chunk))
        return np.frombuffer(b"".join(vectors[key] for key in keys), dtype=np.float32).reshape(len(keys), -1)

    def _run(self, texts: list[str]) -> np.ndarray:
        longest = CHARACTERS_PER_TOKEN * min(self.model.max_seq_length or 8192, 8192)
        clean = [text.strip()[:longest].encode("utf-8", "replace").decode() for text in texts]
        vectors = self.model.encode(
            clean, prompt=self.prefix, batch_size=BATCH, normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(vectors, dtype=np.float32)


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


def _open_cache(fingerprint: str) -> sqlite3.Connection:
    """An encoder's cache, or one in memory if that cannot be made or is damaged."""
    create = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
    path = cache_folder() / "encodings" / f"{fingerprint}.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return sqlite3.connect(path, timeout=600).execute(create).connection
    except (OSError, sqlite3.DatabaseError):
        return sqlite3.connect(":memory:").execute(create).connection


def expected_prefix(name: str, model: Any) -> str:
    """The prompt that the model declares for classification, or else the one that its model card asks for."""
    prompts = {key.lower(): prompt for key, prompt in model.prompts.items() if prompt}
    if declared := prompts.get("classification") or prompts.get(str(model.default_prompt_name).lower()):
        return declared
    # A renamed folder still names its model in the card that was saved with it.
    card = getattr(model, "_model_card_text", None) or ""
    title = re.search(r"^# (.*)", card, re.MULTILINE)
    identity = f"{name.replace(chr(92), '/').rstrip('/').split('/')[-1]} {title[1] if title else ''}".lower()
    if re.search(r"\be5[-_](small|base|large)", identity) and "instruct" not in identity:
        return "query: "
    return "classification: " if "nomic-embed-text" in identity else ""


@lru_cache(maxsize=1)
def load_encoder(name: str) -> SentenceEncoder:
    return SentenceEncoder(name)
