"""Bring the estimators of a model file of format 2 to the present format."""

from typing import Any

import numpy as np

from textda.features.encoders.record import EncoderRecord
from textda.learners.auto.predictor import Cascade, LinearPart, Predictor
from textda.model.drift import BUCKETS


def upgraded(kind: str, state: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes that an estimator has today, from those that format 2 held."""
    if kind == "features":
        version = 1 if state.get("format_1") else 2
        encoders = [] if state["encoder"] is None else [EncoderRecord(state["encoder"], state["fingerprint_"], version)]
        rows = state["kind"].removesuffix("+encoder") if state.get("apart") else state["kind"]
        return state | {"kind": rows, "encoders": encoders, "reads_html": False}
    if kind == "auto" and "coef_" in state:
        return state | {"predictor_": _predictor(state)}
    if kind == "drift":
        return state | {"copies_": np.zeros(BUCKETS, dtype=np.int16), "n_sampled_": state["n_texts_"]}
    if kind == "classifier":
        return state | {"unscored_classes_": [], "confounded_classes_": []}
    return state


def _predictor(state: dict[str, Any]) -> Predictor:
    """Gather the arrays that predict. A file of format 1 has no vectors, cascade or short length."""
    parts, cascade = [LinearPart(np.ascontiguousarray(state["coef_"].T), state["term_weights_"])], state.get("cascade_")
    if state.get("vector_coef_") is not None:
        parts.append(LinearPart(np.ascontiguousarray(state["vector_coef_"].T), centre=state["vector_centre_"]))
    return Predictor(parts, state["intercept_"], cascade and Cascade(*cascade), state.get("short_length_", 0.0))
