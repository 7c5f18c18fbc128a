"""Field 883 says how another field was made. The two share a link number in $8."""

import re
from collections.abc import Iterable

from enricher.marc.record import SUBFIELD, Field

PROCESS = "enricher"  # in 883 $a

_LINK = re.compile("\x1f8 *0*([0-9]+)")


def links(value: str) -> list[str]:
    return _LINK.findall(value)


def machine_links(fields: Iterable[Field]) -> set[str]:
    """The link numbers of the fields that were fully machine-made."""
    return {link for tag, value in fields if tag == "883" and value.startswith("0") for link in links(value)}


def our_links(fields: Iterable[Field]) -> set[str]:
    ours = f"{SUBFIELD}a{PROCESS}{SUBFIELD}"
    return {link for tag, value in fields if tag == "883" and ours in value + SUBFIELD for link in links(value)}
