"""What makes two labels the same class, and how labels that a user gives are matched to classes and texts."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from textda.data.cells import cell_name
from textda.errors import TextdaError, unknown_name
from textda.text_identity import text_key

_WHOLE_NUMBER_AS_DECIMAL = re.compile(r"^(-?(?:0|[1-9][0-9]*))\.00?$")
_NUMBER = re.compile(r"0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]")
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")


def label_key(label: object) -> str:
    """Return a key that is equal for labels of one class.

    They may differ in letter case, spacing or a full stop after the last word, or as 1 and 1.0 do.
    """
    name = unicodedata.normalize("NFKC", cell_name(label)).replace("\ufeff", "").replace("\u200b", "")
    return _WHOLE_NUMBER_AS_DECIMAL.sub(r"\1", _FULL_STOP.sub("", text_key(name)))


def usual_spellings(*groups: Iterable[str]) -> dict[str, str]:
    """Map each label to the usual spelling of its class.

    That is the most frequent one in the first group that has the class, except that 1 always wins over 1.0.
    Alphabetical order breaks ties, so the order of the rows does not matter.
    """
    by_key: dict[str, str] = {}
    spellings = {}
    for group in groups:
        counts = Counter(group)
        for label in sorted(counts, key=lambda name: (bool(_WHOLE_NUMBER_AS_DECIMAL.match(name)), -counts[name], name)):
            spellings[label] = by_key.setdefault(label_key(label), label)
    return spellings


def known_class(label: str, classes: Iterable[str], where: str) -> str:
    """Return the class that `label` names, in the source's spelling, or raise an error that starts with `where`."""
    by_key = {label_key(name): name for name in classes}
    if label_key(label) not in by_key:
        raise TextdaError(f"{where}: {unknown_name('class', label, by_key.values())}")
    return by_key[label_key(label)]


def typed_classes(names: Iterable[str], types: set[type]) -> dict[str, Any]:
    """Map each class's name to the number or truth value that it was read from, if `types` shows that all were such.

    If one was text, or a name spells no such value, all stay names.
    """
    same = {name: name for name in names}
    if types == {bool} and set(same) <= {"True", "False"}:
        return {name: name == "True" for name in same}
    if types and types <= {int, float} and all(map(_NUMBER.fullmatch, same)):
        return {name: json.loads(name) for name in same}
    return same


def attach_labels(
    texts: Sequence[str], given_texts: Sequence[str], given_labels: Sequence[str | None], classes: Sequence[str]
) -> tuple[list[str], list[str | None]]:
    """Return `texts` followed by the given texts that are not among them, and a given label or None for each.

    Texts match whatever their letter case and spacing, since spreadsheets change line ends. A label takes the
    spelling that it has in `classes`, and any other is a new class.
    """
    spelling = usual_spellings(classes, filter(None, given_labels))
    labels: dict[str, str] = {}
    extra: dict[str, str] = {}
    for text, label in zip(given_texts, given_labels, strict=True):
        key = text_key(text)
        if key and label:
            if labels.setdefault(key, spelling[label]) != spelling[label]:
                raise TextdaError(f"--labelled gives {key[:60]!r} both {labels[key]!r} and {label!r}. Keep one.")
            extra[key] = text
    keys = list(map(text_key, texts))
    for key in keys:
        extra.pop(key, None)
    return [*texts, *extra.values()], [labels.get(key) for key in [*keys, *extra]]
