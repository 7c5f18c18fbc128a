"""Telling the outputs that books have changed."""

import sqlite3
from collections.abc import Iterable

from enricher.store.bulk import LISTED, as_json

_STATUS = """CASE
    WHEN state != 'open' THEN 'none'
    WHEN EXISTS (SELECT 1 FROM open_proposals WHERE book = books.id) THEN 'pending'
    WHEN EXISTS (SELECT 1 FROM decisions WHERE book = books.id AND decision = 'accepted') THEN 'accepted'
    WHEN finished OR EXISTS (SELECT 1 FROM decisions WHERE book = books.id) THEN 'rejected'
    ELSE 'none' END"""


def mark_changed(connection: sqlite3.Connection, books: Iterable[int]) -> None:
    """Call this in the transaction that changes the books' proposals, decisions, blocked labels or `finished`."""
    books = list(books)
    listed = (as_json(books),)
    connection.execute(f"UPDATE books SET status = {_STATUS} WHERE id IN {LISTED} AND status != {_STATUS}", listed)
    mark_undelivered(connection, books)
    connection.execute(
        f"UPDATE packages SET revision = revision + 1 WHERE id IN (SELECT package FROM books WHERE id IN {LISTED})",
        listed,
    )


def mark_undelivered(connection: sqlite3.Connection, books: Iterable[int]) -> None:
    connection.execute("INSERT OR REPLACE INTO changes (book) SELECT value FROM json_each(?)", (as_json(books),))
