"""`textda build-splits`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from textda import progress
from textda.cli.console import say, show
from textda.cli.evaluate import DataOption


def build_splits(
    corpus: Annotated[str, Argument(help="A corpus, a task or a TOML file. See `textda list`.")] = "reuters",
    seed: Annotated[int, Option(min=0, help="Seeds the deal of subcategories.")] = 0,
    out: Annotated[Path, Option(help="The folder that gets a subfolder for each task.")] = Path("splits"),
    data: DataOption = None,
) -> None:
    """Write each task's source and target, with a manifest."""
    from textda.data.corpora.split_files import write_splits

    with progress.showing(), progress.step("Splitting"):
        splits, notes = write_splits(corpus, out, seed, data)
    for note in notes:
        say(note)
    for folder, split in splits.items():
        show(f"{folder}: {len(split.source):,} source and {len(split.target):,} target documents")
