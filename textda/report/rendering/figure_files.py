"""Save plots as PDF files, and clear away those of an earlier run.

Each file carries a digest of its own name and content. One that a user has made, edited or renamed fails that
check, and is never replaced or removed.
"""

import hashlib
import re
from pathlib import Path

from textda.atomic import atomic_path
from textda.report.rendering.drawing import SEAL_PLACE
from textda.report.rendering.page import Plot

LARGEST_FIGURE = 20_000_000  # bytes


def save_figures(plots: list[Plot], folder: Path) -> list[str]:
    """Returns what the user should know."""
    wanted = {folder / f"{plot.name}.pdf": plot for plot in plots}
    for path in folder.glob("*.pdf"):
        if path not in wanted and _is_ours(path):
            path.unlink()
    problems = []
    for path, plot in wanted.items():
        if (path.exists() or path.is_symlink()) and not _is_ours(path):
            problems.append(f"{path.name} is not as textda wrote it, and was kept. Move it to get the new figure.")
            continue
        with atomic_path(path) as partial:
            partial.write_bytes(_sealed(path.name, plot.pdf))
    if any(plot.lacks_glyphs for plot in plots):
        problems.append("Some characters show as boxes in the PDF figures, whose fonts lack them.")
    return problems


def _sealed(name: str, pdf: bytes) -> bytes:
    digest = hashlib.sha256(name.encode("utf-8", "replace") + pdf).hexdigest()
    return pdf.replace(SEAL_PLACE.encode(), f"textda-{digest}".encode())


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST_FIGURE:
        return False
    content = path.read_bytes()
    blank, seals = re.subn(rb"textda-[0-9a-f]{64}", SEAL_PLACE.encode(), content)
    return seals == 1 and _sealed(path.name, blank) == content
