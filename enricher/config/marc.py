import re
from functools import cache
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from enricher.book import Target
from enricher.config.section import Section

_SPEC = re.compile(r"([0-9A-Z]{3})([a-z]*)(?: ?([0-9_#*]{2}))?((?: ?\$[a-z0])*)(?: ?\$2 ?([^\s$]+))?")


class FieldSpec(NamedTuple):
    """Some subfields of some MARC fields: `245abnp`, `650 _0`, `650 _7 $a$x $2 local`."""

    tag: str
    indicators: str  # " " is blank, "*" is any
    codes: str
    source: str  # what $2 must be, if anything

    @classmethod
    @cache
    def parse(cls, spec: str) -> "FieldSpec":
        match = _SPEC.fullmatch(" ".join(spec.split()))
        if not match or match[1] < "010":
            raise ValueError(f"{spec!r} does not name data fields as '245abnp', '650 _0' or '650 _7 $a $2 local' do")
        tag, letters, indicators, codes, source = match.groups("")
        codes = letters + re.sub("[$ ]", "", codes)
        return cls(tag, re.sub("[_#]", " ", indicators) or "**", codes or "a", source)


def _checked(spec: str) -> str:
    FieldSpec.parse(spec)
    return spec


Specs = tuple[Annotated[str, AfterValidator(_checked)], ...]


class MarcSettings(Section):
    """Which MARC fields are read and written.

    A field is named by its tag; then, if they matter, its indicators (_ is blank, * is any), its subfields
    ($a if none is given) and its $2: "245abnp", "650 _0", "650 _7 $a$x $2 local".
    """

    subjects: Specs = Field(
        default=("650 _7 $2 local",),
        min_length=1,
        description="The library's own headings. Accepted headings are exported as the first of these.",
    )
    classes: Specs = Field(
        default=("084 $2 local",),
        min_length=1,
        description="The library's own classes. Accepted classes are exported as the first of these.",
    )
    class_ends_at: str = Field(
        default="",
        description='Where classes are read from call numbers, the characters that end the class: ":" for SuDoc.',
    )
    title: Specs = Field(default=("245abnp",), description="Title and subtitle.")
    contents: Specs = Field(default=("505at",), description="The table of contents.")
    abstract: Specs = Field(default=("520ab",), description="Summaries.")
    authors: Specs = Field(default=("100a", "700a"), description="Authors and editors.")
    publisher: Specs = Field(default=("264 *1 $b", "260b"), description="The publisher. The first one is taken.")
    series: Specs = Field(default=("490a", "830a"), description="Series titles.")
    isbn: Specs = Field(default=("020az", "776z"), description="ISBNs of the book and of its print or online twin.")
    keywords: Specs = Field(
        default=("650ax", "653a"), description="Other people's terms, as evidence. The library's own are left out."
    )
    lcc: Specs = Field(default=("050a",), description="Other people's class marks, as evidence.")
    packages: Specs = Field(default=("912a",), description="Package codes.")
    proposal_tag: str = Field(
        default="969", pattern=r"^9[0-9]{2}$", description="The field that holds a proposal in staging files."
    )
    agency: str = Field(default="", description="The library's MARC organization code or ISIL, for 883 $q.")

    def own(self, target: Target) -> tuple[str, ...]:
        return self.subjects if target == "subjects" else self.classes
