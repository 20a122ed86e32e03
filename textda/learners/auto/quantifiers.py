"""Quantification: estimate the target's class prior from a classifier's scores.

A quantifier is any function from `Evidence` to an array of shares that sum to 1.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax

SHARPNESS = 2.0  # pseudo-labels are drawn at this multiple of the calibrated log-likelihoods
EVEN_SHIFT = 0.005  # the offset variance at which half of an observed offset is put down to the domain
SOURCE_PRIOR_WEIGHT = 0.1  # the strength of a Dirichlet prior around the source's mix, as a share of the target


class Evidence(NamedTuple):
    """What a quantifier may use. Scores are log-likelihoods, calibrated on the source with even class priors.

    Attributes
    ----------
    target_scores : ndarray of shape (n_target, n_classes)
    source_scores : ndarray of shape (n_source, n_classes)
        Each source row's scores are held out.
    source_codes : ndarray of shape (n_source,)
        The position of each source row's class.
    source_prior : ndarray of shape (n_classes,)
    offset_variance : float
        The posterior variance of the target's mean score. It is near 0 if the domains are alike.
    """

    target_scores: np.ndarray
    source_scores: np.ndarray
    source_codes: np.ndarray
    source_prior: np.ndarray
    offset_variance: float


Quantifier: TypeAlias = Callable[[Evidence], np.ndarray]


def offset_em(evidence: Evidence, n_steps: int = 12) -> np.ndarray:
    """Expectation maximisation of the prior, and of an offset that the new domain adds to every row's scores.

    A shifted prior and an offset both move the mean score, but only an offset moves the classes' own means. So the
    offset is the plain average of those means. It is shrunk towards zero as far as the domains are alike.
    """
    scores, source_prior = evidence.target_scores.astype(np.float32), evidence.source_prior
    shrinkage = evidence.offset_variance / (evidence.offset_variance + EVEN_SHIFT)
    posteriors = softmax(scores, axis=1)
    for _ in range(n_steps):
        sizes = posteriors.sum(axis=0) + 1e-9
        offset = shrinkage * (posteriors @ (1 / sizes)) @ scores / len(sizes)
        prior = sizes / len(scores) + SOURCE_PRIOR_WEIGHT * source_prior
        posteriors = softmax(SHARPNESS * (scores - offset) + np.log(prior, dtype=np.float32), axis=1)
    return _shares(posteriors.mean(axis=0, dtype=np.float64))


def em(evidence: Evidence, n_steps: int = 500) -> np.ndarray:
    """The maximum-likelihood prior if only the prior has shifted (Saerens, Latinne and Decaestecker 2002)."""
    likelihoods, prior = softmax(evidence.target_scores, axis=1) + 1e-30, evidence.source_prior
    for _ in range(n_steps):
        prior = _shares(prior * ((1 / (likelihoods @ prior)) @ likelihoods))
    return prior


def adjusted_count(evidence: Evidence) -> np.ndarray:
    """The prior that would give the target's counts, under the source's confusion matrix (Forman 2005)."""
    one_hot = np.eye(len(evidence.source_prior))
    confusion = one_hot[evidence.source_scores.argmax(axis=1)].T @ one_hot[evidence.source_codes]
    counts = one_hot[evidence.target_scores.argmax(axis=1)].mean(axis=0)
    return _shares(nnls(confusion / np.maximum(confusion.sum(axis=0), 1), counts)[0] + 1e-12)


def _shares(amounts: np.ndarray) -> np.ndarray:
    return amounts / amounts.sum()


QUANTIFIERS: dict[str, Quantifier] = {each.__name__: each for each in (offset_em, em, adjusted_count)}
