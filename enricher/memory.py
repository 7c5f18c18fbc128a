"""Advice to glibc's allocator. With another C library, none is given."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from malloc.h


def keep_heaps(count: int) -> None:
    """Reuse a batch's arrays for the next instead of mapping each anew, but not in a heap for every thread."""
    if _GLIBC:
        _GLIBC.mallopt(_MMAP_THRESHOLD, 32 << 20)
        _GLIBC.mallopt(_TRIM_THRESHOLD, 64 << 20)
        _GLIBC.mallopt(_ARENA_MAX, count)


def give_back() -> None:
    """After many small arrays were freed: large ones cannot use their room."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
