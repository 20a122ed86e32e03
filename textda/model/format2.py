"""Bring the estimators of a model file of format 2 to the present format."""

from typing import Any

import numpy as np

from textda.learners.auto.predictor import Cascade, LinearPart, Predictor
from textda.model.drift import BUCKETS


def upgraded(kind: str, state: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes that an estimator has today, from those that format 2 held."""
    if kind == "features" and state.pop("apart", False):
        return state | {"kind": state["kind"].removesuffix("+encoder")}
    if kind == "auto" and "coef_" in state:
        predictor = _predictor(state)
        return state | {"predictor_": predictor}
    if kind == "drift":
        return state | {"copies_": np.zeros(BUCKETS, dtype=np.int16), "n_sampled_": state["n_texts_"]}
    if kind == "classifier":
        return state | {"unscored_classes_": [], "confounded_classes_": []}
    return state


def _predictor(state: dict[str, Any]) -> Predictor:
    """Take out of `state` the arrays that predict. A file of format 1 has no vectors, cascade or short length."""
    parts = [LinearPart(np.ascontiguousarray(state.pop("coef_").T), state.pop("term_weights_"))]
    vector_coef, centre, cascade = (state.pop(key, None) for key in ("vector_coef_", "vector_centre_", "cascade_"))
    if vector_coef is not None:
        parts.append(LinearPart(np.ascontiguousarray(vector_coef.T), centre=centre))
    return Predictor(parts, state.pop("intercept_"), cascade and Cascade(*cascade), state.pop("short_length_", 0.0))
