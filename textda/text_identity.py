"""What makes two texts the same."""


def text_key(text: str) -> str:
    """Return a key that is equal for texts which differ only in letter case and spacing, and empty for a blank text."""
    return " ".join(text.casefold().split())
