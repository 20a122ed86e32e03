"""JSON Lines: one object a line."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from textda.data.readers.decoding import open_text
from textda.data.readers.rows import Rows, Source, batched
from textda.errors import TextdaError

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json_lines(source: Source, encoding: str) -> Iterator[Rows]:
    with open_text(source, encoding) as file:
        for batch in batched(_records(source, file)):
            verbatim, records = zip(*batch, strict=True)
            names = dict.fromkeys(chain.from_iterable(records))
            yield Rows({name: [record.get(name) for record in records] for name in names}, records=list(verbatim))


def starts_with_record(source: Source, encoding: str) -> bool:
    """Whether the first line is a JSON object."""
    with open_text(source, encoding) as file:
        try:
            return next(_records(source, file), None) is not None
        except TextdaError:
            return False


def _records(source: Source, lines: Iterable[str]) -> Iterator[tuple[int, tuple[dict, dict]]]:
    """Each line's size and its object, both verbatim and without halves of characters (as in a truncated emoji)."""
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if number == 1 and line.startswith("["):
            raise TextdaError(f"{source.name} is one JSON array. Save it as JSON Lines, with one object on each line.")
        try:
            record = whole = decode(line.lstrip("\ufeff"))
            if not isinstance(record, dict):
                raise ValueError("it holds another kind of value")
            if "\\" in line and _SURROGATE.search(line):
                whole = json.loads(json.dumps(record, ensure_ascii=False).encode("utf-8", "replace"))
        except (ValueError, RecursionError) as error:
            raise TextdaError(
                f"{source.name}, line {number}: not a JSON object ({getattr(error, 'msg', error)}). "
                'JSON Lines has one on each line, such as {"text": "...", "label": "..."}.'
            ) from None
        yield len(line), (record, whole)
