"""Run jobs in this process, on this machine's cores, or on a Dask cluster."""

import time
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from functools import partial

from joblib import Parallel, cpu_count, delayed, parallel_config

from textda.cluster import connect, run_on_cluster
from textda.errors import TextdaError
from textda.experiment.job import Job, Outcome, run_job

TRIAL_SECONDS = 4.0  # work in this process for at least this long
WORTH_WORKERS_SECONDS = 10.0  # starting workers pays only if this much work is left


def run_jobs(jobs: Iterator[Job], count: int, n_jobs: int | None, scheduler: str | None) -> Generator[Outcome]:
    """Outcomes as they finish. With no `n_jobs`, workers start only once the run has proved long."""
    if count and scheduler is not None:
        with connect(scheduler) as client:
            calls = ((None, partial(run_job, job)) for job in jobs)
            yield from (outcome for _, outcome in run_on_cluster(client, calls, in_order=False))
        return
    if n_jobs is None:
        n_jobs, done, started = cpu_count(), 0, time.perf_counter()
        for job in jobs:
            yield run_job(job)
            done, spent = done + 1, time.perf_counter() - started
            if spent > TRIAL_SECONDS and spent / done * (count - done) > WORTH_WORKERS_SECONDS:
                break
        count -= done
    n_jobs = min(n_jobs, count)
    if n_jobs <= 1:
        yield from map(run_job, jobs)
        return
    try:
        with parallel_config(backend="loky", inner_max_num_threads=max(1, cpu_count() // n_jobs)):
            yield from _in_parallel(jobs, n_jobs)
    except BrokenExecutor as error:
        raise TextdaError(
            "A worker process died: memory ran out, or a method crashed it. Run again with a smaller --jobs or "
            "without that method. Finished cells come from the cache."
        ) from error


def _in_parallel(jobs: Iterator[Job], n_jobs: int) -> Iterator[Outcome]:
    parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    return parallel(delayed(run_job)(job) for job in jobs)
