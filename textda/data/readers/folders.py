"""Read a folder: either one document a file, or one table that Spark, Dask or Arrow wrote in parts."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from textda.data.cells import plain
from textda.data.readers.decoding import UTF_8, encoding_of, open_text
from textda.data.readers.rows import Input, RecordColumns, Rows, batched, counted, format_suffix
from textda.errors import TextdaError

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "icon\r", "_success"}
_PARQUET = {".parquet", ".parq", ".pq"}
_TABLES = {".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", *_PARQUET}
_NOT_TEXT = {
    *(".doc", ".docx", ".odt", ".rtf", ".pdf", ".xls", ".pptx", ".zip"),
    *(".png", ".jpg", ".jpeg", ".gif", ".model", ".arrow", ".orc", ".avro"),
}
_SPARK_PART = re.compile(r"part-[0-9]{5}")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_folder(source: Input, read_file: Callable[[Input], Iterator[Rows]]) -> Iterator[Rows]:
    """Read a folder of either kind. `read_file` reads one part of a table."""
    files = list(_files(source.path, frozenset()))
    # Spark and Arrow keep their markers, logs and unfinished parts under names that start with an underscore.
    data = [path for path in files if not any(part.startswith("_") for part in path.relative_to(source.path).parts)]
    parts = [path for path in data if _SPARK_PART.match(path.name) or is_parquet(path)]
    if parts and 2 * len(parts) >= len(data):
        if (source.path / "_delta_log").is_dir():
            raise TextdaError(f"{source.name} is a Delta table, whose files keep deleted rows. Export it as Parquet.")
        others = f", and skipped {counted(len(data) - len(parts), 'other file')}" if len(data) > len(parts) else ""
        source.note(f"read {counted(len(parts), 'file')} as one table{others}.")
        return _read_parts(source, parts, read_file)
    return _read_documents(source, files)


def is_parquet(path: Path) -> bool:
    """Tell a Parquet file by its extension or, as Hive and Athena give none, by its first bytes."""
    if path.suffix:
        return path.suffix.lower() in _PARQUET
    with path.open("rb") as file:
        return file.read(5) == b"PAR1\x15"


def _read_parts(source: Input, parts: list[Path], read_file: Callable[[Input], Iterator[Rows]]) -> Iterator[Rows]:
    """Read the parts in order. A folder named `key=value` adds that column, as text, to the parts inside it."""
    for path in sorted(parts, key=lambda path: re.sub("[0-9]+", lambda number: number[0].zfill(20), str(path))):
        pairs = [folder.split("=", 1) for folder in path.relative_to(source.path).parts[:-1] if "=" in folder]
        partition = {unquote(key): None if value == _NULL_PARTITION else unquote(value) for key, value in pairs}
        for rows in read_file(replace(source, name=str(path), path=path)):
            if rows.records is None:
                added = {key: [value] * len(rows) for key, value in partition.items() if key not in rows.columns}
                yield replace(rows, columns={**rows.columns, **added})
            else:
                assert isinstance(rows.columns, RecordColumns)
                columns = RecordColumns([partition | record for record in rows.columns.records])
                yield Rows(columns, [partition | record for record in rows.records])


def _read_documents(source: Input, files: list[Path]) -> Iterator[Rows]:
    """Read each file as a document, whose label is the subfolder that holds it."""
    labelled = any(entry.is_dir() for entry in _entries(source.path))
    tables = [path for path in files if format_suffix(path) in _TABLES]
    documents = [path for path in files if format_suffix(path) not in _TABLES | _NOT_TEXT]
    if tables and not (labelled and documents):
        raise TextdaError(
            f"{source.name} holds tables, such as {tables[0].name}, but a folder is read as one document a file. "
            f"Name the tables themselves, as in {tables[0].with_name('*' + tables[0].suffix)}."
        )
    for batch in batched(_documents(source, documents)):
        names, texts, labels = map(list, zip(*batch, strict=True))
        yield Rows({"file": names, "text": texts} | ({"label": labels} if labelled else {}))
    if skipped := sorted(set(files) - set(documents)):
        example = skipped[0].name
        source.note(f"skipped {counted(len(skipped), 'file')} in other formats than plain text, such as {example}.")


def _documents(source: Input, files: list[Path]) -> Iterator[tuple[int, tuple[str, str, str | None]]]:
    encodings: Counter[str] = Counter()
    for path in files:
        document = replace(source, name=str(path), path=path)
        encoding = encoding_of(document)
        encodings[encoding] += 1
        with open_text(document, encoding) as file:
            text = file.read()
        parts = [plain(part) for part in path.relative_to(source.path).parts]
        yield len(text), ("/".join(parts), text, parts[0] if len(parts) > 1 else None)
    if others := [f"{counted(count, 'file')} as {name}" for name, count in encodings.most_common() if name != UTF_8]:
        source.note(f"read {', '.join(others)}. If letters come out wrong, name the encoding with --encoding.")


def _files(folder: Path, above: frozenset[str]) -> Iterator[Path]:
    real = os.path.realpath(folder)
    if real in above:  # a link back up the tree
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _files(entry, above | {real})
        elif entry.is_file():
            yield entry


def _entries(folder: Path) -> list[Path]:
    visible = (entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$")))
    return sorted((entry for entry in visible if entry.name.lower() not in _SYSTEM_FILES), key=lambda path: path.name)
