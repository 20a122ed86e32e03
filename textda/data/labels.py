"""Labels that a user gives for some target documents."""

from collections.abc import Iterable, Sequence

from textda.data.documents import Documents, label_key
from textda.errors import TextdaError, unknown_name
from textda.text_identity import text_key


def known_class(label: str, classes: Iterable[str], where: str) -> str:
    """The class that `label` names, in the source's spelling."""
    by_key = {label_key(name): name for name in classes}
    if label_key(label) not in by_key:
        raise TextdaError(f"{where}: {unknown_name('class', label, by_key.values())}")
    return by_key[label_key(label)]


def attach_labels(texts: Sequence[str], given: Documents, classes: Sequence[str]) -> tuple[list[str], list[str | None]]:
    """`texts` followed by the given documents that are not among them, and a given label or None for each.

    Texts match whatever their letter case and spacing, since spreadsheets change line ends.
    """
    spelling = {label: known_class(label, classes, "--labelled") for label in set(given.labels or ()) if label}
    labels: dict[str, str] = {}
    extra: dict[str, str] = {}
    for text, label in zip(given.texts, given.labels or (), strict=True):
        key = text_key(text)
        if key and label:
            if labels.setdefault(key, spelling[label]) != spelling[label]:
                raise TextdaError(f"--labelled gives {key[:60]!r} both {labels[key]!r} and {label!r}. Keep one.")
            extra[key] = text
    keys = list(map(text_key, texts))
    for key in keys:
        extra.pop(key, None)
    return [*texts, *extra.values()], [labels.get(key) for key in [*keys, *extra]]
