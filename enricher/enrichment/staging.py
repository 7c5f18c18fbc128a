"""MARC staging files: for each package, its books' whole records with their proposals."""

import hashlib
import re
import sqlite3
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import structlog

from enricher import metrics
from enricher.atomic import replacing
from enricher.config.file import Config
from enricher.enrichment.drafts import remove_drafts
from enricher.marc.additions import Addition, with_proposals
from enricher.marc.reading import Record, parse_record
from enricher.marc.writing import SUFFIXES, write_records
from enricher.store.database import Store
from enricher.store.deliveries import StagedPackage, mark_staged, staged_packages
from enricher.store.fingerprints import settings_fingerprint
from enricher.store.standings import Standings, marc_of

log = structlog.get_logger()
_LIST = ".list.txt"
_LIST_HEADING = """This is a list for reading. It CANNOT BE IMPORTED.
The catalogue gives no MARC record for these books, and importing a part of a record would replace the whole.
"""
_SHOWN = "package = ? AND status IN ('pending', 'accepted')"


def file_stem(package: str) -> str:
    """A package's name comes from a vendor. One that is not a plain file name is made one, and kept apart by a hash."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", package).strip("_-")[:80]
    return (
        plain if plain == package != "" else f"{plain or 'package'}.{hashlib.sha256(package.encode()).hexdigest()[:12]}"
    )


def _settings_hash(config: Config) -> int:
    return settings_fingerprint(config.staging, config.marc)


def outdated_packages(connection: sqlite3.Connection, config: Config) -> list[StagedPackage]:
    return [
        package
        for package in staged_packages(connection, _settings_hash(config))
        if not (package.current and all((config.staging.path / name).exists() for name in package.files))
    ]


def deliver_staging(store: Store, config: Config, stale: Collection[int], beat: Callable[[], None]) -> None:
    """Call it only when the stored records have just been compared with the catalogue's. `stale` packages wait."""
    remove_drafts(config.staging.path)
    standings = Standings(store)
    for package in outdated_packages(store.connection, config):
        if package.id in stale:
            continue
        with metrics.timed("staging"):
            files = _PackageFiles(store, config, standings, package, beat).write()
        mark_staged(store, package, _settings_hash(config), files)


class _PackageFiles:
    def __init__(
        self, store: Store, config: Config, standings: Standings, package: StagedPackage, beat: Callable[[], None]
    ) -> None:
        self._store, self._config, self._standings, self._package, self._beat = store, config, standings, package, beat

    def write(self) -> list[str]:
        """Returns the names of the files written, and removes those that the package no longer needs."""
        form = self._config.staging.format
        written = []
        records = self._records()
        if first := next(records, None):
            written.append(self._path(SUFFIXES[form]))
            if too_long := write_records(written[-1], chain([first], records), form).too_long:
                written.append(self._path(SUFFIXES["marcxml"]))
                write_records(written[-1], too_long, "marcxml", "These records are too long for ISO 2709.")
                log.warning("records too long for ISO 2709", count=len(too_long), written_to=str(written[-1]))
        lines = self._lines()
        if line := next(lines, None):
            written.append(self._path(_LIST))
            with replacing(written[-1]) as draft, draft.open("w", encoding="utf-8") as file:
                file.writelines(chain([_LIST_HEADING, line], lines))
        for path in map(self._path, (*SUFFIXES.values(), _LIST)):
            if path not in written:
                path.unlink(missing_ok=True)
        return [path.name for path in written]

    def _path(self, suffix: str) -> Path:
        return self._config.staging.path / (file_stem(self._package.name) + suffix)

    def _records(self) -> Iterator[Record]:
        labels, settings = self._standings.labels, self._config.marc
        for page in self._standings.pages(f"{_SHOWN} AND marc_hash", self._package.id):
            marc = marc_of(self._store, [book.number for book in page])
            for book in page:
                made = datetime.fromtimestamp(book.scored, UTC).date()
                additions = [
                    Addition(labels[number].target, labels[number].label, score, made, True)
                    for number, score in book.proposals()
                ]
                yield with_proposals(parse_record(marc[book.number]), additions, settings)
            self._beat()

    def _lines(self) -> Iterator[str]:
        for page in self._standings.pages(f"{_SHOWN} AND NOT marc_hash", self._package.id):
            yield from ("\n" + self._standings.as_text(book) for book in page)
            self._beat()
