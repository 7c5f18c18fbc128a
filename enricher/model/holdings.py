"""The books that a model was trained on, as far as explaining and testing need them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from enricher.arrays import Rows, Strings
from enricher.book import Book, Target
from enricher.text.tokens import VALUE_SEPARATOR


class Holdings(NamedTuple):
    ids: Strings
    titles: Strings
    authors: Strings  # one book's are joined by VALUE_SEPARATOR
    gold: dict[Target, Rows]

    @classmethod
    def of(cls, books: Sequence[Book], gold: Mapping[Target, Rows]) -> "Holdings":
        return cls(
            Strings.of(book.id for book in books),
            Strings.of(book.title for book in books),
            Strings.of(VALUE_SEPARATOR.join(book.authors) for book in books),
            dict(gold),
        )
