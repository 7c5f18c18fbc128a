"""What the next training takes from the decisions."""

from collections import defaultdict
from typing import NamedTuple

import msgspec

from enricher.book import TARGETS, Book, Target
from enricher.decision import Decision
from enricher.store.database import Store

LabelsByBook = dict[Target, dict[str, set[str]]]  # label keys by catalogue id


class Lessons(NamedTuple):
    books: list[Book]  # as they were scored; their gold is what a person accepted, and nothing else
    rejected: LabelsByBook
    automatic: LabelsByBook  # never gold, even when they come back from the catalogue


def reviewed(store: Store) -> Lessons:
    """A label that is true but too broad teaches nothing: it is neither gold nor wrong."""
    accepted, rejected, automatic = ({target: defaultdict[str, set[str]](set) for target in TARGETS} for _ in range(3))
    for book, target, key, decision, by_machine in store.connection.execute(
        "SELECT catalogue_id, target, key, decision, automatic FROM decisions d "
        "JOIN books b ON b.id = d.book JOIN labels l ON l.id = d.label WHERE decision != 'too_broad'"
    ):
        kept = rejected if decision == Decision.REJECTED else automatic if by_machine else accepted
        kept[target][book].add(key)
    records = store.connection.execute(
        "SELECT record FROM details WHERE book IN "
        "(SELECT book FROM decisions WHERE decision = 'accepted' AND NOT automatic) ORDER BY book"
    )
    books = [
        msgspec.structs.replace(
            book, **{target: tuple(sorted(accepted[target].get(book.id, ()))) for target in TARGETS}
        )
        for book in (msgspec.json.decode(record, type=Book) for (record,) in records)
    ]
    return Lessons(
        books,
        {target: dict(rejected[target]) for target in TARGETS},
        {target: dict(automatic[target]) for target in TARGETS},
    )
