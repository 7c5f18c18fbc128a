"""CSV and TSV files, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

from enricher.errors import InputError
from enricher.readers.files import RECORD_LIMIT, TOO_LARGE, pieces

_ROWS_ABOVE_HEADER = 20  # a title, a date, empty rows


def text_lines(path: Path, chunks: Iterable[bytes]) -> Iterator[str]:
    for number, line in enumerate(pieces(chunks, rb"\n|\r(?=[^\r\n])"), 1):
        if len(line) > RECORD_LIMIT:
            raise InputError(f"{path}, line {number}: {TOO_LARGE}")
        try:
            yield line.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path}, line {number}: the text is not UTF-8. Save the file as UTF-8") from None


def unquoted(cell: str) -> str:
    """A spreadsheet quotes cells in TSV too. Other programs do not, so a lone quotation mark is text."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]++|"")*+"', cell) else cell


def column_name(cell: str) -> str:
    return re.sub(r"[\s_]+", "_", cell.strip().strip('"').strip().lower())


def find_header(head: bytes, names: Collection[str]) -> tuple[int, str] | None:
    """The number of lines above the first one that has one of these column names, and its delimiter."""
    for above, line in enumerate(head[: 2**16].splitlines()[:_ROWS_ABOVE_HEADER]):
        text = line.decode(errors="replace")
        delimiter = max(",;\t|", key=text.count)
        if any(column_name(cell) in names for cell in text.split(delimiter)):
            return above, delimiter
    return None


def rows(path: Path, chunks: Iterable[bytes], header: tuple[int, str]) -> Iterator[tuple[int, dict[str, str] | str]]:
    """Each row's line number, and its cells by column name or what is wrong with it."""
    above, delimiter = header
    csv.field_size_limit(RECORD_LIMIT)
    lines = text_lines(path, chunks)
    number, first = next(islice(dropwhile(lambda line: not line[1].strip(), enumerate(lines, 1)), above, None))
    options: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": True}
    names = [column_name(cell) for cell in next(csv.reader([first.rstrip()], **options))]
    reader = csv.reader(lines, strict=True, **options)
    while True:
        line = number + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            last = number + reader.line_num
            yield line, f"a quotation mark is out of place{f', up to line {last}' if last > line else ''} ({error})"
            continue
        if any(cells[len(names) :]):
            yield line, f"the row has {len(cells)} cells, but the header names {len(names)}"
        elif any(cells) and [column_name(cell) for cell in cells[:2]] != names[:2]:
            yield line, dict(zip(names, cells, strict=False))
