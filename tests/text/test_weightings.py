from math import e, log, log2, pi, sqrt

import numpy as np
import pytest

from enricher.arrays import Rows, offsets_of
from enricher.text.weightings import WEIGHTINGS, Statistics, weighted

DOCUMENTS = [{0: 3, 1: 1}, {}, {0: 1, 2: 2, 3: 5}, {0: 2, 3: 1}, {0: 1, 4: 1}, {}]
TERMS = 6


def rows_of(documents):
    return Rows(
        offsets_of([len(document) for document in documents]),
        np.array([term for document in documents for term in document], np.int32),
        np.array([count for document in documents for count in document.values()], np.float32),
    )


def published(name, term, document):
    n, tf, length, distinct = len(DOCUMENTS), document[term], sum(document.values()), len(document)
    holders = [other for other in DOCUMENTS if term in other]
    df, cf = len(holders), sum(other[term] for other in holders)
    avl = sum(sum(other.values()) for other in DOCUMENTS) / n
    lnu = (1 + log(tf)) / (1 + log(length / distinct)) / (0.8 * sum(map(len, DOCUMENTS)) / n + 0.2 * distinct)
    x, mean = tf * log2(1 + avl / length), cf / n
    a = sum(other[term] / sum(other.values()) for other in holders) / df
    risk = (a * length / (1 + a * length)) ** tf / (1 + a * length)
    return {
        "tf": tf,
        "tf-idf": tf * log2(n / df),
        "lnc": 1 + log(tf),
        "lnu": lnu,
        "ltu": lnu * log(n / df),
        "bm25": log((n - df + 0.5) / (df + 0.5)) * tf * 2.2 / (tf + 1.2 * (0.25 + 0.75 * length / avl)),
        "inb2": (cf + 1) / (df * (x + 1)) * x * log2((n + 1) / (df + 0.5)),
        "pl2": (x * log2(x / mean) + (mean - x) * log2(e) + 0.5 * log2(2 * pi * x)) / (x + 1),
        "ponte-croft": (tf / length) ** (1 - risk) * a**risk,
    }[name]


@pytest.mark.parametrize("name", WEIGHTINGS)
def test_weights_follow_the_published_formula(name):
    expected = []
    for document in DOCUMENTS:
        weights = [max(published(name, term, document), 0) for term in document]
        length = sqrt(sum(weight**2 for weight in weights)) if name in ("tf", "tf-idf", "lnc") else 1
        expected += [weight / length for weight in weights]
    counts = rows_of(DOCUMENTS)
    assert weighted(counts, Statistics.of(counts, TERMS), name).values == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", WEIGHTINGS)
def test_a_term_that_the_collection_lacks_weighs_nothing(name):
    known, unknown, alone = weighted(
        rows_of([{2: 1, 5: 2}, {5: 1}]), Statistics.of(rows_of(DOCUMENTS), TERMS), name
    ).values
    assert known > 0
    assert unknown == alone == 0


@pytest.mark.parametrize("name", WEIGHTINGS)
@pytest.mark.parametrize("documents", [[], [{}, {}]])
def test_documents_without_terms_have_no_weights(name, documents):
    counts = rows_of(documents)
    weights = weighted(counts, Statistics.of(counts, 0), name)
    assert (weights.height, len(weights.values)) == (len(documents), 0)
