"""Texts and their labels, taken from the columns of any input."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from textda.data.cells import cell_name, cell_texts
from textda.data.readers import Location, Rows, locate_all, read_rows
from textda.data.readers.grid import name_key
from textda.data.readers.rows import counted
from textda.errors import TextdaError, unknown_name


@dataclass
class Documents:
    """Documents in the order of their inputs.

    Attributes
    ----------
    texts : list of str
        Several text columns are joined by a blank line. A missing text is empty.
    labels : list of (str or None), or None
        None for a row without a label, and None altogether when there is no label column.
    rows : list of Rows
        The batches that the documents came from, with all their columns.
    notes : list of str
        What the user should know about how the inputs were read.
    """

    texts: list[str]
    labels: list[str | None] | None = None
    rows: list[Rows] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)


def label_key(label: object) -> str:
    """Labels with the same key are one class: they differ only in letter case or spacing."""
    return name_key(unicodedata.normalize("NFKC", cell_name(label)))


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """The column called `name`, in any letter case, or None."""
    matches = [column for column in columns if name_key(column) == name_key(name)]
    if name in matches:
        return name
    if len(matches) > 1:
        raise TextdaError(f"Several columns could be {name!r}: {', '.join(map(repr, matches))}. Name one exactly.")
    return matches[0] if matches else None


def read_documents(
    sources: Location | Sequence[Location],
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    require_labels: bool = False,
    *,
    or_usual: bool = False,
) -> Documents:
    """Read whole inputs, with one spelling for each class.

    Parameters
    ----------
    sources : path or sequence of paths
        Anything that `read_rows` takes.
    text_columns : sequence of str
        The columns to join into the text. By default, the column `text`.
    label_column : str, optional
        By default, the column `label`.
    require_labels : bool
        Refuse an input without labels, and leave rows without one out of `texts` and `labels`, with a note.
    or_usual : bool
        In an input without the named columns, take `text` and `label`.
    """
    documents = Documents([])
    labels: list[str | None] = []
    for batch in stream_documents(
        sources, text_columns, label_column, require_labels, or_usual=or_usual, notes=documents.notes
    ):
        documents.texts += batch.texts
        documents.rows += batch.rows
        labels += batch.labels or [None] * len(batch)
        if batch.labels is not None:
            documents.labels = labels
    if documents.labels is not None:
        documents.labels = _one_spelling(labels, documents.notes)
    return documents


def stream_documents(
    sources: Location | Sequence[Location],
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    require_labels: bool = False,
    *,
    or_usual: bool = False,
    notes: list[str] | None = None,
) -> Iterator[Documents]:
    """As `read_documents`, in batches and in constant memory. Labels keep their spellings; `notes` grows."""
    locations = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    names = [source.name for source in locate_all(locations)]
    notes = [] if notes is None else notes
    for location, name in zip(locations, names, strict=True):
        choice = None
        total = unlabelled = 0
        for rows in read_rows(location, [*text_columns, "text", label_column or "label"], notes):
            if choice is None:
                choice = _Columns(rows, text_columns, label_column, or_usual)
                require_columns(choice.text_columns, [rows], name, "--text-column")
                require_columns([choice.label_column] if require_labels else [], [rows], name, "--label-column")
                if require_labels:
                    refuse_label_as_text(choice.label_column, choice.text_columns)
            texts, labels = choice.texts(rows), choice.labels(rows)
            if require_labels:
                kept = [(text, label) for text, label in zip(texts, labels or (), strict=False) if label is not None]
                total, unlabelled = total + len(texts), unlabelled + len(texts) - len(kept)
                texts, labels = [text for text, _ in kept], [label for _, label in kept]
            yield Documents(texts, labels, [rows], notes)
        if unlabelled and unlabelled == total:
            raise TextdaError(f"{name} has no labels: fill in its label column, or name another with --label-column.")
        if unlabelled:
            notes.append(f"{name}: left out {counted(unlabelled, 'row')} with no label.")


class _Columns:
    """Which columns of one input hold its texts and labels. The first batch decides; JSON keys may come and go."""

    def __init__(self, first: Rows, text_columns: Sequence[str], label_column: str | None, or_usual: bool) -> None:
        self.text_columns, self.label_column = list(text_columns) or ["text"], label_column or "label"
        if or_usual and _has(first, "text") and not any(_has(first, name) for name in text_columns):
            self.text_columns = ["text"]
        if or_usual and _has(first, "label") and not _has(first, self.label_column):
            self.label_column = "label"

    def texts(self, rows: Rows) -> list[str]:
        parts = [cell_texts(_values(rows, name) or [""] * len(rows)) for name in self.text_columns]
        return parts[0] if len(parts) == 1 else ["\n\n".join(filter(None, row)) for row in zip(*parts, strict=True)]

    def labels(self, rows: Rows) -> list[str | None] | None:
        values = _values(rows, self.label_column)
        return [cell_name(value) or None for value in values] if values else None


def require_columns(names: Iterable[str], batches: Sequence[Rows], where: str, option: str) -> None:
    """Refuse a column that none of the batches has, and list those that they have."""
    for name in names:
        if not any(_has(rows, name) for rows in batches):
            found = dict.fromkeys(repr(column[:60])[1:-1] for rows in batches for column in rows.columns)
            raise TextdaError(f"{where}: {unknown_name('column', name, found)} Name the right one with {option}.")


def refuse_label_as_text(label_column: str, text_columns: Sequence[str]) -> None:
    if find_column(label_column, text_columns):
        raise TextdaError(f"{label_column!r} is both text and label, which gives the answer away. Choose one.")


def _has(rows: Rows, name: str) -> bool:
    return name_key(name) in map(name_key, rows.columns)


def _values(rows: Rows, name: str) -> list | None:
    """A column. JSON objects may spell one key in several ways, each on its own rows."""
    if rows.records is not None:
        spellings = [column for column in rows.columns if name_key(column) == name_key(name)]
        if len(spellings) > 1:
            spellings.sort(key=lambda spelling: spelling != name)
            by_row = zip(*(rows.columns[spelling] for spelling in spellings), strict=True)
            return [next((value for value in row if value is not None), None) for row in by_row]
    column = find_column(name, rows.columns)
    return None if column is None else rows.columns[column]


def _one_spelling(labels: list[str | None], notes: list[str]) -> list[str | None]:
    """Give every class its most frequent spelling."""
    classes: dict[str, list[str]] = {}
    for label, _ in Counter(filter(None, labels)).most_common():
        classes.setdefault(label_key(label), []).append(label)
    for first, *others in classes.values():
        if others:
            notes.append(f"Read the label {' and '.join(map(repr, others))} as {first!r}.")
    usual = {spelling: spellings[0] for spellings in classes.values() for spelling in spellings}
    return [label and usual[label] for label in labels]
