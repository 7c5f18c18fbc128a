"""A book's rows lie all over a large model. Asking for them together lets the waits for memory overlap."""

import numpy as np

from enricher.arrays import Array, Rows
from enricher.cores import inner_kernel, prefetch

_LINE = 64  # bytes that the processor loads at once


@inner_kernel
def prefetch_rows(offsets: Array, entries: Array, features: Rows, book: int) -> None:
    """The start of each of the book's features' rows."""
    own = features.ids[features.offsets[book] : features.offsets[book + 1]]
    for feature in own:
        prefetch(offsets, feature)
    for feature in own:
        prefetch(entries, offsets[feature])


@inner_kernel
def prefetch_stretch(entries: Array, start: int, stop: int) -> None:
    for position in range(np.int64(start), np.int64(stop), _LINE // entries.itemsize):
        prefetch(entries, position)


@inner_kernel
def prefetch_ahead(offsets: Array, entries: Array, features: Rows, entry: int) -> None:
    """The whole of a row that comes soon after this entry's."""
    feature = features.ids[min(entry + 2, len(features.ids) - 1)]
    prefetch_stretch(entries, offsets[feature], offsets[feature + 1])


@inner_kernel
def prefetch_vector(vectors: Array, row: int) -> None:
    prefetch_stretch(vectors, row * vectors.shape[1], (row + 1) * vectors.shape[1])
