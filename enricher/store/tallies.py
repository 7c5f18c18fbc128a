"""Running sums over the decisions.

A decision is `graded` if a person looked at the book. Only those say how good the proposals are: accepting whatever
passes a probability, in `bulk` or `automatic`ally, would confirm the model with its own scores.
"""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from enricher.store.bulk import as_json

ADDED = -1  # in place of the percent, for a label that was not proposed

_DECIDED = f"""WITH decided AS (
    SELECT d.*, l.target, coalesce(min(99, CAST(score * 100 AS INTEGER)), {ADDED}) AS percent,
        CASE a.kind WHEN 'automatic' THEN 'automatic' WHEN 'threshold' THEN 'bulk' ELSE 'graded' END AS manner,
        decision = 'accepted' AS g1, decision = 'too_broad' AS g2
    FROM decisions d JOIN labels l ON l.id = d.label JOIN actions a ON a.id = d.action
    WHERE d.book IN (SELECT value FROM json_each(:books))
), grades AS (SELECT * FROM decided WHERE manner = 'graded' AND score IS NOT NULL)"""

# For each table: its key, its sums with what they add up, and the rows to add up.
_TALLIES = {
    "score_tallies": ("target, manner, percent, decision", {"decisions": "1"}, "decided"),
    "label_tallies": ("label", {"graded": "1", "accepted": "g1", "too_broad": "g2", "expected": "score"}, "grades"),
    "grade_tallies": (
        "package, model, target",
        {"books": "1", "with_g1": "g1 > 0", "with_g1_or_g2": "g1 + g2 > 0", "graded": "n", "g1": "g1", "g2": "g2"},
        """(SELECT (SELECT package FROM action_books WHERE book = grades.book ORDER BY action LIMIT 1) AS package,
            coalesce(max(model), '') AS model, target, count(*) AS n, sum(g1) AS g1, sum(g2) AS g2
        FROM grades GROUP BY book, target)""",
    ),
    "day_tallies": (
        "day",
        {"books": "1"},
        "(SELECT max(made) / 86400 AS day FROM decided WHERE NOT automatic GROUP BY book)",
    ),
}


def _add(connection: sqlite3.Connection, books: str, sign: int) -> None:
    for table, (key, sums, rows) in _TALLIES.items():
        totals = ", ".join(f":sign * sum({value})" for value in sums.values())
        updates = ", ".join(f"{column} = {column} + excluded.{column}" for column in sums)
        connection.execute(
            f"{_DECIDED} INSERT INTO {table} ({key}, {', '.join(sums)}) "
            f"SELECT {key}, {totals} FROM {rows} GROUP BY {key} ON CONFLICT DO UPDATE SET {updates}",
            {"books": books, "sign": sign},
        )


@contextmanager
def tallying(connection: sqlite3.Connection, books: Collection[int]) -> Iterator[None]:
    """Around any change to these books' decisions: takes them out of the sums, and then puts them back."""
    listed = as_json(books)
    _add(connection, listed, -1)
    yield
    _add(connection, listed, 1)
