"""From a Solr document to a book: the configured fields first, and the MARC record for what they lack."""

import re
import unicodedata
from typing import Any

from msgspec.structs import replace

from enricher.book import FIELDS, TARGETS, Book
from enricher.catalogue import Entry
from enricher.config.marc import MarcSettings
from enricher.config.solr import SolrSettings
from enricher.errors import SetAside
from enricher.marc.mapping import to_book
from enricher.marc.reading import RecordError, parse_record
from enricher.solr.core import Document

NO_PACKAGE = "other"

# What goes between the values of a part that a book has only once. None: the first value is enough.
_JOINED_BY = {"contents": " -- ", "abstract": " ", "fulltext": " "} | dict.fromkeys(
    ("title", "publisher", "year", "language", "type")
)
# VuFind turns these codes into display names, or fills them with a constant. The record has the codes themselves.
_CODES = ("language", "type", "packages")


def _values(document: Document, names: tuple[str, ...]) -> tuple[str, ...]:
    values: list[Any] = []
    for name in names:
        if (value := document.get(name)) is not None:
            values += value if isinstance(value, list) else (value,)
    texts = (unicodedata.normalize("NFC", str(value)).strip() for value in values)
    return tuple(dict.fromkeys(filter(None, texts))) if values else ()


class Mapping:
    def __init__(self, settings: SolrSettings, marc: MarcSettings) -> None:
        self._fields = fields = settings.fields
        self._marc = marc
        self._fulltext_length = settings.fulltext_length
        self._parts = {part: names for part in (*FIELDS, *TARGETS) if (names := getattr(fields, part))}
        named = (fields.marc, *fields.package, *(name for names in self._parts.values() for name in names))
        self.solr_fields = tuple(dict.fromkeys(filter(None, named)))

    def entry(self, book_id: str, document: Document, stamp: str, *, electronic: bool, marc: bool) -> Entry | SetAside:
        record = None
        if whole := document.get(self._fields.marc):
            try:
                record = parse_record(whole[0] if isinstance(whole, list) else whole)
            except RecordError as error:
                return SetAside(f"Solr record {book_id!r}", f"{self._fields.marc}: {error}")
        book = to_book(record, self._marc) if record else Book(book_id)
        parts: dict[str, Any] = {"id": book_id, "electronic": electronic}
        for part, names in self._parts.items():
            values = _values(document, names)
            if part in TARGETS:
                parts[part] = values
            elif values and not (part in _CODES and getattr(book, part)):
                parts[part] = self._as_part(part, values)
        book = replace(book, **parts)
        package = (*_values(document, self._fields.package), *book.packages, NO_PACKAGE)[0]
        return Entry(book, stamp, package, record.data if record and marc else None)

    def _as_part(self, part: str, values: tuple[str, ...]) -> str | tuple[str, ...]:
        if part not in _JOINED_BY:
            return values
        text = between.join(values) if (between := _JOINED_BY[part]) else values[0]
        if part == "year" and (year := re.search(r"\d{4}", text)):
            return year[0]
        return text[: self._fulltext_length] if part == "fulltext" else text
