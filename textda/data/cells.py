"""Turn a table's values into text, and make text safe for a spreadsheet or a terminal."""

import datetime
import json
import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"'*(?:[\t\r]|[\s\x00]*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r" *[+-](?:[0-9]+(?:[.,][0-9]+)*\.?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%? *")


def cell_text(value: object) -> str:
    """Return a value as a person would type it. A missing value (None, NaN) is the empty text."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if type(value) is float or type(value) is int:
        return repr(value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value)


def cell_texts(values: list) -> list[str]:
    """Apply `cell_text` to a whole column."""
    return values if set(map(type, values)) == {str} else list(map(cell_text, values))


def cell_name(value: object) -> str:
    """Return a value as a name. The number 1.0 is "1", since pandas turns whole numbers to floats at the first gap."""
    return cell_text(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def plain(text: str) -> str:
    """Return `text` with the characters that would steer a terminal made visible. Tabs and line feeds stay."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Numbers such as -1 are left alone."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def escape_formulas(texts: list[str]) -> list[str]:
    """Apply `escape_formula` to a whole column."""
    return [text if text[:1].isalnum() else escape_formula(text) for text in texts]


def unescape_formula(text: str) -> str:
    """Undo `escape_formula`."""
    return text[1:] if text.startswith("'") and escape_formula(text[1:]) == text else text
