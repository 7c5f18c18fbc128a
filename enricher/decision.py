"""What a cataloguer says of a label for a book."""

from enum import StrEnum


class Decision(StrEnum):
    ACCEPTED = "accepted"  # G1: would assign
    TOO_BROAD = "too_broad"  # G2: true, but too broad
    REJECTED = "rejected"  # G3: wrong
