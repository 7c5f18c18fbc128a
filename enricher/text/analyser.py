"""Books are analysed once, for all scorers and both targets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from enricher.arrays import Array, Rows, offsets_of
from enricher.book import Book
from enricher.cores import CORES, in_stretches, on_all_cores
from enricher.text import features
from enricher.text.lexicon import Lexicon, Words
from enricher.text.sections import LONGEST_TEXT, sections_of
from enricher.text.table import Table, Tally
from enricher.text.tokens import Tokens, tokenise

Result = TypeVar("Result")

MOST_FEATURES = 3_000_000
_MOST_BOOKS, _MOST_CHARACTERS = 500, 1_500_000  # in one portion
_TOPICAL = np.isin(np.arange(features.BLOCKS), (features.SERIES, features.VENDOR, features.EDITION), invert=True)


class Source(NamedTuple):
    """The text behind a batch's features, for explaining."""

    tokens: Tokens
    origins: Array  # [features, 2]: the first and last token of each


@dataclass(frozen=True)
class Batch:
    books: Sequence[Book]
    words: Words
    features: Rows  # weighted
    counts: Array  # beside `features.ids`
    blocks: Array  # beside `features.ids`
    source: Source | None = None  # training does without
    _results: dict[Any, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.books)

    @property
    def usable(self) -> Array:
        """Which books say anything that the model knows about their topic."""
        usable: Array = np.diff(offsets_of(_TOPICAL[self.blocks])[self.features.offsets]) > 0
        return usable

    @property
    def quotable(self) -> Rows:
        """The features, with those at 0 that would tell a cataloguer nothing: year, language, type and ISBN."""
        return self.features._replace(values=self.features.values * (self.blocks != features.EDITION))

    def once(self, work: Callable[["Batch"], Result]) -> Result:
        """What a scorer works out for scoring, it can use again for explaining."""
        key = (id(getattr(work, "__self__", None)), work.__qualname__)
        if key not in self._results:
            self._results[key] = work(self)
        result: Result = self._results[key]
        return result


class Analyser(NamedTuple):
    lexicon: Lexicon
    table: Table  # features are numbered from the commonest down
    idf: Array
    block_weights: Array
    slack: float

    @classmethod
    def fit(cls, books: Sequence[Book]) -> "Analyser":
        lexicon = Lexicon.fit(_in_portions(_tokens_of, books))
        tally, pairs = Tally(), Tally()
        for found in _in_portions(lambda portion: _occurrences(lexicon, portion), books):
            tally.add(found.hashes[found.blocks != features.PAIRS])
            pairs.add(found.hashes[found.blocks == features.PAIRS])
        # The pairs that only one book has are many, and teach little.
        kept = tally.commonest(MOST_FEATURES), pairs.commonest(MOST_FEATURES, at_least=2)
        hashes, counts = map(np.concatenate, zip(*kept, strict=True))
        order = np.argsort(-counts, kind="stable")[:MOST_FEATURES]
        idf = (1 + np.log((1 + len(books)) / (1 + counts[order]))) ** features.IDF_POWER
        return cls(lexicon, Table.of(hashes[order]), idf.astype(np.float32), features.BLOCK_WEIGHTS, features.SLACK)

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.idf)

    def analyse(self, books: Sequence[Book]) -> Batch:
        tokens = _tokens_of(books)
        words = self.lexicon.read(tokens)
        found = features.occurrences(tokens, words)
        ids = self.table.find(found.hashes)
        known = np.flatnonzero(ids >= 0)
        counts = Rows(np.searchsorted(known, found.offsets), ids[known], found.counts[known])
        blocks = found.blocks[known]
        values = features.weigh(counts, blocks, self.idf, self.block_weights, self.slack)
        source = Source(tokens, found.origins.take(known, axis=0))
        return Batch(books, words, counts._replace(values=values), counts.values, blocks, source)

    def analyse_all(self, books: Sequence[Book]) -> Batch:
        """Any number of books on all cores, keeping only what training needs."""

        def lean(start: int, stop: int) -> tuple[Array, ...]:
            batch = self.analyse(books[start:stop])
            words, rows = batch.words, batch.features
            return np.diff(words.offsets), *words[1:4], rows.lengths, *rows[1:], batch.counts, batch.blocks

        columns = list(zip(*in_stretches(lean, len(books), portion_of(books)), strict=True))
        joined = [np.concatenate(columns.pop(0)) for _ in range(len(columns))]
        sizes, terms, gaps, forms, lengths, ids, values, counts, blocks = joined
        words = Words(offsets_of(sizes), terms, gaps, forms, np.empty(0, np.int32))
        return Batch(books, words, Rows(offsets_of(lengths), ids, values), counts, blocks)


def portion_of(books: Sequence[Book]) -> int:
    """How many of these books to analyse at a time. That takes many times the room of their text."""
    lengths = (len(book.contents) + len(book.abstract) + len(book.fulltext) for book in books)
    characters = sum(min(length, 3 * LONGEST_TEXT) for length in lengths)
    return max(1, min(_MOST_BOOKS, _MOST_CHARACTERS * len(books) // (characters + 1)))


def _tokens_of(books: Sequence[Book]) -> Tokens:
    return tokenise([text for book in books for text in sections_of(book)])


def _occurrences(lexicon: Lexicon, books: Sequence[Book]) -> features.Occurrences:
    tokens = _tokens_of(books)
    return features.occurrences(tokens, lexicon.read(tokens))


def _in_portions(work: Callable[[Sequence[Book]], Result], books: Sequence[Book]) -> Iterator[Result]:
    """Work on all cores, but hold only a few portions' results at a time."""
    size = portion_of(books)
    starts = range(0, len(books), size)
    for first in range(0, len(starts), 4 * CORES):
        yield from on_all_cores(lambda start: work(books[start : start + size]), starts[first : first + 4 * CORES])
