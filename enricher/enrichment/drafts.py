"""Clearing up after a process that was killed while it wrote a file."""

import time
from pathlib import Path


def remove_drafts(folder: Path, older_than: float = 0) -> None:
    """In a folder that other commands write to as well, spare the drafts of the last `older_than` seconds."""
    for draft in folder.glob(f".{'[0-9a-f]' * 16}.draft"):
        if time.time() - draft.lstat().st_mtime >= older_than:
            draft.unlink(missing_ok=True)
