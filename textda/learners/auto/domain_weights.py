"""How much each labelled domain counts: the sources beside each other, and all of them beside the target's labels."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from textda.learners.auto.rows import one_hot
from textda.learners.auto.source_model import SourceModel
from textda.learners.auto.training import TrainingViews
from textda.learners.auto.views import DenseView, SparseView
from textda.numerics.class_prior import offsets_for_labels

TARGET_LABEL_WEIGHT = 5.0  # of a labelled target row, where a row of the best source weighs at most 1
LEAST_WEIGHT = 0.01
NEW_CLASS_RECALL = 0.75


def fit_weighted_domains(
    training: TrainingViews,
    codes: np.ndarray,
    domains: np.ndarray,
    name_vectors: np.ndarray | None,
    adapted_scores: Callable[[SourceModel], np.ndarray],
) -> tuple[SourceModel, np.ndarray]:
    """Fit the pooled sources. If they are several or the target has labels, weigh the domains and fit again.

    `codes` is -1 on rows without a label, and `domains` is -1 on target rows. `adapted_scores` scores the target
    after adapting a model without the target's labels. Returns the model and the sources' weights.
    """
    views, rows, n_classes, n_sources = training.views, training.rows, codes.max() + 1, domains.max() + 1

    def fit(source_weights: np.ndarray, target_weight: float) -> SourceModel:
        weights = np.r_[source_weights, target_weight][domains] * (codes >= 0)
        return SourceModel(views, rows, np.maximum(codes, 0), weights, n_classes, name_vectors)

    pooled, has_labels = fit(np.ones(n_sources), 1e-6), ((domains < 0) & (codes >= 0)).any()
    if not len(rows.target) or (n_sources == 1 and not has_labels):
        return pooled, np.ones(n_sources)
    labels, reliance = one_hot(codes[rows.target], n_classes), 1.0
    is_new = np.bincount(codes[domains >= 0], minlength=n_classes) == 0
    if (known := labels[:, ~is_new].any(axis=1)).any():
        # Users label the rows that the adapted model doubts, and just there the source alone tends to err.
        opinions = pooled.target_scores, adapted_scores(pooled)
        reliance = max(source_trust(scores[known], labels[known]) for scores in opinions)
    guesses = reliance * softmax(pooled.target_scores, axis=1)
    pseudo_labels = np.where(labels.any(axis=1, keepdims=True), TARGET_LABEL_WEIGHT * labels, guesses)
    source_labels, source_domains = one_hot(codes[rows.labelled], n_classes), domains[rows.labelled]
    weights = reliance * relative_weights(views, pooled.scales, pseudo_labels, source_labels, source_domains, n_sources)
    model = fit(weights, TARGET_LABEL_WEIGHT)
    if has_labels:
        model.add_to_target(unconfounding(model.target_scores, reliance * pooled.target_scores, labels, is_new))
    return model, weights


def relative_weights(
    views: Sequence[SparseView | DenseView],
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

    This fits the scores' slope, under a normal prior around 1 so that a handful of labels changes little.
    A slope of 0 or less means that the sources mislead.
    """

    def cost(slope: float) -> float:
        logits = slope * source_scores
        logs = log_softmax(logits + offsets_for_labels(logits, labels), axis=1)
        return 2 * (slope - 1) ** 2 - np.sum(labels * logs)

    return max(float(minimize_scalar(cost, bounds=(0, 1), options={"xatol": 0.02}).x) ** 2, LEAST_WEIGHT)


def unconfounding(scores: np.ndarray, source_scores: np.ndarray, labels: np.ndarray, is_new: np.ndarray) -> np.ndarray:
    """Return offsets that stop the target's domain from counting as a sign of the classes that have labels there.

    The labelled rows need not be a random sample: often they are all of one class. So each known class gets back the
    mean score that the sources gave it. A new class has no such score. It gets the lowest offset at which most of
    its own examples, held out, are still recognised. A lone example has no other to be recognised by.
    """
    offsets = np.where(is_new, 0, source_scores.mean(axis=0) - scores.mean(axis=0))
    best_known = (scores + offsets)[:, ~is_new].max(axis=1)
    for code in np.flatnonzero(is_new & (labels.sum(axis=0) > 1)):
        offsets[code] = -np.quantile((scores[:, code] - best_known)[labels[:, code] > 0], 1 - NEW_CLASS_RECALL)
    return offsets
