"""A book's rows lie all over a large model. Asking for them together lets the waits for memory overlap."""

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
def prefetch_ahead(offsets: Array, entries: Array, features: Rows, entry: int) -> None:
    """The rest of a row that comes soon after this entry's."""
    feature = features.ids[min(entry + 2, len(features.ids) - 1)]
    step = _LINE // entries.itemsize
    for position in range(offsets[feature] + step, offsets[feature + 1], step):
        prefetch(entries, position)


@inner_kernel
def prefetch_vector(vectors: Array, row: int) -> None:
    for column in range(0, vectors.shape[1], _LINE // vectors.itemsize):
        prefetch(vectors, row * vectors.shape[1] + column)
