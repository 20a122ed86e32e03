"""The numbers that the report of an adaptation shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textda.diagnostics.novel_groups import NovelGroup
from textda.diagnostics.verdict import Verdict
from textda.diagnostics.vocabulary import Vocabulary
from textda.model.classifier import AdaptiveTextClassifier


@dataclass(frozen=True)
class Facts:
    """What is known of an adaptation. Rows are positions in `texts`, and classes positions in `model.classes_`.

    Attributes
    ----------
    texts : list of str
        The target's texts.
    given : list
        The label that the user gave each of them, or None.
    groups : list of NovelGroup, or None
        The groups of target texts that may be new classes. None if there is no basis for a search.
    separability : float or None
        How often a linear classifier tells the two domains apart. 0.5 is chance.
    source_only : ndarray or None
        The class that the method `svm` gives each target text. None if it finds no words to learn from.
    changed : ndarray
        The rows without a given label that the model labels otherwise.
    class_terms : list of list of str
        The terms that drive each class, by correlation with its probability, times the model's weights if `weighed`.
    suggested : ndarray
        The rows to label first, in order.
    """

    model: AdaptiveTextClassifier
    texts: list[str]
    given: list[Any]
    probabilities: np.ndarray
    verdict: Verdict
    groups: list[NovelGroup] | None
    source_words: Vocabulary
    target_words: Vocabulary
    separability: float | None
    source_only: np.ndarray | None
    changed: np.ndarray
    class_terms: list[list[str]]
    weighed: bool
    suggested: np.ndarray

    @property
    def unseen_shares(self) -> tuple[float, float]:
        """Of the target's distinct words, and of its running text, the share that the source never showed."""
        unseen, uses = self.target_words.unseen_in(self.source_words), self.target_words.uses
        return len(unseen) / max(len(uses), 1), unseen.total() / max(uses.total(), 1)
