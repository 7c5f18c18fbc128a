"""Adding proposals and accepted labels to a record, each with its 883. No other field is touched."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache
from itertools import count

from msgspec import Struct

from enricher.book import Target
from enricher.config.marc import FieldSpec, MarcSettings
from enricher.marc.mapping import labels_in, matches, plain
from enricher.marc.provenance import PROCESS, links, our_links
from enricher.marc.record import SUBFIELD, Field, Record, data_field, subfields
from enricher.vocabulary import Label


class Addition(Struct, frozen=True, gc=False):
    target: Target
    label: Label
    score: float | None  # None if the label was never proposed
    made: date
    by_machine: bool  # no person has looked at it


def with_proposals(record: Record, additions: Iterable[Addition], settings: MarcSettings) -> Record:
    """The record with a 9XX field for each proposal, in place of any that we added before."""
    tag = settings.proposal_tag
    added = [((tag, _proposal(addition.target, addition.label)), addition) for addition in additions]
    return _extended(_without_proposals(record, tag), added, settings.agency)


def with_accepted(record: Record, additions: Iterable[Addition], settings: MarcSettings) -> Record:
    """The record with those labels that it lacks, as the library's own. If it lacks none, it comes back equal."""
    added: list[tuple[Field, Addition]] = []
    for addition in additions:
        if not _has([*record.fields, *(field for field, _ in added)], addition, settings):
            added.append((own_field(addition.target, addition.label, settings), addition))
    return _extended(_without_proposals(record, settings.proposal_tag), added, settings.agency) if added else record


def own_field(target: Target, label: Label, settings: MarcSettings) -> Field:
    """A label in the form that is read back as the library's own."""
    spec = FieldSpec.parse(settings.own(target)[0])
    first, second = spec.indicators[0], spec.indicators[1]
    if second == "*" and spec.source and spec.tag.startswith("6"):
        second = "7"  # "the source is in $2"
    codes = spec.codes.replace("0", "") or "a"
    text = (label.notation or label.name) if target == "classes" else label.name
    # A name does not tell the kind of a subdivision, so each goes in the general one.
    head, *subdivisions = text.split(" -- ") if target == "subjects" and "x" in codes[1:] else [text]
    parts = [(codes[0], head), *(("x", part) for part in subdivisions), ("0", label.uri), ("2", spec.source)]
    return data_field(spec.tag, first.replace("*", " "), second.replace("*", " "), [p for p in parts if p[1]])


@lru_cache(maxsize=2**16)
def _proposal(target: Target, label: Label) -> str:
    parts = [("a", label.name), ("n", label.notation), ("t", target), ("0", label.uri)]
    return data_field("900", " ", " ", [part for part in parts if part[1]])[1]


def _comparable(text: str) -> str:
    return " ".join(plain(text).casefold().split()).rstrip(". ")


def _has(fields: Sequence[Field], addition: Addition, settings: MarcSettings) -> bool:
    label = addition.label
    names = {_comparable(name) for name in (label.name, label.notation, label.uri) if name}
    for spec in map(FieldSpec.parse, settings.own(addition.target)):
        for tag, value in fields:
            if tag == spec.tag and matches(spec, value):
                present = labels_in(
                    addition.target, spec._replace(codes=spec.codes.replace("0", "")), value, settings.class_ends_at
                )
                if addition.target == "classes":
                    present += [text.partition(" - ")[0] for text in present]
                if not names.isdisjoint(map(_comparable, present)) or ("0", label.uri) in subfields(value):
                    return True
    return False


def _without_proposals(record: Record, proposal_tag: str) -> Record:
    proposals = [value for tag, value in record.fields if tag == proposal_tag]
    if not proposals:
        return record
    stale = our_links(record.fields).intersection(links("".join(proposals)))
    kept = [
        field for field in record.fields if field[0] not in (proposal_tag, "883") or stale.isdisjoint(links(field[1]))
    ]
    return Record(record.leader, kept)


@lru_cache(maxsize=64)
def _stamp(made: date, agency: str) -> str:
    return data_field("883", " ", " ", [("d", f"{made:%Y%m%d}"), *([("q", agency)] if agency else [])])[1][2:]


def _extended(record: Record, added: list[tuple[Field, Addition]], agency: str) -> Record:
    used = set(links("".join([value for _, value in record.fields])))
    free = (number for number in map(str, count(1)) if number not in used)
    new: dict[str, list[Field]] = {"883": []}
    for ((tag, value), addition), number in zip(added, free, strict=False):
        link = f"{SUBFIELD}8{number}\\p"
        score = "" if addition.score is None else f"{SUBFIELD}c{min(max(addition.score, 0.0), 1.0):.4f}"
        # Fully machine-made; proposed by the machine and accepted by a person; or chosen by a person.
        method = "0" if addition.by_machine else "1" if score else "2"
        new.setdefault(tag, []).append((tag, f"{value[:2]}{link}{value[2:]}"))
        new["883"].append(("883", f"{method} {link}{SUBFIELD}a{PROCESS}{score}{_stamp(addition.made, agency)}"))
    fields = list(record.fields)
    for tag in sorted(new):
        place = _place(fields, tag)
        fields[place:place] = new[tag]
    return Record(record.leader, fields)


def _place(fields: list[Field], tag: str) -> int:
    """After the last field with this tag, or else after the last with the nearest lower one. Records are not sorted."""
    tags = [name for name, _ in fields]
    nearest = max(filter(tag.__ge__, tags), default=None)
    return 0 if nearest is None else len(tags) - tags[::-1].index(nearest)
