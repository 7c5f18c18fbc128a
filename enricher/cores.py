"""Serial kernels under one thread pool: numba's own parallel layers break under threads and forks."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_pool = ThreadPoolExecutor(CORES, thread_name_prefix="kernel")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # torch's idle threads would spin beside Solr and the daemon
threadpool_limits(1, "blas")  # or each of our threads would start a thread on every core


def kernel(function: Function) -> Function:
    """Compile on first use and cache. The cache misses a change to a callee in another file."""
    return cast(Function, numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")(function))


def on_all_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Not to be nested: `work` would wait for the threads that it occupies."""
    return list(_pool.map(work, items))


def in_stretches(work: Callable[[int, int], Result], count: int, size: int = 256) -> list[Result]:
    """Call `work(start, stop)` for stretches that cover `range(count)`."""
    if count <= size:
        return [work(0, count)]
    return on_all_cores(lambda start: work(start, min(start + size, count)), range(0, count, size))
