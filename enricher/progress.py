"""Progress on standard error: a bar on a terminal, one line a step elsewhere."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def tracked(items: Iterable[Item], step: str, total: int | None = None) -> Iterator[Item]:
    if not sys.stderr.isatty():
        print(step, file=sys.stderr)
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, description=f"{step:<36}")
