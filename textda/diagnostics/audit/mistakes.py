"""Which classes the wrongly labelled rows belong to, by a hierarchical Dirichlet model of the confusion matrix."""

import numpy as np

SHARED_PRIOR = 0.5  # Jeffreys' prior, in mistakes for each class
BORROWED = 8.0  # how many mistakes of its own a predicted class needs to outweigh the pattern of all classes
_TINY = 1e-9  # keeps a draw of weights from being all zero


def draw_true_classes(seen: np.ndarray, unseen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal the unchecked mistakes to their true classes, as the checked ones suggest.

    Parameters
    ----------
    seen : ndarray of shape (n_classes, n_classes)
        The checked mistakes, by predicted and true class.
    unseen : ndarray of shape (draws, n_classes)
        For each draw, the number of unchecked mistakes in each predicted class.

    Returns
    -------
    ndarray of shape (draws, n_classes)
        How many of them belong to each class. If only one class is known, they belong to none.
    """
    if len(seen) == 1:
        return np.zeros_like(unseen)
    # Repeats of one confusion say little about the other predicted classes, so they count by their logarithm.
    pattern = np.where(seen > 0, 1 + np.log(np.maximum(seen, 1)), 0).sum(axis=0)
    shared = rng.gamma(pattern + SHARED_PRIOR, size=unseen.shape) + _TINY
    dealt = np.zeros_like(unseen)
    for predicted, own in enumerate(seen):
        others = shared.copy()
        others[:, predicted] = 0
        prior = others / others.sum(axis=1, keepdims=True)
        weights = rng.gamma(own + BORROWED * prior) + _TINY * prior
        dealt += rng.multinomial(unseen[:, predicted], weights / weights.sum(axis=1, keepdims=True))
    return dealt
