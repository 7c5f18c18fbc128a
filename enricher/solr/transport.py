"""HTTP to Solr: credentials, one deadline for a whole request, and one kind of error.

pysolr alone times each read from the socket, takes any page with status 200 for success, and lets other errors escape.
"""

import os
import time
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any

import msgspec
import requests
import urllib3

from enricher.config.solr import SolrSettings
from enricher.errors import ConfigError, UnavailableError
from enricher.terminal import printable

LARGEST_ANSWER = 64 << 20  # bytes

_HINTS = {
    401: "check solr.user and its password",
    403: "solr.user lacks the permission",
    404: "no such core, or it is still loading",
}


class RefusedError(UnavailableError):
    """Solr is there, but finds fault with the request: an unknown field, a query that does not parse."""


class TooLargeError(UnavailableError):
    pass


def _password(settings: SolrSettings) -> str:
    path = settings.password_file
    if not path and (folder := os.environ.get("CREDENTIALS_DIRECTORY")) and Path(folder, "solr-password").exists():
        path = Path(folder, "solr-password")
    try:
        password = path.read_text("utf-8-sig").strip("\r\n") if path else os.environ.get("ENRICHER_SOLR_PASSWORD")
    except OSError as error:
        raise ConfigError(f"solr.password_file: {error}") from error
    except UnicodeError:
        raise ConfigError(f"solr.password_file: {path} is not UTF-8 text") from None
    if not password:
        raise ConfigError(
            "solr.user has no password: give it in solr.password_file, "
            "the systemd credential solr-password or ENRICHER_SOLR_PASSWORD"
        )
    return password


def _first_cause(error: BaseException) -> BaseException:
    """`Connection refused`, without the three layers that requests wraps round it."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def _complaint(body: bytes) -> str:
    """Solr's own words for an error, on one line. Any other page is not repeated: it may echo our credentials."""
    try:
        words = str(msgspec.json.decode(body)["error"]["msg"])
    except (ValueError, LookupError, TypeError):
        return ""
    return printable(words[:300])


class Transport(requests.Session):
    """The session that pysolr sends through. It returns a whole answer with status 200, or raises UnavailableError."""

    def __init__(self, url: str, settings: SolrSettings) -> None:
        super().__init__()
        self._solr = f"Solr at {url}"
        self._timeout = settings.timeout
        self.trust_env = False  # no credentials from .netrc
        # Solr takes longer to compress an answer than a local network takes to carry it.
        self.headers["Accept-Encoding"] = "identity"
        if settings.user:
            # As bytes, because requests would encode text as Latin-1, and Solr reads UTF-8.
            self.auth = requests.auth.HTTPBasicAuth(settings.user.encode(), _password(settings).encode())
        if settings.ca_file and not settings.ca_file.is_file():
            raise ConfigError(f"solr.ca_file: there is no file {settings.ca_file}")
        self._trusted: str | bool = str(settings.ca_file) if settings.ca_file else True

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        answer: Future[requests.Response] = Future()

        def exchange() -> None:
            try:
                answer.set_result(self._exchange(request))
            except Exception as error:
                answer.set_exception(error)

        # In a thread, because a name look-up or a trickle of header lines cannot be interrupted.
        Thread(target=exchange, name="solr-request", daemon=True).start()
        try:
            response = answer.result(self._timeout)
        except (TimeoutError, requests.Timeout, urllib3.exceptions.ReadTimeoutError):
            raise UnavailableError(f"{self._solr} did not answer within {self._timeout:g} s (solr.timeout)") from None
        except requests.exceptions.SSLError as error:
            raise UnavailableError(f"{self._solr}: TLS failed (see solr.ca_file): {_first_cause(error)}") from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            cause = _first_cause(error)
            reason = cause.strerror if isinstance(cause, OSError) and cause.strerror else type(cause).__name__
            raise UnavailableError(f"{self._solr} does not answer: {reason}") from None
        if (status := response.status_code) != 200:
            reason = _HINTS.get(status) or _complaint(response.content) or "no reason given"
            raise (RefusedError if status == 400 else UnavailableError)(f"{self._solr}: HTTP {status}: {reason}")
        return response

    def _exchange(self, request: requests.PreparedRequest) -> requests.Response:
        deadline = time.monotonic() + self._timeout
        # Straight to the adapter: no proxy from the environment sees the password, and no redirect drops a POST's body.
        adapter = self.get_adapter(request.url or "")
        with adapter.send(request, stream=True, timeout=self._timeout, verify=self._trusted) as response:
            body = bytearray()
            while piece := response.raw.read1(1 << 20, decode_content=True):
                body += piece
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > LARGEST_ANSWER:
                    raise TooLargeError(f"{self._solr} sends more than {LARGEST_ANSWER >> 20} MiB in one answer")
            response._content = bytes(body)
        return response
