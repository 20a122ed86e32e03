"""Fit and score methods on one sample. This is the work that goes to a worker, and whose cells go into the cache."""

import tempfile
import threading
import time
import warnings
from dataclasses import replace

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from textda.errors import TextdaError
from textda.experiment.fitting import fit_method
from textda.experiment.in_domain import cross_validated
from textda.experiment.method import Method, Role
from textda.experiment.scoring import Cell, scored
from textda.experiment.selection import reverse_scores
from textda.experiment.task import Sample
from textda.features.encoders.encoder import load_encoder
from textda.model.feature_choice import named_features

_ONE_AT_A_TIME = threading.Lock()  # warning filters and thread limits belong to the process, not to a worker's thread
_FOR_PROGRAMMERS = (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ResourceWarning, ImportWarning)


def measure(methods: list[Method], sample: Sample) -> list[Cell]:
    """Return a cell for each method. Those that pose the same programme to MMDE or MVU share one solve of it.

    BLAS keeps to one thread, so that the scores are the same wherever this runs.
    """
    with (
        _ONE_AT_A_TIME,
        threadpool_limits(1, user_api="blas"),
        parallel_config(backend="sequential"),
        tempfile.TemporaryDirectory(prefix="textda-solves-") as solves,
    ):
        return [
            _cell_or_failure(_remembering(method, solves) if len(methods) > 1 else method, sample) for method in methods
        ]


def _remembering(method: Method, folder: str) -> Method:
    solve = method.shared_solve()
    return replace(method, settings={f"{solve[0]}.memory": folder} | method.settings) if solve else method


def _cell_or_failure(method: Method, sample: Sample) -> Cell:
    """Turn an error into the cell's failure, and warnings into its notes."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            cell = _in_domain_cell(method, sample) if method.role is Role.IN_DOMAIN else _adapted_cell(method, sample)
            cell.encoder_fingerprint = cell.encoder and load_encoder(cell.encoder).fingerprint
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and isinstance(error.code, int) and error.code > 128:
                raise  # a signal, not an estimator that gave up
            cell = Cell(failure=_reason(error))
    notes = [_one_line(str(each.message)) for each in caught if not issubclass(each.category, _FOR_PROGRAMMERS)]
    return replace(cell, notes=list(dict.fromkeys(cell.notes + notes)))


def _adapted_cell(method: Method, sample: Sample) -> Cell:
    source, target, started = sample.source, sample.target, time.perf_counter()
    fitted = fit_method(method, source, target.inputs, sample.random_state)
    seconds = time.perf_counter() - started
    cell = scored(target.labels, fitted.predictions)
    cell = replace(cell, seconds=seconds, solver=fitted.solver_report(), **fitted.inputs_used())
    if method.validated:
        try:
            cell.reverse = reverse_scores(method, source, target.inputs, cell.predicted, sample.random_state)
        except ValueError as error:  # such as a pseudo-class with too few rows
            cell.notes = [f"It could not be run backwards, and so cannot be chosen: {_reason(error)}"]
    return cell


def _in_domain_cell(method: Method, sample: Sample) -> Cell:
    target, started = sample.target, time.perf_counter()
    features = named_features(method.estimator, method.encoder) if target.is_text else None
    X = features.fit_transform(features.visible(target.inputs)) if features else target.inputs
    cell = scored(target.labels, cross_validated(method.name, X, target, sample.random_state))
    seconds = time.perf_counter() - started
    return replace(cell, seconds=seconds, features=features.kind if features else "", encoder=method.encoder)


def _reason(error: BaseException) -> str:
    return _one_line(str(error) if isinstance(error, TextdaError) else f"{type(error).__name__}: {error}")


def _one_line(message: str) -> str:
    return " ".join(message.split())[:500]
