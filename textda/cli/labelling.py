"""Label batches of documents, here or on a Dask cluster, with the same results."""

import tempfile
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

import textda
from textda.cluster import run_on_cluster, submit
from textda.data.documents import Documents

Predictions: TypeAlias = dict[str, list]

_one_at_a_time = threading.Lock()  # a worker's threads share one model, and compiled kernels are not re-entrant


def prediction_columns(classes: np.ndarray, probabilities: np.ndarray) -> Predictions:
    """Return the columns that are added to the input's: the likeliest label and its probability."""
    return {
        "predicted_label": np.asarray(classes)[probabilities.argmax(axis=1)].tolist(),
        "confidence": probabilities.max(axis=1).astype(float).round(4).tolist(),
    }


def label_here(model: Any, batches: Iterable[Documents]) -> Iterator[tuple[Documents, Predictions]]:
    """Yield each batch with its predictions, made in this process."""
    for batch in batches:
        yield batch, _label(model, batch.texts)


def label_on_cluster(
    client: Any, model_path: Path, batches: Iterable[Documents]
) -> Iterator[tuple[Documents, Predictions]]:
    """Label as `label_here` does, on Dask workers. They are sent the model and the texts, and need no files."""
    model = submit(client, _open, model_path.read_bytes())
    yield from run_on_cluster(client, ((batch, partial(_label, texts=batch.texts)) for batch in batches), model)


def _open(content: bytes) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sent.model")
        path.write_bytes(content)
        return textda.load(path)


def _label(model: Any, texts: list[str]) -> Predictions:
    with _one_at_a_time:
        return prediction_columns(model.classes_, model.predict_proba(texts))
