"""Texts and labels as callers hold them (lists, arrays, pandas columns) -> plain lists."""

import numbers
import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from textda.errors import TextdaError


def as_texts(texts: Iterable[Any], name: str) -> list[str]:
    """A missing value is an empty text, and a number is its digits."""
    return [text if isinstance(text, str) else _other_text(text, name) for text in _as_list(texts, name)]


def as_labels(labels: Iterable[Any], name: str, n_texts: int) -> list[Any]:
    """Strings and numbers as given, and None for a missing value."""
    values = [label.item() if isinstance(label, np.generic) else label for label in _as_list(labels, name)]
    if len(values) != n_texts:
        raise TextdaError(f"There are {n_texts:,} texts but {len(values):,} {name}. Give one for each text.")
    for label in values:
        if not (isinstance(label, str | numbers.Real) or _is_missing(label)):
            raise TextdaError(f"{name} holds {label!r}. Give one string or integer for each text.")
    return [None if _is_missing(label) else label for label in values]


def sorted_classes(labels: Iterable[Any]) -> np.ndarray:
    """The distinct labels: a numeric array if they are all of one numeric type, else an array of objects."""
    classes = sorted(set(labels), key=lambda label: (isinstance(label, str), label))
    as_numbers = np.array(classes)
    exact = as_numbers.dtype.kind in "bif" and list(map(type, as_numbers.tolist())) == list(map(type, classes))
    return as_numbers if exact else np.array(classes, dtype=object)


def _as_list(values: Any, name: str) -> list[Any]:
    is_column = isinstance(values, Iterable) and getattr(values, "ndim", 1) == 1
    if not is_column or isinstance(values, str | bytes | Mapping | Set):
        raise TextdaError(f"{name} must be a list, an array or one column of a table, not a {type(values).__name__}.")
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _other_text(value: Any, name: str) -> str:
    if _is_missing(value):
        return ""
    if isinstance(value, numbers.Real):
        return str(value)
    raise TextdaError(f"{name} holds a value of type {type(value).__name__}. Give each text as one string.")


def _is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (isinstance(value, float) and value != value) or bool(pandas and value is pandas.NA)
