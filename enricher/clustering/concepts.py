"""Explicit semantic analysis: a book becomes its similarities to the texts of a collection of concepts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from enricher.arrays import Rows
from enricher.book import Book
from enricher.clustering.sparse import heaviest_products, postings_of
from enricher.clustering.words import text_of, words_in
from enricher.text.weightings import Statistics, unit_length, weighted

if TYPE_CHECKING:
    from enricher.model.model import Model

MOST_CONCEPTS = 100  # of one book: with all of them the rows would be dense


def concepts_in(books: Sequence[Book]) -> list[str]:
    """A text for each class of these books or, if they have no classes, for each book."""
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for book in books:
        for name in book.classes:
            texts[name].append(text_of(book))
    return [" ".join(parts) for parts in texts.values()] or [text_of(book) for book in books]


def concepts_of(model: "Model") -> list[str]:
    """For each class of the model's catalogue, its names and the titles of its books."""
    if "classes" not in model.vocabularies:
        return []
    labels, titles = model.vocabularies["classes"].labels, model.holdings.titles
    books = model.holdings.gold["classes"].transposed(len(labels))
    return [" ".join((label.name, *label.other_names, *titles.take(books.row(at)))) for at, label in enumerate(labels)]


def concept_vectors(books: Sequence[Book], concepts: Sequence[str]) -> Rows:
    """Each book's tf-idf cosines with its nearest concepts, at unit length."""
    counts, spellings = words_in([*concepts, *map(text_of, books)])
    of_concepts, of_books = map(counts.take, np.split(np.arange(counts.height), [len(concepts)]))
    collection = Statistics.of(of_concepts, len(spellings))
    postings = postings_of(weighted(of_concepts, collection, "tf-idf"), len(spellings))
    cosines = heaviest_products(weighted(of_books, collection, "tf-idf"), postings, len(concepts), MOST_CONCEPTS)
    return unit_length(cosines)
