"""Write labelled rows in the format that a path's extension names: whole or not at all, in constant memory."""

import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from textda.atomic import atomic_path
from textda.data.readers import Location, Rows, locate
from textda.data.readers.grid import unique_names
from textda.data.writers import WRITERS
from textda.errors import TextdaError


def check_output(path: Location, inputs: Iterable[Location] = ()) -> None:
    """Refuse, before any long work, an output that cannot be written or that would change an input."""
    if os.fspath(path) == "-":
        return
    output = Path(path).resolve()
    if output.exists() and not output.is_file():
        raise TextdaError(f"The output {path} is {'a folder' if output.is_dir() else 'not a plain file'}. Name a file.")
    for source in map(locate, inputs):
        if source.path.exists() and output.exists() and output.samefile(source.path):
            raise TextdaError(f"The output {path} is also an input, and would be overwritten. Choose another name.")
        if source.path.is_dir() and source.path.resolve() in output.parents:
            raise TextdaError(f"The output {path} lies in the input {source.name}. Choose another folder.")
    folder = next(parent for parent in output.parents if parent.exists())
    if not folder.is_dir():
        raise TextdaError(f"Cannot write {path}: {folder} is a file, not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK) or (output.exists() and not os.access(output, os.W_OK)):
        raise TextdaError(f"Cannot write {path}: it or its folder is read-only. Choose another place.")


def check_table_format(path: Location) -> str:
    """The extension that decides the format of `path`. Standard output, `-`, is CSV."""
    name = Path(path).name.lower()
    for extension in WRITERS:
        if name.endswith(extension) or os.fspath(path) == "-":
            return extension
    raise TextdaError(f"Cannot tell the format of {path}. End its name in one of {', '.join(WRITERS)}, or give -.")


@contextmanager
def table_writer(path: Location) -> Iterator[Callable[[Rows, dict[str, list]], None]]:
    """Yield `write(rows, added)`, which takes a batch and the columns to put after its own.

    The table has every column of every batch, so batches wait in a temporary file until the block ends. An input
    column with the name of an added one is kept as `input_NAME`.
    """
    write_format = WRITERS[check_table_format(path)]
    if os.fspath(path) == "-":
        with tempfile.TemporaryFile() as file:
            table = _WaitingTable(file)
            yield table.add
            write_format(None, table)
    else:
        with atomic_path(path) as partial, tempfile.TemporaryFile(dir=partial.parent) as file:
            table = _WaitingTable(file)
            yield table.add
            write_format(partial, table)


class _WaitingTable:
    """Batches in a private, nameless file. Each pass over it yields them under their final column names."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.batches = file, 0
        self.own: dict[str, None] = {}
        self.added: dict[str, None] = {}

    def add(self, rows: Rows, added: dict[str, list]) -> None:
        self.own |= dict.fromkeys(rows.columns)
        self.added |= dict.fromkeys(added)
        pickle.dump((rows, added), self.file)
        self.batches += 1

    @property
    def names(self) -> list[str]:
        renamed = self._renamed()
        return [renamed.get(name, name) for name in self.own] + list(self.added)

    def _renamed(self) -> dict[str, str]:
        clashes = [name for name in self.own if name in self.added]
        return dict(zip(clashes, unique_names((f"input_{name}" for name in clashes), self.own), strict=True))

    def __iter__(self) -> Iterator[Rows]:
        renamed = self._renamed()

        def with_new_names(values: dict) -> dict:
            return {renamed.get(name, name): value for name, value in values.items()} if renamed else values

        self.file.seek(0)
        for _ in range(self.batches):
            rows, added = pickle.load(self.file)
            rows.columns = with_new_names(rows.columns) | added
            if rows.records is not None:
                rows.records = list(map(with_new_names, rows.records))
                for name, values in added.items():
                    for record, value in zip(rows.records, values, strict=True):
                        record[name] = value
            if rows.arrow is not None:
                rows.arrow = rows.arrow.rename_columns([renamed.get(name, name) for name in rows.arrow.column_names])
            yield rows
