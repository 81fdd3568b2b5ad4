"""Parsers for offices, Senate classes and race IDs."""

import re
from functools import lru_cache
from typing import NamedTuple

from forecast.polls.parsing.labels import parse_place
from forecast.polls.parsing.text import slugify_text, tokenize_text

OTHER_OFFICE = "other"
"""A recognized office that is not forecast, such as a House seat."""

_OFFICE_PATTERNS = frozendict(
    president=r"p|pres|potus|president(ial)?|presidency",
    senate=r"s|sen|senate|senator(ial)?",
    governor=r"g|gov|governor(ship|s)?|gubernatorial",
    other=r".*(house|congress|representative|mayor|attorney|secretary|lieutenant|statesenat|generic|primary"
    r"|approval).*|h|ltgov(ernor)?",
)
_FILLER_WORDS = re.compile(
    r"\b(u s|us|united states|of|the|for|general|election|race|polls?|seat|regular|special|20\d\d)\b"
)
_CLASS_SUFFIX = re.compile(r"(.*?) ?(?:\bclass ?|\bs)(i{1,3}|[123])")
_CLASSES = frozendict({"i": 1, "ii": 2, "iii": 3, "1": 1, "2": 2, "3": 3})


class RaceLabel(NamedTuple):
    """The parts of a race that a cell states. An unstated part is "" or 0."""

    office: str = ""
    place: str = ""
    senate_class: int = 0
    is_special: bool = False


@lru_cache(maxsize=1024)
def parse_office(cell: str) -> str:
    """Return "president", "senate", "governor" or `OTHER_OFFICE`, or "" if the cell is blank or unknown."""
    slug = _remove_filler_words(cell).replace(" ", "")
    return next((office for office, pattern in _OFFICE_PATTERNS.items() if re.fullmatch(pattern, slug)), "")


@lru_cache(maxsize=1024)
def parse_race(cell: str) -> RaceLabel | None:
    """Parse `GA-S3`, `GA`, `Class III`, `special` or `Georgia Senate`. Return None if it is unreadable."""
    text, is_special = _remove_filler_words(cell), "special" in slugify_text(cell)
    # `NE-S1` is a Senate seat, though `parse_place` would read it as "Nebraska's 1st".
    if not _CLASS_SUFFIX.fullmatch(text) and slugify_text(cell) != "general" and (place := parse_place(cell)):
        return RaceLabel(place=place)
    office, senate_class = "", _CLASSES.get(text, 0)
    if senate_class:
        text = ""
    elif match := _CLASS_SUFFIX.fullmatch(text):
        office, text, senate_class = "senate", match[1], _CLASSES[match[2]]
    place_text, _, last_word = text.rpartition(" ")
    if (named_office := parse_office(last_word)) and (not place_text or parse_place(place_text)):
        office, text = named_office, place_text
    elif named_office := parse_office(text):
        office, text = named_office, ""
    place = parse_place(text)
    return RaceLabel(office, place, senate_class, is_special) if place or not text else None


def _remove_filler_words(cell: str) -> str:
    return " ".join(_FILLER_WORDS.sub("", " ".join(tokenize_text(cell[:100]))).split())
