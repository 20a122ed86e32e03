"""Excel workbooks."""

import datetime
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice, zip_longest
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.escape import unescape

from textda.data.readers.grid import HEAD_ROWS, filled, grid_rows, likely_header, named_header, note_title
from textda.data.readers.rows import Rows, Source
from textda.errors import TextdaError, unknown_name


def read_workbook(source: Source) -> Iterator[Rows]:
    with _explained(source), _opened(source, data_only=True) as book:
        sheet = _choose_sheet(source, book.worksheets)
        head = _head(sheet)
        if not head:
            return
        named = named_header(head, source.wanted)
        position = likely_header(head) if named is None else named
        note_title(source, head[:position])
        body = islice(_cells(sheet, _formula_rows(source, sheet.title)), position + 1, None)
        yield from grid_rows(source, head[position], body, blank=None)


@contextmanager
def _opened(source: Source, data_only: bool) -> Iterator[Any]:
    with source.path.open("rb") as file:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(file, read_only=True, data_only=data_only)
        with closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
            yield book


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except (TextdaError, MemoryError, PermissionError):
        raise
    except Exception as error:  # openpyxl passes on whatever the zip and XML layers raise
        raise TextdaError(
            f"{source.name} is damaged, has a password, or is not an Excel workbook ({error}). Save it again as .xlsx."
        ) from error


def _choose_sheet(source: Source, sheets: list[Any]) -> Any:
    """The named sheet, or else the only visible one that holds the table."""
    if source.part is not None:
        for sheet in sheets:
            if sheet.title.casefold() == source.part.casefold():
                return sheet
        raise unknown_name("sheet", source.part, [sheet.title for sheet in sheets])
    heads = {sheet: _head(sheet) for sheet in sheets if sheet.sheet_state == "visible"}
    used = [sheet for sheet, head in heads.items() if any(map(filled, head))]
    fitting = (
        [sheet for sheet in used if named_header(heads[sheet], source.wanted[:1]) is not None] or used or sheets[:1]
    )
    if len(fitting) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in fitting)
        raise TextdaError(
            f'{source.name} has several sheets: {titles}. Name one, as in "{source.name}#{fitting[0].title}".'
        )
    if len(used) > 1:
        source.note(f"read the sheet {fitting[0].title!r} only.")
    return fitting[0]


def _head(sheet: Any) -> list[list]:
    return list(islice(_cells(sheet), HEAD_ROWS))


def _formula_rows(source: Source, title: str) -> Iterator[tuple[int, tuple]]:
    with _opened(source, data_only=False) as book:
        yield from enumerate(book[title].iter_rows(values_only=True))


def _cells(sheet: Any, formula_rows: Iterable[tuple[int, tuple]] = ()) -> Iterator[list]:
    """Each row's values. A formula with no saved value, as scripts make of a text that starts with =, is its text."""
    for number, cells in enumerate(sheet.iter_rows()):
        row = [_value(cell) for cell in cells]
        if any(value is None and cell is not EMPTY_CELL for value, cell in zip(row, cells, strict=True)):
            typed = next((values for place, values in formula_rows if place == number), ())
            row = [
                text if value is None and isinstance(text, str) else value for value, text in zip_longest(row, typed)
            ]
        while row and row[-1] is None:
            row.pop()
        yield row


def _value(cell: Any) -> object:
    value = cell.value
    if value is None:
        return "" if cell.data_type in ("s", "inlineStr") else None
    if isinstance(value, str):
        return re.sub("_x00[01][0-9A-Fa-f]_", lambda code: unescape(code[0]), value)  # Excel's control characters
    if type(value) is int and re.fullmatch("00+", cell.number_format):  # 7 shown as 007
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    return value
