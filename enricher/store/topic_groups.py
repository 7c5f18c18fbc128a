"""Each package's topic groups."""

from collections.abc import Sequence

import msgspec

from enricher.book import Target
from enricher.store.bulk import LISTED, as_json, select
from enricher.store.database import Store


def ungrouped_packages(store: Store, settings_hash: int) -> list[int]:
    return sorted(
        package for (package,) in select(store.connection, "id", "packages WHERE grouped != ?", settings_hash)
    )


def add_groups(store: Store, package: int, groups: Sequence[tuple[str, Sequence[int]]]) -> None:
    """Move books into new groups, given by name."""
    with store.transaction() as connection:
        for name, books in groups:
            group = connection.execute(
                "INSERT INTO topic_groups (package, name) VALUES (?, ?)", (package, name)
            ).lastrowid
            connection.execute(f"UPDATE books SET topic_group = ? WHERE id IN {LISTED}", (group, as_json(books)))


def finish_grouping(store: Store, package: int, settings_hash: int) -> None:
    """Remove the groups that no open book is in any more."""
    with store.transaction() as connection:
        connection.execute("UPDATE books SET topic_group = NULL WHERE package = ? AND state != 'open'", (package,))
        connection.execute(
            "DELETE FROM topic_groups WHERE package = ?1 AND id NOT IN "
            "(SELECT DISTINCT topic_group FROM books WHERE package = ?1 AND topic_group IS NOT NULL)",
            (package,),
        )
        connection.execute("UPDATE packages SET grouped = ? WHERE id = ?", (settings_hash, package))


def proposed(
    store: Store, target: Target, books: Sequence[int], limit: int
) -> tuple[list[int], list[str], list[int], list[float]]:
    """The books' best proposals, as columns: place in `books`, label key, rank and score."""
    columns = store.connection.execute(
        "SELECT json_group_array(j.key), json_group_array(l.key), json_group_array(rank), json_group_array(score) "
        "FROM json_each(?) j CROSS JOIN proposals p ON p.book = j.value CROSS JOIN labels l ON l.id = p.label "
        "WHERE l.target = ? AND rank < ?",
        (as_json(books), target, limit),
    ).fetchone()
    places, keys, ranks, scores = map(msgspec.json.decode, columns)
    return places, keys, ranks, scores
