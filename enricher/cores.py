"""Serial kernels under one thread pool: numba's own parallel layers break under threads and forks."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from threadpoolctl import threadpool_limits

from enricher.memory import keep_heaps

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "cache": True, "fastmath": True, "error_model": "numpy"}
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# One thread to spare, so that a core has work while another thread waits for the interpreter's lock.
_pool = ThreadPoolExecutor(CORES + 1, thread_name_prefix="kernel")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # torch's idle threads would spin beside Solr and the daemon
keep_heaps(CORES)
threadpool_limits(1, "blas")  # or each of our threads would start a thread on every core


def kernel(function: Function) -> Function:
    """Compile on first use and cache. The cache misses a change to a callee in another file."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inner_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. Counting references to its arrays would cost more than its work."""
    return cast(Function, numba.njit(_nrt=False, forceinline=True, **_OPTIONS)(function))


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """In a kernel: start loading an element, counted through all rows, that will be read soon. Any position is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # for reading, into every cache, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *flags])

    return numba.void(array, numba.int64), emit


def on_all_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Not to be nested: `work` would wait for the threads that it occupies."""
    return list(_pool.map(work, items))


def in_stretches(work: Callable[[int, int], Result], count: int, size: int = 256) -> list[Result]:
    """Call `work(start, stop)` for stretches that cover `range(count)`."""
    if count <= size:
        return [work(0, count)]
    return on_all_cores(lambda start: work(start, min(start + size, count)), range(0, count, size))
