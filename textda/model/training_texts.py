"""Check the arguments of the text classifier's `fit`, and arrange them as the rows that a method learns from."""

import difflib
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from textda.errors import TextdaError, require_two_classes
from textda.features.columns import as_list, as_texts
from textda.features.markup import visible_texts
from textda.model.chain import Chain
from textda.model.labels import as_labels, sorted_classes, uniform_classes
from textda.model.steps import is_builtin
from textda.text_identity import text_key

MAX_CLASSES = 500
ONLY_SOURCE = "source"


class TrainingTexts:
    """The texts of both domains in one fixed order, so that the order of the input cannot matter.

    For a method that takes `counts`, texts that differ only in case and spacing are one row, if their label and domain
    are the same.

    Attributes
    ----------
    texts : list of str
    codes : ndarray of shape (n_rows,)
        The position of each row's label in `classes`, or -1.
    sample_domain, from_target : ndarray of shape (n_rows,)
        These are the arguments of `Chain.fit`.
    counts : ndarray of shape (n_rows,)
        How many of the given texts each row stands for. A blank text counts for none, nor one that only teaches.
    classes, shown : ndarray of shape (n_classes,)
        The classes, in the order of the method's columns, and the label under which the method is shown each.
    sources : list
        The names of the source domains.
    target : list of str
        The target's texts in the order given. Here and in `texts`, an HTML text is its visible words.
    target_rows : ndarray of shape (n_target,)
        The row of each of them.
    in_target : ndarray of shape (n_target,)
        False on those that only teach.
    source_sizes : ndarray of shape (n_sources, n_classes)
        The number of rows of each class in each source.
    """

    def __init__(
        self,
        chain: Chain,
        source_texts: Iterable[str],
        source_labels: Iterable[Any],
        target_texts: Iterable[str] | None = None,
        target_labels: Iterable[Any] | None = None,
        source_domains: Iterable[Any] | None = None,
        teach_only: Iterable[bool] | None = None,
    ) -> None:
        read = list if chain.reads_text else visible_texts
        source = read(as_texts(source_texts, "source_texts"))
        labels = _complete(as_labels(source_labels, "source_labels", len(source)), "label")
        require_two_classes(labels)
        self.target = [] if target_texts is None else read(as_texts(target_texts, "target_texts"))
        if target_texts is not None and not any(map(str.strip, self.target)):
            raise TextdaError("The target is empty. Give some texts of the domain that you want to label.")
        given = _target_labels(target_labels, self.target, set(labels))
        self.in_target = _in_target(teach_only, given)
        self.classes, self.shown = _classes_for(chain, [*labels, *(set(given) - {None})])
        names = [ONLY_SOURCE] * len(source)
        if source_domains is not None:
            names = _complete(as_labels(source_domains, "source_domains", len(source)), "name in source_domains")
        self.sources = sorted_classes(names).tolist()

        texts, codes = source + self.target, _positions(labels + given, self.classes.tolist())
        domains = _positions(names + [None] * len(self.target), self.sources)
        records = list(zip(texts, codes, [-domain for domain in domains], strict=True))
        merges = "counts" in chain.text_inputs
        first_of: dict[Any, int] = {}
        standing_for = np.empty(len(texts), dtype=np.intp)
        for given_row in sorted(range(len(texts)), key=records.__getitem__):
            identity = (text_key(texts[given_row]), *records[given_row][1:]) if merges else given_row
            standing_for[given_row] = first_of.setdefault(identity, given_row)
        kept, row_of = np.array(list(first_of.values())), np.empty(len(texts), dtype=np.intp)
        row_of[kept] = np.arange(len(kept))

        self.texts, self.codes, domain = [texts[row] for row in kept], np.array(codes)[kept], np.array(domains)[kept]
        self.sample_domain = np.where(self.codes < 0, -1, 1 + np.maximum(domain, 0) * chain.weighs_sources)
        self.from_target = (domain < 0) & (self.codes >= 0)
        is_counted = np.r_[np.ones(len(source), dtype=bool), self.in_target]
        is_filled = np.array([bool(text.strip()) for text in self.texts])
        self.counts = np.bincount(row_of[standing_for[is_counted]], minlength=len(kept)) * is_filled
        self.source_sizes = np.zeros((len(self.sources), len(self.classes)), dtype=int)
        np.add.at(self.source_sizes, (domain[domain >= 0], self.codes[domain >= 0]), 1)
        self.target_rows = row_of[standing_for[len(source) :]]

    @property
    def sorted_target(self) -> list[str]:
        """The target's texts with all their copies, in the rows' order and without those that only teach."""
        return [self.texts[row] for row in np.sort(self.target_rows[self.in_target])]

    @property
    def labelled_mix(self) -> np.ndarray:
        """The share of each class among the labelled rows."""
        return np.bincount(self.codes[self.codes >= 0]) / np.sum(self.codes >= 0)


def _complete(values: list[Any], what: str) -> list[Any]:
    if None in values:
        raise TextdaError(f"Source text {values.index(None)} has no {what}. Give it one, or leave it out.")
    return values


def _in_target(teach_only: Iterable[bool] | None, given: list[Any]) -> np.ndarray:
    if teach_only is None:
        return np.ones(len(given), dtype=bool)
    flags = np.array(as_list(teach_only, "teach_only"))
    if flags.shape != (len(given),) or flags.dtype != bool or flags.all():
        raise TextdaError("teach_only must hold True or False for each target text, and False for at least one.")
    return ~flags


def _target_labels(target_labels: Iterable[Any] | None, target: list[str], known: set[Any]) -> list[Any]:
    """Return a label or None for each target text. Only the first of several copies keeps a label that they share."""
    if target_labels is None:
        return [None] * len(target)
    labels, names = (
        as_labels(target_labels, "target_labels", len(target)),
        {str(each).casefold(): each for each in known},
    )
    for new in sorted_classes(set(labels) - known - {None}).tolist():
        is_same_kind = any(isinstance(new, str) == isinstance(each, str) for each in known)
        if not is_same_kind or str(new).strip() in ("", "?", "-1", "-1.0"):
            raise TextdaError(
                f"The target label {new!r} is not one of the source's classes, and does not look like a new one. "
                "Use None for a text without a label."
            )
        if isinstance(new, str) and (close := difflib.get_close_matches(new.casefold(), names, n=1, cutoff=0.8)):
            message = f"The target label {new!r} is taken as a new class, though it is close to {names[close[0]]!r}."
            warnings.warn(message, stacklevel=5)
    if all(isinstance(each, int) for each in known):  # a pandas column with gaps holds integers as floats
        labels = [int(each) if isinstance(each, float) and each.is_integer() else each for each in labels]
    seen: dict[tuple[str, Any], int] = {}
    for row in sorted((row for row, label in enumerate(labels) if label is not None), key=target.__getitem__):
        if seen.setdefault((text_key(target[row]), labels[row]), row) != row:
            labels[row] = None
    return labels


def _classes_for(chain: Chain, labels: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    classes = sorted_classes(labels)
    if len(classes) > MAX_CLASSES:
        raise TextdaError(f"There are {len(classes):,} classes, and the limit is {MAX_CLASSES}. Are these the labels?")
    if all(map(is_builtin, chain.steps)):
        return classes, np.arange(len(classes))
    shown, order = np.unique(uniform_classes(classes), return_index=True)
    return classes[order], shown


def _positions(values: list[Any], known: list[Any]) -> list[int]:
    """Return each value's position in `known`, and -1 for None."""
    position = {None: -1} | {value: at for at, value in enumerate(known)}
    return [position[value] for value in values]
