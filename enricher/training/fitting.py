"""Fitting a model as the configuration says, and telling what became of the books' labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from enricher.book import TARGETS, Book, Target
from enricher.config.file import Config
from enricher.config.training import TrainingSettings
from enricher.model.fitting import Rejected, fit_model
from enricher.model.model import Model
from enricher.model.recipe import Recipe
from enricher.readers.vocabularies import read_vocabulary
from enricher.vocabulary import Vocabulary


class Fitted(NamedTuple):
    model: Model
    books: Counter[Target]  # those with labels for the target
    gold: dict[Target, Counter[str]]

    def summary(self) -> Iterator[str]:
        for target, gold in self.gold.items():
            vocabulary = self.model.vocabularies.get(target)
            if vocabulary is None:
                why = f"none of the {gold.total():,} gold labels is in the vocabulary" if gold else "no book has any"
                yield f"{target}: skipped, {why}"
                continue
            outside = Counter({value: count for value, count in gold.items() if vocabulary.find(value) is None})
            examples = ", ".join(repr(value) for value, _ in outside.most_common(3))
            yield (
                f"{target}: {self.books[target]:,} books, {len(vocabulary):,} labels; "
                f"{outside.total():,} of {gold.total():,} gold labels outside the vocabulary"
                + (f", such as {examples}" if outside else "")
            )


def recipe_of(settings: TrainingSettings) -> Recipe:
    return Recipe(scorers=settings.scorers, fields=settings.fields, parameters=settings.parameters)


def configured_vocabularies(config: Config) -> dict[Target, Vocabulary]:
    return {
        target: read_vocabulary(path, target, config.target(target).language)
        for target in TARGETS
        if (path := config.target(target).vocabulary)
    }


def fit(
    settings: TrainingSettings, books: Iterable[Book], vocabularies: Mapping[Target, Vocabulary], rejected: Rejected
) -> Fitted:
    labelled: Counter[Target] = Counter()
    gold: dict[Target, Counter[str]] = {target: Counter() for target in TARGETS}

    def counted() -> Iterator[Book]:
        for book in books:
            for target in TARGETS:
                labelled[target] += bool(book.gold(target))
                gold[target].update(book.gold(target))
            yield book

    model = fit_model(counted(), recipe_of(settings), vocabularies, rejected)
    return Fitted(model, labelled, gold)
