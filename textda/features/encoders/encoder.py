"""Choose and load a sentence encoder, and encode texts through the disk cache."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path

import numpy as np
from sklearn.preprocessing import normalize

from textda import progress
from textda.errors import TextdaError
from textda.features.encoders.cache import VectorCache
from textda.features.encoders.hub import model_folder
from textda.features.encoders.onnx_runtime import OnnxRuntime, runs_built_in
from textda.features.encoders.torch_runtime import TorchRuntime

DEFAULT_ENCODER = "intfloat/e5-small-v2"
TEXTS_PER_COMMIT = 256


def default_encoder() -> str | None:
    """Return what `encoder="auto"` stands for. `TEXTDA_ENCODER` can name another model, a folder, or `none`."""
    name = os.environ.get("TEXTDA_ENCODER") or DEFAULT_ENCODER
    return None if name.lower() == "none" else name


class SentenceEncoder:
    """A pretrained model that turns each text into a vector of unit length.

    Parameters
    ----------
    name : str
        A model's name on the Hugging Face hub, or a folder that holds one.
    format_1 : bool
        Whether to run and identify the model as model files of format 1 expect: always by sentence-transformers.

    Attributes
    ----------
    fingerprint : str
        A digest of everything that decides a vector: the weights, the tokenizer, the pooling and the prefix.
    """

    def __init__(self, name: str, format_1: bool = False) -> None:
        self.name = name
        with self._explaining_failures():
            # sentence-transformers completes a bare name, such as all-MiniLM-L6-v2, by rules of its own.
            is_bare = re.fullmatch(r"[\w.-]+", name) and not Path(name).is_dir()
            folder = None if is_bare or format_1 else model_folder(name)
            self.runtime: OnnxRuntime | TorchRuntime
            if folder and runs_built_in(folder):
                self.runtime = OnnxRuntime(name, folder)
                self.fingerprint = self.runtime.fingerprint
            else:
                self.runtime = runtime = TorchRuntime(os.path.expanduser(name))  # noqa: PTH111 (it may be no path)
                self.fingerprint = runtime.format_1_fingerprint() if format_1 else runtime.fingerprint

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Return an array of shape (n_texts, width). Each distinct text is encoded once, unless the cache has it."""
        visible = [self.runtime.visible_part(text.strip()).encode("utf-8", "replace") for text in texts]
        keys = [hashlib.sha256(self.runtime.fingerprint.encode() + text).digest() for text in visible]
        distinct = dict(zip(keys, visible, strict=True))
        with closing(VectorCache()) as cache:
            vectors = cache.get(distinct)
            missing = sorted((key for key in distinct if key not in vectors), key=lambda key: len(distinct[key]))
            is_long = len(missing) > TEXTS_PER_COMMIT
            with progress.showing() if is_long else nullcontext(), progress.step("Encoding", len(missing)) as advance:
                for start in range(0, len(missing), TEXTS_PER_COMMIT):
                    chunk = missing[start : start + TEXTS_PER_COMMIT]
                    with self._explaining_failures():
                        rows = self.runtime.run([distinct[key].decode() for key in chunk])
                    fresh = dict(zip(chunk, map(bytes, normalize(rows.astype(np.float32))), strict=True))
                    cache.put(fresh)
                    vectors.update(fresh)
                    advance(len(chunk))
        return np.frombuffer(b"".join(vectors[key] for key in keys), dtype=np.float32).reshape(
            len(keys), -1 if keys else 0
        )

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except (TextdaError, MemoryError):
            raise
        except Exception as error:  # tokenizers and safetensors raise plain exceptions for a damaged file
            cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
            raise TextdaError(
                f"Cannot load the encoder {self.name!r}. Give a sentence-transformers name, or a folder that holds "
                f"all of one's files undamaged. The loader said: {cause}"
            ) from error


def load_encoder(name: str, format_1: bool = False) -> SentenceEncoder:
    """Return the encoder, which stays loaded until another is asked for or a file in its folder changes."""
    folder = Path(name).expanduser()
    files = [*folder.glob("*"), *folder.glob("[0-9]_*/*")] if folder.is_dir() else []
    return _load_once(name, format_1, frozenset((file, file.stat().st_mtime_ns) for file in files if file.is_file()))


@lru_cache(maxsize=1)
def _load_once(name: str, format_1: bool, file_times: frozenset) -> SentenceEncoder:
    return SentenceEncoder(name, format_1)
