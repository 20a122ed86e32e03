"""joblib's Dask backend, mended where it would hang or pass the cluster by."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from joblib._dask import DaskDistributedBackend


class ClusterBackend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        """joblib runs everything in the client when it counts one worker."""
        return max(2, super().effective_n_jobs(n_jobs))

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        """joblib is never told of a task that Dask gave up on, such as one that kills each worker that tries it."""
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: callback(done.exception()) if done.exception() else None)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, BaseException):
            raise out
        return super().retrieve_result_callback(out)
