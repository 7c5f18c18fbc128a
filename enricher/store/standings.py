"""Where each book stands, as the outputs are to show it."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import msgspec

from enricher.book import Book, Target
from enricher.store.bulk import LISTED, as_json, select
from enricher.store.database import Store
from enricher.vocabulary import Label

PAGE = 1000


class Standing(msgspec.Struct, array_like=True, gc=False):
    number: int
    id: str
    package: str
    title: str
    status: str
    model: str
    scored: int
    # Label ids with their scores: headings and then classes, best first. A label added by hand has none.
    open: list[tuple[int, float]]
    accepted: list[tuple[int, float | None]]

    def proposals(self) -> list[tuple[int, float]]:
        """The accepted ones, and then the open ones."""
        accepted = [(label, score) for label, score in self.accepted if score is not None]
        return accepted + self.open


class StoredLabel(NamedTuple):
    target: Target
    key: str
    label: Label
    text: str  # a class with its notation: `DOR - Programming languages`


_STANDINGS = f"""SELECT json_group_array(json_array(b.id, catalogue_id, p.name, title, status, model, scored,
    (SELECT json_group_array(json_array(label, score))
        FROM (SELECT label, score FROM open_proposals WHERE book = b.id ORDER BY rank)),
    (SELECT json_group_array(json_array(label, score))
        FROM decisions WHERE book = b.id AND decision = 'accepted' AND b.state = 'open')
)) FROM books b JOIN packages p ON p.id = b.package WHERE b.id IN {LISTED}"""


class Standings:
    """For one round of delivery: it remembers the labels that it has read."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.labels: dict[int, StoredLabel] = {}
        self._classes: set[int] = set()

    def of(self, books: Sequence[int]) -> list[Standing]:
        connection = self._store.connection
        (rows,) = connection.execute(_STANDINGS, (as_json(books),)).fetchone()
        standings = msgspec.json.decode(rows, type=list[Standing])
        unmet = {label for book in standings for label, _ in (*book.open, *book.accepted)} - self.labels.keys()
        columns = "id, target, key, name, uri, notation"
        for number, target, key, *parts in select(connection, columns, f"labels WHERE id IN {LISTED}", as_json(unmet)):
            label = Label(*parts)
            as_it_is = target == "subjects" or label.name.startswith(label.notation)
            self.labels[number] = StoredLabel(
                target, key, label, label.name if as_it_is else f"{label.notation} - {label.name}"
            )
            if target == "classes":
                self._classes.add(number)
        is_class = self._classes.__contains__
        for book in standings:
            book.open.sort(key=lambda item: is_class(item[0]))
        return standings

    def pages(self, test: str, *parameters: object) -> Iterator[list[Standing]]:
        """Of the books that pass an SQL test, in the order of their catalogue ids."""
        books = numbers_of(self._store, test, "catalogue_id", *parameters)
        for start in range(0, len(books), PAGE):
            yield sorted(self.of(books[start : start + PAGE]), key=lambda book: book.id)

    def as_text(self, book: Standing) -> str:
        """For reading. A record's control characters must not reach a terminal."""
        lines = [f"{book.id}  {book.title}"]
        for number, score in book.proposals():
            lines.append(f"    {score:.2f}  {self.labels[number].target:<8}  {self.labels[number].text}")
        lines += [] if len(lines) > 1 else ["    no proposals"]
        return "".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) + "\n" for line in lines)


def numbers_of(store: Store, test: str, order: str, *parameters: object) -> list[int]:
    (numbers,) = store.connection.execute(
        f"SELECT json_group_array(id) FROM (SELECT id FROM books WHERE {test} ORDER BY {order})", parameters
    ).fetchone()
    return msgspec.json.decode(numbers, type=list[int])


def marc_of(store: Store, books: Sequence[int]) -> dict[int, bytes]:
    """In one step, for the reason given in bulk.py."""
    numbers, lengths, joined = store.connection.execute(
        "SELECT json_group_array(book), json_group_array(length(marc)), CAST(group_concat(marc, '') AS BLOB) "
        f"FROM marc_records WHERE book IN {LISTED}",
        (as_json(books),),
    ).fetchone()
    stretches = pairwise(accumulate(msgspec.json.decode(lengths), initial=0))
    return {book: joined[a:b] for book, (a, b) in zip(msgspec.json.decode(numbers), stretches, strict=True)}


def records_of(store: Store, books: Sequence[int]) -> dict[int, Book]:
    (records,) = store.connection.execute(
        f"""SELECT group_concat('"' || book || '":' || record) FROM details WHERE book IN {LISTED}""", (as_json(books),)
    ).fetchone()
    return msgspec.json.decode(f"{{{records or ''}}}", type=dict[int, Book])
