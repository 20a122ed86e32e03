"""The TOML description of an experiment: tasks x methods x protocol. docs/experiments.md is the reference."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from textda.data.corpora.corpus import Protocol
from textda.data.corpora.definition import Names, Section, as_list, read_toml, validated
from textda.locations import builtin_folder

MAX_SEED = 2**31 - 1
MAX_GRID = 1_000


def _dotted(table: Any) -> Any:
    """TOML reads an unquoted `mmde.n_neighbors = 5` as a nested table. Give it back its dot."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= {f"{key}.{inner}": each for inner, each in value.items()} if isinstance(value, dict) else {key: value}
    return flat


class MethodEntry(Section):
    """One entry of `methods`. From Python, `name` may be an estimator object."""

    name: Any
    label: str = ""
    settings: dict[str, Any] = {}
    features: Names = []
    encoder: str = ""
    sweep: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_dotted)] = {}
    choose: bool = False

    @model_validator(mode="after")
    def _sound_grid(self) -> Self:
        if self.choose and not self.sweep:
            raise ValueError("choose needs a sweep, whose settings it chooses among.")
        if (size := math.prod(map(len, self.sweep.values()))) > MAX_GRID:
            raise ValueError(f"the sweep has {size:,} combinations, and the limit is {MAX_GRID:,}. Give fewer values.")
        return self

    def step_settings(self, steps: Collection[str]) -> dict[str, Any]:
        """Return the settings, with a table under the name of one of `steps` written as `step.setting`."""
        tables = {key: value for key, value in self.settings.items() if key in steps}
        return {key: value for key, value in self.settings.items() if key not in steps} | _dotted(tables)


class Published(Section):
    """Figures from elsewhere, by task or as `mean`, shown after the method that is labelled `beside`."""

    label: str
    source: str
    scores: dict[str, float]
    beside: str = ""
    metric: Literal["accuracy", "macro_f1", "mean_error"] = "accuracy"


def _method_entries(entries: Any) -> list[Any]:
    return [{"name": entry} if isinstance(entry, str) else entry for entry in as_list(entries)]


class Pipeline(Section):
    """An experiment as its TOML file gives it. `ceiling` switches the in-domain reference on."""

    description: str = ""
    tasks: Names = Field(min_length=1)
    methods: Annotated[list[MethodEntry], BeforeValidator(_method_entries)] = []
    baseline: str = ""
    ceiling: bool = True
    encoder: str | None = None
    metrics: Names = []
    spaces: Names = []
    split_seeds: list[Annotated[int, Field(ge=0, le=MAX_SEED)]] = []
    protocol: Protocol = Protocol()
    published: list[Published] = []


def is_pipeline(values: dict[str, Any]) -> bool:
    """A pipeline lists its tasks. A corpus says where its data are, and any tasks are a table."""
    return not (values.keys() & {"data", "domains", "hierarchy"} or isinstance(values.get("tasks"), dict))


def read_pipeline(path: Path) -> Pipeline:
    return validated(Pipeline, read_toml(path), path)


def builtin_pipelines() -> dict[str, Path]:
    return {path.stem: path for path in sorted(builtin_folder("pipelines").glob("*.toml"))}
