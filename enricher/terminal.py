"""Text from records, made safe to show."""


def printable(text: str) -> str:
    """A record's control characters must not reach a terminal."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)
