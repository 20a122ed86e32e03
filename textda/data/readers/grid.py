"""From a grid of cells, as in CSV or a sheet, to named columns: find the header, and drop what is not data."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from textda.data.cells import cell_text
from textda.data.readers.rows import Rows, Source, batched, counted

HEAD_ROWS = 60  # the header is looked for in so many rows


def name_key(name: str) -> str:
    """Column names match whatever their letter case and spacing."""
    return " ".join(name.replace("\ufeff", "").split()).casefold()


def filled(row: Sequence) -> int:
    """The number of cells that are not blank."""
    return sum(1 for cell in row if cell_text(cell).strip())


def named_header(head: Sequence[Sequence], wanted: Sequence[str]) -> int | None:
    """The position of the row that names a wanted column, if there is one."""
    keys = set(map(name_key, wanted))
    naming = [keys.intersection(name_key(cell_text(cell)) for cell in row) for row in head]
    for position, names in enumerate(naming):
        if not names:
            continue
        # "text" may also be a mere value, in a table whose header stands higher up.
        as_wide = sum(filled(row) >= max(2, filled(head[position])) for row in head[:position])
        if len(names) > 1 or as_wide == 0 or (as_wide == 1 and names not in naming[position + 1 :]):
            return position
    return None


def likely_header(head: Sequence[Sequence]) -> int:
    """The position of the first row that is about as full as most: a title fills less."""
    widths = [filled(row) for row in head]
    usual = Counter(width for width in widths if width).most_common(1)
    return next((position for position, width in enumerate(widths) if usual and 2 * width > usual[0][0]), 0)


def unique_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """`names`, with _2, _3 and so on after a repeated or taken one."""
    names = list(names)
    used, unique = set(taken), []
    reserved = used.union(names)
    for name in names:
        new, number = name, 1
        while new in used or (number > 1 and new in reserved):
            number += 1
            new = f"{name}_{number}"
        used.add(new)
        unique.append(new)
    return unique


def note_title(source: Source, above: Sequence[Sequence]) -> None:
    if titles := sum(1 for row in above if filled(row)):
        source.note(f"skipped {counted(titles, 'row')} above the header.")


def grid_rows(source: Source, header: Sequence, body: Iterable[Sequence], blank: str | None) -> Iterator[Rows]:
    """Batches of the rows under `header`. Short rows are filled with `blank`."""
    titles = [cell_text(cell).replace("\ufeff", "").strip() for cell in header]
    for title, times in Counter(filter(None, titles)).items():
        if times > 1:
            source.note(f"{times} columns are named {title!r}. The first keeps that name, and the others get a number.")
    for batch in batched(_data_rows(source, header, body)):
        columns = list(zip_longest(*batch, fillvalue=blank))
        columns += [(blank,) * len(batch)] * (len(titles) - len(columns))
        given = titles + [""] * (len(columns) - len(titles))
        names = unique_names(title or f"column_{number}" for number, title in enumerate(given, 1))
        kept = zip(names, given, columns, strict=True)
        yield Rows({name: list(values) for name, title, values in kept if title or filled(values)})


def _data_rows(source: Source, header: Sequence, body: Iterable[Sequence]) -> Iterator[tuple[int, Sequence]]:
    one_column = len(header) == 1
    empty = repeated = waiting = 0
    for row in body:
        try:
            content = "".join(row)
        except TypeError:
            content = "".join(map(cell_text, row))
        # In a single column, a cell that is present but empty is an empty text.
        if (not content.strip() and not (one_column and row and row[0] is not None)) or content == "```":
            waiting += 1
        elif row == header and not one_column:
            repeated += 1
        else:
            empty, waiting = empty + waiting, 0  # empty rows at the end are not worth a note
            yield len(content), row
    if empty:
        source.note(f"skipped {counted(empty, 'empty row')}.")
    if repeated:
        source.note(f"skipped {counted(repeated, 'repeat')} of the header.")
