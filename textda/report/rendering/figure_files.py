"""Save plots as PDF files, and clear away those of an earlier run."""

from pathlib import Path

from textda.report.rendering.own_files import OwnFiles
from textda.report.rendering.page import Plot


def save_figures(plots: list[Plot], folder: Path) -> list[str]:
    """Write each plot into `folder`, and return a message for each that would have replaced a user's file."""
    files, wanted = OwnFiles(folder), {folder / f"{plot.name}.pdf": plot for plot in plots}
    ours = list(filter(files.has, folder.glob("*.pdf")))
    kept = [path for path in wanted if path.exists() and path not in ours]
    files.write(dict.fromkeys(ours) | {path: plot.pdf for path, plot in wanted.items() if path not in kept})
    names = ", ".join(path.name for path in kept)
    return [f"{names}: not as textda wrote them, and so kept. Move them to get the new figures."] if kept else []
