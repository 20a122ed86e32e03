"""The classic preprocessing of topic experiments: no punctuation, no English stop words, Porter stems."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from textda.features.words.counting import TermTable
from textda.features.words.tokens import PUNCTUATION, Tokens, tokenise

LONGEST_STEMMED = 40


def stemmed(tokens: Tokens, stop_words: TermTable) -> Tokens:
    """Drop punctuation and stop words, and replace each other word's hash by its stem's."""
    tokens = tokens.keep((tokens.kinds != PUNCTUATION) & (stop_words.columns(tokens.hashes) < 0))
    occurrence = (words := TermTable(growing=True)).columns(tokens.hashes)
    examples = np.empty(words.size, dtype=np.int64)
    examples[occurrence] = np.arange(len(occurrence))
    stems = tokenise([_stem(word) if len(word) <= LONGEST_STEMMED else word for word in tokens.spell(examples)])
    has_stem = np.diff(stems.ends, prepend=0) > 0
    hashes = np.zeros(len(examples), dtype=np.uint64)
    hashes[has_stem] = stems.hashes[stems.ends[has_stem] - 1]
    return tokens._replace(hashes=hashes[occurrence]).keep(has_stem[occurrence])


@lru_cache(maxsize=1 << 18)
def _stem(word: str) -> str:
    return _porter()(word)


@cache
def _porter() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS).stem  # the mode that its author has frozen
