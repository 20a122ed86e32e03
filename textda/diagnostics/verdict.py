"""Judge an adaptation by the signs that cost next to nothing to read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from textda.diagnostics.score import Score
from textda.diagnostics.vocabulary import word_overlap
from textda.errors import TextdaError
from textda.learners.auto.confidence import LEAST_OVERLAP
from textda.learners.auto.source_score import FEWEST_SCORED, SMALL_CLASS, scored_classes
from textda.model.classifier import AdaptiveTextClassifier
from textda.model.drift import TextSample

GOOD_ACCURACY, POOR_ACCURACY = 0.8, 0.5
LEAST_LEAD = 0.1  # over chance
LEAST_WORD_OVERLAP = 0.06
SCORED_SOURCE_TEXTS = 1_000
FEWEST_COMPARED = 10  # the mean of fewer texts lies far from that of any domain, their own included


@dataclass(frozen=True)
class Verdict:
    """How far the labels can be trusted.

    Attributes
    ----------
    source_score : float or None
        The cross-validated balanced accuracy on the source. For a method that has none of its own, it is that of
        `auto` on the words of a sample. None if the source is too small to score, or those texts share no words.
    source_sizes : Counter
        The number of source texts of each class.
    target_size : int
        The number of distinct texts in a sample of the target.
    overlap : float
        The share of their running words that the domains have in common.
    score : Score or None
        The result against the target's own labels, if it has any.
    has_given : bool
        Whether the model learned from labelled target texts.
    """

    model: AdaptiveTextClassifier
    source_score: float | None
    source_sizes: Counter[Any]
    target_size: int
    overlap: float
    score: Score | None
    has_given: bool

    @property
    def scored_sizes(self) -> list[int]:
        """The sizes of the classes that the source's score covers. There are none if the source is too small."""
        sizes = np.array([size for name, size in self.source_sizes.items() if name not in self.model.unscored_classes_])
        return sizes[scored_classes(sizes)].tolist() if len(sizes) else []

    @property
    def chance(self) -> float:
        return 1 / len(self.scored_sizes or self.source_sizes)

    @property
    def source_teaches_nothing(self) -> bool:
        """Whether the source's score is within two standard errors of chance, or barely above it."""
        if not (sizes := self.scored_sizes):
            return False
        usual = [
            size for size in sizes if size >= SMALL_CLASS
        ]  # a small class is seldom predicted, so it adds no noise
        variance = self.chance**3 * (1 - self.chance) * sum(1 / size for size in (usual if len(usual) > 1 else sizes))
        lead = max(2 * variance**0.5, min(LEAST_LEAD / 2, self.chance))
        return self.source_score is None or self.source_score < self.chance + lead

    @property
    def shares_no_words(self) -> bool:
        return self.overlap < LEAST_WORD_OVERLAP

    @property
    def shares_nothing(self) -> bool:
        """Whether neither the words nor an encoder's vectors link the domains."""
        is_apart = getattr(self.model.chain_.learner_, "overlap_", 1) < LEAST_OVERLAP
        if self.shares_no_words:
            return is_apart or not self.model.encoder_
        return is_apart and self.target_size >= FEWEST_COMPARED

    @property
    def is_measured(self) -> bool:
        return self.score is not None and self.score.total >= FEWEST_SCORED

    @property
    def accuracy(self) -> float | None:
        """The measured accuracy, or else the one that the model expects, if it expects any."""
        return self.score.accuracy if self.score and self.is_measured else self.model.expected_accuracy_

    @property
    def level(self) -> Literal["good", "fair", "poor", "unknown"]:
        if (self.source_teaches_nothing or self.shares_nothing) and not (self.is_measured or self.has_given):
            return "poor"
        if self.accuracy is None:
            return "unknown"
        if self.accuracy < max(POOR_ACCURACY, self.chance + LEAST_LEAD):
            return "poor"
        if self.score and self.is_measured:  # naming the commonest class must not do clearly better
            return "good" if self.accuracy >= max(GOOD_ACCURACY, self.score.majority - LEAST_LEAD / 2) else "fair"
        return "fair"  # a model can be sure and wrong, so only a measurement makes labels good


def judge(
    model: AdaptiveTextClassifier,
    source: Sequence[str],
    labels: Sequence[Any],
    target: Sequence[str],
    score: Score | None,
    has_given: bool,
) -> Verdict:
    """Read the signs of a fitted model from its source and target."""
    source_score = _words_score(source, labels) if model.source_score_ is None else model.source_score_
    sampled, score = TextSample(target, model.features_.visible).texts, score if score and score.total else None
    overlap = word_overlap(TextSample(source, model.features_.visible).texts, sampled)
    return Verdict(model, source_score, Counter(labels), len(set(sampled)), overlap, score, has_given)


def _words_score(source: Sequence[str], labels: Sequence[Any]) -> float | None:
    first_of_each = {label: row for row, label in enumerate(labels)}.values()
    rows = {*np.random.default_rng(0).permutation(len(source))[:SCORED_SOURCE_TEXTS].tolist(), *first_of_each}
    try:
        model = AdaptiveTextClassifier(encoder=None).fit([source[row] for row in rows], [labels[row] for row in rows])
    except TextdaError:
        return None
    return model.source_score_
