"""CSV, TSV and JSON Lines, in UTF-8."""

import gzip
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from textda.data.cells import cell_text, cell_texts, escape_formulas, plain
from textda.data.writers.table import Table, column


def write_delimited(path: Path | None, table: Table, delimiter: str, gzipped: bool = False) -> None:
    names = table.names
    with _output(path, gzipped) as write:
        write(_lines([[name] for name in names], delimiter))
        for rows in table:
            write(_lines([column(rows, name) for name in names], delimiter))


def _lines(columns: list[list], delimiter: str) -> str:
    """As `csv.writer` would write them, which takes three times as long."""
    cells = [_quoted(escape_formulas(cell_texts(values)), delimiter) for values in columns]
    return "\r\n".join(map(delimiter.join, zip(*cells, strict=True))) + "\r\n"


def _quoted(texts: list[str], delimiter: str) -> list[str]:
    return [
        '"' + text.replace('"', '""') + '"'
        if delimiter in text or '"' in text or "\n" in text or "\r" in text
        else text
        for text in texts
    ]


def write_json_lines(path: Path, table: Table, gzipped: bool = False) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=cell_text).encode
    with _output(path, gzipped) as write:
        for rows in table:
            by_row = zip(*rows.columns.values(), strict=True)
            records = rows.records or (dict(zip(rows.columns, row, strict=True)) for row in by_row)
            write("".join(encode(record) + "\n" for record in records))


@contextmanager
def _output(path: Path | None, gzipped: bool) -> Iterator[Callable[[str], object]]:
    """A function that writes text to a file, or to standard output for None."""
    if path is None:
        if sys.stdout.isatty():
            yield lambda text: sys.stdout.write(plain(text.replace("\r\n", "\n")))
        else:
            yield lambda text: sys.stdout.buffer.write(_encoded(text))
        sys.stdout.flush()
        return
    with path.open("wb") as file:
        if gzipped:
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
                yield lambda text: packed.write(_encoded(text))
        else:
            yield lambda text: file.write(_encoded(text))


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # half a character becomes its JSON escape
