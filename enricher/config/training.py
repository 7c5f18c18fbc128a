from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, field_validator

from enricher.book import FIELDS
from enricher.config.section import Section


class TrainingSettings(Section):
    """What `enricher train` fits, and how it tests a model before the daemon gets it."""

    scorers: tuple[str, ...] = Field(
        default=("ensemble",), min_length=1, description="The scorers to fit. An ensemble brings its members."
    )
    fields: tuple[str, ...] = Field(default=FIELDS, min_length=1, description="What the model may read of a book.")
    parameters: dict[str, dict[str, Any]] = Field(
        default={},
        description="Parameters by scorer. To give the ensemble a further member: "
        '{ ensemble = { extra_members = ["thesis-knn"] } }',
    )
    test_titles: int = Field(
        default=1000,
        ge=1,
        description="One indexed title in twenty, up to this many, is kept out of the daemon's model to test it on.",
    )
    tolerance: float = Field(
        default=0.02,
        ge=0,
        le=1,
        description="A new model may score below the current one by what chance explains, "
        "but never by more nDCG@5 than this.",
    )
    keep: int = Field(default=3, ge=2, description="How many models to keep, the current one included.")

    @field_validator("fields")
    @classmethod
    def _known(cls, fields: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [field for field in fields if field not in FIELDS]:
            raise ValueError(f"no such field: {', '.join(unknown)} (there are {', '.join(FIELDS)})")
        return fields

    def varied(self, scorers: tuple[str, ...], fields: tuple[str, ...], assigned: Mapping[str, Any]) -> Self:
        """With other scorers and fields where some are given, and with values for each "scorer.parameter"."""
        parameters = {scorer: dict(own) for scorer, own in self.parameters.items()}
        for name, value in assigned.items():
            scorer, _, parameter = name.partition(".")
            parameters.setdefault(scorer, {})[parameter] = value
        return self.model_copy(
            update={"scorers": scorers or self.scorers, "fields": fields or self.fields, "parameters": parameters}
        )
