"""What a writer is given."""

from collections.abc import Iterator
from typing import Protocol

from textda.data.readers import Rows


class Table(Protocol):
    """Batches that can be gone through more than once. A batch may lack some of the columns."""

    @property
    def names(self) -> list[str]: ...

    def __iter__(self) -> Iterator[Rows]: ...


def column(rows: Rows, name: str) -> list:
    """A batch's values for a column of the table, which are None if it lacks the column."""
    return rows.columns.get(name) or [None] * len(rows)
