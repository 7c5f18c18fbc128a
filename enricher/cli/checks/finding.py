"""What `enricher doctor` reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL"]  # with a warning the daemon works, but less well than it could
    subject: str
    seen: str
    mend: str = ""
