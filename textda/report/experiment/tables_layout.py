"""Fit a table to a width: turn it, or cut it into blocks of columns."""

import textwrap
from dataclasses import replace

from rich.cells import cell_len

from textda.data.cells import plain
from textda.report.experiment.tables import Table

GAP = 2  # between columns; the best entry's mark takes one more


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


def column_widths(table: Table) -> list[int]:
    return [max(cell_len(one_line(entry.text)) for entry in column) for column in zip(*table.rows, strict=True)]


def fitted(table: Table, width: int, may_turn: bool = True) -> list[Table]:
    """Blocks of at most `width` characters that repeat the first column: the fewest, with the table turned or not."""
    options = [_blocks(each, width) for each in ([table, table.transposed()] if may_turn else [table])]
    return min(options, key=len)


def _blocks(table: Table, width: int) -> list[Table]:
    longest = width // 2 - GAP - 1
    rows = [[replace(entry, text=shortened(entry.text, longest)) for entry in row] for row in table.rows]
    table = replace(table, rows=rows)
    widths = [each + GAP + 1 for each in column_widths(table)]
    blocks = [[0]]
    for column in range(1, len(widths)):
        if len(blocks[-1]) > 1 and sum(widths[each] for each in [*blocks[-1], column]) - GAP > width:
            blocks.append([0])
        blocks[-1].append(column)
    return [replace(table, rows=[[row[column] for column in block] for row in table.rows]) for block in blocks]


def shortened(text: str, longest: int) -> str:
    """Long names tend to differ at their ends, so the middle goes."""
    text, keep = one_line(text), (longest - 3) // 2
    return text if len(text) <= longest else f"{text[:keep]}...{text[-keep:]}"


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(one_line(text), width, break_long_words=False, break_on_hyphens=False)
