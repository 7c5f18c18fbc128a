"""Term counts of a collection of texts, without a model."""

from collections.abc import Sequence

import numpy as np

from enricher.arrays import Rows
from enricher.text.stems import stems
from enricher.text.tokens import tokenise


def count_terms(texts: Sequence[str]) -> tuple[Rows, list[str]]:
    """How often each text has each term, stop words aside, and each term's most frequent spelling."""
    from scipy.sparse import csr_array

    tokens = tokenise(texts)
    kept = np.flatnonzero(~tokens.stop)
    hashes = tokens.hashes[kept]
    forms, form_of, uses = np.unique(hashes, return_inverse=True, return_counts=True)
    example = np.empty(len(forms), np.int64)
    example[form_of] = kept
    by_use = np.argsort(-uses, kind="stable")
    _, commonest, term_by_use = np.unique(stems(tokens, example[by_use]), return_index=True, return_inverse=True)
    term_of = np.empty(len(forms), np.int32)
    term_of[by_use] = term_by_use
    offsets = np.searchsorted(kept, tokens.offsets)
    counts = csr_array((np.ones(len(kept), np.float32), term_of[form_of], offsets), (len(texts), len(commonest)))
    counts.sum_duplicates()
    return Rows.of_matrix(counts), tokens.spellings(example[by_use[commonest]])
