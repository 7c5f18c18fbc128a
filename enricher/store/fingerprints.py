"""Hashes that tell whether something has changed."""

from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest


def fingerprint(data: bytes) -> int:
    """Fits SQLite's integers, and is never 0, which stands for nothing."""
    return xxh3_64_intdigest(data) >> 1 or 1


def settings_fingerprint(*settings: Any) -> int:
    """Of plain values, paths and sections of the configuration."""
    return fingerprint(msgspec.json.encode(settings, enc_hook=repr))
