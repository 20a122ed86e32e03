"""Name the directions of a space by the terms that go with them."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.sparsefuncs import mean_variance_axis

from textda.estimator import Matrix

STABLE_SHIFT, HELD_CORRELATION = 0.2, 0.1
TERMS_PER_END = 6


@dataclass(frozen=True)
class Topic:
    """One latent dimension.

    Attributes
    ----------
    high, low : list of str
        The terms that correlate most with each end.
    held : int
        How many of them do so within the source and within the target alike.
    shift : float
        The Kolmogorov-Smirnov distance between the source's and the target's values, from 0 to 1.
    """

    high: list[str]
    low: list[str]
    held: int
    shift: float

    @property
    def is_stable(self) -> bool:
        return self.shift <= STABLE_SHIFT and 2 * self.held > len(self.high + self.low)


def latent_topics(X: Matrix, terms: np.ndarray, latent: np.ndarray, is_source: np.ndarray) -> list[Topic]:
    """Name each column of `latent` that varies. `terms` spells the first columns of `X`, which has the same rows."""
    from scipy.stats import ks_2samp

    latent, topics = latent[:, np.ptp(latent, axis=0) > 0], []
    within = [correlations(X[side], latent[side]) for side in (is_source, ~is_source)]
    for values, overall, *sides in zip(latent.T, correlations(X, latent), *within, strict=True):
        high, low = (top_columns(sign * overall, terms, TERMS_PER_END) for sign in (1, -1))
        named = np.concatenate([high, low])
        held = np.all([side[named] * np.sign(overall[named]) >= HELD_CORRELATION for side in sides], axis=0)
        shift = ks_2samp(values[is_source], values[~is_source], method="asymp").statistic
        topics.append(Topic(terms[high].tolist(), terms[low].tolist(), int(held.sum()), float(shift)))
    return topics


def correlations(X: Matrix, values: np.ndarray) -> np.ndarray:
    """Return Pearson's correlation of each column of `values` with each column of the sparse `X`.

    The result has a row for each column of `values`, and is 0 where either column is constant.
    """
    standard = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)
    return (X.T @ standard).T / (len(values) * np.maximum(deviations(X), 1e-6))


def deviations(X: Matrix) -> np.ndarray:
    """Return the standard deviation of each column of the sparse `X`."""
    return np.sqrt(mean_variance_axis(X, axis=0)[1])


def top_columns(scores: np.ndarray, terms: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of up to `count` named columns with the highest positive scores, highest first."""
    candidates = np.flatnonzero((scores[: len(terms)] > 0) & (terms != ""))
    return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]
