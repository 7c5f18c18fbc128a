"""Grouping each package by topic, for the review page."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from enricher import metrics
from enricher.book import Target
from enricher.config.file import Config
from enricher.model.model import Model
from enricher.store import topic_groups
from enricher.store.database import Store
from enricher.store.fingerprints import settings_fingerprint
from enricher.store.standings import numbers_of, records_of
from enricher.suggestions import Suggestions

LARGEST_PART = 4000  # books grouped together, which bounds memory and the time a book takes
_LABELS = 20


def group_packages(store: Store, config: Config, model: Model, beat: Callable[[], None]) -> None:
    """Those whose books have changed. A larger package is first cut into stretches of the classification."""
    settings_hash = settings_fingerprint(config.clustering)

    def group(package: int) -> None:
        with metrics.timed("group"):
            books = numbers_of(store, "package = ? AND state = 'open'", "notation, catalogue_id", package)
            for part in np.array_split(books, math.ceil(len(books) / LARGEST_PART)) if books else ():
                topic_groups.add_groups(store, package, _groups(store, config, model, part.tolist()))
                beat()
            topic_groups.finish_grouping(store, package, settings_hash)

    with ThreadPoolExecutor(2, "group") as groupers:  # much of grouping one package is serial
        list(groupers.map(group, topic_groups.ungrouped_packages(store, settings_hash)))


def _groups(store: Store, config: Config, model: Model, books: list[int]) -> list[tuple[str, list[int]]]:
    from enricher.clustering.groups import cluster_books  # an idle cycle does without scipy

    records = records_of(store, books)
    in_order = [records[book] for book in books]
    suggestions = {target: _stored_suggestions(store, model, target, books) for target in model.vocabularies}
    groups, names = cluster_books(in_order, config.clustering, model, suggestions, config.marc)
    return [(name, np.array(books)[groups == group].tolist()) for group, name in enumerate(names)]


def _stored_suggestions(store: Store, model: Model, target: Target, books: Sequence[int]) -> Suggestions:
    """Reading them takes a fraction of the time that scoring again would."""
    found = Suggestions.blank(len(books), _LABELS)
    rows, keys, ranks, scores = topic_groups.proposed(store, target, books, _LABELS)
    positions = {key: model.vocabularies[target].find(key) for key in set(keys)}
    ids = np.array([-1 if (position := positions[key]) is None else position for key in keys], np.int32)
    found.ids[rows, ranks] = ids
    found.scores[rows, ranks] = np.where(ids < 0, 0, scores)
    return found
