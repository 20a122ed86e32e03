"""The outcome of one method on one repeat of one task, and how predictions are scored."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textda.errors import TextdaError


@dataclass
class Cell:
    """Plain values only, so that a cell is cached as JSON.

    Attributes
    ----------
    classes, confusion : list
        `confusion[i][j]` counts the target rows of `classes[i]` that were labelled `classes[j]`.
    errors : list of float
        For regression: each target row's Euclidean distance from its true value.
    solver : dict or None
        For MMDE and MVU: `duality_gap`, `residual`, `rank`, `cross_edges` and `converged`.
    notes : list of str
        The warnings of the fit.
    failure : str or None
        Why there is no score.
    """

    accuracy: float | None = None
    macro_f1: float | None = None
    mean_error: float | None = None
    seconds: float = 0.0
    n_features: int | None = None
    classes: list[str] = field(default_factory=list)
    confusion: list[list[int]] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    solver: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)
    failure: str | None = None

    @property
    def score(self) -> float | None:
        return self.accuracy if self.mean_error is None else self.mean_error


def scored(truth: np.ndarray, predictions: Any) -> Cell:
    predicted = np.asarray(predictions)
    if predicted.size != truth.size:
        raise TextdaError(f"predict gave shape {predicted.shape}, where {truth.shape} was expected.")
    if truth.dtype.kind == "f":
        errors = np.linalg.norm((predicted.reshape(truth.shape) - truth).reshape(len(truth), -1), axis=1)
        if not np.isfinite(errors).all():
            raise TextdaError("predict gave missing or infinite values.")
        return Cell(mean_error=float(errors.mean()), errors=errors.tolist())
    both = np.array([*truth, *map(str, predicted.ravel())], dtype=object)
    classes, codes = np.unique(both, return_inverse=True)
    confusion = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(confusion, (codes[: len(truth)], codes[len(truth) :]), 1)
    f1 = 2 * confusion.diagonal() / (confusion.sum(axis=0) + confusion.sum(axis=1))
    return Cell(
        accuracy=float(confusion.trace() / len(truth)),
        macro_f1=float(f1.mean()),
        classes=classes.tolist(),
        confusion=confusion.tolist(),
    )
