"""Pages before the daemon's batches.

A page gives up the interpreter's lock at each query, and waits one switch interval to get it back from a busy thread.
A very short interval would slow the batches down, so it holds only while a request is being served.
"""

import sys
from collections.abc import Iterable
from threading import Lock
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

_SECONDS = 0.0001


class Hurried:
    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self._lock = Lock()
        self._serving = 0
        self._usual = sys.getswitchinterval()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self._lock:
            if not self._serving:
                self._usual = sys.getswitchinterval()
                sys.setswitchinterval(_SECONDS)
            self._serving += 1
        try:
            return self._app(environ, start_response)
        finally:
            with self._lock:
                self._serving -= 1
                if not self._serving and sys.getswitchinterval() < 2 * _SECONDS:  # or a cycle has set its own
                    sys.setswitchinterval(self._usual)
