"""Arithmetic on rows of dense vectors, in floats whatever they are stored as."""

import numpy as np

from enricher.arrays import Array
from enricher.cores import inner_kernel


@inner_kernel
def dot(some: Array, row: int, others: Array, other_row: int) -> np.float32:
    one, other, product = some[row], others[other_row], np.float32(0)
    for i in range(len(one)):
        product += np.float32(one[i]) * np.float32(other[i])
    return product


@inner_kernel
def add_to(some: Array, row: int, factor: np.float32, others: Array, other_row: int) -> None:
    one, other = some[row], others[other_row]
    for i in range(len(one)):
        one[i] += factor * np.float32(other[i])
