"""The words by which books are compared."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from enricher.arrays import Rows
from enricher.book import Book
from enricher.clustering.sparse import side_by_side
from enricher.cores import in_stretches
from enricher.text.terms import count_terms

LONGEST_TEXT = 10_000  # characters of abstract, contents and full text together
LCC_COUNT = 4
_LCC = re.compile(r"([A-Z]{1,3}) ?(\d{1,4}|$)")


class Words(NamedTuple):
    counts: Rows
    spellings: list[str]


def text_of(book: Book) -> str:
    """What the book says of its topic. Title and keywords count twice. Its own labels are not read."""
    body = " ".join(part[:LONGEST_TEXT] for part in (book.abstract, book.contents, book.fulltext))[:LONGEST_TEXT]
    return " ".join((book.title, book.title, *book.keywords, *book.keywords, *book.series, body))


def words_in(texts: Sequence[str]) -> Words:
    """Counts of stems. Numbers are left out: they are mostly pages, chapters and years."""
    # Tokens take many times the room of their text, so a few texts are counted at a time.
    parts = in_stretches(lambda start, stop: count_terms(texts[start:stop]), len(texts), 2500)
    term_of, spellings = count_terms(list(chain.from_iterable(spellings for _, spellings in parts)))
    counts, first = [], 0
    for part, part_spellings in parts:
        counts.append(part._replace(ids=term_of.ids[first + part.ids]))
        first += len(part_spellings)
    is_word = np.array([len(word) > 1 and not word.isdigit() for word in spellings], bool)
    joined = Rows.joined(counts)
    return Words(joined.where(is_word[joined.ids]), spellings)


def terms_of(books: Sequence[Book]) -> Rows:
    """Counts of the books' words, and as further terms where their Library of Congress numbers lie."""
    marks = [{stretch for mark in book.lcc for stretch in _lcc_stretches(mark)} for book in books]
    number = {mark: position for position, mark in enumerate(sorted(set().union(*marks)))}
    lcc = Rows.of(sorted(number[mark] for mark in own) for own in marks)
    return side_by_side((words_in([text_of(book) for book in books]).counts, 1), (lcc, LCC_COUNT))


def _lcc_stretches(mark: str) -> tuple[str, ...]:
    """`QA276.4` lies in QA, and in its third hundred. The subclass alone would join computing to mathematics."""
    match = _LCC.match(mark)
    return (match[1], f"{match[1]} {match[2][:-2]}") if match else ()
