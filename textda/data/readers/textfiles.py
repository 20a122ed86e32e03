"""Plain text: one document a line, or a folder with one document a file."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from textda.data.cells import plain
from textda.data.readers.decoding import encoding_of, open_text
from textda.data.readers.rows import Rows, Source, batched, counted
from textda.errors import TextdaError

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "icon\r"}
_TABLES = {".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx"}
_NOT_TEXT = {
    ".doc",
    ".docx",
    ".odt",
    ".rtf",
    ".pdf",
    ".xls",
    ".pptx",
    ".zip",
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".model",
}


def read_lines(source: Source, encoding: str) -> Iterator[Rows]:
    """Line n is row n, so a blank line is an empty text. Blank lines at the end are dropped."""
    with open_text(source, encoding) as file:
        for batch in batched(_lines(file)):
            yield Rows({"text": batch})


def _lines(file: Iterable[str]) -> Iterator[tuple[int, str]]:
    blank = 0
    for line in file:
        if line.isspace():
            blank += 1
            continue
        if blank:
            yield from ((0, "") for _ in range(blank))
            blank = 0
        yield len(line), line.removesuffix("\n")


def read_folder(source: Source) -> Iterator[Rows]:
    """Each file is a document, and the subfolder that holds it is its label."""
    labelled = any(entry.is_dir() for entry in _entries(source.path))
    for batch in batched(_documents(source)):
        files, texts, labels = map(list, zip(*batch, strict=True))
        yield Rows({"file": files, "text": texts} | ({"label": labels} if labelled else {}))


def _documents(source: Source) -> Iterator[tuple[int, tuple[str, str, str | None]]]:
    skipped = []
    for path in _files(source.path, frozenset()):
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if suffix in _TABLES and path.parent == source.path and not any(map(Path.is_dir, _entries(source.path))):
            raise TextdaError(
                f"{source.name} holds tables, such as {path.name}, but a folder is read as one document a file. "
                f"Name the tables themselves, as in {source.path / ('*' + path.suffix)}."
            )
        if suffix in _TABLES | _NOT_TEXT:
            skipped.append(path.name)
            continue
        document = Source(str(path), path)
        with open_text(document, encoding_of(document)) as file:
            text = file.read()
        parts = [plain(part) for part in path.relative_to(source.path).parts]
        yield len(text), ("/".join(parts), text, parts[0] if len(parts) > 1 else None)
    if skipped:
        source.note(f"skipped {counted(len(skipped), 'file')} in other formats than plain text, such as {skipped[0]}.")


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
