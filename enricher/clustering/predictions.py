"""Compare books by their predicted labels, which are the same in every language."""

from collections.abc import Mapping

import numpy as np

from enricher.arrays import Rows
from enricher.book import Target
from enricher.clustering.sparse import side_by_side
from enricher.text.weightings import unit_length

LABEL_SHARE = 0.5  # of a similarity; the words have the rest


def with_labels(words: Rows, predicted: Mapping[Target, Rows]) -> Rows:
    # The root lets the less likely labels count: two books on one topic seldom have the same best label.
    targets = [(unit_length(rows._replace(values=np.sqrt(rows.values))), 1) for rows in predicted.values()]
    labels = unit_length(side_by_side(*targets))
    return side_by_side((unit_length(words), (1 - LABEL_SHARE) ** 0.5), (labels, LABEL_SHARE**0.5))
