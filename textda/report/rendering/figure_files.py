"""Save plots as PDF files, and clear away those of an earlier run.

The folder's list of checksums says which files textda wrote. One that a user has made, edited or renamed is not on
that list, and is never replaced or removed.
"""

import hashlib
from pathlib import Path

from textda.atomic import atomic_path, write_text
from textda.report.rendering.page import Plot

CHECKSUMS = "SHA256SUMS"  # in the format of sha256sum


def save_figures(plots: list[Plot], folder: Path) -> list[str]:
    """Write each plot into `folder`, and return a message for each that would have replaced a user's file."""
    wanted = {folder / f"{plot.name}.pdf": plot for plot in plots}
    listing = folder / CHECKSUMS
    listed = listing.read_text("utf-8", "replace").splitlines() if listing.exists() else []
    ours = {path for path in folder.glob("*.pdf") if path.is_file() and _line(path, path.read_bytes()) in listed}
    kept = [path for path in wanted if path.exists() and path not in ours]
    fresh = {path: plot.pdf for path, plot in wanted.items() if path not in kept}
    lines = [_line(path, pdf) for path, pdf in fresh.items()]
    _write_lines(listing, listed + lines)  # both runs' files are listed until the end, in case this is interrupted
    for path in ours - fresh.keys():
        path.unlink()
    for path, pdf in fresh.items():
        with atomic_path(path) as partial:
            partial.write_bytes(pdf)
    _write_lines(listing, lines)
    names = ", ".join(path.name for path in kept)
    return [f"{names}: not as textda wrote them, and so kept. Move them to get the new figures."] if kept else []


def _line(path: Path, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {path.name}"


def _write_lines(path: Path, lines: list[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))
