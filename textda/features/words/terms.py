"""Turn tokens into the terms that are counted. The two lowest bits of a term's hash give its type."""

from collections.abc import Iterator, Sequence

import numpy as np

from textda.features.words.counting import GOLDEN, TermTable
from textda.features.words.stems import stemmed
from textda.features.words.tokens import (
    FNV_OFFSET,
    FNV_PRIME,
    LETTER,
    PUNCTUATION,
    UNSPACED,
    Tokens,
    is_long,
    pieces,
    tokenise,
)
from textda.numerics.compiled import kernel

MARK, WORD, PAIR, ROOT = range(4)
ROOT_LETTERS = 5
D, E, G, N, S, Y, LETTER_I = map(ord, "degnsyi")


def read_terms(batch: Sequence[str], stem: bool, stop_words: TermTable) -> Iterator[tuple[Tokens, np.ndarray]]:
    """The tokens of one of `batches` and their terms: all at once, or piece by piece if it is one long text.

    The terms are an array of shape (n_tokens, 3): the hash of each token, of the pair that it ends and of its root,
    or 0 where there is none. With `stem` there are no roots, and only characters of unspaced scripts pair up, to
    stand in for words.
    """
    previous = None
    for texts in ([piece] for piece in pieces(batch[0])) if is_long(batch) else [batch]:
        tokens = stemmed(tokenise(texts), stop_words) if stem else tokenise(texts)
        carried = 0 if previous is None else min(len(previous.hashes), 1)
        if previous is not None and carried:
            tokens = tokens.after_last_of(previous)  # so that the pair across the cut is counted
        has_root = (
            np.zeros(len(tokens.kinds), dtype=bool)
            if stem
            else (tokens.kinds == LETTER) & (stop_words.columns(tokens.hashes) < 0)
        )
        terms = _terms(tokens.hashes, tokens.kinds, tokens.ends, tokens.places, tokens.characters, has_root, not stem)
        terms[:carried] = 0
        yield tokens, terms
        previous = tokens


def spell_terms(tokens: Tokens, positions: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """The spelling of `terms[positions, slots]`, for the terms of `tokens`. A root ends in an asterisk."""
    names, is_pair, is_root = np.array(tokens.spell(positions), dtype=object), slots == 1, slots == 2
    joints = np.where(tokens.kinds[positions[is_pair]] == UNSPACED, "", " ").astype(object)
    names[is_pair] = np.array(tokens.spell(positions[is_pair] - 1), dtype=object) + joints + names[is_pair]
    roots = tokens.places[positions[is_root]].tolist()
    names[is_root] = [tokens.text[start : _root_end(tokens.characters, start, stop)] + "*" for start, stop in roots]
    return names


@kernel
def _root_end(characters: np.ndarray, start: int, stop: int) -> int:
    """Drop the commonest English endings, then keep the first letters, which serves most other languages too."""
    if stop - start > 3 and characters[stop - 1] == S and characters[stop - 2] != S:
        stop -= 1
    if stop - start > 3:
        third, second, last = characters[stop - 3], characters[stop - 2], characters[stop - 1]
        if stop - start > 5 and third == LETTER_I and second == N and last == G:
            stop -= 3
        elif stop - start > 4 and ((second == E and last == D) or (second == LETTER_I and last == E)):
            stop -= 2
        elif last in (E, Y, LETTER_I):
            stop -= 1
    return min(stop, start + ROOT_LETTERS)


@kernel
def _terms(
    hashes: np.ndarray,
    kinds: np.ndarray,
    ends: np.ndarray,
    places: np.ndarray,
    characters: np.ndarray,
    has_root: np.ndarray,
    all_pairs: bool,
) -> np.ndarray:
    terms, shift, first = np.zeros((len(hashes), 3), np.uint64), np.uint64(2), 0
    for end in ends:
        for at in range(first, end):
            terms[at, 0] = hashes[at] << shift | np.uint64(MARK if kinds[at] == PUNCTUATION else WORD)
            if at > first and (all_pairs or kinds[at] == kinds[at - 1] == UNSPACED):
                left = hashes[at - 1] * GOLDEN
                terms[at, 1] = (left ^ (left >> np.uint64(29)) ^ hashes[at]) << shift | np.uint64(PAIR)
            if has_root[at]:
                value = FNV_OFFSET
                for place in range(places[at, 0], _root_end(characters, places[at, 0], places[at, 1])):
                    value = (value ^ np.uint64(characters[place])) * FNV_PRIME
                terms[at, 2] = value << shift | np.uint64(ROOT)
        first = end
    return terms
