"""What a learner may ask for beside its rows, which only texts can give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textda.features.encoders.record import EncoderRecord
from textda.features.text import TextFeatures
from textda.learners.auto.predictor import Vectors
from textda.model.training_texts import TrainingTexts

Encoded = dict[int, np.ndarray]


def offered_inputs(
    wanted: list[str], data: TrainingTexts, features: TextFeatures
) -> tuple[dict[str, Any], list[Encoded]]:
    """Return the arguments that a learner has asked for, and for each encoder the vectors that it then gets."""
    encoded: list[Encoded] = [{} for _ in features.on_demand]
    offered = {
        "counts": data.counts,
        "vectors": [by_row(each, data.texts, kept) for each, kept in zip(features.on_demand, encoded, strict=True)],
        "name_vectors": [_name_vectors(each, data.classes.tolist()) for each in features.on_demand],
    }
    return {name: offered[name] for name in wanted if name in offered}, encoded


def by_row(encoder: EncoderRecord, texts: Sequence[str], kept: Encoded | None = None) -> Vectors:
    """Return a function from row numbers to the vectors of those texts, which it also puts into `kept`."""

    def vectors(rows: np.ndarray) -> np.ndarray:
        found = encoder.encode([texts[row] for row in rows])
        if kept is not None:
            kept.update(zip(rows.tolist(), found, strict=True))
        return found

    return vectors


def _name_vectors(encoder: EncoderRecord, classes: list[Any]) -> np.ndarray | None:
    if not all(isinstance(name, str) and name.replace("_", " ").strip() for name in classes):
        return None
    try:
        return encoder.encode([name.replace("_", " ") for name in classes])
    except Exception:
        if encoder.is_custom:  # a table of stored vectors has none for the names. Any other fault recurs on the texts
            return None
        raise
