"""Tokens -> the terms that are counted. The two lowest bits of a term's hash give its type."""

import numpy as np

from textda.features.words.counting import GOLDEN, TermTable
from textda.features.words.tokens import FNV_OFFSET, FNV_PRIME, LETTER, PUNCTUATION, UNSPACED, Tokens
from textda.numerics.compiled import kernel

MARK, WORD, PAIR, ROOT = range(4)
ROOT_LETTERS = 5
D, E, G, N, S, Y, LETTER_I = map(ord, "degnsyi")


def term_hashes(tokens: Tokens, rich: bool, stop_words: TermTable) -> np.ndarray:
    """(tokens, 3): the hash of each token, of the pair that it ends and of its root, or 0 where there is none.

    Unless `rich`, there are no roots, and only characters of unspaced scripts pair up, to stand in for words.
    """
    has_root = (
        (tokens.kinds == LETTER) & (stop_words.columns(tokens.hashes) < 0)
        if rich
        else np.zeros(len(tokens.kinds), bool)
    )
    return _terms(tokens.hashes, tokens.kinds, tokens.ends, tokens.places, tokens.characters, has_root, rich)


def spell_terms(tokens: Tokens, positions: np.ndarray, slots: np.ndarray) -> list[str]:
    """The spelling of `term_hashes(tokens)[positions, slots]`. A root ends in an asterisk."""
    names = []
    for position, slot, word in zip(positions.tolist(), slots.tolist(), tokens.spell(positions), strict=True):
        if slot == 1:
            joint = "" if tokens.kinds[position] == UNSPACED else " "
            word = tokens.spell(np.array([position - 1]))[0] + joint + word
        elif slot == 2:
            start, stop = tokens.places[position]
            word = word[: _root_end(tokens.characters, start, stop) - start] + "*"
        names.append(word)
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
