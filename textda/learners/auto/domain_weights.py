"""How much each labelled domain counts: the sources beside each other, and all of them beside the target's labels."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from textda.learners.auto.prior import SourceOpinion, label_trust
from textda.learners.auto.quantifiers import trust
from textda.learners.auto.stack import Stack
from textda.learners.auto.training import Training, one_hot
from textda.learners.auto.views import View
from textda.numerics.class_prior import offsets_for_labels

TARGET_LABEL_WEIGHT = 5.0  # of each of many labelled target rows, where a source row weighs at most 1
LEAST_WEIGHT = 0.01
FREE_OFFSETS = 100.0  # a variance so wide that the labels' own mix, which a person may have chosen, says nothing


def fit_weighted_domains(
    views: Sequence[View], training: Training, adapt: Callable[[Stack], tuple[np.ndarray, np.ndarray]]
) -> tuple[Stack, np.ndarray, SourceOpinion | None]:
    """Fit the pooled sources. If they are several or the target has labels, weigh the domains and fit again.

    `adapt` returns the target's scores and class prior after adapting a stack without the target's labels. Returns the
    stack, the sources' weights, and, if the target has labels, what the sources say without them.
    """
    codes, domains, given = training.codes, training.domains, training.given
    n_sources, has_labels = domains.max() + 1, bool(given.any())

    def fit(source_weights: np.ndarray, target_weight: float) -> Stack:
        return Stack(views, training, np.r_[source_weights, target_weight][domains] * (codes >= 0))

    pooled = fit(np.ones(n_sources), 1e-6 if has_labels else 1)
    if not len(given) or (n_sources == 1 and not has_labels):
        return pooled, np.ones(n_sources), None
    reliance, opinion, target_weight = 1.0, None, TARGET_LABEL_WEIGHT ** label_trust(given.sum())
    if has_labels:
        adapted, shares = adapt(pooled)
        if (known := given[:, training.source_sizes > 0].any(axis=1)).any():
            # Users label the rows that the adapted model doubts, and just there the source alone tends to err.
            reliance = max(source_trust(scores[known], given[known]) for scores in (pooled.target_scores, adapted))
        opinion = SourceOpinion(pooled.target_scores, shares, pooled.variances, reliance)
    guesses = reliance * softmax(pooled.target_scores, axis=1)
    pseudo_labels = np.where(given.any(axis=1, keepdims=True), target_weight * given, guesses)
    labels, sources = one_hot(codes[training.rows.labelled], training.n_classes), domains[training.rows.labelled]
    weights = reliance * relative_weights(views, pooled.scales, pseudo_labels, labels, sources, n_sources)
    return fit(weights, target_weight), weights, opinion


def relative_weights(
    views: Sequence[View],
    scales: np.ndarray,
    pseudo_labels: np.ndarray,
    labels: np.ndarray,
    domains: np.ndarray,
    n_domains: int,
) -> np.ndarray:
    """Weigh each source by reverse validation: how well the target's pseudo-classes predict that source's labels.

    `labels` (one-hot) and `domains` describe the views' labelled rows. A source's skill is the correlation of its
    labels with its rows' similarity to the pseudo-classes' centroids. The best source weighs 1. So does a source
    with a single class, such as a file of positive examples, which has no skill to measure.
    """
    centred = (pseudo_labels - pseudo_labels.mean(axis=0)).astype(np.float32)
    similarity: Any = sum(scale * (v.labelled @ (v.target.T @ centred)) for scale, v in zip(scales, views, strict=True))
    skills = np.full(n_domains, np.nan)
    for domain in np.intersect1d(domains, np.arange(n_domains)):
        first, second = (
            part[domains == domain] - part[domains == domain].mean(axis=0) for part in (labels, similarity)
        )
        if (size := np.linalg.norm(first) * np.linalg.norm(second)) > 0:
            skills[domain] = np.sum(first * second) / size
    if not (skills > 0).any():
        return np.ones(n_domains)
    return np.nan_to_num(np.maximum(skills / np.nanmax(skills), LEAST_WEIGHT), nan=1.0)


def source_trust(source_scores: np.ndarray, labels: np.ndarray) -> float:
    """Return the weight of the sources, from how well their calibrated scores predict the target's own labels.

    This fits the scores' slope, under a normal prior around 1. A slope of 0 or less means that the sources mislead.
    But a few labels may be slips, or the model's rare mistakes, so the weight's logarithm is shrunk by their number.
    """

    def cost(slope: float) -> float:
        logits = slope * source_scores
        logs = log_softmax(logits + offsets_for_labels(logits, labels, FREE_OFFSETS), axis=1)
        return 2 * (slope - 1) ** 2 - np.sum(labels * logs)

    slope = float(minimize_scalar(cost, bounds=(0, 1), options={"xatol": 0.02}).x)
    return max(slope**2, LEAST_WEIGHT) ** trust(len(labels))
