"""Label batches of documents, here or on a Dask cluster, with the same results."""

import tempfile
import threading
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

import textda
from textda.cluster import result
from textda.data.documents import Documents

Predictions: TypeAlias = dict[str, list]

_one_at_a_time = threading.Lock()  # a worker's threads share one model, and compiled kernels are not re-entrant


def prediction_columns(classes: np.ndarray, probabilities: np.ndarray) -> Predictions:
    """The columns that are added to the input's."""
    return {
        "predicted_label": np.asarray(classes)[probabilities.argmax(axis=1)].tolist(),
        "confidence": probabilities.max(axis=1).astype(float).round(4).tolist(),
    }


def label_here(model: Any, batches: Iterable[Documents]) -> Iterator[tuple[Documents, Predictions]]:
    for batch in batches:
        yield batch, _label(model, batch.texts)


def label_on_cluster(
    client: Any, model_path: Path, batches: Iterable[Documents]
) -> Iterator[tuple[Documents, Predictions]]:
    """As `label_here`. The model and the texts travel to the workers, which need no access to the files."""

    def submit(*call: Any) -> Any:
        # Dask advises scattering large data, but only a task's own arguments outlive the loss of a worker.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(*call, pure=False)

    model = submit(_open, model_path.read_bytes())
    running: deque[tuple[Documents, Any]] = deque()
    for batch in batches:
        running.append((batch, submit(partial(_label, texts=batch.texts), model)))
        while len(running) > 2 * max(1, len(client.nthreads())):
            done, future = running.popleft()
            yield done, result(client, future)
    for done, future in running:
        yield done, result(client, future)


def _open(content: bytes) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sent.model")
        path.write_bytes(content)
        return textda.load(path)


def _label(model: Any, texts: list[str]) -> Predictions:
    with _one_at_a_time:
        return prediction_columns(model.classes_, model.predict_proba(texts))
