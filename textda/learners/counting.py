"""Estimating the target's class mix by counting, with the boundaries between classes set by the source's labels.

A model of the source is biased on the target by the words that only the source uses, and a model of the target's
guessed classes has the opposite bias. So documents are counted by a blend of the two.
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from textda.learners.class_mix import LEAST_SHARE
from textda.learners.leave_one_out import SourceRidge
from textda.learners.term_weights import shared_terms, weighted

FORWARD_PENALTY = 4.0
FORWARD_SHARE = 0.65
SHARPNESS = 3.5
# Errors flow from large classes into small ones, so a plain count is too even. These two lean against that.
PRIOR_WEIGHT = 0.4
STRETCH = 1.1


class MixCounter:
    """`first_mix` comes from the source alone. `recount` refines a mix, given the target's current soft labels."""

    def __init__(self, source: sparse.csr_matrix, one_hot: np.ndarray, target: sparse.csr_matrix) -> None:
        self._source, self._target = source, target
        self._class_weights = (one_hot / one_hot.sum(axis=0)).mean(axis=1)  # every class counts the same
        shared = shared_terms(source, target)
        model = SourceRidge(weighted(source, shared), one_hot - one_hot.mean(axis=0), FORWARD_PENALTY)
        self._forward = self._centred(model.scores(weighted(target, shared)), model.held_out)
        self.first_mix = softmax(SHARPNESS * self._forward, axis=1).mean(axis=0)

    def recount(self, soft_labels: np.ndarray, mix: np.ndarray) -> np.ndarray:
        memberships = (soft_labels / (soft_labels.sum(axis=0) + LEAST_SHARE)).astype(np.float32)
        centroids = self._target.T @ memberships
        held_out = self._target @ centroids - memberships  # rows have unit length, so this takes out a row's own part
        scores = FORWARD_SHARE * self._forward + (1 - FORWARD_SHARE) * self._centred(held_out, self._source @ centroids)
        logits = SHARPNESS * scores / spread(scores) + PRIOR_WEIGHT * np.log(mix + LEAST_SHARE)
        counted = softmax(logits, axis=1).mean(axis=0) + LEAST_SHARE
        return softmax((np.log(mix + LEAST_SHARE) + 2 * STRETCH * np.log(counted)) / 3)  # damped

    def _centred(self, target_scores: np.ndarray, source_scores: np.ndarray) -> np.ndarray:
        """Scores in units of their spread, with zero midway between the source's classes."""
        scores = target_scores - self._class_weights @ source_scores
        scores -= scores.mean(axis=1, keepdims=True)
        return scores / spread(scores)


def spread(scores: np.ndarray) -> float:
    """The standard deviation of a class's scores over the documents, pooled over the classes."""
    return max(float(np.sqrt(scores.var(axis=0).mean())), 1e-4)
