"""Slowing down the guessing of passwords."""

import math
import threading
import time
from collections.abc import Callable

_FREE_TRIES = {"name": 5, "address": 20}  # colleagues may share an address
_LONGEST_WAIT = 300  # seconds
_FORGOTTEN_AFTER = 3600


class Throttle:
    """After the free tries, each failure doubles the wait: for that name, and for that address."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._failures: dict[tuple[str, str], tuple[int, float]] = {}  # how many, and when last

    def attempt(self, name: str, address: str) -> int:
        """The seconds still to wait. If none, the try counts as failed until `succeeded`: parallel tries count too."""
        keys = [("name", name), ("address", address)]
        with self._lock:
            now = self._clock()
            self._failures = {key: past for key, past in self._failures.items() if now - past[1] < _FORGOTTEN_AFTER}
            wait = max(self._free_at(key) for key in keys) - now
            if wait > 0:
                return math.ceil(wait)
            for key in keys:
                self._failures[key] = (self._failures.get(key, (0, now))[0] + 1, now)
            return 0

    def succeeded(self, name: str, address: str) -> None:
        with self._lock:
            self._failures.pop(("name", name), None)
            failures, last = self._failures["address", address]
            self._failures["address", address] = (failures - 1, last)

    def _free_at(self, key: tuple[str, str]) -> float:
        failures, last = self._failures.get(key, (0, 0.0))
        over = failures - _FREE_TRIES[key[0]]
        return last + min(2 << over, _LONGEST_WAIT) if over >= 0 else -math.inf
