"""Progress on standard error: a bar on a terminal, one line a step elsewhere."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")


@cache
def _announce(step: str) -> None:
    """Once: the ensemble repeats its steps for each held-out part."""
    print(step, file=sys.stderr)


def tracked(items: Iterable[Item], step: str, total: int | None = None) -> Iterator[Item]:
    if not sys.stderr.isatty():
        _announce(step)
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False, transient=True) as bar:
        yield from bar.track(items, total=total, description=f"{step:<36}")
