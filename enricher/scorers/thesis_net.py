"""The net of Pollack's thesis: sigmoid layers from a book's mean word vector to one output for each label."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Meta

from enricher.arrays import Array
from enricher.book import Target
from enricher.cores import kernel
from enricher.scorers.best import offer
from enricher.scorers.scorer import Count, Lesson, Share
from enricher.scorers.thesis_vectors import VectorParameters, WordVectors, learn_vectors
from enricher.suggestions import Suggestions
from enricher.text.analyser import Batch

_Units = Annotated[int, Meta(ge=1, le=10_000)]


class ThesisNetParameters(VectorParameters, frozen=True):
    layers: Annotated[int, Meta(ge=0, le=10)] = 1  # hidden ones
    units_subjects: _Units = 20
    units_classes: _Units = 500
    tolerance: Share = 0.005  # training stops when the error changes by less than this share
    epochs: Count = 200  # at most


class Net(NamedTuple):
    layers: list[tuple[Array, Array]]  # weights [inputs, outputs] and biases
    labels: Array  # of the outputs

    def sums(self, inputs: Array) -> Array:
        """The outputs before their sigmoid, which would round many of them to the same 0."""
        for weights, biases in self.layers[:-1]:
            inputs = _sigmoid(inputs @ weights + biases)
        weights, biases = self.layers[-1]
        sums: Array = inputs @ weights + biases
        return sums


@dataclass(frozen=True)
class ThesisNet:
    Parameters: ClassVar = ThesisNetParameters

    words: WordVectors
    nets: dict[Target, Net]

    @classmethod
    def fit(cls, lesson: Lesson, parameters: ThesisNetParameters) -> Self:
        from enricher.scorers.thesis_net_training import train

        words, (centroids, known) = learn_vectors(lesson.batch, parameters)
        nets = {}
        for target, all_gold in lesson.gold.items():
            taught = np.flatnonzero(known & (all_gold.lengths > 0))
            gold = all_gold.take(taught)
            labels, outputs = np.unique(gold.ids, return_inverse=True)
            units = parameters.units_subjects if target == "subjects" else parameters.units_classes
            sizes = [centroids.shape[1], *[units] * parameters.layers, len(labels)]
            stopping = parameters.tolerance, parameters.epochs
            layers = train(centroids[taught], gold._replace(ids=outputs), sizes, *stopping, f"thesis-net for {target}")
            nets[target] = Net(layers, labels)
        return cls(words, nets)

    def score(self, batch: Batch, k: int) -> dict[Target, Suggestions]:
        centroids, known = self.words.centroids(batch.books)
        found = {}
        for target, net in self.nets.items():
            ids, sums = Suggestions.blank(len(batch), k)
            _highest(net.sums(centroids), known, net.labels, ids, sums)
            found[target] = Suggestions(ids, _sigmoid(sums) * (ids >= 0))
        return found


def _sigmoid(sums: Array) -> Array:
    values: Array = np.exp(-np.logaddexp(0, -sums))
    return values


@kernel
def _highest(sums: Array, known: Array, labels: Array, ids: Array, best: Array) -> None:
    for book in np.flatnonzero(known):
        count = 0
        for output in range(len(labels)):
            if count < ids.shape[1] or sums[book, output] > best[book, -1]:
                count = offer(ids[book], best[book], count, labels[output], sums[book, output])
