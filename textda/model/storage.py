"""Model files: a zip of `model.json` and NumPy arrays. Loading builds only textda's own estimators, from plain data."""

import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import textda
from textda.atomic import atomic_path
from textda.errors import TextdaError
from textda.model.chain import Chain
from textda.model.classifier import AdaptiveTextClassifier
from textda.model.methods import EMBEDDINGS, HARMONIC, LEARNERS, Entry

FORMAT_VERSION = 1
MAX_EXPANSION = 20  # models are stored uncompressed; this leaves room for one that a user has zipped again
CLASSES = {
    "classifier": Entry("model.classifier:AdaptiveTextClassifier"),
    "chain": Entry("model.chain:Chain"),
    "features": Entry("features.text:TextFeatures"),
    "tfidf": Entry("features.words.tfidf:Tfidf"),
    "harmonic": HARMONIC,
    **EMBEDDINGS,
    **LEARNERS,
}
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, AttributeError, RuntimeError)


def save(model: AdaptiveTextClassifier, path: str | os.PathLike[str]) -> None:
    arrays: list[np.ndarray] = []
    content = {"format_version": FORMAT_VERSION, "textda_version": textda.__version__, "model": _encode(model, arrays)}
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(content))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> AdaptiveTextClassifier:
    """Open a model that `AdaptiveTextClassifier.save` or `textda adapt --save` wrote."""
    if not Path(path).is_file():
        raise TextdaError(f"There is no model file {path}. Make one with: textda adapt ... --save {path}")
    with Path(path).open("rb") as file:
        try:
            return _read(zipfile.ZipFile(file), path)
        except TextdaError:
            raise
        except (*DAMAGE, OSError) as error:
            raise TextdaError(
                f"{path} is not a textda model, or is damaged ({error}). Copy it again, or save a new one."
            ) from error


def _read(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> AdaptiveTextClassifier:
    if sum(member.file_size for member in archive.infolist()) > MAX_EXPANSION * Path(path).stat().st_size:
        raise ValueError("it unpacks to far more than its size")
    content = json.loads(archive.read("model.json"))
    if content["format_version"] > FORMAT_VERSION:
        raise TextdaError(
            f"{path} has model format {content['format_version']}, newer than the {FORMAT_VERSION} "
            f"that textda {textda.__version__} reads. Upgrade textda."
        )
    if damaged := archive.testzip():
        raise ValueError(f"wrong checksum of {damaged}")
    model = _decode(content["model"], archive)
    if not isinstance(model, AdaptiveTextClassifier) or len(model.class_mix_) != len(model.chain_.classes_):
        raise ValueError("it holds no fitted classifier")
    return model


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON for a value: itself if it is a plain one, and otherwise `[kind, parts...]`."""

    def parts(*values: Any) -> list[Any]:
        return [_encode(each, arrays) for each in values]

    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.random.RandomState):
        return None  # a seed matters only to fitting
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return ["objects", *parts(*value)]
        arrays.append(value)
        return ["array", len(arrays) - 1]
    if sparse.issparse(value):
        rows = value.tocsr()
        return ["sparse", *parts(rows.data, rows.indices, rows.indptr), *map(int, rows.shape)]
    if isinstance(value, list | tuple):
        return ["list", *parts(*value)]
    if hasattr(value, "items"):
        return ["dict", *parts(*value.items())]
    for name, entry in CLASSES.items():
        if entry.names(type(value)):
            return [name, *parts({key: each for key, each in vars(value).items() if not key.startswith("_")})]
    raise TextdaError(
        f"A model file holds only textda's named methods, not a {type(value).__name__}, which would need pickle. "
        "Use a named method, or store this model with joblib.dump."
    )


def _decode(node: Any, archive: zipfile.ZipFile) -> Any:
    if not isinstance(node, list):
        return node
    kind, parts = node[0], [_decode(part, archive) for part in node[1:]]
    if kind == "array":
        with archive.open(f"{parts[0]}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    if kind == "sparse":
        matrix = sparse.csr_matrix(tuple(parts[:3]), shape=parts[3:])
        matrix.check_format(full_check=True)  # compiled code trusts the indices
        return matrix
    if kind in ("list", "dict", "objects"):
        return parts if kind == "list" else dict(parts) if kind == "dict" else np.array(parts, dtype=object)
    estimator_class = CLASSES[kind].load()
    estimator: Any = Chain([], None) if estimator_class is Chain else estimator_class()  # later parameters get defaults
    vars(estimator).update({key: value for key, value in parts[0].items() if not key.startswith("_")})
    return estimator
