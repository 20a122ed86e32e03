"""Texts -> tokens, each held as a 64-bit hash.

A token is a word, a punctuation mark or symbol, or one character of a script written without spaces.
Saved models hold these hashes, so a change to the rules or the hash is a change of the model format.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from textda.numerics.compiled import kernel

SPACE, LETTER, UNSPACED, SYMBOL, PUNCTUATION = range(5)
UNSPACED_SCRIPTS = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3040, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # Han
    (0xAC00, 0xD7AF),  # Hangul, whose words carry their particles
)
TABLE_SIZE = 0x1FB00  # beyond the emoji lie the rare Han characters
CHARACTERS_PER_BATCH = 1_000_000
FNV_OFFSET, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


class Tokens(NamedTuple):
    hashes: np.ndarray
    kinds: np.ndarray  # any but SPACE
    ends: np.ndarray  # where each text's tokens end
    places: np.ndarray  # (tokens, 2): start and stop in `text`
    text: str  # the folded texts, joined
    characters: np.ndarray  # its code points

    def spell(self, positions: np.ndarray) -> list[str]:
        return [self.text[start:stop] for start, stop in self.places[positions].tolist()]

    def keep(self, kept: np.ndarray) -> "Tokens":
        ends = np.concatenate([[0], np.cumsum(kept)])[self.ends]
        return self._replace(hashes=self.hashes[kept], kinds=self.kinds[kept], ends=ends, places=self.places[kept])


def tokenise(texts: Sequence[str]) -> Tokens:
    folded = [unicodedata.normalize("NFKC", text).casefold().replace("’", "'") for text in texts]
    joined = "".join(folded)
    characters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    text_ends = np.cumsum([len(text) for text in folded], dtype=np.int64)
    hashes, kinds, ends, places = _scan(characters, text_ends, _character_kinds())
    return Tokens(hashes, kinds, ends, places, joined, characters)


def hash_words(words: Iterable[str]) -> np.ndarray:
    """The distinct hashes of the tokens of `words`, sorted."""
    return np.unique(tokenise(list(words)).hashes)


def batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Consecutive groups of texts, small enough for their tokens to stay in the processor's cache."""
    start = size = 0
    for stop, text in enumerate(texts, 1):
        size += len(text)
        if size >= CHARACTERS_PER_BATCH or stop == len(texts):
            yield texts[start:stop]
            start, size = stop, 0


@cache
def _character_kinds() -> np.ndarray:
    categories = np.frombuffer("".join(map(unicodedata.category, map(chr, range(TABLE_SIZE)))).encode(), "S1")[::2]
    kinds = np.full(TABLE_SIZE, SPACE, dtype=np.uint8)
    kinds[np.isin(categories, [b"L", b"N", b"M"])] = LETTER
    kinds[categories == b"S"] = SYMBOL
    kinds[(categories == b"P") | ((categories == b"S") & (np.arange(TABLE_SIZE) < 128))] = PUNCTUATION
    kinds[0x1F300:] = SYMBOL  # emoji, including those newer than this Python's Unicode tables
    kinds[0xFE00:0xFE10] = SPACE  # variation selectors
    for first, last in UNSPACED_SCRIPTS:
        block = kinds[first : last + 1]
        block[block == LETTER] = UNSPACED
    return kinds


@kernel
def _scan(
    characters: np.ndarray, text_ends: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    hashes = np.empty(len(characters), np.uint64)
    kinds = np.empty(len(characters), np.uint8)
    places = np.empty((len(characters), 2), np.int64)
    ends = np.empty(len(text_ends), np.int64)
    count = at = 0
    for text, stop in enumerate(text_ends):
        while at < stop:
            start, first = at, characters[at]
            kind = table[first] if first < TABLE_SIZE else UNSPACED
            at += 1
            if kind == SPACE:
                continue
            value = (FNV_OFFSET ^ np.uint64(first)) * FNV_PRIME
            if kind == LETTER:
                while at < stop and characters[at] < TABLE_SIZE and table[characters[at]] == LETTER:
                    value = (value ^ np.uint64(characters[at])) * FNV_PRIME
                    at += 1
            elif kind != UNSPACED:
                while at < stop and characters[at] == first:  # "!!!" and a rule of dashes are one token each
                    at += 1
            hashes[count], kinds[count], places[count, 0], places[count, 1] = value, kind, start, at
            count += 1
        ends[text] = count
    return hashes[:count], kinds[:count], ends, places[:count]
