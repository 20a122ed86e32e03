"""The unit of work that goes to a worker and into the cache: one fit on one sample."""

import threading
import time
import warnings
from dataclasses import dataclass

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from textda.errors import TextdaError
from textda.experiment.ceiling import cross_validated
from textda.experiment.cell import Cell, scored
from textda.experiment.fingerprint import environment_digest
from textda.experiment.fitting import fit_method
from textda.experiment.method import CEILING, Method
from textda.experiment.task import Sample

_ONE_AT_A_TIME = threading.Lock()  # warning filters and thread limits belong to the process, not to a worker's thread
_FOR_PROGRAMMERS = (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ResourceWarning, ImportWarning)


@dataclass(frozen=True)
class Job:
    """`methods` is one method, or the members of a dimension sweep."""

    number: int
    methods: list[Method]
    sample: Sample
    encoder: str | None


@dataclass(frozen=True)
class Outcome:
    """A cell for each method of a job, and the digest of the code and libraries that computed them."""

    number: int
    cells: list[Cell]
    environment: str


def run_job(job: Job) -> Outcome:
    """A failure becomes a cell. BLAS keeps to one thread, so that scores are the same wherever a job runs."""
    with (
        _ONE_AT_A_TIME,
        threadpool_limits(1, user_api="blas"),
        parallel_config(backend="sequential"),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        try:
            cells = _cells(job)
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and isinstance(error.code, int) and error.code > 128:
                raise  # a signal, not an estimator that gave up
            reason = str(error) if isinstance(error, TextdaError) else f"{type(error).__name__}: {error}"
            cells = [Cell(failure=_one_line(reason)) for _ in job.methods]
    notes = [_one_line(str(each.message)) for each in caught if not issubclass(each.category, _FOR_PROGRAMMERS)]
    for cell in cells:
        cell.notes = list(dict.fromkeys(notes))
    return Outcome(job.number, cells, environment_digest())


def _cells(job: Job) -> list[Cell]:
    sample, first = job.sample, job.methods[0]
    started = time.perf_counter()
    if first.name == CEILING:
        cell = scored(sample.target.labels, cross_validated(sample.target, job.encoder, sample.random_state))
        cell.seconds = time.perf_counter() - started
        return [cell]
    fitted = fit_method(first, sample.source, sample.target.inputs, job.encoder, sample.random_state)
    cells, solver = [], fitted.solver
    for method in job.methods:
        predictions = (
            fitted.predictions_at(method.settings[method.swept]) if first.shares_a_solve else fitted.predictions
        )
        cell = scored(sample.target.labels, predictions)
        cell.n_features, cell.solver = fitted.n_features, solver
        cell.seconds, started = time.perf_counter() - started, time.perf_counter()
        cells.append(cell)
    return cells


def _one_line(message: str) -> str:
    return " ".join(message.split())[:500]
