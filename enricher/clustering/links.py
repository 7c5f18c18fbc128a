"""Which books are linked, and how heavily. Only the kept links are ever held, never all pairs."""

from typing import TYPE_CHECKING

import numpy as np

from enricher.arrays import Array, Rows
from enricher.clustering.sparse import heaviest_pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_EXPECTED_LINKS = 500  # of one book: a fixed share of all pairs exceeds the Expected Similarity


def nearest_graph(vectors: Rows, k: int) -> "csr_array":
    """A link is kept if it is among the `k` heaviest of either end."""
    return _graph(vectors, k, np.zeros(vectors.height, np.float32))


def expected_graph(vectors: Rows, harmonic: bool) -> "csr_array":
    """A link is kept if it is heavier than the similarity of either end to a virtual, average book."""
    virtual = np.bincount(vectors.ids, vectors.values) / vectors.height
    if harmonic:
        largest = np.zeros(len(virtual), np.float32)
        np.maximum.at(largest, vectors.ids, vectors.values)
        virtual = np.divide(2 * virtual * largest, virtual + largest, out=np.zeros(len(virtual)), where=largest > 0)
    return _graph(vectors, MOST_EXPECTED_LINKS, (vectors.matrix(len(virtual)) @ virtual).astype(np.float32))


def _graph(vectors: Rows, k: int, floors: Array) -> "csr_array":
    links = heaviest_pairs(vectors, k, floors).matrix(vectors.height)
    return links.maximum(links.T)
