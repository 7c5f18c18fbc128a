"""All figures of an evaluation, in the shape that `--format json` prints."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from enricher.arrays import Array
from enricher.book import Book, Target
from enricher.config.file import Config
from enricher.errors import InputError
from enricher.evaluation import measures as measure
from enricher.evaluation.examination import Examined, examine
from enricher.evaluation.judging import HEAD
from enricher.evaluation.measures import Bin, CurvePoint, Measures
from enricher.model.model import Model

_LANGUAGES = 6  # the most frequent ones get a row each
_BANDS = (0, 1, 5, 20, 100)  # training books of a label


class Method(Struct, frozen=True):
    limit: int | None = HEAD  # the length of the lists; None leaves them uncut
    reduced_length: int = 1


class LabelRate(Struct, gc=False):
    uri: str
    notation: str
    label: str
    books: int
    hit_rate: float


class ScorerFindings(Struct):
    measures: Measures
    groups: dict[str, Measures]
    by_frequency: dict[str, Measures]
    single_label: Measures
    reduced_scheme: Measures | None
    hit_rate_shares: Measures
    calibration: list[Bin]
    precision_against_recall: list[CurvePoint]
    hit_rates: list[LabelRate]  # the most often missed first


class Trial(Struct):
    """One set of parameters under cross-validation."""

    scorer: str
    parameters: dict[str, str]
    folds: list[float]  # the coverage of each
    coverage: float
    chosen: bool = False


def described(scorer: str, parameters: dict[str, str]) -> str:
    return " ".join((scorer, *(f"{name.removeprefix(f'{scorer}.')}={value}" for name, value in parameters.items())))


class TargetFindings(Struct):
    books: int  # those with gold labels
    vocabulary: int
    gold_labels: int
    outside_vocabulary: int
    cardinality: float
    density: float
    scorers: dict[str, ScorerFindings]
    trials: list[Trial] = []


class Findings(Struct):
    model: str | None  # its version; None under cross-validation
    books: int
    trained_on: int  # books with an id that the model met in training
    method: Method
    targets: dict[Target, TargetFindings]


def evaluate(model: Model, scorers: Sequence[str], books: Sequence[Book], config: Config, method: Method) -> Findings:
    groups = _groups(model, books)
    targets: dict[Target, TargetFindings] = {}
    for scorer in scorers:
        for target, examined in examine(model, scorer, books, config, method.limit, method.reduced_length).items():
            found = targets.setdefault(target, _of_gold(examined))
            found.scorers[scorer] = _of_scorer(examined, groups, model.frequencies[target])
    if not targets:
        raise InputError(f"None of the {len(books):,} books has {' or '.join(model.vocabularies)} to compare with.")
    return Findings(model.version, len(books), int(model.trained_on(books).sum()), method, targets)


def _groups(model: Model, books: Sequence[Book]) -> dict[str, Array]:
    known = model.knows_title(books)
    electronic = np.array([book.electronic for book in books], bool)
    languages = np.array([book.language for book in books], object)
    common = [language for language, _ in Counter(filter(None, languages)).most_common(_LANGUAGES)]
    return (
        {"new titles": ~known, "known titles": known, "print": ~electronic, "e-books": electronic}
        | {f"language: {language}": languages == language for language in common}
        | {"language: other or none": ~np.isin(languages, common)}
    )


def _bands(frequencies: Array) -> dict[str, Array]:
    names = ["0", *(f"{low}-{high - 1}" for low, high in pairwise(_BANDS[1:])), f"{_BANDS[-1]} or more"]
    band = np.digitize(frequencies, _BANDS)
    return {"outside the vocabulary": band == 0} | {name: band == number for number, name in enumerate(names, 1)}


def _of_gold(examined: Examined) -> TargetFindings:
    rows, _, size = examined.gold
    books = int(np.count_nonzero(rows.lengths))
    cardinality = len(rows.ids) / books
    return TargetFindings(
        books, size, len(rows.ids), int((rows.ids >= size).sum()), cardinality, cardinality / size, {}
    )


def _of_scorer(examined: Examined, groups: dict[str, Array], frequencies: Array) -> ScorerFindings:
    _, labels, size = examined.gold
    judged = examined.judged.among()
    parts = {name: examined.judged.among(chosen) for name, chosen in groups.items()}
    bands = _bands(np.pad(frequencies.astype(np.int64), (0, len(labels) - size), constant_values=-1))
    rates = measure.hit_rates(judged)
    order = np.argsort(-np.rint(rates.books * (1 - rates.rates)), kind="stable")
    return ScorerFindings(
        measures=measure.measures(judged, size),
        groups={
            name: {"books": part.gold.height, **measure.measures(part, size)}
            for name, part in parts.items()
            if part.gold.height
        },
        by_frequency={name: measure.of_labels(judged, band) for name, band in bands.items() if band.any()},
        single_label=measure.single_label(judged),
        reduced_scheme=measure.measures(examined.reduced.among(), size) if examined.reduced else None,
        hit_rate_shares={
            "labels": len(rates.rates),
            "never hit": float(np.mean(rates.rates == 0)),
            "always hit": float(np.mean(rates.rates == 1)),
            "mean": float(rates.rates.mean()),
        },
        calibration=measure.calibration(judged),
        precision_against_recall=measure.precision_against_recall(judged),
        hit_rates=[
            LabelRate(labels[position].uri, labels[position].notation, labels[position].name, books, rate)
            for position, books, rate in zip(*(column[order].tolist() for column in rates), strict=True)
        ],
    )
