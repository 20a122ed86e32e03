"""One writer for each output format. Each takes a path and a `SpooledTable`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textda.data.writers.table import SpooledTable
from textda.data.writers.text import write_delimited, write_json_lines


def _write_parquet(path: Path, table: SpooledTable) -> None:
    from textda.data.writers.parquet import write_parquet

    write_parquet(path, table)


def _write_workbook(path: Path, table: SpooledTable) -> None:
    from textda.data.writers.excel import write_workbook

    write_workbook(path, table)


WRITERS: dict[str, Callable[..., None]] = {
    ".csv": partial(write_delimited, delimiter=","),
    ".tsv": partial(write_delimited, delimiter="\t"),
    ".jsonl": write_json_lines,
    ".csv.gz": partial(write_delimited, delimiter=",", gzipped=True),
    ".tsv.gz": partial(write_delimited, delimiter="\t", gzipped=True),
    ".jsonl.gz": partial(write_json_lines, gzipped=True),
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
