"""Finished cells on disk, so that an experiment resumes."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import joblib

from textda.atomic import write_text
from textda.experiment.cell import Cell
from textda.experiment.fingerprint import environment_digest
from textda.experiment.job import Outcome
from textda.experiment.method import Method
from textda.experiment.task import Sample
from textda.locations import cache_folder


def sample_digest(sample: Sample) -> str:
    sides = [(side.inputs, side.labels.tolist()) for side in (sample.source, sample.target)]
    return joblib.hash((sides, sample.random_state), hash_name="sha1")


def cell_path(sample_digest: str, method: Method, encoder_digest: str | None) -> Path:
    """Where a cell is kept. Its name changes with the data, the settings, the code or any library."""
    user = method.user and method.user.fingerprint
    identity = (
        sample_digest,
        method.name,
        sorted(method.settings.items()),
        method.shares_a_solve,
        user,
        encoder_digest,
    )
    key = joblib.hash(repr((identity, environment_digest())), hash_name="sha1")
    return cache_folder() / "cells" / key[:2] / f"{key}.json"


def load(path: Path) -> Cell | None:
    """A missing or damaged cell is None, and is computed again."""
    try:
        cell = Cell(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return None if cell.score is None else cell


def store(paths: list[Path], outcome: Outcome) -> None:
    """Failures are not kept, nor is the work of a worker with other code or libraries."""
    for path, cell in zip(paths, outcome.cells, strict=True):
        if cell.failure is None and outcome.environment == environment_digest():
            with suppress(OSError):  # a full or read-only cache costs the resume, not the run
                write_text(path, json.dumps(asdict(cell)))
