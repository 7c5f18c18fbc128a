"""Pick the few best of many scores, without sorting them."""

import numpy as np

from enricher.arrays import Array
from enricher.cores import inner_kernel, kernel

_WIDE, _NARROW = 2048, 256


@kernel
def padded(count: int) -> int:
    """The length that `pick_best` needs its scores to have."""
    return (count // _WIDE + 1) * _WIDE


@kernel
def _fold(scores: Array, width: int) -> Array:
    maxima = scores[:width].copy()
    for start in range(width, len(scores), width):
        stretch = scores[start : start + width]
        for column in range(width):
            maxima[column] = stretch[column] if stretch[column] > maxima[column] else maxima[column]
    return maxima


@inner_kernel
def offer(ids: Array, best: Array, count: int, candidate: int, score: float | np.float32) -> int:
    """Insert into a list of `count` that is sorted by score, then by id. Return its new length."""
    at = min(count, len(ids) - 1)
    if count == len(ids) and (score < best[at] or (score == best[at] and candidate > ids[at])):
        return count
    while at > 0 and (best[at - 1] < score or (best[at - 1] == score and ids[at - 1] > candidate)):
        ids[at], best[at] = ids[at - 1], best[at - 1]
        at -= 1
    ids[at], best[at] = candidate, score
    return min(count + 1, len(ids))


@kernel
def pick_best(scores: Array, floor: float, ids: Array, best: Array) -> int:
    """Fill `ids` and `best` with the highest scores above `floor`, and return how many there are.

    The scores are folded into column maxima, which vectorises. The k-th highest maximum is a bar that only
    about k columns reach, and only those are searched.
    """
    if len(ids) >= _NARROW:
        above = np.flatnonzero(scores > floor)
        above = above[np.argsort(-scores[above], kind="mergesort")][: len(ids)]
        for place, position in enumerate(above):
            ids[place], best[place] = position, scores[position]
        return len(above)
    wide = _fold(scores, _WIDE)
    narrow = _fold(wide, _NARROW)
    bar = np.float32(floor)
    for own in narrow:
        if own > bar:
            reached = 0
            for other in range(_NARROW):
                reached += narrow[other] >= own
            if reached >= len(ids):
                bar = own
    count = 0
    for column in range(_WIDE):
        if wide[column] >= bar and wide[column] > floor:
            for at in range(column, len(scores), _WIDE):
                if scores[at] >= bar and scores[at] > floor:
                    count = offer(ids, best, count, at, scores[at])
    return count
