"""What every scorer is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

from msgspec import Struct

from enricher.arrays import Rows
from enricher.book import Target
from enricher.suggestions import Suggestions
from enricher.text.analyser import Analyser, Batch
from enricher.vocabulary import Vocabulary


class Parameters(Struct, frozen=True, forbid_unknown_fields=True):
    """A scorer's own settings, each with a default."""


@dataclass(frozen=True)
class Lesson:
    """Indexed books to learn from. A book without gold for a target teaches nothing about it."""

    analyser: Analyser
    batch: Batch
    vocabularies: Mapping[Target, Vocabulary]
    gold: Mapping[Target, Rows]
    rejected: Mapping[Target, Rows]  # labels that a cataloguer turned down for the book


class Scorer(Protocol):
    """A frozen dataclass of arrays, plain values, and dicts, named tuples or dataclasses of these: so it is saved."""

    Parameters: ClassVar[type[Parameters]]

    @classmethod
    def fit(cls, lesson: Lesson, parameters: Any) -> Self: ...

    def score(self, batch: Batch, k: int) -> dict[Target, Suggestions]:
        """The best `k` labels, scored from 0 to 1. Serial: the caller spreads batches over the cores."""
