"""What the user asks of one `evaluate`, and the command that asks it again."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from textda.data.corpora.corpus import MAX_REPEATS
from textda.errors import TextdaError
from textda.experiment.pipeline import MAX_SEED

SYNTHETIC = "synthetic"  # the one name that is no table of scores
Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Options:
    """The options of `textda evaluate`. None leaves a choice to the pipeline or the corpus."""

    source: Location | None = None
    target: Location | None = None
    text_columns: Sequence[str] = ()
    label_column: str | None = None
    methods: Sequence[str] = ()
    repeats: int | None = None
    seed: int = 0
    encoder: str | None = None
    data: Location | None = None
    jobs: int | None = None
    scheduler: str | None = None
    cache: bool = True

    def __post_init__(self) -> None:
        for name in ("methods", "text_columns"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, [value])
        for name, least, most in (("repeats", 1, MAX_REPEATS), ("seed", 0, MAX_SEED), ("jobs", 1, 1024)):
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise TextdaError(f"--{name} must be from {least} to {most}, not {value}.")
        if (self.source is None) != (self.target is None):
            raise TextdaError("--source and --target go together. Give both.")
        if self.source is None and (self.text_columns or self.label_column):
            raise TextdaError("--text-column and --label-column go with --source. A TOML corpus names its own columns.")

    def command(self, name: str | None) -> str:
        """The command for the same scores. Options that cannot change one are left out."""
        words = ["textda", "evaluate", *([portable(name)] if name else [])]
        for option, values in {
            "--source": [self.source],
            "--target": [self.target],
            "--method": self.methods,
            "--encoder": [self.encoder],
            "--data": [self.data],
        }.items():
            words += [word for value in values if value is not None for word in (option, portable(value))]
        words += [word for column in self.text_columns for word in ("--text-column", column)]
        for option, value in {"--label-column": self.label_column, "--repeats": self.repeats}.items():
            words += [option, str(value)] if value else []
        return shlex.join([*words, "--seed", str(self.seed)])


def portable(name: Location) -> str:
    """An absolute path as it is seen from the current folder, or else its last part: reports get passed around."""
    path = Path(name)
    if not path.is_absolute():
        return os.fspath(name)
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name
