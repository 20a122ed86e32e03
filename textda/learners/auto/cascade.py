"""A classifier cascade: the words answer alone where they are sure, and the encoder runs only on the other texts."""

import numpy as np
from scipy.special import softmax

from textda.learners.auto.calibration import stack

ALLOWED_LOSS = 0.003  # of accuracy, as the full model expects it


def fit_cascade(word_scores: np.ndarray, probabilities: np.ndarray) -> tuple[float, np.ndarray, float]:
    """Fit softmax(scale * word_scores + biases) to the full model's probabilities, both held out on the target.

    Returns the scale, the biases, and the confidence above which the words may answer. That threshold is the lowest
    at which the expected number of further errors, plus one for luck, stays within the allowed loss. So a target of a
    few hundred texts gives no cascade.
    """
    [scale], biases = stack(word_scores[None], probabilities, np.ones(len(probabilities)))
    alone = softmax(scale * word_scores + biases, axis=1)
    losses = probabilities.max(axis=1) - probabilities[np.arange(len(alone)), alone.argmax(axis=1)]
    order = np.argsort(-alone.max(axis=1))
    allowed = order[1 + np.cumsum(losses[order]) <= ALLOWED_LOSS * len(order)]
    return float(scale), biases, float(alone[allowed[-1]].max()) if len(allowed) else 1.0
