"""Name each group by what its books have and the others lack."""

from collections.abc import Sequence

import numpy as np

from enricher.arrays import Array, Rows
from enricher.book import Book
from enricher.clustering.words import text_of, words_in
from enricher.vocabulary import Vocabulary

WORDS, HEADINGS = 4, 3  # in a name
_RARE = 0.005  # a share of the other books that is as good as none


def names_by_words(books: Sequence[Book], groups: Array) -> list[str]:
    # Abstracts and series would bring "book", "lecture" and "notes".
    counts, spellings = words_in([" ".join((book.title, *book.keywords)).strip() or text_of(book) for book in books])
    # Repeats within a book only settle ties.
    presence = counts._replace(values=1 + np.log(counts.values) / 100)
    return [", ".join(terms) for terms in _telling(presence, groups, spellings, WORDS)]


def names_by_headings(predicted: Rows, vocabulary: Vocabulary, groups: Array) -> list[str]:
    """A label that is only a number or a URI tells nothing, so a name may be empty."""
    names = [label.name if label.name.strip("<>") != label.uri else "" for label in vocabulary.labels]
    return [
        "; ".join(name for name in headings if any(map(str.isalpha, name.replace("-X", ""))))
        for headings in _telling(predicted, groups, names, HEADINGS)
    ]


def _telling(rows: Rows, groups: Array, names: Sequence[str], count: int) -> list[list[str]]:
    sizes = np.bincount(groups)
    membership = Rows(np.arange(len(groups) + 1), groups, np.ones(len(groups), np.float32)).matrix(len(sizes))
    sums = Rows.of_matrix((membership.T @ rows.matrix(len(names))).tocsr())
    size = np.repeat(sizes, sums.lengths)
    inside = sums.values / size
    outside = (np.bincount(sums.ids, sums.values)[sums.ids] - sums.values) / np.maximum(len(groups) - size, 1)
    scores = inside * np.log((inside + _RARE) / (outside + _RARE))
    stretches = (slice(start, stop) for start, stop in zip(sums.offsets, sums.offsets[1:], strict=False))
    return [[names[at] for at in sums.ids[own][np.lexsort((sums.ids[own], -scores[own]))[:count]]] for own in stretches]
