"""Tables as plain text for a terminal."""

from rich.cells import cell_len

from textda.report.rendering.table import GAP, ORACLE_MARK, Table, TableDocument
from textda.report.rendering.text import wrapped

LEAST_WIDTH = 40


def terminal_document(document: TableDocument, width: int) -> str:
    """Lay the document out in lines of at most `width` characters."""
    width = max(width, LEAST_WIDTH)
    parts = [wrapped(document.title, width)]
    for table in document.tables:
        parts += [wrapped(table.title, width), *map(_block, table.fitted(width))]
    return "\n\n".join([*parts, "\n".join(wrapped(note, width) for note in document.notes)])


def _block(table: Table) -> str:
    widths, lines = table.column_widths(), []
    for name, *entries in table.rows:
        cells = [name.text + " " * (widths[0] - cell_len(name.text))]
        for entry, width in zip(entries, widths[1:], strict=True):
            mark = "*" if entry.best else ORACLE_MARK if entry.oracle else " "
            cells.append(" " * (width - cell_len(entry.text)) + entry.text + mark)
        lines.append((" " * GAP).join(cells))
    return "\n".join(line.rstrip() for line in [lines[0], "-" * cell_len(lines[0]), *lines[1:]])
