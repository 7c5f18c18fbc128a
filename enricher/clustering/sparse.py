"""Sparse rows: joining and thinning them, and products of which only the heaviest entries are ever held."""

import numpy as np

from enricher.arrays import Array, Rows, offsets_of
from enricher.cores import in_stretches, kernel

# A term leads only to the rows where it weighs most. Up to this many rows a search is exact; beyond, its time grows
# with the number of rows and not with its square.
MOST_POSTINGS = 1000


def width_of(rows: Rows) -> int:
    return int(rows.ids.max(initial=0)) + 1


def side_by_side(*blocks: tuple[Rows, float]) -> Rows:
    """The columns of all blocks, each multiplied by its factor."""
    from scipy.sparse import hstack

    return Rows.of_matrix(hstack([rows.matrix(width_of(rows)) * factor for rows, factor in blocks], "csr"))


def postings_of(vectors: Rows, terms: int) -> Rows:
    """For each term, the rows where it weighs most."""
    postings = vectors.transposed(terms)
    return Rows(*_heaviest_entries(postings, MOST_POSTINGS))


def heaviest_pairs(vectors: Rows, k: int, floors: Array) -> Rows:
    """For each row its `k` largest dot products with others, of those that exceed the floors of both rows."""
    return _in_parts(vectors, postings_of(vectors, width_of(vectors)), k, floors, floors, True)


def heaviest_products(rows: Rows, postings: Rows, width: int, k: int) -> Rows:
    """The `k` largest positive entries in each row of the product of two matrices, the second being `width` wide."""
    return _in_parts(rows, postings, k, np.zeros(rows.height, np.float32), np.zeros(width, np.float32), False)


def _in_parts(rows: Rows, postings: Rows, k: int, row_floors: Array, floors: Array, skip_self: bool) -> Rows:
    def part(start: int, stop: int) -> Rows:
        lengths, ids, values = _products(rows, start, stop, postings, k, row_floors, floors, skip_self)
        return Rows(offsets_of(lengths), ids, values)

    return Rows.joined(in_stretches(part, rows.height, 512))


@kernel
def _products(
    rows: Rows, start: int, stop: int, postings: Rows, k: int, row_floors: Array, floors: Array, skip_self: bool
) -> tuple[Array, Array, Array]:
    sums = np.zeros(len(floors), np.float32)
    touched, passed = np.empty(len(floors) + 1, np.uint32), np.empty(len(floors), np.float32)
    lengths = np.zeros(stop - start, np.int64)
    ids, values = np.empty((stop - start) * k, np.int32), np.empty((stop - start) * k, np.float32)
    filled = 0
    for row in range(start, stop):
        count = 0
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            term, weight = rows.ids[entry], rows.values[entry]
            first, last = postings.offsets[term], postings.offsets[term + 1]
            others, weights = postings.ids[first:last], postings.values[first:last]
            for at in range(len(others) if weight > 0 else 0):
                other = np.uint32(others[at])
                before = sums[other]
                sums[other] = after = before + weight * weights[at]
                touched[np.uint32(count)] = other
                count += (before == 0) & (after > 0)  # without a branch, which would be mispredicted half the time
        if skip_self:
            sums[row] = 0
        candidates = 0
        for at in range(count):
            other = touched[at]
            touched[candidates], passed[candidates] = other, sums[other]
            candidates += sums[other] > max(row_floors[row], floors[other])
            sums[other] = 0
        lengths[row - start] = _copy_heaviest(touched, passed[:candidates], k, ids[filled:], values[filled:])
        filled += lengths[row - start]
    return lengths, ids[:filled], values[:filled]


@kernel
def _heaviest_entries(rows: Rows, k: int) -> tuple[Array, Array, Array]:
    offsets, ids, values = np.zeros_like(rows.offsets), np.empty_like(rows.ids), np.empty_like(rows.values)
    for row in range(len(offsets) - 1):
        first, last, filled = rows.offsets[row], rows.offsets[row + 1], offsets[row]
        copied = _copy_heaviest(rows.ids[first:last], rows.values[first:last], k, ids[filled:], values[filled:])
        offsets[row + 1] = filled + copied
    return offsets, ids[: offsets[-1]], values[: offsets[-1]]


@kernel
def _copy_heaviest(ids: Array, values: Array, k: int, kept_ids: Array, kept_values: Array) -> int:
    """Keep the `k` heaviest entries, in no order. They form a heap, the lightest on top."""
    size = min(k, len(values))
    for at in range(size):
        kept_ids[at], kept_values[at] = ids[at], values[at]
    if size < len(values):
        for at in range(size // 2 - 1, -1, -1):
            _sink(kept_ids, kept_values, size, at, kept_ids[at], kept_values[at])
        for at in range(size, len(values)):
            if values[at] > kept_values[0]:
                _sink(kept_ids, kept_values, size, 0, ids[at], values[at])
    return size


@kernel
def _sink(ids: Array, values: Array, size: int, start: int, new_id: int, value: float) -> None:
    at = start
    while 2 * at + 1 < size:
        left = 2 * at + 1
        child = left + (values[min(left + 1, size - 1)] < values[left])
        if values[child] >= value:
            break
        ids[at], values[at] = ids[child], values[child]
        at = child
    ids[at], values[at] = new_id, value
