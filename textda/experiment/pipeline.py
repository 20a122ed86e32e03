"""The TOML description of an experiment: tasks x methods x protocol. docs/experiments.md is the reference."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from textda.data.corpora.corpus import Protocol
from textda.data.corpora.definition import Names, Section, as_list, read_toml, validated
from textda.locations import builtin_folder

MAX_SEED = 2**31 - 1


def _dotted(table: Any) -> Any:
    """TOML reads an unquoted `mmde.n_neighbors = 5` as a nested table. Give it back its dot."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= {f"{key}.{inner}": each for inner, each in value.items()} if isinstance(value, dict) else {key: value}
    return flat


class MethodEntry(Section):
    name: str
    label: str = ""
    settings: dict[str, Any] = {}
    sweep: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_dotted)] = {}

    @field_validator("sweep")
    @classmethod
    def _one_setting(cls, sweep: dict[str, list[Any]]) -> dict[str, list[Any]]:
        if len(sweep) > 1:
            raise ValueError("a sweep varies one setting. List the method again for another.")
        return sweep

    @property
    def step_settings(self) -> dict[str, Any]:
        return _dotted(self.settings)


class Published(Section):
    """Figures from elsewhere, by task or as `mean`, shown after the method that is labelled `beside`."""

    label: str
    source: str
    scores: dict[str, float]
    beside: str = ""


def _method_entries(entries: Any) -> list[Any]:
    return [{"name": entry} if isinstance(entry, str) else entry for entry in as_list(entries)]


class Pipeline(Section):
    description: str = ""
    tasks: Names = Field(min_length=1)
    methods: Annotated[list[MethodEntry], BeforeValidator(_method_entries)] = []
    baseline: str = ""
    ceiling: bool = True
    encoder: str | None = None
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
