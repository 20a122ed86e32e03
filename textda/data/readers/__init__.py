"""Every input, whatever its format, as batches of named columns."""

import gzip
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from textda.data.readers.decoding import encoding_of
from textda.data.readers.delimited import find_layout, read_delimited
from textda.data.readers.jsonlines import read_json_lines, starts_with_record
from textda.data.readers.rows import Rows, Source
from textda.data.readers.textfiles import read_folder, read_lines
from textda.errors import TextdaError

__all__ = ["Location", "Rows", "locate", "locate_all", "read_rows"]

Location: TypeAlias = str | os.PathLike[str]

_DELIMITED = {".csv", ".tsv", ".tab"}
_JSON_LINES = {".jsonl", ".ndjson", ".json"}
_WORKBOOKS = {".xlsx", ".xlsm"}
_UNDECLARED = {"", ".txt", ".text", ".dat"}  # the content tells what these are


def read_rows(source: Location, wanted: Sequence[str] = (), notes: list[str] | None = None) -> Iterator[Rows]:
    """Read a table in batches of bounded size. Later batches may hold other columns than the first.

    Parameters
    ----------
    source : str or path
        A file, a folder, `book.xlsx#sheet`, `dataset#split`, `hf:owner/name[:split]`, or `-` for standard input.
    wanted : sequence of str
        Columns that the caller will look for, the main one first. They help to find the header and the delimiter.
    notes : list of str, optional
        Receives what the user should know, such as rows that were skipped.
    """
    found = replace(locate(source), wanted=wanted, notes=[] if notes is None else notes)
    empty = True
    try:
        for rows in _read(found):
            empty = False
            yield rows
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise TextdaError(f"{found.name} is cut short or is not a gzip file ({error}).") from None
    if empty:
        raise TextdaError(f"{found.name} is empty: it has no rows of data.")


def locate(source: Location) -> Source:
    """Check that an input exists, without reading it."""
    name = os.fspath(source)
    if name == "-":
        return Source("standard input", Path(name))
    if name.startswith("hf:"):
        return Source(name, Path(name))
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - unlike Path's, it leaves an unknown ~user alone
    if name and path.exists():
        return Source(name, path.absolute() if path == Path("-") else path)
    whole, _, part = str(path).rpartition("#")
    if whole and Path(whole).exists() and (Path(whole).suffix.lower() in _WORKBOOKS or _is_dataset(Path(whole))):
        return Source(name, Path(whole), part)
    hint = f" For a dataset on the Hugging Face hub, write hf:{name}." if re.fullmatch(r"[\w-]+/[\w:-]+", name) else ""
    raise TextdaError(f"There is no file or folder {name!r}.{hint}")


def locate_all(sources: Sequence[Location]) -> list[Source]:
    if [os.fspath(source) for source in sources].count("-") > 1:
        raise TextdaError("Standard input (-) can be only one of the inputs.")
    return [locate(source) for source in sources]


def _is_dataset(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("dataset_dict.json", "state.json"))


def _read(source: Source) -> Iterator[Rows]:
    if source.name.startswith("hf:") or _is_dataset(source.path):
        from textda.data.readers.arrow import read_hub_dataset, read_saved_dataset

        yield from (read_hub_dataset if source.name.startswith("hf:") else read_saved_dataset)(source)
    elif source.path == Path("-") or not (source.path.is_file() or source.path.is_dir()):
        with _copy_of_stream(source.path) as copy:
            yield from _read_file(replace(source, path=copy))
    else:
        yield from (read_folder if source.path.is_dir() else _read_file)(source)


@contextmanager
def _copy_of_stream(path: Path) -> Iterator[Path]:
    """Standard input or a pipe as a temporary file, since readers go over their input more than once."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with nullcontext(sys.stdin.buffer) if path == Path("-") else path.open("rb") as stream, copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        yield copy


def _read_file(source: Source) -> Iterator[Rows]:
    if source.path.stat().st_size == 0:
        return iter(())
    if source.path.suffix.lower() == ".parquet":
        from textda.data.readers.arrow import read_parquet

        return read_parquet(source)
    if source.path.suffix.lower() in _WORKBOOKS:
        from textda.data.readers.excel import read_workbook

        return read_workbook(source)
    return _read_text(source, Path(source.path.name.lower().removesuffix(".gz")).suffix)


def _read_text(source: Source, suffix: str) -> Iterator[Rows]:
    if suffix not in _DELIMITED | _JSON_LINES | _UNDECLARED:
        raise TextdaError(
            f"{source.name}: {suffix} files cannot be read. Save it as .csv, .tsv, .jsonl or .txt "
            "(each may be gzipped), or as .xlsx or .parquet."
        )
    encoding = encoding_of(source)
    if encoding == "cp1252":
        source.note("read as Windows-1252. If accented letters come out wrong, save it as UTF-8.")
    if suffix in _JSON_LINES or (suffix in _UNDECLARED and starts_with_record(source, encoding)):
        return read_json_lines(source, encoding)
    layout = find_layout(source, encoding)
    is_table = layout.named and (layout.regularity > 0.5 if len(layout.header) > 1 else layout.header_row == 0)
    if suffix in _DELIMITED or is_table:
        return read_delimited(source, encoding, layout)
    if not suffix:
        source.note("found no header that names the text column, so each line is one document.")
    return read_lines(source, encoding)
