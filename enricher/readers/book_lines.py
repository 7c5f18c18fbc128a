"""Books as JSON objects."""

from typing import Any

import msgspec

from enricher.book import TEXT_FIELDS, Book
from enricher.readers.files import TEXT_LIMIT

_DECODER = msgspec.json.Decoder(Book)
_DEFAULTS = msgspec.structs.asdict(Book(""))
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


def parse_book(data: bytes) -> Book:
    """Raises ValueError."""
    try:
        book = _DECODER.decode(data)
        if book.id.strip() and len(data) <= TEXT_LIMIT:
            return book
    except msgspec.ValidationError:
        pass
    values = msgspec.json.decode(data)
    if not isinstance(values, dict):
        raise ValueError("not a JSON object")
    return book_from(values)


def book_from(values: dict[str, Any]) -> Book:
    """A book from values as people write them: null, a number for a text, one text for a list."""
    fields: dict[str, Any] = {}
    for key, default in _DEFAULTS.items():
        if (value := values.get(key)) is None:
            continue
        if isinstance(default, bool):
            if (truth := _TRUTH.get(str(value).strip().lower())) is None:
                raise ValueError(f"`{key}` must be true or false")
            fields[key] = truth
            continue
        texts = [text for item in (value if isinstance(value, list) else [value]) if (text := _text(key, item))]
        if isinstance(default, tuple):
            fields[key] = tuple(texts)
        elif key in TEXT_FIELDS:
            fields[key] = {"title": " : ", "contents": " -- "}.get(key, " ").join(texts)[:TEXT_LIMIT]
        else:
            fields[key] = texts[0] if texts else ""
    if not fields.get("id"):
        raise ValueError("the book has no `id`")
    return Book(**fields)


def _text(key: str, value: object) -> str:
    if isinstance(value, dict):  # a label as Annif and `suggest` write it, or a person
        value = next((value[name] for name in ("uri", "notation", "label", "name") if value.get(name)), value)
    if isinstance(value, float):
        if key in ("classes", "lcc") or not value.is_integer():
            raise ValueError(f"`{key}` has the number {value}, which may have lost zeros: put it in quotation marks")
        value = int(value)
    if isinstance(value, bool | list | dict):
        raise ValueError(f"`{key}` must be text")
    return "" if value is None else str(value).strip()


def book_line(book: Book) -> bytes:
    values = msgspec.structs.asdict(book)
    if not book.fulltext:
        del values["fulltext"]
    return msgspec.json.encode(values) + b"\n"
