"""Compiled kernels, and running them on several cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import numba
import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use. Sums may be reordered so that they vectorise. Infinities and NaN keep their meaning."""
    jit: Any = partial(numba.njit, nogil=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # numba can write neither beside the package nor in the user's home
        return jit(function)


def sparse_arrays(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A CSR or CSC matrix in fixed types, so that a kernel compiles once. Unsigned indices are the quicker ones."""
    return X.indptr.astype(np.int64), X.indices.astype(np.uint32), np.require(X.data, requirements="W")


def thread_count() -> int:
    """The cores to use: `NUMBA_NUM_THREADS`, which joblib lowers in its workers, or else all of them."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map` over threads, in order. Kernels release the GIL, and plain threads are safe beside fork and Dask."""
    work = list(items)
    if len(work) < 2 or thread_count() < 2:
        return [function(item) for item in work]
    pool = ThreadPoolExecutor(thread_count())
    try:
        return list(pool.map(function, work))
    finally:
        pool.shutdown(cancel_futures=True)


def spans(total: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `range(total)`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
