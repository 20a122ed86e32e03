"""Printing. Results go to standard output, and everything else to standard error."""

import sys

from textda.data.cells import plain


def say(text: str) -> None:
    """Print a message on standard error."""
    print(plain(text), file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Print a result on standard output."""
    print(plain(text), flush=True)
