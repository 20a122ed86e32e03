"""Run a plan: take what the cache has, compute the rest."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from textda import progress
from textda.experiment import cache
from textda.experiment.cell import Cell
from textda.experiment.fingerprint import environment_digest
from textda.experiment.job import Job
from textda.experiment.method import Method, groups
from textda.experiment.parallel import run_jobs
from textda.experiment.plan import Plan
from textda.experiment.results import Results
from textda.experiment.task import Task
from textda.features.encoders.encoder import load_encoder


class _Missing(NamedTuple):
    task: Task
    repeat: int
    methods: list[Method]
    paths: list[Path]


def run_plan(plan: Plan) -> Results:
    cells, missing = _look_up(plan)
    reused, notes = len(cells), []

    def jobs() -> Iterator[Job]:  # one at a time, so that only the samples in flight take memory
        for number, (task, repeat, methods, _) in enumerate(missing):
            yield Job(number, methods, task.sample(repeat), plan.encoder)

    with (
        progress.step(plan.name, reused + sum(len(each.methods) for each in missing)) as advance,
        closing(run_jobs(jobs(), len(missing), plan.options.jobs, plan.options.scheduler)) as outcomes,
    ):
        advance(reused)
        for outcome in outcomes:
            task, repeat, methods, paths = missing[outcome.number]
            if plan.options.cache:
                cache.store(paths, outcome)
            if outcome.environment != environment_digest():
                notes = [
                    "Some workers had other code or library versions than this process. Their cells are not cached."
                ]
            for method, cell in zip(methods, outcome.cells, strict=True):
                cells[task.label, method.label, repeat] = cell
            advance(len(methods))
    return Results(plan, cells, reused, notes)


def _look_up(plan: Plan) -> tuple[dict[tuple[str, str, int], Cell], list[_Missing]]:
    encoder_digest = load_encoder(plan.encoder).fingerprint if plan.encoder else None
    cells, missing = {}, []
    for task in plan.tasks:
        for repeat in range(task.protocol.repeats):
            digest = cache.sample_digest(task.sample(repeat))
            paths = {method.label: cache.cell_path(digest, method, encoder_digest) for method in plan.methods}
            for label, path in paths.items():
                if plan.options.cache and (cell := cache.load(path)):
                    cells[task.label, label, repeat] = cell
            left = [method for method in plan.methods if (task.label, method.label, repeat) not in cells]
            missing += [_Missing(task, repeat, group, [paths[m.label] for m in group]) for group in groups(left)]
    return cells, missing
