"""Read the label in a cell, which may hold a list, an object or a spreadsheet's error instead of a plain name."""

import ast
import json
import re
import warnings
from collections.abc import Mapping

from textda.data.cells import cell_name, cell_text
from textda.data.labels import label_key

_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|DIV/0!|NAME\?|(?:NULL|NUM|REF|VALUE|SPILL|CALC|ERROR)!)")
_UNCALCULATED_FORMULA = re.compile(r"=(?:[A-Za-z_][\w.]*\(.*\)|(?:.+!)?\$?[A-Z]{1,3}\$?[0-9]+)", re.DOTALL)
_SEPARATORS = re.compile(r"[#|;,\n]")
_SEPARATORS_IN_NAMES = re.compile(r"[/&+]")  # as in CI/CD and R&D


def read_labels(values: list) -> list[str | None]:
    """Return each cell's label, or None if it has none. Several labels come back as the text of a JSON list."""
    if set(map(type, values)) <= {str, int, type(None)}:
        by_value = {value: _label(value) for value in set(values)}
        return [by_value[value] for value in values]
    return list(map(_label, values))


def combinations(counts: Mapping[str, int]) -> set[str]:
    """Return those of the counted labels that seem to be several labels in one.

    These are lists, and names such as `billing#login` whose parts are all classes too or that occur in two orders.
    With `/`, `&` or `+`, which also occur in real names, the whole must be rarer than each of its parts.
    """
    sizes: dict[str, int] = {}
    for label, count in counts.items():
        sizes[label_key(label)] = sizes.get(label_key(label), 0) + count
    found = set()
    for label in counts:
        parts, name_parts = _parts(_SEPARATORS, label), _parts(_SEPARATORS_IN_NAMES, label)
        if (
            len(_names(label)) > 1
            or (len(parts) > 1 and (all(part in sizes for part in parts) or _mirrored(label) in sizes))
            or (len(name_parts) > 1 and all(sizes.get(part, 0) > sizes[label_key(label)] for part in name_parts))
        ):
            found.add(label)
    return found


def _parts(separators: re.Pattern[str], label: str) -> set[str]:
    return set(map(label_key, separators.split(label))) - {""}


def _mirrored(label: str) -> str | None:
    """Return the key of `b#a` for `a#b`."""
    pieces = re.split(rf"(\s*{_SEPARATORS.pattern}\s*)", label)
    return label_key("".join(reversed(pieces))) if len(pieces) == 3 else None


def _label(value: object) -> str | None:
    names = list({label_key(name): name for name in _names(value)}.values())
    return cell_text(names) if len(names) > 1 else next(iter(names), None)


def _names(value: object) -> list[str]:
    """Return the names of all the classes that a value holds."""
    if isinstance(value, str):
        value = _parsed(value.strip())
    if isinstance(value, dict):
        for key in ("choices", "labels", "label", "name", "value"):
            if key in value:
                return _names(value[key])
        if len(value) > 1 and all(isinstance(score, int | float | None) for score in value.values()):
            return [cell_name(name) for name, score in value.items() if (score or 0) >= 0.5]  # spaCy's `cats`
        return [name for key, item in value.items() for name in _names(key if item is True else item)]
    if isinstance(value, list | tuple | set):
        return [name for item in value for name in _names(item)]
    name = cell_name(value)
    return [] if not name or _SPREADSHEET_ERROR.fullmatch(name) or _UNCALCULATED_FORMULA.fullmatch(name) else [name]


def _parsed(text: str) -> object:
    """Return the list or object that a text spells in JSON or as Python and NumPy print it, or else the text."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # about backslashes
            return ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", text))  # NumPy prints no commas
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
