"""Parquet. Columns keep their types; one that mixes types becomes text."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from textda.data.cells import cell_text
from textda.data.readers import Rows
from textda.data.writers.table import Table, column


def write_parquet(path: Path, table: Table) -> None:
    schema = _schema(table)
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        for rows in table:
            writer.write_table(pa.table([_typed(rows, field) for field in schema], schema=schema))


def _schema(table: Table) -> Any:
    types: dict[str, set] = {name: set() for name in table.names}
    too_long_for_floats = set()
    features = set()  # what `datasets` records, such as the names of the classes
    for rows in table:
        for name in rows.columns:
            kind = _array(rows, name).type
            types[name].add(kind)
            if kind == pa.int64() and any(isinstance(n, int) and abs(n) > 2**53 for n in rows.columns[name]):
                too_long_for_floats.add(name)
        features.add(rows.arrow and (rows.arrow.schema.metadata or {}).get(b"huggingface"))
    shared = features.pop() if len(features) == 1 else None
    fields = [(name, _common_type(found, name not in too_long_for_floats)) for name, found in types.items()]
    return pa.schema(fields, metadata={"huggingface": shared} if shared else None)


def _common_type(types: set, floats_are_exact: bool) -> Any:
    try:
        common = pa.unify_schemas([pa.schema([("column", kind)]) for kind in types]).field(0).type
    except pa.ArrowException:
        numbers = types - {pa.null()} == {pa.int64(), pa.float64()}
        return pa.float64() if numbers and floats_are_exact else pa.string()
    return pa.string() if "struct<>" in str(common) else common  # Parquet cannot hold an empty object


def _array(rows: Rows, name: str) -> Any:
    if rows.arrow is not None and name in rows.arrow.column_names:
        return rows.arrow[name]
    values = column(rows, name)
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1 and kinds != {int, float}:  # Arrow would turn True into 1.0, or a time into a date
        return _as_text(values)
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        return _as_text(values)


def _typed(rows: Rows, field: Any) -> Any:
    array, values = _array(rows, field.name), column(rows, field.name)
    if array.type == field.type:
        return array
    return _as_text(values) if field.type == pa.string() else pa.array(values, field.type)


def _as_text(values: list) -> Any:
    return pa.array([None if value is None else cell_text(value) for value in values], pa.string())
