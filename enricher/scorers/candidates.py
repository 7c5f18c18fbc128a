"""The labels that any of the ensemble's members thinks of, and all that the members know about each."""

from collections.abc import Mapping
from typing import NamedTuple, cast

import numpy as np

from enricher.arrays import Array, Rows
from enricher.book import Target
from enricher.cores import kernel
from enricher.scorers import lexical_matching as matching
from enricher.scorers.bookgraph import BookGraph, likelihood
from enricher.scorers.embedding import Embedding
from enricher.scorers.lexical import Lexical
from enricher.scorers.name_words import NameWords
from enricher.scorers.names import MEMBERS
from enricher.scorers.neighbours import Neighbours
from enricher.scorers.scorer import Scorer
from enricher.text import features
from enricher.text.analyser import Batch

# How many labels are taken from the graph and from each other member.
_DEPTHS: dict[Target, tuple[int, int]] = {"subjects": (32, 16), "classes": (16, 10)}
_SCANNED = 5000  # labels. Among more, the net only judges what others found: searching is slow and gains nothing
_COUNTS = [
    *(matching.IN_KEYWORDS, matching.TITLE_PLACE, matching.IN_TEXT, matching.TEXT_PLACE, matching.SPELT),
    *(matching.RAREST_COUNT, matching.LENGTH, matching.RARITY, matching.MATCHES, matching.RIGHTS),
]


class Candidates(NamedTuple):
    labels: Rows  # by book
    measures: Array  # [measures, candidates]


def gather(
    members: Mapping[str, Scorer], frequencies: Mapping[Target, Array], batch: Batch
) -> dict[Target, Candidates]:
    graph, neighbours = cast(BookGraph, members["bookgraph"]), cast(Neighbours, members["neighbours"])
    lexical, embedding = cast(Lexical, members["lexical"]), cast(Embedding, members["embedding"])
    name_words = cast(NameWords, members["name-words"])
    asked_first = (name for name in members if name not in ("bookgraph", "embedding"))
    lengths = {target: _DEPTHS[target][1] for target in frequencies}
    lists = {name: members[name].score(batch, lengths) for name in asked_first}
    nearest = batch.once(neighbours.nearest)
    of_books = [*np.log1p(_block_sizes(batch.features.offsets, batch.blocks)), *(view.scores[:, 0] for view in nearest)]
    gathered = {}
    for target, frequency in frequencies.items():
        own, others = _DEPTHS[target]
        offers = [found[target].ids for found in lists.values() if target in found]
        if len(frequency) <= _SCANNED:
            offers.append(embedding.best(batch.once(embedding.hidden), target, others).ids)
        asked = np.hstack(offers)
        best, answers = graph.graphs[target].sums(batch.features, own, asked)
        offsets, labels, sums = union(np.hstack((best.ids, asked)), np.hstack((best.scores, answers)), len(frequency))
        rows = Rows(offsets, labels, sums)
        books = rows.owners

        cosines, shares = embedding.judge(batch, target, rows)
        votes = [_votes(rows, *view, neighbours.gold[target], len(frequency)) for view in nearest]
        matches = matching.describe(lexical.names[target], batch.words, rows)[0]
        matches[_COUNTS] = np.log1p(matches[_COUNTS])
        extra = (found[target] for name, found in lists.items() if name not in MEMBERS)
        extras = [_looked_up(rows, *found) for found in extra]
        opinions = np.array([likelihood(sums.clip(0)), shares, votes[0][0], matches[matching.RELIABILITY], *extras])
        guess = (np.array([0.55, 0.2, 0.15, 0.1], np.float32) @ opinions[:4]).clip(1e-3, 0.999)
        tops = np.array([_book_maxima(offsets, opinion) for opinion in opinions])
        measures = np.vstack(
            (
                np.log(guess / (1 - guess)),
                np.log(np.arange(len(labels), dtype=np.float32) - offsets[books].astype(np.float32) + 1),
                np.log1p(frequency[labels], dtype=np.float32),
                frequency[labels] == 0,
                sums,
                cosines,
                cosines - _book_maxima(offsets, cosines),
                np.sqrt(opinions),
                np.log(opinions + np.float32(1e-4)),
                opinions / (tops + np.float32(1e-4)),
                tops,
                *(view[1:] for view in votes),
                matches,
                *(name_words.judge(batch, target, rows) if target in name_words.links else ()),
                np.array(of_books).take(books, axis=1),
            ),
            dtype=np.float32,
        )
        gathered[target] = Candidates(rows, measures)
    return gathered


@kernel
def _block_sizes(offsets: Array, blocks: Array) -> Array:
    sizes = np.zeros((features.BLOCKS, len(offsets) - 1), np.float32)
    for book in range(len(offsets) - 1):
        for block in blocks[offsets[book] : offsets[book + 1]]:
            sizes[block, book] += 1
    return sizes


@kernel
def union(ids: Array, values: Array, labels: int) -> tuple[Array, Array, Array]:
    """Each row's distinct labels in their order, as the parts of `Rows`."""
    offsets, kept, kept_values = (
        np.zeros(len(ids) + 1, np.int64),
        np.empty(ids.size, np.int32),
        np.empty(ids.size, np.float32),
    )
    seen = np.full(labels, -1, np.int32)
    count = 0
    for book in range(len(ids)):
        for place, label in enumerate(ids[book]):
            if label >= 0 and seen[label] != book:
                seen[label], kept[count], kept_values[count] = book, label, values[book, place]
                count += 1
        offsets[book + 1] = count
    return offsets, kept[:count], kept_values[:count]


@kernel
def _book_maxima(offsets: Array, values: Array) -> Array:
    maxima = np.empty_like(values)
    for book in range(len(offsets) - 1):
        top = np.float32(-1e9)
        for at in range(offsets[book], offsets[book + 1]):
            top = max(top, values[at])
        maxima[offsets[book] : offsets[book + 1]] = top
    return maxima


@kernel
def _looked_up(candidates: Rows, ids: Array, scores: Array) -> Array:
    found = np.zeros(len(candidates.ids), np.float32)
    for book in range(len(ids)):
        for at in range(candidates.offsets[book], candidates.offsets[book + 1]):
            for place, label in enumerate(ids[book]):
                if label == candidates.ids[at]:
                    found[at] = scores[book, place]
    return found


@kernel
def _votes(candidates: Rows, nearest: Array, similarities: Array, gold: Rows, labels: int) -> Array:
    """Each candidate's share of the neighbours' votes, a sharper share, and the best similarity among its voters."""
    votes = np.zeros((3, len(candidates.ids)), np.float32)
    places = np.full(labels, -1, np.int64)
    for book in range(len(nearest)):
        start, stop = candidates.offsets[book], candidates.offsets[book + 1]
        for at in range(start, stop):
            places[candidates.ids[at]] = at
        total, sharp_total = 1e-20, 1e-30
        for place, other in enumerate(nearest[book]):
            if other < 0 or gold.offsets[other] == gold.offsets[other + 1]:
                continue
            similarity = similarities[book, place]
            total, sharp_total = total + similarity**2, sharp_total + similarity**6
            for label in gold.ids[gold.offsets[other] : gold.offsets[other + 1]]:
                at = places[label]
                if at >= start:
                    votes[0, at] += similarity**2
                    votes[1, at] += similarity**6
                    votes[2, at] = max(votes[2, at], similarity)
        for at in range(start, stop):
            votes[0, at] /= total
            votes[1, at] /= sharp_total
    return votes
