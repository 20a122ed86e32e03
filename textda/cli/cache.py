"""`textda cache`: show or clear the cache of encoded texts."""

from typing import Annotated

import typer

from textda.cli.console import show


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete the cached vectors.")] = False) -> None:
    """Show or clear the cache of encoded texts."""
    from textda.features.encoders.cache import clear_vectors, size_limit, vector_folder

    folder = vector_folder()
    used = f"{sum(file.stat().st_size for file in folder.rglob('*') if file.is_file()) / 10**6:,.1f} MB"
    if clear:
        clear_vectors()
        show(f"Deleted {used} of encoded texts from {folder}.")
        return
    limit = f"The limit is {size_limit() // 10**6:,} MB" if size_limit() else "The cache is switched off"
    show(f"Encoded texts take {used} in {folder}.\n{limit}. TEXTDA_VECTOR_CACHE_MB sets the limit, and 0 means off.")
