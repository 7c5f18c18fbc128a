"""How cataloguers graded the proposals, read from the running sums."""

import sqlite3
from collections import Counter
from datetime import date, timedelta
from typing import Literal, NamedTuple

from enricher.book import TARGETS, Target
from enricher.decision import Decision
from enricher.store.bulk import select
from enricher.store.tallies import ADDED

_EPOCH = date(1970, 1, 1)


class Grading(NamedTuple):
    """The four figures of the BookGraph study, each after the total that it is a share of."""

    name: str
    target: Target
    books: int
    with_g1: int
    with_g1_or_g2: int
    graded: int
    g1: int
    g2: int


class Band(NamedTuple):
    """The graded proposals of one tenth of the probabilities."""

    percent: int  # where it begins
    graded: int
    accepted: int
    too_broad: int


class LabelRecord(NamedTuple):
    id: int
    target: Target
    name: str
    notation: str
    graded: int
    accepted: int
    too_broad: int
    expected: float  # how many the scores promised


def gradings(connection: sqlite3.Connection, by: Literal["target", "package", "model"]) -> list[Grading]:
    name = "(SELECT name FROM packages WHERE id = package)" if by == "package" else by
    figures = Grading._fields[2:]
    sums = ", ".join(f"sum({figure}) AS {figure}" for figure in figures)
    summed = f"(SELECT {name} AS name, target, {sums} FROM grade_tallies WHERE books > 0 GROUP BY {by}, target)"
    rows = map(Grading._make, select(connection, ", ".join(Grading._fields), summed))
    return sorted(rows, key=lambda row: (row.name * (by != "target"), TARGETS.index(row.target)))


def acceptance(connection: sqlite3.Connection) -> tuple[dict[Target, list[Band]], Counter[str]]:
    """Each target's ten bands, and the accepted labels by how they came: graded, added, bulk or automatic."""
    counts: Counter[tuple[Target, int, str]] = Counter()
    manners: Counter[str] = Counter()
    for target, manner, percent, decision, count in select(
        connection, "target, manner, percent, decision, decisions", "score_tallies"
    ):
        if decision == Decision.ACCEPTED:
            manners["added" if percent == ADDED else manner] += count
        if manner == "graded" and percent != ADDED:
            counts[target, percent // 10 * 10, decision] += count

    def band(target: Target, percent: int) -> Band:
        accepted, too_broad, rejected = (counts[target, percent, decision] for decision in Decision)
        return Band(percent, accepted + too_broad + rejected, accepted, too_broad)

    return {target: [band(target, percent) for percent in range(0, 100, 10)] for target in TARGETS}, manners


def most_accepted(connection: sqlite3.Connection, limit: int) -> list[LabelRecord]:
    return _labels(connection, "accepted", 1, limit)


def most_overrated(connection: sqlite3.Connection, limit: int) -> list[LabelRecord]:
    """Those that fall furthest short of their scores. Mere rejections would only list what pads the lists."""
    return _labels(connection, "expected - accepted", 0.5, limit)


def _labels(connection: sqlite3.Connection, measure: str, least: float, limit: int) -> list[LabelRecord]:
    first = f"SELECT *, {measure} AS measure FROM label_tallies WHERE measure >= ? ORDER BY measure DESC LIMIT ?"
    columns = f"-measure, {', '.join(LabelRecord._fields)}"
    rows = select(connection, columns, f"({first}) JOIN labels ON id = label", least, limit)
    return [LabelRecord._make(row[1:]) for row in sorted(rows)]


def books_by_day(connection: sqlite3.Connection, last: date, days: int) -> list[tuple[date, int]]:
    """A book counts on the day of the latest decision that a person made on it."""
    first = (last - _EPOCH).days - days + 1
    books = dict(select(connection, "day, books", "day_tallies WHERE day >= ?", first))
    return [(_EPOCH + timedelta(day), books.get(day, 0)) for day in range(first, first + days)]
