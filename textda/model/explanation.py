"""Find the words behind a prediction, for any method and encoder."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from textda.features.words.tokens import LETTER, PUNCTUATION, tokenise
from textda.numerics.compiled import spans

EXAMINED_CHARACTERS = 5_000
SHOWN_WORDS = 5
TEXTS_PER_BATCH = 2_000

Span = tuple[int, int]


def explain(model: Any, text: str, count: int) -> list[tuple[str, float]]:
    """Delete each word in turn (occlusion), and return those whose loss lowers the label's probability most."""
    text, words = _words(text)
    best = model.predict_proba([text]).argmax()
    with_all, *without = model.predict_proba([text, *(_without(text, places) for places in words.values())])[:, best]
    effects = [
        (text[slice(*places[0])], float(with_all - left)) for places, left in zip(words.values(), without, strict=True)
    ]
    return sorted((pair for pair in effects if pair[1] > 0), key=lambda pair: -pair[1])[:count]


def deciding_words(model: Any, texts: Sequence[str], probabilities: np.ndarray) -> list[list[str]]:
    """Return the words of each text that, standing alone, speak most for its label.

    This stands in for `explain` on many texts, as it costs one prediction for each distinct word of them all.
    """
    best = probabilities.argmax(axis=1)
    return [
        words
        for part in spans(len(texts), TEXTS_PER_BATCH)
        for words in _by_words_alone(model, texts[part], best[part])
    ]


def _by_words_alone(model: Any, texts: Sequence[str], codes: np.ndarray) -> Iterator[list[str]]:
    parsed = [_words(text) for text in texts]
    number = {word: at for at, word in enumerate(dict.fromkeys(word for _, words in parsed for word in words))}
    alone = _support(model, list(number))
    for (text, words), code in zip(parsed, codes, strict=True):
        support, places = alone[[number[word] for word in words], code], list(words.values())
        strongest = np.argsort(-support, kind="stable")[:SHOWN_WORDS]
        yield [text[slice(*places[at][0])] for at in strongest if support[at] > 0]


def _support(model: Any, words: list[str]) -> np.ndarray:
    """Return how far each word, as a text of its own, raises the probability of each class."""
    if not (model.chain_.is_auto and words):
        return model.predict_proba(words) - list(model.class_mix_.values())
    # Without the class prior and the discount for short texts, which would both favour the words that TF-IDF knows.
    learner, features = copy.copy(model.chain_.learner_), model.features_
    learner.intercept_, learner.short_length_, learner.cascade_ = 0, 0, None
    return learner.unchecked_proba(features.transform(words), lambda _: features.vectors(words)) - 1 / len(
        model.classes_
    )


def _words(text: str) -> tuple[str, dict[str, list[Span]]]:
    """Return the examined text, and where each of its words stands. A contraction is one word."""
    tokens = tokenise([text := text[:EXAMINED_CHARACTERS]])
    tokens, places = tokens.keep(tokens.kinds != PUNCTUATION), list[Span]()
    for (start, stop), kind in zip(tokens.places.tolist(), tokens.kinds, strict=True):
        is_ending = places and kind == LETTER and tokens.text[places[-1][1] : start] == "'"
        places.append((places.pop()[0] if is_ending else start, stop))
    words: dict[str, list[Span]] = {}
    for start, stop in places:
        words.setdefault(tokens.text[start:stop], []).append((start, stop))
    return text if len(text) == len(tokens.text) else tokens.text, words  # folding seldom moves a character


def _without(text: str, places: list[Span]) -> str:
    starts, stops = zip(*places, strict=True)
    return "".join(text[after:before] for after, before in zip((0, *stops), (*starts, len(text)), strict=True))
