"""Put a scorer's grounds into the words of the book."""

from itertools import islice

import numpy as np

from enricher.arrays import Array, Rows
from enricher.book import Book, Target
from enricher.cores import kernel
from enricher.model.holdings import Holdings
from enricher.scorers.scorer import Grounds
from enricher.suggestions import Evidence, SimilarBook
from enricher.text import sections
from enricher.text.analyser import Batch, Source

_MOST_SIMILAR = 6  # books shown beside one list
_NEAREST = 3  # of them are shown whatever their labels
_MOST_CITED = 2  # for one label
_MOST_PHRASES = 3
_FACTS = {
    sections.KEYWORDS: "keywords",
    sections.SERIES: "series",
    sections.AUTHORS: "authors",
    sections.LCC: "lcc",
    sections.PUBLISHER: "publisher",
    sections.PACKAGES: "packages",
}
Told = tuple[list[list[Evidence]], list[tuple[SimilarBook, ...]]]


def evidence_of(batch: Batch, holdings: Holdings, target: Target, chosen: Array, grounds: Grounds) -> Told:
    """For each book the evidence of each chosen label, and its similar books."""
    assert batch.source
    books, k = chosen.shape
    tokens = batch.source.tokens
    nothing = np.full((books, k, 2), -1, np.int32)
    named = nothing if grounds.named is None else grounds.named
    telling = nothing if grounds.features is None else grounds.features
    near = np.empty((books, 0), np.int32) if grounds.similar is None else grounds.similar
    places, spans = _distinct_spans(telling, batch.source.origins, tokens.offsets)
    shown, cited = _citations(chosen, near, holdings.gold[target])

    evidence = [[Evidence() for _ in range(count)] for count in (chosen >= 0).sum(axis=1).tolist()]
    found = named[:, :, 0] >= 0
    for book, place, name in zip(*np.argwhere(found).T.tolist(), _spelt(batch.source, named[found]), strict=True):
        evidence[book][place].named = name
    for book, place, section, phrase in zip(*places.T.tolist(), _spelt(batch.source, spans), strict=True):
        own = evidence[book][place]
        if section in _FACTS:
            fact = _FACTS[section], _whole_value(batch.books[book], _FACTS[section], phrase)
            if fact not in own.facts:
                own.facts += (fact,)
        elif phrase not in own.words:
            own.words += (phrase,)
    for book, place, position in zip(*cited.T.tolist(), strict=True):
        evidence[book][place].similar += (position,)
    similar = map(SimilarBook, holdings.ids.take(shown[shown >= 0]), holdings.titles.take(shown[shown >= 0]))
    return evidence, [tuple(islice(similar, count)) for count in (shown >= 0).sum(axis=1).tolist()]


def _spelt(source: Source, spans: Array) -> list[str]:
    tokens = source.tokens
    bounds = zip(tokens.starts[spans[:, 0]].tolist(), tokens.ends[spans[:, 1]].tolist(), strict=True)
    return [tokens.text[start:end] for start, end in bounds]


def _whole_value(book: Book, field: str, phrase: str) -> str:
    """The book's value that the phrase is taken from. An LCC prefix is spelt otherwise, but starts the same."""
    if field == "publisher":
        return book.publisher
    for value in getattr(book, field):
        if phrase in value or (field == "lcc" and value.startswith(phrase.rstrip("0123456789"))):
            return str(value)
    return phrase


@kernel
def _distinct_spans(telling: Array, origins: Array, offsets: Array) -> tuple[Array, Array]:
    """(book, place, section) and (first token, last token) of the telling features. Those that overlap become one."""
    books, k, _ = telling.shape
    places, spans = np.empty((telling.size, 3), np.int32), np.empty((telling.size, 2), np.int32)
    count = 0
    for book in range(books):
        for place in range(k):
            own = count
            for entry in telling[book, place]:
                if entry < 0:
                    break
                first, last = origins[entry, 0], origins[entry, 1]
                section = 0
                while offsets[book * sections.SECTIONS + section + 1] <= first:
                    section += 1
                at = own
                while at < count and (last < spans[at, 0] or first > spans[at, 1]):
                    at += 1
                if at < count:
                    spans[at, 0], spans[at, 1] = min(first, spans[at, 0]), max(last, spans[at, 1])
                elif count - own < _MOST_PHRASES:
                    places[count, 0], places[count, 1], places[count, 2] = book, place, section
                    spans[count, 0], spans[count, 1] = first, last
                    count += 1
    return places[:count], spans[:count]


@kernel
def _citations(chosen: Array, near: Array, gold: Rows) -> tuple[Array, Array]:
    """The similar books to show, and (book, place, position among them) wherever one has a chosen label."""
    books, k = chosen.shape
    shown, cited = np.full((books, _MOST_SIMILAR), -1, np.int32), np.empty((books * k * _MOST_CITED, 3), np.int32)
    times = np.empty(k, np.int64)
    count = 0
    for book in range(books):
        times[:] = 0
        position = 0
        for other in near[book]:
            if position == _MOST_SIMILAR or chosen[book, 0] < 0:
                break
            if other < 0 or other in shown[book, :position]:
                continue
            labels = gold.ids[gold.offsets[other] : gold.offsets[other + 1]]
            wanted = len(labels) > 0 and position < _NEAREST
            for place in range(k):
                for label in labels:
                    wanted |= label == chosen[book, place] and times[place] == 0
            if not wanted:
                continue
            for place in range(k):
                for label in labels:
                    if label == chosen[book, place] and times[place] < _MOST_CITED:
                        cited[count, 0], cited[count, 1], cited[count, 2] = book, place, position
                        times[place] += 1
                        count += 1
            shown[book, position] = other
            position += 1
    return shown, cited[:count]
