"""How long work shows that it is getting on, and learns that it is to stop."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from enricher import metrics


class Stopped(BaseException):
    """No failure, so that nothing which handles failures catches it."""


class Pulse:
    def __init__(self) -> None:
        self._stopping = Event()
        self._last_beat: float | None = None  # None while there is no work

    def beat(self) -> None:
        """Call after each step, wherever stopping loses nothing."""
        self.check()
        if self._last_beat is not None:
            self._last_beat = time.monotonic()
            metrics.last_progress.set_to_current_time()

    def check(self) -> None:
        """For work on the side, whose progress must not hide that the main work is stuck."""
        if self._stopping.is_set():
            raise Stopped

    def wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self._stopping.wait(min(left, 1))
            self.beat()

    def stop(self) -> None:
        self._stopping.set()

    @contextmanager
    def working(self) -> Iterator[None]:
        self._last_beat = time.monotonic()
        try:
            yield
        finally:
            self._last_beat = None

    def silence(self) -> float:
        """Seconds for which work under way has made no progress."""
        last = self._last_beat
        return 0 if last is None else time.monotonic() - last
