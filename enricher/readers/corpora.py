"""Annif's short-text corpora, and spreadsheets of books."""

import re
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

from enricher.book import Book
from enricher.errors import SetAside
from enricher.readers.book_lines import book_from
from enricher.readers.tables import rows, text_lines, unquoted

COLUMNS = ("text", "subject_uris", "title")  # a table of books has one of these

_LISTS = ("authors", "series", "isbn", "keywords", "lcc", "packages", "subjects", "classes")
_LONGEST_TITLE = 300


def annif_tsv(path: Path, chunks: Iterable[bytes]) -> Iterator[Book | SetAside]:
    """Lines of text, a tab, and URIs."""
    for number, line in enumerate(text_lines(path, chunks), 1):
        text, tab, uris = line.partition("\t")
        if tab and line.strip():
            yield _book(path, number, {"text": unquoted(text.strip()), "subject_uris": unquoted(uris.strip())})
        elif line.strip():
            yield SetAside(f"{path}, line {number}", "no tab stands between the text and its subjects")


def table(path: Path, chunks: Iterable[bytes], header: tuple[int, str]) -> Iterator[Book | SetAside]:
    for number, row in rows(path, chunks, header):
        yield SetAside(f"{path}, line {number}", row) if isinstance(row, str) else _book(path, number, row)


def _book(path: Path, number: int, row: dict[str, str]) -> Book | SetAside:
    values: dict[str, Any] = row | {key: row[key].split("|") for key in _LISTS if key in row}
    if uris := row.get("subject_uris"):
        values["subjects"] = re.findall(r"[^\s<>]+", uris)
    text = row.get("text", "")
    if not row.get("title"):
        # Annif's corpora put a currency sign between title and abstract.
        title, _, rest = text.partition("¤")
        if len(title) <= _LONGEST_TITLE:
            values["title"], text = title, rest
    values["abstract"] = [row.get("abstract"), text]
    # Made from the content, so that the nth lines of two files are two books.
    content = blake2b("\t".join(filter(None, row.values())).encode(), digest_size=6).hexdigest()
    values["id"] = row.get("id") or row.get("document_id") or f"{number}-{content}"
    try:
        return book_from(values)
    except ValueError as error:
        return SetAside(f"{path}, line {number}", str(error))
