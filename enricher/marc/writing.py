"""Writing records, always in UTF-8. The same records give the same bytes."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from enricher.atomic import replacing
from enricher.marc.composing import record_of
from enricher.marc.record import FIELD_END, SUBFIELD, Record, is_control_field, taken_apart

__all__ = ["SUFFIXES", "Format", "Written", "as_marcxml", "record_of", "write_records"]

Format = Literal["marcxml", "iso2709"]
SUFFIXES: dict[Format, str] = {"marcxml": ".xml", "iso2709": ".mrc"}

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1d\ufffe\uffff]")
_CODE = re.compile("\x1f([0-9A-Za-z])")
_CLOSE = "</subfield>"


class Written(Struct, frozen=True):
    count: int
    too_long: list[Record]  # for ISO 2709, and so not in the file


def write_records(path: Path, records: Iterable[Record], form: Format, note: str = "") -> Written:
    """Write a file that appears whole or not at all. In MARCXML, `note` is a comment at its top."""
    count = 0
    too_long = []
    with replacing(path) as draft, draft.open("wb", buffering=2**18) as file:
        if form == "marcxml":
            comment = f"<!-- {_escaped(re.sub('--+', '-', note))} -->\n" if note else ""
            file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{comment}'.encode())
            file.write(b'<collection xmlns="http://www.loc.gov/MARC21/slim">\n')
        for record in records:
            if data := as_marcxml(record).encode() if form == "marcxml" else record.iso2709():
                file.write(data)
                count += 1
            else:
                too_long.append(record)
        if form == "marcxml":
            file.write(b"</collection>\n")
    return Written(count, too_long)


def _escaped(text: str) -> str:
    """A control character that XML cannot hold becomes a blank."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")
    return _NOT_IN_XML.sub(" ", text)


def _attribute(text: str) -> str:
    return _escaped(text).replace('"', "&quot;").replace("\t", "&#9;").replace("\n", "&#10;")


@cache
def _next_subfield(code: str) -> str:
    return f'{_CLOSE}<subfield code="{code}">'


@lru_cache(maxsize=4096)
def _field_start(tag: str, indicators: str) -> str:
    return f'<datafield tag="{tag}" ind1="{_attribute(indicators[0])}" ind2="{_attribute(indicators[1])}">'


def as_marcxml(record: Record) -> str:
    """One `record` element. It takes its namespace from the collection around it."""
    # The subfields of all fields are marked up at once. Only a field that is not regular needs more.
    parts = _CODE.split(_escaped(FIELD_END.join([value for _, value in record.fields])))
    parts[1::2] = map(_next_subfield, parts[1::2])
    lines = [
        f"{_field_start(tag, text[:2])}{text[13:]}</subfield></datafield>"
        if text[2:13] == _CLOSE and SUBFIELD not in text
        else _irregular(tag, value)
        for (tag, value), text in zip(record.fields, "".join(parts).split(FIELD_END), strict=False)
    ]
    return "\n".join([f"<record>\n<leader>{_escaped(record.leader)}</leader>", *lines, "</record>\n"])


def _irregular(tag: str, value: str) -> str:
    if is_control_field(tag, value):
        return f'<controlfield tag="{tag}">{_escaped(value)}</controlfield>'
    ind1, ind2, parts = taken_apart(value)
    inner = "".join(f'<subfield code="{_attribute(code)}">{_escaped(text)}</subfield>' for code, text in parts)
    return f"{_field_start(tag, ind1 + ind2)}{inner}</datafield>"
