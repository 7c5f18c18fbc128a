"""What the product needs of a catalogue, be it Solr or a folder of MARC files. A catalogue is only ever read."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from msgspec import Struct

from enricher.book import Book, Target
from enricher.errors import SetAside


class Entry(Struct, frozen=True, gc=False):
    """A book as the catalogue has it now."""

    book: Book
    stamp: str  # changes whenever the record may have changed
    package: str
    marc: bytes | None  # the whole record, as ISO 2709, MARCXML or MARC-in-JSON


class Holdings(Struct, frozen=True):
    records: int
    ebooks: int
    indexed_ebooks: dict[Target, int]


class Catalogue(Protocol):
    """Every method raises UnavailableError rather than give a short answer."""

    def unindexed(self) -> Iterator[list[tuple[str, str]]]:
        """Pages of (id, stamp) of the e-books that lack the library's own labels for some target."""

    def fetch(self, ids: Sequence[str], *, marc: bool = True) -> dict[str, Entry | SetAside]:
        """The current records, indexed or not. An id that the catalogue does not have is left out."""

    def indexed(self) -> Iterator[Book | SetAside]:
        """The books, printed or electronic, that a person has indexed for some target."""

    def holdings(self) -> Holdings: ...
