"""What can be said of an adaptation without the target's labels."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from textda.atomic import write_text
from textda.diagnostics.class_terms import class_terms
from textda.diagnostics.domain_distance import separability
from textda.diagnostics.suggestions import suggest
from textda.diagnostics.vocabulary import Vocabulary
from textda.errors import TextdaError
from textda.model.classifier import AdaptiveTextClassifier
from textda.model.inputs import as_labels, as_texts

SAMPLED = 2_000  # documents of each domain, for whatever needs their features
SUGGESTED = 50


@dataclass(frozen=True)
class Findings:
    """What `examine` returns. Rows are positions in the target's texts, and classes positions in `model.classes_`.

    Attributes
    ----------
    given : list
        The label that the user gave each target text, or None.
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
    source_sizes: Counter[Any]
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

    def summary(self) -> list[str]:
        """A few sentences."""
        from textda.report.adaptation.page import summary

        return summary(self)

    def write(self, path: str | os.PathLike[str], title: str = "Adaptation report") -> None:
        """Write one self-contained HTML page. It quotes documents of the target."""
        from textda.report.adaptation.page import adaptation_page

        write_text(path, adaptation_page(self, title).html())


def examine(
    model: AdaptiveTextClassifier,
    source_texts: Iterable[str],
    source_labels: Iterable[Any],
    target_texts: Iterable[str],
    target_labels: Iterable[Any] | None = None,
    probabilities: np.ndarray | None = None,
) -> Findings:
    """Examine a fitted model, given the arguments of its `fit`. The target's `probabilities` only save time."""
    source, target = as_texts(source_texts, "source_texts"), as_texts(target_texts, "target_texts")
    labels = as_labels(source_labels, "source_labels", len(source))
    given = [None] * len(target) if target_labels is None else as_labels(target_labels, "target_labels", len(target))
    probabilities = model.predict_proba(target) if probabilities is None else probabilities
    if set(labels) != set(model.classes_) or not any(map(str.strip, target)):
        raise TextdaError("These are not the documents that the model was fitted on. Give the arguments of its fit.")
    unlabelled = np.flatnonzero([label is None for label in given])
    source_only = _source_only(model, source, labels, target)
    differs = np.zeros(len(target), bool) if source_only is None else source_only != probabilities.argmax(axis=1)

    source_rows, target_rows = _sample(source), _sample(target)
    some_target = [target[row] for row in target_rows]
    X = model.features_.transform([source[row] for row in source_rows] + some_target)
    is_source = np.arange(X.shape[0]) < len(source_rows)
    terms, weighed = class_terms(model, some_target, X[~is_source], probabilities[target_rows])
    return Findings(
        model=model,
        texts=target,
        given=given,
        probabilities=probabilities,
        source_sizes=Counter(labels),
        source_words=Vocabulary.of(source),
        target_words=Vocabulary.of(target),
        separability=separability(X, is_source),
        source_only=source_only,
        changed=unlabelled[differs[unlabelled]],
        class_terms=terms,
        weighed=weighed,
        suggested=suggest(model, target, probabilities, unlabelled, SUGGESTED),
    )


def _sample(texts: list[str]) -> np.ndarray:
    rows = np.flatnonzero([bool(text.strip()) for text in texts])
    return np.random.default_rng(0).permutation(rows)[:SAMPLED]


def _source_only(
    model: AdaptiveTextClassifier, source: list[str], labels: list[Any], target: list[str]
) -> np.ndarray | None:
    baseline = AdaptiveTextClassifier("svm", model.encoder, random_state=model.random_state)
    try:
        return baseline.fit_predict_proba(source, labels, target).argmax(axis=1)
    except TextdaError:  # it drops stop words, which may be all there is
        return None
