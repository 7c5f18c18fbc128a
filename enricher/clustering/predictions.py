"""Compare books by their predicted labels, which are the same in every language."""

from collections.abc import Mapping

import numpy as np

from enricher.arrays import Rows, offsets_of
from enricher.book import Target
from enricher.clustering.sparse import side_by_side
from enricher.suggestions import Suggestions
from enricher.text.weightings import unit_length

LABEL_SHARE = 0.8  # of a similarity; the words have the rest
POWER = 0.5
CLASS_FACTOR = 1.0


def rows_of(suggestions: Suggestions) -> Rows:
    given = suggestions.ids >= 0
    return Rows(offsets_of(given.sum(axis=1)), suggestions.ids[given].astype(np.int32), suggestions.scores[given])


def with_labels(words: Rows, predicted: Mapping[Target, Rows]) -> Rows:
    # The root lets the less likely labels count: two books on one topic seldom have the same best label.
    blocks = [
        (unit_length(rows._replace(values=rows.values**POWER)), CLASS_FACTOR if t == "classes" else 1)
        for t, rows in predicted.items()
    ]
    labels = unit_length(side_by_side(*blocks))
    return side_by_side((unit_length(words), (1 - LABEL_SHARE) ** 0.5), (labels, LABEL_SHARE**0.5))
