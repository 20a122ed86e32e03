"""Read JSON Lines as a stream, and any other JSON file whole."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from textda.data.readers.annotation_tools import flatten_label_studio_task
from textda.data.readers.decoding import open_text
from textda.data.readers.grid import name_key
from textda.data.readers.rows import Input, RecordColumns, Rows, batched
from textda.errors import TextdaError

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SPACE = re.compile(r"(?:[\s\ufeff]|```[a-z]*)*")  # a Markdown fence may have been copied with the data
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:')
_DECODER = json.JSONDecoder(strict=False)


def read_json(source: Input, encoding: str) -> Iterator[Rows]:
    """Read one row from each JSON object."""
    with open_text(source, encoding) as file:
        for batch in batched(_records(source, file)):
            verbatim, readable = zip(*batch, strict=True)
            yield Rows(RecordColumns(list(map(flatten_label_studio_task, readable))), records=list(verbatim))


def looks_like_json(start: str) -> bool:
    """Tell whether a text opens with a JSON object, or with an array of them."""
    return bool(_JSON_START.match(start))


def _records(source: Input, file: IO[str]) -> Iterator[tuple[int, tuple[dict, dict]]]:
    """Yield each record's size, and the record both verbatim and without halves of characters (as in a cut emoji)."""
    lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
    number, first = next(lines, (1, ""))
    if not (first.strip().startswith("{") and first.strip().endswith("}")):
        yield from _whole_file(source, first + file.read(), number)
    elif (second := next(lines, None)) is None:
        yield from _whole_file(source, first, number)
    else:
        for number, line in chain([(number, first), second], lines):  # noqa: B020
            try:
                record = _DECODER.decode(line.lstrip("\ufeff"))
            except (ValueError, RecursionError) as error:
                raise _not_an_object(source, number, error) from None
            if not isinstance(record, dict):
                raise _not_an_object(source, number, "it holds another kind of value")
            yield len(line), (record, _mended(record) if "\\" in line and _SURROGATE.search(line) else record)


def _whole_file(source: Input, text: str, first_line: int) -> Iterator[tuple[int, tuple[dict, dict]]]:
    """As `_records`, for an array, for one object that holds a table, or for objects that span several lines each."""
    values, position = [], 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise _not_an_object(source, first_line + getattr(error, "lineno", 1) - 1, error) from None
        values.append(value)
    if len(values) == 1 and isinstance(values[0], dict):
        values = _table_in(values[0], source)
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    has_surrogates = bool(_SURROGATE.search(text))
    for number, item in enumerate(items, 1):
        record = {"text": item} if isinstance(item, str) else item
        if not isinstance(record, dict) or (len(values) > 1 and isinstance(values[0], list) and record is not item):
            raise TextdaError(f'{source.name}, item {number}: not a JSON object such as {{"text": "...", "label": 1}}.')
        yield len(text) // len(items), (record, _mended(record) if has_surrogates else record)


def _table_in(whole: dict, source: Input) -> list:
    """Return the records in a file's only object: those of a layout of pandas' `to_json`, or else the object itself."""
    wanted = set(map(name_key, source.wanted))
    named = [value for key, value in whole.items() if name_key(key) in wanted]
    values = list(whole.values())
    if named and all(isinstance(value, dict) for value in values):  # {column: {index: value}}
        return [{key: column.get(index) for key, column in whole.items()} for index in dict.fromkeys(chain(*values))]
    if named and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):  # {column: [value]}
        return [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]
    if named or flatten_label_studio_task(whole) is not whole:
        return [whole]
    names, rows = whole.get("columns"), whole.get("data")
    if _is_list_of(list, rows) and isinstance(names, list) and {len(row) for row in whole["data"]} == {len(names)}:
        return [dict(zip(map(str, names), row, strict=True)) for row in whole["data"]]
    if _is_list_of(dict, values):  # {index: record}
        return [{"index": index} | record for index, record in whole.items()]
    tables = [value for value in values if _is_list_of(dict, value)]  # as in {"data": [record]}
    return tables[0] if len(tables) == 1 else [whole]


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _mended(record: dict) -> dict:
    return json.loads(json.dumps(record, ensure_ascii=False).encode("utf-8", "replace"))


def _not_an_object(source: Input, line: int, cause: object) -> TextdaError:
    return TextdaError(
        f"{source.name}, line {line}: not a JSON object ({getattr(cause, 'msg', cause)}). "
        'Give objects such as {"text": "...", "label": "..."}, one on each line or all in one array.'
    )
