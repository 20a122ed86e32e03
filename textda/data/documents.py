"""Read texts and their labels from any input."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress

from textda.data.labels import usual_spellings
from textda.data.readers import Location, Rows, locate_all, read_rows
from textda.data.readers.columns import DocumentColumns, refuse_label_as_text, require_columns
from textda.data.readers.label_cells import combinations
from textda.data.readers.rows import counted
from textda.errors import TextdaError

_MOST_ROWS_NAMED = 5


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
    origins : list of str
        The name of each document's input. Only `read_documents` fills it.
    label_types : set of type
        The types that the labels had in the inputs. `labels` has them as strings.
    """

    texts: list[str]
    labels: list[str | None] | None = None
    rows: list[Rows] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)
    label_types: set[type] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.texts)


def read_documents(
    sources: Location | Sequence[Location],
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    require_labels: bool = False,
    *,
    encoding: str | None = None,
    header: bool = True,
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
        Refuse an input without labels or with several on a row, and leave rows without one out of `texts` and
        `labels`, with a note. Otherwise a row with several labels counts as having none, with a note.
    encoding : str, optional
        The encoding of text files that are not in UTF-8. By default it is detected.
    header : bool
        If False, a table in which no row names the text or label column has data from its first row.
    or_usual : bool
        Let each input have only some of the named columns, or `text` and `label` in their place.
    """
    documents = Documents([])
    inputs: list[tuple[str, list[str | None]]] = []  # each one's name and labels
    for location, name in _named(sources):
        labels: list[str | None] = []
        rows = _read_rows(location, text_columns, label_column, documents.notes, encoding, header)
        for batch in _batches(name, rows, text_columns, label_column, documents.notes, require_labels, or_usual):
            documents.texts += batch.texts
            documents.rows += batch.rows
            documents.label_types |= batch.label_types
            labels += batch.labels or [None] * len(batch)
            if batch.labels is not None:
                documents.labels = []
        inputs.append((name, labels))
        documents.origins += [name] * len(labels)
    if documents.labels is None:
        return documents

    combined = combinations(Counter(label for _, labels in inputs for label in labels if label))
    for name, labels in inputs:
        if require_labels:
            _check_labels(name, labels, combined, documents.notes)
        elif several := _rows_with(combined, labels):
            documents.notes.append(f"{name}: {several}. Such a row is read as having no label.")
        documents.labels += [None if label in combined else label for label in labels]
    documents.labels = _spelled_alike(documents.labels, documents.notes)
    if require_labels:
        documents.texts = list(compress(documents.texts, documents.labels))
        documents.origins = list(compress(documents.origins, documents.labels))
        documents.labels = list(filter(None, documents.labels))
    return documents


def stream_documents(
    sources: Location | Sequence[Location],
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    *,
    encoding: str | None = None,
    header: bool = True,
    notes: list[str] | None = None,
) -> Iterator[Documents]:
    """Read as `read_documents` does, but in batches and in constant memory.

    Labels keep their spellings, and the notes on all batches are appended to `notes`.
    """
    notes = [] if notes is None else notes
    for location, name in _named(sources):
        rows = _read_rows(location, text_columns, label_column, notes, encoding, header)
        yield from _batches(name, rows, text_columns, label_column, notes)


def _named(sources: Location | Sequence[Location]) -> list[tuple[Location, str]]:
    """Check that the inputs exist, and pair each with the name that messages use for it."""
    locations = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    return [(location, found.name) for location, found in zip(locations, locate_all(locations), strict=True)]


def _read_rows(
    location: Location,
    text_columns: Sequence[str],
    label_column: str | None,
    notes: list[str],
    encoding: str | None,
    header: bool,
) -> Iterator[Rows]:
    wanted = [*text_columns, "text", label_column or "label"]
    return read_rows(location, wanted, notes, encoding=encoding, header=header)


def _batches(
    name: str,
    batches: Iterator[Rows],
    text_columns: Sequence[str],
    label_column: str | None,
    notes: list[str],
    require_labels: bool = False,
    or_usual: bool = False,
) -> Iterator[Documents]:
    """Take the texts and labels from the batches of one input."""
    columns = None
    for rows in batches:
        if columns is None:
            columns = DocumentColumns(rows, text_columns, label_column, or_usual)
            option = "another --text-column" if or_usual and text_columns else "--text-column"
            require_columns(columns.text_columns, [rows], name, option)
            if require_labels:
                require_columns([columns.label_column], [rows], name, "--label-column")
                refuse_label_as_text(columns.label_column, columns.text_columns)
            if len(text_columns) > len(columns.text_columns):
                notes.append(f"{name}: took the text from {' and '.join(map(repr, columns.text_columns))}.")
        yield Documents(columns.texts(rows), columns.labels(rows), [rows], notes, label_types=columns.label_types)
    if columns and columns.rejected:
        notes.append(
            f"{name}: dropped the label of {counted(columns.rejected, 'row')} whose answer is reject or ignore."
        )


def _check_labels(name: str, labels: list[str | None], combined: set[str], notes: list[str]) -> None:
    """Refuse an input that cannot be learned from, and note how many of its rows have no label."""
    if several := _rows_with(combined, labels):
        raise TextdaError(
            f"{name}: {several}. textda learns one label for each text, so keep one, or remove those rows. "
            "If such a name is a class of its own, write it without the separator."
        )
    if not any(labels):
        raise TextdaError(f"{name} has no labels: fill in its label column, or name another with --label-column.")
    if unlabelled := labels.count(None):
        notes.append(f"{name}: left out {counted(unlabelled, 'row')} with no label.")


def _rows_with(combined: set[str], labels: list[str | None]) -> str:
    """Describe the rows whose label is one of `combined`. The description is empty if there are none."""
    rows = [f"data row {row} ({label[:60]!r})" for row, label in enumerate(labels, 1) if label and label in combined]
    more = f" and {len(rows) - _MOST_ROWS_NAMED:,} more" if len(rows) > _MOST_ROWS_NAMED else ""
    return f"there seem to be several labels in {', '.join(rows[:_MOST_ROWS_NAMED])}{more}" if rows else ""


def _spelled_alike(labels: list[str | None], notes: list[str]) -> list[str | None]:
    """Give every class its usual spelling, and note the spellings that were replaced."""
    spellings = usual_spellings(filter(None, labels))
    notes += [f"Read the label {label!r} as {usual!r}." for label, usual in spellings.items() if label != usual]
    return [label and spellings[label] for label in labels]
