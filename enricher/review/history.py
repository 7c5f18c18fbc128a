"""Who did what, and when."""

import sqlite3
from typing import NamedTuple

from enricher.store.actions import Kind
from enricher.store.bulk import select


class Action(NamedTuple):
    id: int
    kind: Kind
    who: str
    made: int
    subject: int
    subject_name: str | None  # the book's title or the label's name
    decisions: int
    undone_by: str | None
    undone: int | None


def actions_before(connection: sqlite3.Connection, before: int, limit: int, who: str | None = None) -> list[Action]:
    """The latest first."""
    rows = select(
        connection,
        """id, kind, who, made, subject, CASE
            WHEN kind = 'book' THEN (SELECT title FROM books WHERE id = subject)
            WHEN kind IN ('label', 'block') THEN (SELECT name FROM labels WHERE id = subject) END,
        decisions, undone_by, undone""",
        "(SELECT * FROM actions WHERE id < ? AND who = coalesce(?, who) ORDER BY id DESC LIMIT ?)",
        *(before, who, limit),
    )
    return sorted(map(Action._make, rows), reverse=True)
