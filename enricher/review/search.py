"""Finding a label by typing part of its name."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import chain

import numpy as np

from enricher.arrays import Array
from enricher.vocabulary import Vocabulary

_MOST_WORDS = 8


def _folded(text: str) -> str:
    """Without case, accents and punctuation, but for that of 33.18, C++ and C#. Tabs and line ends stay."""
    bare = re.sub("[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.sub(r"[^\w\t\n.+# ]+", " ", bare)


class LabelSearch:
    """All names in one string, which `str.find` runs through in well under a millisecond."""

    def __init__(self, vocabulary: Vocabulary, frequencies: Array) -> None:
        self._positions: list[int] = np.argsort(-frequencies.astype(np.int64), kind="stable").tolist()
        # A line a label, the most used first, with a tab on both sides of each name.
        names = (
            (label.name, label.notation, *label.other_names) for label in map(vocabulary.__getitem__, self._positions)
        )
        self._text = _folded("".join("\t" + "\t".join(each).replace("\n", " ") + "\t\n" for each in names))
        self._text = re.sub(" *\t *| {2,}", lambda gap: gap[0].strip(" ") or " ", self._text)
        self._ends = np.cumsum([len(line) + 1 for line in self._text.split("\n")])

    def find(self, typed: str, limit: int, barred: Collection[int] = ()) -> list[int]:
        """Positions of the labels with that very name, then of those that begin so, then of those with its words."""
        words = _folded(typed).split()[:_MOST_WORDS]
        if not words:
            return []
        phrase = " ".join(words)
        hits = chain(
            self._lines(f"\t{phrase}\t"), self._lines(f"\t{phrase}"), self._lines(max(words, key=len), also=words)
        )
        found: dict[int, None] = {}
        for position in hits:
            if position not in barred:
                found[position] = None
                if len(found) == limit:
                    break
        return list(found)

    def _lines(self, part: str, also: Collection[str] = ()) -> Iterator[int]:
        at = self._text.find(part)
        while at >= 0:
            start, end = self._text.rfind("\n", 0, at) + 1, self._text.index("\n", at)
            if all(word in self._text[start:end] for word in also):
                yield self._positions[int(self._ends.searchsorted(at, "right"))]
            at = self._text.find(part, end)
