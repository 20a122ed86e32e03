"""Check labels as callers hold them (lists, arrays, pandas columns), and find their classes."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from textda.errors import TextdaError
from textda.features.columns import as_list, is_missing


def as_labels(labels: Iterable[Any], name: str, n_texts: int) -> list[Any]:
    """The labels: strings and numbers as given, and None for a missing value."""
    values = [label.item() if isinstance(label, np.generic) else label for label in as_list(labels, name)]
    if len(values) != n_texts:
        raise TextdaError(f"There are {n_texts:,} texts but {len(values):,} {name}. Give one for each text.")
    for label in values:
        if not (isinstance(label, str | numbers.Real) or is_missing(label)):
            raise TextdaError(f"{name} holds {label!r}. Give one string or integer for each text.")
    return [None if is_missing(label) else label for label in values]


def sorted_classes(labels: Iterable[Any]) -> np.ndarray:
    """The distinct labels: a numeric array if they are all of one numeric type, else an array of objects."""
    classes = sorted(set(labels), key=lambda label: (isinstance(label, str), label))
    as_numbers = np.array(classes)
    exact = as_numbers.dtype.kind in "bif" and list(map(type, as_numbers.tolist())) == list(map(type, classes))
    return as_numbers if exact else np.array(classes, dtype=object)


def uniform_classes(classes: np.ndarray) -> np.ndarray:
    """The classes as scikit-learn's estimators take them: as they are if all are whole numbers, and else as strings."""
    if classes.dtype != object and not (classes % 1).any():
        return classes
    names = np.array([str(label) for label in classes.tolist()])
    if len(set(names)) < len(names):
        raise TextdaError("Two labels are spelled alike, as 1 and '1' are. For your own estimator, make all strings.")
    return names
