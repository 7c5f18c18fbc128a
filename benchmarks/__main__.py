"""`make bench`: enricher beside its peers, on the same records and the same two cores."""

import os
import platform
import sys
import time
from datetime import datetime
from functools import partial
from pathlib import Path

import click
import msgspec
from rich.console import Console

from benchmarks import marc_files, quality, records, scoring, training
from benchmarks.corpora import Corpora
from benchmarks.figures import table_of
from benchmarks.peer import Peer
from benchmarks.stopwatch import FailedError
from benchmarks.workbench import Workbench
from enricher.errors import EnricherError
from enricher.progress import tracked

# Training comes first, so that the other parts find its models.
PARTS = {
    "train-small": training.small,
    "train-bookgraph": partial(training.whole, scorer="bookgraph"),
    "train-ensemble": partial(training.whole, scorer="ensemble"),
    "kernel": scoring.kernel,
    "suggest": scoring.suggest,
    "start": scoring.start,
    "evaluate": scoring.evaluate,
    "books": marc_files.books,
    "export": marc_files.export,
    "quality-record": quality.record_track,
    "quality-text": quality.text_track,
    "quality-gpo": quality.gpo,
    "train-large-bookgraph": partial(training.large, scorer="bookgraph"),
    "train-large-ensemble": partial(training.large, scorer="ensemble"),
}
_LISTING = "\n".join(f"{name:<22} {getattr(part, 'func', part).__doc__}" for name, part in PARTS.items())
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command(epilog=f"\b\n{_LISTING}")
@click.argument("data", type=_FOLDER)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)), metavar="[PART]...")
@click.option("--scale", type=click.FloatRange(0, 1, min_open=True), default=1.0, help="Shrink every input, to try it.")
@click.option(
    "--models",
    type=_FOLDER,
    help="A folder of trained models to use, named bookgraph, ensemble, ensemble-text, bookgraph-gpo or ensemble-gpo.",
)
@click.option("--no-peer", is_flag=True, help="Leave Annif out.")
def main(data, parts, scale, models, no_peer):
    """Run the PARTs, or all of them. DATA holds tibsid/ (see benchmarks/tibsid.py) and gpo/monographs.mrc.xz."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])  # every command started from here inherits them
    corpora = Corpora(data, scale)
    bench = Workbench(corpora, None if no_peer else Peer(corpora), models)
    results = {"hardware": _hardware(), "scale": scale, "parts": {}, "failed": []}
    report = corpora.folder / f"results-{datetime.now():%Y%m%d-%H%M%S}.json"
    console = Console(width=None if sys.stdout.isatty() else 130)
    for name in tracked([name for name in PARTS if name in parts or not parts], results["hardware"]):
        print(name, file=sys.stderr)
        figures, started = [], time.perf_counter()
        try:
            for figure in PARTS[name](bench):
                figures.append(figure)  # those before a failure are kept
        except (FailedError, EnricherError, OSError) as error:
            records.step(f"FAILED: {error}")
            results["failed"].append(name)
        records.step(f"Took {time.perf_counter() - started:.0f} s")
        results["parts"][name] = figures
        report.write_bytes(msgspec.json.format(msgspec.json.encode(results)))
    for name, figures in results["parts"].items():
        console.print(table_of(name, figures))
    print(f"These figures are in {report}", file=sys.stderr)
    if results["failed"]:
        raise click.ClickException(f"These parts failed: {', '.join(results['failed'])}")


def _hardware():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{len(os.sched_getaffinity(0))} cores of {names[0] if names else platform.machine()}"


main()
