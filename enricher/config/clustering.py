from pathlib import Path
from typing import Literal

from pydantic import Field

from enricher.config.section import Location, Section

WeightingName = Literal["tf", "tf-idf", "lnc", "lnu", "ltu", "bm25", "inb2", "pl2", "ponte-croft", "esa"]


class ClusteringSettings(Section):
    """Topic groups: those of `enricher cluster`, and those that the daemon makes of each package."""

    weighting: WeightingName = Field(
        default="ltu",
        description="How words are weighted: tf, tf-idf, lnc, lnu, ltu, bm25, inb2, pl2, ponte-croft or esa.",
    )
    sparsification: Literal["knn", "expected", "expected-centroid"] = Field(
        default="knn",
        description='Which links between books are kept: "knn" (the heaviest of each book), or those above the '
        'Expected Similarity, taken from the harmonic mean ("expected") or the centroid ("expected-centroid").',
    )
    neighbours: int = Field(default=20, ge=1, le=500, description='How many links a book keeps under "knn".')
    algorithm: Literal["leiden", "majorclust"] = Field(
        default="leiden", description='What finds the groups: "leiden" or "majorclust".'
    )
    resolution: float = Field(
        default=1.0, gt=0, le=100, description='Higher gives more, smaller groups under "leiden".'
    )
    concepts: Location | None = Field(
        default=None,
        description="A file of books that gives esa its concepts: their classes or, if they have none, each record. "
        "Without it, the concepts are the classes of the model's catalogue.",
        examples=[Path("concepts.jsonl")],
    )
