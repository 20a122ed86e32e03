"""Find the columns that hold an input's texts and labels."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress

from textda.data.cells import cell_texts
from textda.data.readers.annotation_tools import rejected_rows, usual_label_column
from textda.data.readers.grid import is_own_output, name_key
from textda.data.readers.label_cells import read_labels
from textda.data.readers.rows import Rows
from textda.errors import TextdaError, unknown_name


class DocumentColumns:
    """The text and label columns of one input, chosen from its first batch. Later batches of JSON may lack them.

    With `or_usual`, the input needs only some of the named columns, and may have `text` and `label` in their place.
    """

    def __init__(self, first: Rows, text_columns: Sequence[str], label_column: str | None, or_usual: bool) -> None:
        usual_label = usual_label_column(first)
        self.text_columns, self.label_column = list(text_columns) or ["text"], label_column or usual_label
        self.rejected = 0  # how many labels were dropped because an annotator had rejected them
        self.label_types: set[type] = set()  # of the cells that held a label
        if or_usual:
            present = [name for name in self.text_columns if _has(first, name)]
            self.text_columns = present or (["text"] if _has(first, "text") else self.text_columns)
            if _has(first, usual_label) and not _has(first, self.label_column):
                self.label_column = usual_label

    def texts(self, rows: Rows) -> list[str]:
        """Return each row's text. Several columns are joined by a blank line."""
        parts = [cell_texts(_values(rows, name) or [""] * len(rows)) for name in self.text_columns]
        return parts[0] if len(parts) == 1 else ["\n\n".join(filter(None, row)) for row in zip(*parts, strict=True)]

    def labels(self, rows: Rows) -> list[str | None] | None:
        """Return each row's label or None, or None altogether if the batch has no label column."""
        values = _values(rows, self.label_column)
        if not values:
            return None
        labels = read_labels(values)
        self.label_types |= set(map(type, compress(values, labels)))
        if name_key(self.label_column) != "answer":
            for row in rejected_rows(rows):
                self.rejected += labels[row] is not None
                labels[row] = None
        return labels


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """Return the column called `name` in any letter case, or None."""
    matches = _spellings(name, columns)
    if len(matches) > 1 and name not in matches:
        raise TextdaError(f"Several columns could be {name!r}: {', '.join(map(repr, matches))}. Name one exactly.")
    return matches[0] if matches else None


def require_columns(names: Iterable[str], batches: Sequence[Rows], where: str, option: str) -> None:
    """Refuse a column that none of the batches has. The message lists their columns, and points to `option`."""
    for name in names:
        if any(_has(rows, name) for rows in batches):
            continue
        if _header_looks_like_data(batches[0]):
            raise TextdaError(
                f"{where}: the header seems to be missing, as the first row looks like data. Add a header that names "
                f"the columns, or give --no-header. If that row is the header, name the column with {option}."
            )
        found = dict.fromkeys(repr(column[:60])[1:-1] for rows in batches for column in rows.columns)
        headerless = _may_lack_header(batches[0]) and not _has(batches[0], "label")
        raise TextdaError(
            f"{where}: {unknown_name('column', name, found)} Name the right one with {option}"
            + (", or give --no-header if the header is missing." if headerless else ".")
        )


def refuse_label_as_text(label_column: str, text_columns: Sequence[str]) -> None:
    """Refuse a label column that is also part of the text."""
    if find_column(label_column, text_columns):
        raise TextdaError(f"{label_column!r} is both text and label, which gives the answer away. Choose one.")


def _may_lack_header(rows: Rows) -> bool:
    return rows.records is None and rows.arrow is None and not is_own_output(rows.columns)


def _header_looks_like_data(rows: Rows) -> bool:
    """Tell whether a column's name recurs among its values, or a narrow table is headed by a sentence."""
    if not _may_lack_header(rows) or _has(rows, "text"):
        return False
    return any(
        name in cell_texts(values) or (len(rows.columns) <= 2 and re.fullmatch(r"(\S+\s+){4,}\S*[^\s?:]", name))
        for name, values in rows.columns.items()
    )


def _spellings(name: str, columns: Iterable[str]) -> list[str]:
    """Return the columns called `name` in any letter case, the exact match first."""
    key = name_key(name)
    return sorted((column for column in columns if name_key(column) == key), key=lambda column: column != name)


def _has(rows: Rows, name: str) -> bool:
    return bool(_spellings(name, rows.columns))


def _values(rows: Rows, name: str) -> list | None:
    """Return a column's values. JSON objects may spell one key in several ways, each on its own rows."""
    if rows.records is not None and len(spellings := _spellings(name, rows.columns)) > 1:
        by_row = zip(*(rows.columns[spelling] for spelling in spellings), strict=True)
        return [next((value for value in row if value is not None), None) for row in by_row]
    column = find_column(name, rows.columns)
    return None if column is None else rows.columns[column]
