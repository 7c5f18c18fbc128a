"""Keeping the SolrMarc map equal to the store."""

from collections.abc import Callable, Iterator
from pathlib import Path

from enricher import metrics
from enricher.enrichment.drafts import remove_drafts
from enricher.solr.solrmarc_map import write_map
from enricher.store.database import Store
from enricher.store.deliveries import Mark, latest_revision
from enricher.store.fingerprints import settings_fingerprint
from enricher.store.standings import Standings


def map_mark(store: Store, path: Path) -> Mark:
    return Mark(store, "map", settings_fingerprint(path))


def deliver_map(store: Store, path: Path, beat: Callable[[], None]) -> None:
    mark, revision = map_mark(store, path), latest_revision(store.connection)
    if mark.revision == revision and path.exists():
        return
    standings = Standings(store)

    def rows() -> Iterator[tuple[str, list[str]]]:
        for page in standings.pages("status = 'pending'"):
            for book in page:
                yield book.id, [standings.labels[label].text for label, _ in (*book.open_subjects, *book.open_classes)]
            beat()

    with metrics.timed("map"):
        remove_drafts(path.parent, older_than=3600)
        write_map(path, rows())
    mark.advance(revision)
