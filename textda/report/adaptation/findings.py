"""Examine a fitted model and its data."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from textda.atomic import write_text
from textda.diagnostics.class_terms import class_terms
from textda.diagnostics.domain_distance import separability
from textda.diagnostics.novel_groups import novel_groups
from textda.diagnostics.score import Score
from textda.diagnostics.suggestions import distinct_rows, suggest, unlabelled_rows
from textda.diagnostics.verdict import judge
from textda.diagnostics.vocabulary import Vocabulary
from textda.errors import TextdaError
from textda.features.columns import as_texts
from textda.features.words.tfidf import Tfidf
from textda.model.classifier import AdaptiveTextClassifier
from textda.model.labels import as_labels
from textda.model.novelty import SAMPLED_TEXTS
from textda.report.adaptation.background import differences
from textda.report.adaptation.facts import Facts
from textda.report.adaptation.page import adaptation_page, headline, what_is_new

SUGGESTED = 50


class Findings(Facts):
    """What `examine` returns: the attributes of `Facts`, and two ways to tell them."""

    def summary(self) -> list[str]:
        """Return the verdict, what is new and how the domains differ, in a sentence each."""
        return [headline(self), what_is_new(self), *differences(self)]

    def write(
        self, path: str | os.PathLike[str], title: str = "Adaptation report", output: str = "labelled.csv"
    ) -> None:
        """Write one self-contained HTML page, which quotes target documents. Its commands name the file `output`."""
        write_text(path, adaptation_page(self, title, output).html())


def examine(
    model: AdaptiveTextClassifier,
    source_texts: Iterable[str],
    source_labels: Iterable[Any],
    target_texts: Iterable[str],
    target_labels: Iterable[Any] | None = None,
    probabilities: np.ndarray | None = None,
    answers: Iterable[Any] | None = None,
) -> Findings:
    """Examine a fitted model, given the arguments of its `fit`.

    The target's `probabilities` only save time. `answers` holds a true label or None for each target text, to score.
    """
    as_given = as_texts(target_texts, "target_texts")
    source, target = map(model.features_.visible, (as_texts(source_texts, "source_texts"), as_given))
    labels = as_labels(source_labels, "source_labels", len(source))
    given = [None] * len(target) if target_labels is None else as_labels(target_labels, "target_labels", len(target))
    probabilities = model.predict_proba(as_given) if probabilities is None else probabilities
    if {*labels, *given} - {None} != set(model.classes_) or not any(map(str.strip, target)):
        raise TextdaError("These are not the documents that the model was fitted on. Give the arguments of its fit.")
    best, score = probabilities.argmax(axis=1), Score(model.classes_)
    if answers is not None:
        score.add(as_labels(answers, "answers", len(target)), model.classes_[best], given)
    unlabelled = unlabelled_rows(target, given)
    source_only = _source_only(model, source, labels, target)

    some_source = [source[row] for row in _sample(source, np.arange(len(source)))]
    some_labelled = [target[row] for row in _sample(target, np.flatnonzero([label is not None for label in given]))]
    target_rows = _sample(target, np.arange(len(target)))
    some_target = [target[row] for row in target_rows]
    try:
        tfidf = model.features_.tfidf_ or Tfidf(keep_names=False).fit(some_source + some_target)
    except TextdaError:  # a method that needs no words may have texts that share none
        told_apart, terms, weighed = None, [list[str]() for _ in model.classes_], False
    else:
        X = tfidf.transform(some_source + some_target)
        is_source = np.arange(X.shape[0]) < len(some_source)
        told_apart = separability(X, is_source)
        terms, weighed = class_terms(model, tfidf, some_target, X[~is_source], probabilities[target_rows])
    verdict, groups = judge(model, source, labels, target, score, bool(some_labelled)), None
    if not verdict.source_teaches_nothing:
        groups = novel_groups(model, some_source + some_labelled, target, _sample(target, unlabelled))
    return Findings(
        model=model,
        texts=as_given,
        given=given,
        probabilities=probabilities,
        verdict=verdict,
        groups=groups,
        source_words=Vocabulary.of(source),
        target_words=Vocabulary.of(target),
        separability=told_apart,
        source_only=source_only,
        changed=unlabelled[:0] if source_only is None else unlabelled[(source_only != best)[unlabelled]],
        class_terms=terms,
        weighed=weighed,
        suggested=suggest(model, target, probabilities, given, SUGGESTED),
    )


def _sample(texts: list[str], rows: np.ndarray) -> np.ndarray:
    return distinct_rows(texts, np.random.default_rng(0).permutation(rows), SAMPLED_TEXTS)


def _source_only(
    model: AdaptiveTextClassifier, source: list[str], labels: list[Any], target: list[str]
) -> np.ndarray | None:
    code_of = {label: code for code, label in enumerate(model.classes_.tolist())}
    baseline = AdaptiveTextClassifier("svm", encoder=None, random_state=model.random_state)
    try:
        return baseline.fit_predict(source, [code_of[label] for label in labels], target)
    except TextdaError:  # it drops stop words, which may be all there is
        return None
