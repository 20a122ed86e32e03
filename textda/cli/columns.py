"""The columns that `adapt` and `predict` add to their input."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from textda import progress
from textda.model.classifier import TRACE
from textda.model.explanation import deciding_words

Predictions: TypeAlias = dict[str, list]

HIGHEST_CONFIDENCE = 0.9999  # exactly 1 marks a label that a person gave


def prediction_columns(
    model: Any, texts: list[str], probabilities: np.ndarray, details: bool, given: Sequence[str | None] | None = None
) -> Predictions:
    """Return the likeliest label and its probability, and with `details` why. A `given` label overrules the model."""
    best, shown = probabilities.argmax(axis=1), np.minimum(probabilities.astype(float).round(4), HIGHEST_CONFIDENCE)
    known = [row for row, label in enumerate((given or [])[: len(texts)]) if label is not None]
    if given and known:
        codes = {label: code for code, label in enumerate(model.classes_.tolist())}
        best[known] = [codes[given[row]] for row in known]
        shown[known] = best[known, None] == np.arange(len(codes))
    columns = {
        "predicted_label": model.classes_[best].tolist(),
        "confidence": shown[np.arange(len(best)), best].tolist(),
    }
    if not details:
        return columns

    others = np.where(best[:, None] == np.arange(len(model.classes_)), -1, probabilities)
    columns["runner_up"] = model.classes_[others.argmax(axis=1)].tolist()
    columns |= {f"probability_{label}": shown[:, code].tolist() for code, label in enumerate(model.classes_)}
    with progress.step("Explaining"):
        if model.novelty_ is not None:
            columns["novelty"] = model.novelty(texts).round(2).tolist()
        columns["words"] = [", ".join(words) for words in deciding_words(model, texts, probabilities)]
    for row in known:
        columns["runner_up"][row] = columns["words"][row] = None
    return columns


def count_unreadable(model: Any, texts: list[str], predictions: Predictions) -> int:
    """Count the texts that the model cannot read. Only those with a confidence near chance need a second look."""
    is_doubtful = np.array(predictions["confidence"]) < 0.5 + TRACE
    return int(model.unreadable(list(compress(texts, is_doubtful))).sum())
