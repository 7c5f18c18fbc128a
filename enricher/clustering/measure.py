"""How well groups agree with known categories."""

from collections import Counter
from collections.abc import Hashable, Sequence

from enricher.book import Book
from enricher.errors import InputError


def categories_of(books: Sequence[Book], length: int | None) -> dict[int, str]:
    """By position, the category of each book whose classes, cut to `length` characters, are all the same."""
    cut = ({notation[:length] for notation in book.classes} for book in books)
    categories = {position: own.pop() for position, own in enumerate(cut) if len(own) == 1}
    if not categories:
        raise InputError("The F-measure needs books that have exactly one class, and there are none.")
    return categories


def f_measure(categories: Sequence[Hashable], groups: Sequence[Hashable]) -> float:
    """For each category the F1 of the group that fits it best, averaged over the books."""
    category_sizes, group_sizes = Counter(categories), Counter(groups)
    best = dict.fromkeys(category_sizes, 0.0)
    for (category, group), shared in Counter(zip(categories, groups, strict=True)).items():
        best[category] = max(best[category], 2 * shared / (category_sizes[category] + group_sizes[group]))
    return sum(size * best[category] for category, size in category_sizes.items()) / len(categories)
