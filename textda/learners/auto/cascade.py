"""A classifier cascade: the words answer alone where they are sure, and the encoder runs only on the other texts."""

import numpy as np
from scipy.special import softmax

from textda.learners.auto.calibration import stacking_weights

ALLOWED_LOSS = 0.003  # of accuracy, as the full model expects it


def fit_cascade(
    fitted: tuple[np.ndarray, np.ndarray], held_out: tuple[np.ndarray, np.ndarray]
) -> tuple[float, np.ndarray, float]:
    """Fit softmax(scale * word scores + biases) to the full model's probabilities of the target.

    Each argument has the words' scores and those probabilities: as the model gives them, and as it would without the
    row's own pseudo-label, which is how new texts score.

    Returns the scale, the biases, and the confidence above which the words may answer. That threshold is the lowest
    at which the expected number of further errors, plus one for luck, stays within the allowed loss. So a target of a
    few hundred texts gives no cascade.
    """
    [scale], biases = stacking_weights(fitted[0][None], fitted[1], np.ones(len(fitted[1])))
    alone, probabilities = softmax(scale * held_out[0] + biases, axis=1), held_out[1]
    losses = probabilities.max(axis=1) - probabilities[np.arange(len(alone)), alone.argmax(axis=1)]
    order = np.argsort(-alone.max(axis=1))
    allowed = order[1 + np.cumsum(losses[order]) <= ALLOWED_LOSS * len(order)]
    return float(scale), biases, float(alone[allowed[-1]].max()) if len(allowed) else 1.0
