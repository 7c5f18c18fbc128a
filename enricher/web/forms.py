"""Reading what a browser sends."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from flask import abort, request

from enricher.decision import Decision
from enricher.store.queue import Selection

Fields = TypeVar("Fields")
Score = Annotated[float, msgspec.Meta(ge=0, le=10**6)]  # not every scorer's is a probability
ROW_ID = "int(min=1, max=9007199254740992)"  # in a route: SQLite takes no larger number


class _Paging(msgspec.Struct):
    page: Annotated[int, msgspec.Meta(ge=1, le=10**6)] = 1


def read(fields: Mapping[str, Any], shape: type[Fields]) -> Fields:
    """An empty field counts as absent, and an unknown one is ignored."""
    try:
        return msgspec.convert({name: value for name, value in fields.items() if value != ""}, shape, strict=False)
    except msgspec.ValidationError as error:
        abort(400, str(error))


def read_json(text: str | bytes, shape: type[Fields]) -> Fields:
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        abort(400, str(error))


def selection() -> Selection:
    return read(request.args, Selection)


def pending_selection() -> Selection:
    return msgspec.structs.replace(selection(), status="pending")


def page_number() -> int:
    return read(request.args, _Paging).page


def grades(prefix: str) -> dict[str, Decision]:
    """The form's radio buttons whose names begin so."""
    return read({name: value for name, value in request.form.items() if name.startswith(prefix)}, dict[str, Decision])


def local_address(address: str | None) -> str:
    """The address if it is a path on this site, and else the first page."""
    return address if address and re.fullmatch(r"/(?![/\\])[!-~]*", address) else "/"
