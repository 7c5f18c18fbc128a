"""Find the groups in a graph of books, without being told how many there are."""

from typing import TYPE_CHECKING

import numpy as np

from enricher.arrays import Array, Rows
from enricher.clustering.links import nearest_graph
from enricher.clustering.sparse import heaviest_products
from enricher.cores import kernel
from enricher.text.weightings import unit_length

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SEED = 0
WALK_ENDS = 100
WALK_NEIGHBOURS = 60


def majorclust(graph: "csr_array") -> Array:
    """From singletons, each book joins the group that it is most heavily linked to, until none moves."""
    # Files are often sorted by topic, and in file order the first group would roll up the rest.
    return _majorclust(Rows.of_matrix(graph), np.random.default_rng(SEED).permutation(graph.shape[0]))


@kernel
def _majorclust(links: Rows, order: Array) -> Array:
    groups, pull = np.arange(len(order)), np.zeros(len(order))
    moved = True
    while moved:  # each move adds to the weight inside groups, so this ends
        moved = False
        for book in order:
            first, last = links.offsets[book], links.offsets[book + 1]
            for link in range(first, last):
                pull[groups[links.ids[link]]] += links.values[link]
            best = groups[book]
            for link in range(first, last):
                if pull[groups[links.ids[link]]] > pull[best]:
                    best = groups[links.ids[link]]
            for link in range(first, last):
                pull[groups[links.ids[link]]] = 0
            moved |= best != groups[book]
            groups[book] = best
    return groups


def leiden(graph: "csr_array", resolution: float) -> Array:
    """The groups of highest modularity, once books are linked by where short walks from them end."""
    from graspologic_native import leiden_csr

    books = graph.shape[0]
    if not graph.nnz:
        return np.arange(books)
    links = nearest_graph(_walk_ends(graph), WALK_NEIGHBOURS)
    _, group_of = leiden_csr(
        links.indptr.astype(np.int64),
        links.indices.astype(np.int32, copy=False),
        links.data.astype(np.float64),
        books,
        resolution=resolution,
        seed=SEED,
    )
    return np.array([group_of[book] for book in range(books)])


def _walk_ends(graph: "csr_array") -> Rows:
    """Where a random walk from each book is after two steps. Books on one topic agree in this, whatever their words."""
    from scipy.sparse import diags_array

    # A walk may stay where it is. Otherwise those from two books that have only each other would never meet.
    graph = graph + diags_array(graph.max(axis=1).toarray())
    degrees = np.maximum(graph.sum(axis=1), np.finfo(np.float32).tiny)
    step = graph / degrees[:, None]
    last_step = step / np.sqrt(degrees)  # walks from anywhere reach a well-linked book, so it says less
    first, last = Rows.of_matrix(step.tocsr()), Rows.of_matrix(last_step.tocsr())
    return unit_length(heaviest_products(first, last, graph.shape[0], WALK_ENDS))
