"""Estimating the target's class mix by counting, with the boundaries between classes set by the source's labels.

A model of the source is biased on the target by the words that only the source uses, and a model of the target's
guessed classes has the opposite bias. So documents are scored by a blend of the two.
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from textda.learners.auto.leave_one_out import SourceRidge
from textda.learners.auto.term_weights import shared_terms, weighted
from textda.numerics.class_prior import LEAST_SHARE, spread

FORWARD_PENALTY = 4.0
FORWARD_SHARE = 0.73
SHARPNESS = 3.5
# Errors flow from large classes into small ones, so a plain count is too even. These two lean against that.
PRIOR_WEIGHT = 0.5
MATCHED_WEIGHT = 0.19
MATCHED_FLOOR = 0.06  # of an even share
HALF_TRUSTED = 10  # examples of a class
LEAST_SEPARATION = 0.3  # in standard deviations: classes that the source cannot tell apart say little about a mix


class MixEstimator:
    """Rows have unit length. `first_mix` comes from the source alone, and `refine` uses the target's soft labels."""

    def __init__(
        self, source: sparse.csr_matrix, one_hot: np.ndarray, target: sparse.csr_matrix, source_mix: np.ndarray
    ) -> None:
        self._source, self._target, self._source_mix = source, target, source_mix
        self._class_means = (one_hot / one_hot.sum(axis=0)).T
        self._examples = one_hot.sum(axis=0, dtype=np.float64)
        shared = shared_terms(source, target)
        model = SourceRidge(weighted(source, shared), one_hot - one_hot.mean(axis=0), FORWARD_PENALTY)
        self._forward = self._standardised(model.held_out, model.scores(weighted(target, shared)))
        self.first_mix = self._hedged(softmax(SHARPNESS * self._forward[len(self._examples) :], axis=1).mean(axis=0))

    def refine(self, mix: np.ndarray, soft_labels: np.ndarray) -> np.ndarray:
        memberships = (soft_labels / (soft_labels.sum(axis=0) + LEAST_SHARE)).astype(np.float32)
        centroids = self._target.T @ memberships
        backward = self._standardised(self._source @ centroids, self._target @ centroids - memberships)  # held out
        classes, scores = np.split(FORWARD_SHARE * self._forward + (1 - FORWARD_SHARE) * backward, [len(mix)])
        log_mix = np.log(mix + LEAST_SHARE)
        prior = PRIOR_WEIGHT * log_mix / (len(mix) - 1)
        counted = softmax(SHARPNESS * scores / spread(scores) + prior, axis=1).mean(axis=0)
        estimate = np.log(counted + LEAST_SHARE) + MATCHED_WEIGHT * np.log(_matched_mix(classes, scores.mean(axis=0)))
        return softmax((log_mix + 2 * np.log(self._hedged(softmax(estimate)))) / 3)  # damped

    def _hedged(self, mix: np.ndarray) -> np.ndarray:
        """A class with a handful of examples has no known boundary to count by, so it keeps its share of the source."""
        trust = self._examples**2 / (self._examples**2 + HALF_TRUSTED**2)
        kept, counted = (1 - trust) * self._source_mix, trust * (mix + LEAST_SHARE)
        return kept + (1 - kept.sum()) * counted / counted.sum()

    def _standardised(self, source_scores: np.ndarray, target_scores: np.ndarray) -> np.ndarray:
        """The source classes' mean scores, then the target's scores. Zero lies midway between those classes."""
        classes = self._class_means @ source_scores
        scores = np.vstack([classes, target_scores]) - classes.mean(axis=0)
        scores -= scores.mean(axis=1, keepdims=True)
        return scores / spread(scores[len(classes) :])


def _matched_mix(class_scores: np.ndarray, mean_score: np.ndarray) -> np.ndarray:
    """The mix that would give the target's mean score, were the classes evenly spaced and only the mix shifted."""
    count, own_score = len(mean_score), max(class_scores.diagonal().mean(), LEAST_SEPARATION)
    return np.maximum(1 + (count - 1) * mean_score / own_score, MATCHED_FLOOR) / count
