"""Run a plan: take what the cache has, and compute the rest."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textda import progress
from textda.experiment.cache import CellCache
from textda.experiment.fingerprint import environment_digest
from textda.experiment.measuring import measure
from textda.experiment.method import Method, Role
from textda.experiment.parallel import run_calls
from textda.experiment.plan import Plan
from textda.experiment.results import Cells, Results
from textda.experiment.scoring import Cell
from textda.experiment.selection import chosen_cell
from textda.experiment.task import Sample, Task

OTHER_ENVIRONMENT = "Some workers had other code or library versions than this process. Their cells are not cached."


class _Job(NamedTuple):
    """Methods that one worker measures on one sample, and where their cells are kept."""

    task: Task
    repeat: int
    methods: list[Method]
    paths: dict[str, Path]


def run_plan(plan: Plan) -> Results:
    """Score every method on every repeat of every task. A method's failure is a cell, and does not stop the run."""
    cache = CellCache(plan.options.cache)
    cells, jobs = _look_up(plan, cache)
    reused, notes = len(cells), []
    # Samples are drawn one at a time, so that only those in flight take memory.
    calls = (partial(_work, job.methods, job.task.sample(job.repeat)) for job in jobs)
    # An estimator object may hold what cannot travel, so it leaves this process only when the user asks.
    n_jobs = plan.options.jobs or (None if all(method.spec for method in plan.methods) else 1)
    with (
        progress.step(plan.name, reused + sum(len(job.methods) for job in jobs)) as advance,
        closing(run_calls(calls, len(jobs), n_jobs, plan.options.scheduler)) as outcomes,
    ):
        advance(reused)
        for number, (measured, environment) in outcomes:
            task, repeat, methods, paths = jobs[number]
            if environment != environment_digest():
                notes, paths = [OTHER_ENVIRONMENT], {}
            for method, cell in zip(methods, measured, strict=True):
                cells[task.label, method.label, repeat] = cell
                if method.label in paths:
                    cache.store(paths[method.label], cell)
            advance(len(methods))
    return Results(plan, cells | _choices(plan, cells), reused, notes)


def _work(methods: list[Method], sample: Sample) -> tuple[list[Cell], str]:
    return measure(methods, sample), environment_digest()


def _look_up(plan: Plan, cache: CellCache) -> tuple[Cells, list[_Job]]:
    """Return the cells that the cache has, and jobs for the others."""
    fitted = [method for method in plan.methods if method.role is not Role.CHOICE]
    groups: dict[object, list[Method]] = {}
    for method in fitted:
        groups.setdefault(method.shared_solve() or method.label, []).append(method)
    cells: Cells = {}
    jobs = []
    for task in plan.tasks:
        for repeat in range(task.protocol.repeats):
            paths = cache.paths(task.sample(repeat), fitted)
            found = {label: cell for label, path in paths.items() if (cell := cache.load(path))}
            cells |= {(task.label, label, repeat): cell for label, cell in found.items()}
            missing = ([method for method in group if method.label not in found] for group in groups.values())
            jobs += [_Job(task, repeat, methods, paths) for methods in missing if methods]
    return cells, jobs


def _choices(plan: Plan, cells: Cells) -> Cells:
    return {
        (task.label, choice.label, repeat): chosen_cell(
            {setting.label: cells[task.label, setting.label, repeat] for setting in plan.grid(choice)}, plan.metrics[0]
        )
        for choice in plan.methods
        if choice.role is Role.CHOICE
        for task in plan.tasks
        for repeat in range(task.protocol.repeats)
    }
