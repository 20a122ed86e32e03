"""Parquet files and Hugging Face datasets. Both arrive as Arrow tables."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from textda.data.readers.grid import unique_names
from textda.data.readers.rows import BATCH_CHARACTERS, BATCH_ROWS, Rows, Source, batched
from textda.errors import TextdaError, unknown_name

_PIECE_ROWS = 1_000  # read in small pieces, as nothing is known of the documents' length


def read_parquet(source: Source) -> Iterator[Rows]:
    with source.path.open("rb") as file:
        try:
            parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            pieces = (pa.Table.from_batches([piece]) for piece in parquet.iter_batches(_PIECE_ROWS, use_threads=False))
            yield from _rows(pieces, _class_names(parquet.schema_arrow))
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise TextdaError(f"{source.name} is damaged or is not a Parquet file ({error}).") from error


def read_saved_dataset(source: Source) -> Iterator[Rows]:
    """A folder from `save_to_disk`."""
    with _datasets(source) as datasets:
        loaded = datasets.load_from_disk(str(source.path.resolve()))
    return _dataset_rows(source, loaded, source.part, f"{source.path}#SPLIT")


def read_hub_dataset(source: Source) -> Iterator[Rows]:
    """`hf:owner/name[:split][#configuration]`."""
    address, _, configuration = source.name.removeprefix("hf:").partition("#")
    name, _, split = address.partition(":")
    with _datasets(source) as datasets:
        loaded = datasets.load_dataset(name, configuration or None)
    return _dataset_rows(source, loaded, split or None, f"hf:{name}:SPLIT")


@contextmanager
def _datasets(source: Source) -> Iterator[Any]:
    import datasets

    were_drawn = not datasets.are_progress_bars_disabled()
    datasets.disable_progress_bars()
    try:
        yield datasets
    except Exception as error:  # the library has no common base for its own, the hub's and the network's errors
        raise TextdaError(f"Could not load the dataset {source.name}: {error}") from error
    finally:
        if were_drawn:
            datasets.enable_progress_bars()


def _dataset_rows(source: Source, dataset: Any, split: str | None, spelling: str) -> Iterator[Rows]:
    splits = dataset if isinstance(dataset, dict) else {str(dataset.split or "train"): dataset}
    if split is None:
        split = "train" if "train" in splits else next(iter(splits), "train")
        if len(splits) > 1:
            source.note(f"read the split {split!r} only, of {', '.join(splits)}. Choose one with {spelling}.")
    if split not in splits:
        raise unknown_name("split", split, splits)
    chosen = splits[split]
    return _rows(chosen.with_format("arrow").iter(_PIECE_ROWS), _class_names(chosen.features.arrow_schema))


def _class_names(schema: pa.Schema) -> dict[str, dict[int, str]]:
    """The names behind the numbers of each ClassLabel column, which `datasets` keeps in the schema."""
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel" and column in schema.names
    }


def _rows(pieces: Iterable[pa.Table], class_names: dict[str, dict[int, str]]) -> Iterator[Rows]:
    least = BATCH_CHARACTERS * _PIECE_ROWS // BATCH_ROWS  # so that the bound on characters also bounds the rows
    for batch in batched((max(piece.nbytes, least), piece) for piece in pieces if len(piece)):
        table = pa.concat_tables(batch)
        table = table.rename_columns(unique_names(table.column_names))
        columns = table.to_pydict()
        for column, names in class_names.items():
            if pa.types.is_integer(table[column].type):
                columns[column] = [names.get(number) for number in columns[column]]  # -1 stands for no label
        yield Rows(columns, arrow=table)
