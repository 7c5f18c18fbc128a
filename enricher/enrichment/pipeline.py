"""Fetching, scoring and storing the backlog. While batches are scored, the next is fetched and the last is stored."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from enricher import metrics
from enricher.catalogue import Catalogue, Entry
from enricher.enrichment.backlog import Backlog
from enricher.enrichment.departures import is_indexed
from enricher.enrichment.pulse import Pulse
from enricher.enrichment.report import Report
from enricher.enrichment.scoring import Scoring
from enricher.errors import SetAside
from enricher.store import books
from enricher.store.database import Store


class _Batch(NamedTuple):
    stamps: dict[str, str]
    usable: Sequence[books.Fetched]
    unusable: dict[str, SetAside]


def work_off(
    backlog: Backlog, catalogue: Catalogue, scoring: Scoring, store: Store, report: Report, pulse: Pulse
) -> set[int]:
    """Returns the packages with a book that was indexed or deleted since the sweep. The next sweep sorts that out."""
    overtaken: set[int] = set()
    recorder = books.Recorder(store, scoring.model.version, scoring.hash)
    waiting = backlog.batches()

    def fetch() -> _Batch | None:
        if not (stamps := next(waiting, None)):
            return None
        with metrics.timed("fetch"):
            found = catalogue.fetch(list(stamps))
            entries = [entry for entry in found.values() if isinstance(entry, Entry) and not is_indexed(entry.book)]
            unusable = {book_id: record for book_id, record in found.items() if isinstance(record, SetAside)}
            overtaken.update(books.packages_of(store, stamps.keys() - unusable - {entry.book.id for entry in entries}))
            return _Batch(stamps, books.compared(store, entries), unusable)

    def score(batch: _Batch) -> int:
        due = [book for book in batch.usable if book.needs_scoring(scoring.hash)]
        with metrics.timed("score"):
            for book, lists in zip(due, scoring.propose([book.entry.book for book in due]), strict=True):
                book.lists = lists
        return len(due)

    def save(batch: _Batch, being_scored: Future[int]) -> None:
        scored = being_scored.result()
        with metrics.timed("store"):
            recorder.save(batch.usable)
            books.set_aside(store, batch.unusable, batch.stamps)
        for record in batch.unusable.values():
            report.note_set_aside(record)
        report.enriched += scored
        metrics.books_enriched.inc(scored)
        backlog.done(len(batch.stamps))

    with (
        ThreadPoolExecutor(1, "fetch") as fetching,
        ThreadPoolExecutor(2, "score") as scorers,  # so that the cores do not idle between batches
        ThreadPoolExecutor(1, "store") as storing,
    ):
        following = fetching.submit(fetch)
        under_way: deque[Future[None]] = deque()
        while batch := following.result():
            pulse.beat()
            following = fetching.submit(fetch)
            under_way.append(storing.submit(save, batch, scorers.submit(score, batch)))
            if len(under_way) > 2:
                under_way.popleft().result()
        for saved in under_way:
            saved.result()
    return overtaken
