"""What a record's coded fields say of the thing that it describes."""

import re

# A record's first field of each tag.
Firsts = dict[str, str]

# Book files name languages as ISO 639-1 does. A code that is not here stays as MARC has it.
LANGUAGES = {
    "ara": "ar", "bul": "bg", "cat": "ca", "chi": "zh", "cze": "cs", "dan": "da", "dut": "nl", "eng": "en", "est": "et",
    "fin": "fi", "fre": "fr", "ger": "de", "gre": "el", "heb": "he", "hin": "hi", "hrv": "hr", "hun": "hu", "ice": "is",
    "ita": "it", "jpn": "ja", "kor": "ko", "lat": "la", "lav": "lv", "lit": "lt", "nor": "no", "per": "fa", "pol": "pl",
    "por": "pt", "rum": "ro", "rus": "ru", "slo": "sk", "slv": "sl", "spa": "es", "srp": "sr", "swe": "sv", "tur": "tr",
    "ukr": "uk", "deu": "de", "fra": "fr", "und": "", "zxx": "",
}  # fmt: skip
_MATERIALS = {
    "c": "score", "d": "score", "e": "map", "f": "map", "g": "video", "i": "audio", "j": "audio", "k": "image",
    "m": "software",
}  # fmt: skip
_LEVELS = {"a": "article", "b": "article", "s": "serial", "i": "serial", "c": "collection", "d": "collection"}
_ONLINE_CARRIER = re.compile(r"\x1f(?:bcr\b|aonline[ -]res+ource)", re.IGNORECASE)
_ONLINE_FILE = re.compile(r"m(?:.{5}| )o")  # 006, whole or with its blanks collapsed


def _fixed(firsts: Firsts) -> str:
    """008, if its positions can be trusted. Exports collapse its blanks, or trim those at its end."""
    fixed = firsts.get("008", "")
    return fixed if len(fixed) == 40 or (len(fixed) in (38, 39) and fixed[35:38].isalpha()) else ""


def is_ebook(leader: str, firsts: Firsts, fields: list[tuple[str, str]]) -> bool:
    """007 is no guide: videos have `cr` too, and so do printed books with a link."""
    if leader[6:8] not in ("am", "tm"):
        return False
    return _fixed(firsts)[23:24] in ("o", "s") or any(
        _ONLINE_CARRIER.search(value) if tag == "338" else _ONLINE_FILE.match(value)
        for tag, value in fields
        if tag in ("338", "006")
    )


def type_of(leader: str, firsts: Firsts) -> str:
    if leader[6] not in "at":
        return _MATERIALS.get(leader[6], "other")
    fixed = _fixed(firsts)
    if leader[7] in _LEVELS:
        return _LEVELS[leader[7]]
    if "502" in firsts or "m" in fixed[24:28]:
        return "thesis"
    if "111" in firsts or "711" in firsts or fixed[29:30] == "1":
        return "conference"
    return "report" if "t" in fixed[24:28] else "book"


def language_of(firsts: Firsts) -> str:
    code = _fixed(firsts)[35:38]
    if not code.isalpha():
        found = re.search("\x1fa([a-z]{3})", firsts.get("041", "")) or re.search(
            "([a-z]{3})[ a-z|]{0,2}$", firsts.get("008", "")
        )
        code = found[1] if found else ""
    return LANGUAGES.get(code, code)


def year_of(firsts: Firsts) -> str:
    year = firsts.get("008", "")[7:11]
    if len(year) == 4 and year.isdigit() and year not in ("0000", "9999"):
        return year
    found = re.search("\x1fc[^\x1f]*?([0-9]{4})", firsts.get("264", "") + firsts.get("260", ""))
    return found[1] if found else ""
