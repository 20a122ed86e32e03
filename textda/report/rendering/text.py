"""Make any name or sentence fit a line."""

import textwrap

from textda.data.cells import plain


def one_line(text: str) -> str:
    """Return the text without line breaks, runs of spaces or control characters."""
    return " ".join(plain(text).split())


def shortened(text: str, longest: int) -> str:
    """Cut the text to at most `longest` characters. Long names tend to differ at their ends, so the middle goes."""
    text, keep = one_line(text), (longest - 3) // 2
    return text if len(text) <= longest else f"{text[:keep]}...{text[-keep:]}"


def wrapped(text: str, width: int) -> str:
    """Break the text into lines at spaces only, so that a name can still be copied whole."""
    return textwrap.fill(one_line(text), width, break_long_words=False, break_on_hyphens=False)
