"""What every reader is given, and what it yields."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

BATCH_ROWS = 20_000
BATCH_CHARACTERS = 8_000_000

T = TypeVar("T")


@dataclass
class Rows:
    """Consecutive rows of a table.

    Attributes
    ----------
    columns : dict of str to list
        The values by column. CSV gives strings; other formats keep their types, with None for a missing value.
    records : list of dict or None
        The rows of JSON Lines as they stood, so that they can be written back unchanged.
    arrow : pyarrow.Table or None
        The same for Parquet and datasets.
    """

    columns: dict[str, list]
    records: list[dict] | None = None
    arrow: Any = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), self.records or ()))


@dataclass
class Source:
    """One input.

    Attributes
    ----------
    name : str
        What messages call it.
    path : Path
    part : str or None
        The sheet or split named after `#`.
    wanted : sequence of str
        Columns that the caller will look for. They help to find the header.
    notes : list of str
        Collects what the user should know about how it was read.
    """

    name: str
    path: Path
    part: str | None = None
    wanted: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        self.notes.append(f"{self.name}: {text}")


def batched(sized_items: Iterable[tuple[int, T]]) -> Iterator[list[T]]:
    """Group (characters, item) pairs into lists of items, bounded both in number and in characters."""
    batch: list[T] = []
    characters = 0
    for size, item in sized_items:
        batch.append(item)
        characters += size
        if len(batch) >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
