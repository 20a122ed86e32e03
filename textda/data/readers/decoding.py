"""Bytes to text."""

import gzip
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from charset_normalizer import from_bytes

from textda.data.readers.rows import Source
from textda.errors import TextdaError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
_BLOCK = 1 << 16


def encoding_of(source: Source) -> str:
    """The encoding of a file, which may be gzipped."""
    with _open_bytes(source) as file:
        sample = _telling_block(file)
    # No threshold on "mess": emoji, tables and code look messy in their right encoding.
    matches = from_bytes(
        sample, steps=1, chunk_size=len(sample), threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise TextdaError(f"{source.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


@contextmanager
def open_text(source: Source, encoding: str, newline: str | None = None) -> Iterator[IO[str]]:
    try:
        with io.TextIOWrapper(_open_bytes(source), encoding=encoding, newline=newline) as file:
            yield file
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.end + 10]
        raise TextdaError(f"{source.name} mixes encodings or is cut short, near {near!r}. Save it as UTF-8.") from None


def _open_bytes(source: Source) -> Any:
    return gzip.open(source.path) if source.path.suffix.lower() == ".gz" else source.path.open("rb")


def _telling_block(file: IO[bytes]) -> bytes:
    """The first block that is not all ASCII, however far in, or else the first. Files may not fit in memory."""
    block = first = file.read(_BLOCK)
    while block and block.isascii():
        block = file.read(_BLOCK)
    sample = bytearray(block or first)
    while not sample[-1:].isascii() and (more := file.read(4)):  # end on a whole character
        sample += more
    return bytes(sample)
