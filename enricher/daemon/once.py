"""A single cycle, for real or as a trial."""

import signal
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from enricher.config.file import Config
from enricher.daemon.logs import configure_logging
from enricher.daemon.models import ModelInUse
from enricher.daemon.ownership import owned_store
from enricher.enrichment.cycle import Enrichment
from enricher.enrichment.report import Report
from enricher.store.backup import copy_store
from enricher.store.database import Store
from enricher.store.deliveries import latest_revision
from enricher.store.standings import Standings


def run_once(config: Config) -> Report:
    configure_logging(config.daemon)
    # Ctrl-C ends the process at once, which loses nothing. An exception would wait for the other threads.
    former = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with owned_store(config) as store:
            return Enrichment(config, store).cycle(ModelInUse(config).current)
    finally:
        signal.signal(signal.SIGINT, former)


def run_dry(config: Config, show: Callable[[str], None]) -> Report:
    """Work on a temporary copy of the store, and `show` each book whose proposals would change."""
    configure_logging(config.daemon)
    with TemporaryDirectory(prefix="enricher-") as folder:
        copy = Path(folder, config.store_path.name)
        if config.store_path.exists():
            copy_store(config.store_path, copy, briefly=True)
        store = Store(copy)
        before = latest_revision(store.connection)
        enrichment = Enrichment(config, store)
        enrichment.enrich(ModelInUse(config).current)
        standings = Standings(store)
        for page in standings.pages("id IN (SELECT book FROM changes WHERE revision > ?)", before):
            for book in page:
                show(standings.as_text(book))
        store.close()
    return enrichment.report
