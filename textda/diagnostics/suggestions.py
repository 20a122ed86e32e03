"""Which target documents are worth labelling first. benchmarks/signals.py compares these ways."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textda.estimator import Matrix
from textda.numerics.class_prior import margins
from textda.text_identity import text_key

POOL = 1_000


def distinct_rows(texts: Sequence[str], order: np.ndarray, count: int) -> np.ndarray:
    """The first `count` rows of `order` whose texts are neither empty nor repeats."""
    rows: dict[str, int] = {}
    for row in order:
        if len(rows) == count:
            break
        if key := text_key(texts[row]):
            rows.setdefault(key, row)
    return np.array(list(rows.values()), dtype=np.intp)


def representatives(X: Matrix, count: int) -> np.ndarray:
    """Rows that together resemble all of `X`: each in turn adds the most similarity to what is not yet covered."""
    similarity = (X @ X.T).toarray()
    np.fill_diagonal(similarity, 0)
    covered = np.zeros(len(similarity), dtype=similarity.dtype)
    chosen: list[int] = []
    for _ in range(min(count, len(similarity))):
        gains = np.maximum(similarity - covered, 0).sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, similarity[chosen[-1]])
        covered[chosen[-1]] = 1
    return np.array(chosen, dtype=np.intp)


def suggest(model: Any, texts: Sequence[str], probabilities: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    pool = distinct_rows(
        texts, rows[np.argsort(margins(probabilities)[rows], kind="stable")], min(POOL, max(count, len(rows) // 4))
    )
    return pool[representatives(model.features_.transform([texts[row] for row in pool]), count)] if len(pool) else pool
