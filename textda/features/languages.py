"""Identify the language of a text, with CLD2. A language is named by its ISO 639 code."""

import re
from collections import Counter
from collections.abc import Sequence

ENGLISH = "en"
READ_CHARACTERS, SAMPLED_TEXTS = 400, 2_000
ENOUGH_TEXTS, ENOUGH_SHARE = 10, 0.1  # labelled texts from which the words of a language can be learned
# CLD2's own codes, and languages that it often takes for a near relative.
_ALIASES = {"iw": "he", "zh-Hant": "zh", "sco": "en", "nn": "no", "af": "nl", "ms": "id", "bs": "hr", "gl": "es"}
_ENGLISH_WORD = re.compile(r" (?:the|and|with|that|this|you) ")
_NOT_LATIN = re.compile(r"[^\W\x00-\u036f\u1e00-\u1eff]")
_LATIN = re.compile(r"[A-Za-z]")


def language_of(text: str) -> str | None:
    """Return the language in which most of a text's beginning is written, or None if that is not clear."""
    text = text[:READ_CHARACTERS]
    is_ascii = text.isascii()
    if is_ascii and _ENGLISH_WORD.search(text):  # ten times quicker
        return ENGLISH
    import pycld2

    if not text.isprintable():  # CLD2 refuses control characters
        text = "".join(each if each.isprintable() else " " for each in text)
    # A few letters of another script say enough, where a few Latin ones do not.
    is_foreign = not is_ascii and len(_NOT_LATIN.findall(text)) > len(_LATIN.findall(text)) + 1
    is_reliable, _, [(_, code, _, _), *_] = pycld2.detect(text, isPlainText=True, bestEffort=is_foreign)
    return _ALIASES.get(code, code) if (is_reliable or is_foreign) and code not in ("un", "xxx") else None


def spaced_sample(texts: Sequence[str]) -> Sequence[str]:
    """Return up to a few thousand of the texts, evenly spaced."""
    return texts[:: max(1, len(texts) // SAMPLED_TEXTS)]


def count_languages(texts: Sequence[str]) -> Counter[str | None]:
    """Count the languages in a sample of the texts."""
    return Counter(map(language_of, spaced_sample(texts)))


def learnable(counts: Counter[str | None]) -> set[str]:
    """Return the languages of which there are enough labelled texts for a model to know their words."""
    least = min(ENOUGH_TEXTS, ENOUGH_SHARE * counts.total())
    return {code for code, count in counts.items() if code and count >= least}


def language_name(code: str) -> str:
    """Return a language's English name, or that of its script if CLD2 knows only that."""
    import pycld2

    names = {each.replace("iw", "he"): name for name, each in reversed(pycld2.LANGUAGES)}
    return names.get(code, code).removeprefix("X_").replace("_", " ").title()
