"""How well groups agree with known categories."""

from collections import Counter
from collections.abc import Hashable, Sequence


def f_measure(categories: Sequence[Hashable], groups: Sequence[Hashable]) -> float:
    """For each category the F1 of the group that fits it best, averaged over the books."""
    category_sizes, group_sizes = Counter(categories), Counter(groups)
    best = dict.fromkeys(category_sizes, 0.0)
    for (category, group), shared in Counter(zip(categories, groups, strict=True)).items():
        best[category] = max(best[category], 2 * shared / (category_sizes[category] + group_sizes[group]))
    return sum(size * best[category] for category, size in category_sizes.items()) / len(categories)
