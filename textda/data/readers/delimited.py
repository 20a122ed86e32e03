"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from textda.data.cells import unescape_formula
from textda.data.readers.decoding import open_text
from textda.data.readers.grid import HEAD_ROWS, filled, grid_rows, likely_header, named_header, note_title
from textda.data.readers.rows import Rows, Source, counted
from textda.errors import TextdaError

_DELIMITERS = ",;\t|"
_UNUSED = "\uffff"  # a non-character: the delimiter of a single column, whose texts may hold all the others
_LONGEST_CELL = 100_000_000


@dataclass
class Layout:
    """How a file's first lines split into a table."""

    delimiter: str
    head: list[list[str]]
    header_row: int
    named: bool  # the header holds a wanted column
    declared: bool  # the file opens with Excel's `sep=;`

    @property
    def header(self) -> list[str]:
        return self.head[self.header_row] if self.head else []

    @property
    def regularity(self) -> float:
        """The share of rows, from the header on, that are as wide as it."""
        widths = Counter(len(row) for row in self.head[self.header_row :] if filled(row))
        return widths[len(self.header)] / max(1, widths.total())


def find_layout(source: Source, encoding: str) -> Layout:
    """Choose the delimiter under which the header names a wanted column, or else the rows are most regular."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    with open_text(source, encoding, newline="") as file:
        lines = list(islice(file, HEAD_ROWS))
    declared = re.fullmatch(r'"?sep=([^"\s]|\t)"?[,;\t]*\s*', lines[0], re.IGNORECASE) if lines else None
    layouts = []
    for delimiter in declared[1] if declared else _DELIMITERS:
        try:
            head = list(csv.reader(lines[bool(declared) :], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            raise TextdaError(f"{source.name} has a text of over {_LONGEST_CELL:,} characters. Split it.") from None
        named = named_header(head, source.wanted)
        position = likely_header(head) if named is None else named
        layouts.append(Layout(delimiter, head, position, named is not None, bool(declared)))
    if named_layouts := [layout for layout in layouts if layout.named]:
        return max(named_layouts, key=lambda layout: (-layout.header_row, len(layout.header)))
    return max(layouts, key=lambda layout: (len(layout.header) > 1 and layout.regularity > 0.5, layout.regularity))


def read_delimited(source: Source, encoding: str, layout: Layout) -> Iterator[Rows]:
    delimiter = layout.delimiter if len(layout.header) > 1 else _UNUSED
    literal = delimiter == "\t" and _quotes_are_text(source, encoding)
    if literal:
        source.note("its quotation marks do not enclose cells, so they were read as text, with one row a line.")
    with open_text(source, encoding, newline="") as file:
        if layout.declared:
            next(file)
        *above, header = list(islice(csv.reader(file, delimiter=layout.delimiter), layout.header_row + 1)) or [[]]
        note_title(source, above)
        spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])  # typed as `a, b`
        if spaced:
            header = layout.header
        quoting: Any = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
        reader = csv.reader(file, delimiter=delimiter, strict=True, quoting=quoting, skipinitialspace=spaced)
        lines_above = layout.declared + sum(1 + "".join(row).count("\n") for row in [*above, header])
        for rows in grid_rows(source, header, _checked(source, reader, len(header), lines_above), blank=""):
            yield _unescaped(rows) if header[-2:] == ["predicted_label", "confidence"] else rows


def _checked(source: Source, reader: Any, width: int, lines_above: int) -> Iterator[list[str]]:
    """The reader's rows, stopping at any that would shift or swallow cells."""
    done = short = 0
    try:
        for row in reader:
            if len(row) != width:
                if filled(row[width:]):
                    raise TextdaError(
                        f"{source.name}, line {lines_above + done + 1}: {len(row)} cells under a header of {width}. "
                        f"Put double quotes around a text that holds {reader.dialect.delimiter!r}."
                    )
                short += len(row) < width and filled(row) > 0
            done = reader.line_num
            yield row
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is longer than {_LONGEST_CELL:,} characters, or its quotation mark is never closed."
        else:
            cause = 'a quotation mark opens a cell but does not close it. Write a " inside a quoted cell as "".'
        raise TextdaError(f"{source.name}, line {lines_above + done + 1}: {cause}") from None
    if short:
        source.note(f"{counted(short, 'row')} had fewer cells than the header. The missing cells were left empty.")


def _quotes_are_text(source: Source, encoding: str) -> bool:
    """Spreadsheets quote TSV cells as in CSV, but many programs never quote. True for the second kind."""
    with open_text(source, encoding, newline="") as file:
        reader = csv.reader(file, delimiter="\t", strict=True)
        try:
            if sum(1 for _ in reader) == reader.line_num:
                return False
        except csv.Error:
            return True
        file.seek(0)  # Quotes join some lines. They are stray if every line is a whole row.
        return len({line.count("\t") for line in file if line.strip()}) == 1


def _unescaped(rows: Rows) -> Rows:
    """textda's own output, without the apostrophes that it put before formulas."""
    return Rows({unescape_formula(name): list(map(unescape_formula, cells)) for name, cells in rows.columns.items()})
