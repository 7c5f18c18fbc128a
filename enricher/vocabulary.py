"""The headings or classes that a library assigns."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cached_property

from msgspec import Struct

from enricher.book import Target

_CLASS_LINE = re.compile(r"(\S+) [-–] (.+)")


class Label(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False, cache_hash=True):
    name: str
    uri: str = ""
    notation: str = ""
    other_names: tuple[str, ...] = ()  # alternative, former and translated names
    broader: tuple[str, ...] = ()  # URIs
    retired: bool = False

    @property
    def key(self) -> str:
        """What identifies the label in the store, from one vocabulary and model to the next."""
        return self.uri or self.notation or self.name


def split_class_line(line: str) -> tuple[str, str] | None:
    """The notation and caption of `DOR - Programming languages`."""
    match = _CLASS_LINE.fullmatch(line.strip())
    return (match[1], match[2]) if match else None


def caption(target: str, name: str, notation: str, separator: str = " ") -> str:
    """A class is known by its notation, which its name may hold already. A heading's is only an authority number."""
    needed = target == "classes" and notation and not f"{name} ".startswith(f"{notation} ")
    return f"{notation}{separator}{name}" if needed else name


def _loosely(value: str) -> str:
    return " ".join(unicodedata.normalize("NFC", value).casefold().split()).strip("<>").rstrip(". ")


class Vocabulary:
    """Labels in a fixed order. Scorers know a label by its position."""

    def __init__(self, target: Target, labels: Iterable[Label]) -> None:
        self.target = target
        self.labels = list(labels)

    @classmethod
    def met_in(cls, target: Target, values: Iterable[str]) -> "Vocabulary":
        """The vocabulary of a catalogue that has no vocabulary file."""
        labels: dict[str, Label] = {}
        for value in sorted(set(values)):
            uri = value.strip("<>") if re.match(r"<?https?://", value) else ""
            notation = (split_class_line(value) or (value,))[0] if target == "classes" and not uri else ""
            if value.strip():
                labels.setdefault(notation or value, Label(value, uri, notation))
        return cls(target, labels.values())

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, position: int) -> Label:
        return self.labels[position]

    def find(self, value: str) -> int | None:
        """The position of the label with this URI, notation or name."""
        position = self._exact.get(value)
        if position is None:
            position = self._loose.get(_loosely(value))
        if position is None and self.target == "classes" and (parts := split_class_line(value)):
            position = self._exact.get(parts[0])
        return position

    def positions(self, values: Iterable[str]) -> list[int]:
        """The distinct positions of those values that the vocabulary has."""
        return list(dict.fromkeys(p for p in map(self.find, values) if p is not None))

    def barred(self, retired: str = "", blocked: Collection[str] = ()) -> set[int]:
        """Labels never to propose: those marked retired, those whose notation matches `retired`, and `blocked`."""
        pattern = re.compile(retired)
        return set(self.positions(blocked)) | {
            position
            for position, label in enumerate(self.labels)
            if label.retired or (retired and pattern.fullmatch(label.notation))
        }

    def ancestors(self, position: int) -> set[int]:
        """All broader labels: those that the vocabulary states, and for a class the prefixes of its notation."""
        found: set[int] = set()
        waiting = [position]
        while waiting:
            label = self.labels[waiting.pop()]
            broader = {self._exact.get(uri) for uri in label.broader}
            if self.target == "classes" and not label.broader:
                broader = {self._notations.get(label.notation[:end]) for end in range(1, len(label.notation))}
            new = {p for p in broader if p is not None} - found - {position}
            found |= new
            waiting += new
        return found

    @cached_property
    def _notations(self) -> dict[str, int]:
        return {label.notation: position for position, label in enumerate(self.labels) if label.notation}

    @cached_property
    def _exact(self) -> dict[str, int]:
        """Later entries win: a URI over a notation over a name over another name, and the first label of equals."""
        backwards = list(enumerate(self.labels))[::-1]
        return (
            {name: position for position, label in backwards for name in label.other_names}
            | {label.name: position for position, label in backwards}
            | self._notations
            | {label.uri: position for position, label in backwards if label.uri}
        )

    @cached_property
    def _loose(self) -> dict[str, int]:
        return {_loosely(value): position for value, position in self._exact.items()}
