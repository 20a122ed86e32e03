"""Work on an existing Dask cluster."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import textda
from textda.errors import TextdaError, missing_extra

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 10.0
WORKER_SECONDS = 60.0  # how long a cluster may stay without any worker


@contextmanager
def connect(address: str) -> Iterator["Client"]:
    """A client of the scheduler at `address`, whose workers have been checked to run this version of textda."""
    try:
        import distributed
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    if not address.strip():
        raise TextdaError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise TextdaError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client:
        try:
            _check_workers(client)
            yield client
        except distributed.KilledWorker:
            raise TextdaError("Several Dask workers died on the same piece of work. Give them more memory.") from None
        except (distributed.client.FutureCancelledError, distributed.comm.CommClosedError):
            raise TextdaError(f"Lost the Dask scheduler at {address}. Start it again, and rerun.") from None


def result(client: "Client", future: "Future") -> Any:
    """The value of `future`. Unlike `future.result()`, it does not wait for ever once all workers are gone."""
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            if future.status == "error":
                raise
            if client.status == "running":
                _wait_for_a_worker(client)


def _wait_for_a_worker(client: "Client") -> None:
    deadline = time.monotonic() + WORKER_SECONDS
    while not client.nthreads():
        if time.monotonic() > deadline:
            address = client.scheduler.address
            raise TextdaError(f"The Dask cluster has no workers. Start some with `dask worker {address}`.")
        time.sleep(0.1)


def _check_workers(client: "Client") -> None:
    def version() -> str:  # nested, so that it travels by value to a worker without textda
        import importlib

        return importlib.import_module("textda").__version__

    _wait_for_a_worker(client)
    for worker, found in client.run(version, on_error="return").items():
        if isinstance(found, ImportError | str) and found != textda.__version__:
            has = f"textda {found}" if isinstance(found, str) else "no textda"
            raise TextdaError(f"The Dask worker {worker} has {has}. Install textda {textda.__version__} there.")
