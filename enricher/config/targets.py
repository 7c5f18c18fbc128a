import re
from pathlib import Path

from pydantic import Field, field_validator

from enricher.config.section import Location, Section


class SubjectsSettings(Section):
    """Subject headings."""

    vocabulary: Location | None = Field(
        default=None,
        description="The vocabulary file. Without one, the labels met in training are the vocabulary.",
        examples=[Path("vocabulary.tsv")],
    )
    language: str = Field(
        default="", description='The language of the names shown, such as "de", where the vocabulary has several.'
    )
    retired: str = Field(
        default="",
        description="Labels whose whole notation matches this regular expression are never proposed. "
        "JuLib's retired classes: '..?'",
    )
    blocked: tuple[str, ...] = Field(default=(), description="Labels never to propose, by URI, notation or name.")
    threshold: float = Field(default=0.05, ge=0, le=1, description="Propose every label that is at least this likely.")
    at_least: int = Field(default=10, ge=0, le=100, description="Pad a shorter list with the next best.")
    at_most: int = Field(default=20, ge=1, le=100, description="Never propose more.")

    @field_validator("retired")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from error
        return pattern


class ClassesSettings(SubjectsSettings):
    """Class marks."""

    at_least: int = Field(default=5, ge=0, le=100, description="Pad a shorter list with the next best.")
