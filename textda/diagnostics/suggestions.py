"""Which target documents are worth labelling first. benchmarks/signals.py compares them with random ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textda.model.classifier import AdaptiveTextClassifier
from textda.numerics.class_prior import margins
from textda.text_identity import text_key

POOL = 1_000


def distinct_rows(texts: Sequence[str], order: np.ndarray, count: int) -> np.ndarray:
    """Return the first `count` rows of `order` whose texts are neither empty nor repeats."""
    rows: dict[str, int] = {}
    for row in order:
        if len(rows) == count:
            break
        if key := text_key(texts[row]):
            rows.setdefault(key, row)
    return np.array(list(rows.values()), dtype=np.intp)


def representatives(similarity: np.ndarray, count: int) -> np.ndarray:
    """Choose rows by greedy facility location: each in turn adds the most similarity to what is not yet covered."""
    similarity = np.where(np.eye(len(similarity), dtype=bool), 0, similarity)
    covered = np.zeros(len(similarity), dtype=similarity.dtype)
    chosen: list[int] = []
    for _ in range(min(count, len(similarity))):
        gains = np.maximum(similarity - covered, 0).sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, similarity[chosen[-1]])
        covered[chosen[-1]] = 1
    return np.array(chosen, dtype=np.intp)


def unlabelled_rows(texts: Sequence[str], given: Sequence[Any]) -> np.ndarray:
    """Return the rows that have no given label, and are no copy of one that has."""
    known = {text_key(text) for text, label in zip(texts, given, strict=True) if label is not None}
    return np.flatnonzero([text_key(text) not in known for text in texts]) if known else np.arange(len(texts))


def suggest(
    model: AdaptiveTextClassifier, texts: Sequence[str], probabilities: np.ndarray, given: Sequence[Any], count: int
) -> np.ndarray:
    """Return up to `count` rows to label, the most useful first.

    Two in three represent the least sure quarter of the target. The third represents the rest, since a source that
    misleads is found out only where the model is sure.
    """
    rows, rng = unlabelled_rows(texts, given), np.random.default_rng(0)
    by_doubt = distinct_rows(texts, rows[np.argsort(margins(probabilities)[rows], kind="stable")], len(rows))
    parts = np.split(by_doubt, [max(len(by_doubt) // 4, 2 * count // 3)])
    unsure, sure = (_representing(model, texts, rng.permutation(part)[:POOL], count) for part in parts)
    turns = np.concatenate([np.arange(len(unsure)) / 2, np.arange(len(sure)) + 0.75])
    return np.concatenate([unsure, sure])[np.argsort(turns, kind="stable")][:count]


def _representing(model: AdaptiveTextClassifier, texts: Sequence[str], pool: np.ndarray, count: int) -> np.ndarray:
    if model.novelty_ is None or not len(pool):
        return pool[:count]
    features = model.novelty_.rows([texts[row] for row in pool], model.features_)
    return pool[representatives(features.similarities(), count)]
