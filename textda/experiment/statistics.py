"""Paired differences between two methods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Difference:
    """A mean difference, its Student's t interval (None for a single pair), and how many pairs lay on each side."""

    mean: float
    interval: tuple[float, float] | None
    higher: int
    lower: int


def paired_difference(scores: Sequence[float], baseline: Sequence[float]) -> Difference:
    differences = np.round(np.subtract(scores, baseline), 12)  # rounding error is not a win
    mean, n = float(differences.mean()), len(differences)
    interval = None
    if n > 1:
        half_width = float(stdtrit(n - 1, (1 + CONFIDENCE) / 2) * differences.std(ddof=1) / np.sqrt(n))
        interval = (mean - half_width, mean + half_width)
    return Difference(mean, interval, int((differences > 0).sum()), int((differences < 0).sum()))
