"""Parsers for places, populations, modes, parties and flags."""

import re
from functools import cache, lru_cache

from forecast.elections.states import NATION, PLACE_NAMES
from forecast.polls.parsing.text import slugify_text, tokenize_text

POPULATIONS = ("lv", "rv", "v", "a", "")
"""From the most to the least like the electorate; the last is "not stated"."""

_POPULATION_PATTERNS = {
    "lv": "lv|lvs|likely|likelyvoters?",
    "rv": "rv|rvs|registered|registeredvoters?",
    "v": "v|voters?|allvoters",
    "a": "a|adults?|all|alladults",
    "": "|unknown|notstated",
}
_METHOD_PATTERNS = {
    "phone": r"(?<!ed )(?<!to )\b(tele)?phone|\blive|\bcati\b|\bcell|landline",
    "automated": r"\bivr\b|automated|\brobo",
    "online": r"online|internet|(?<!to )\bweb|panel|\be ?mail|\bapp\b",
    "text": r"\btext|\bsms\b",
    "mail": r"(?<!\be )\bmail",
    "mixed": "mix",
}
MODES = ("phone", "automated", "online", "text", "mixed")

_NATION_SLUGS = ("us", "usa", "national", "nation", "nationwide", "general", "unitedstatesofamerica")
_DISTRICT = re.compile(
    r"(me?|maine|ne?|nebraska)s?(?:cd|district)?0?([123])(?:st|nd|rd)?(?:cd|(?:cong.*)?district)?"
)
_DISTRICT_NOTE = re.compile(r" ?\((?:([123])(?:st|nd|rd) CD|CD[ -]?([123]))(?: only)?\)", re.IGNORECASE)
_SEAT = re.compile(r"(?:cd|district|me|ne)?0?([123])(?:st|nd|rd)?(?:cd|(?:cong.*)?district)?")


@cache
def _build_place_codes() -> dict[str, str]:
    by_name = {slugify_text(name): code for code, name in PLACE_NAMES.items()}
    by_code = {slugify_text(code): code for code in PLACE_NAMES}
    return by_name | by_code | dict.fromkeys(_NATION_SLUGS, NATION) | {"washingtondc": "DC"}


def parse_place(cell: str) -> str:
    """Return the place's code in `PLACE_NAMES`, or "" if it is unknown."""
    if cell == "--":
        return NATION
    key = slugify_text(cell)
    if match := _DISTRICT.fullmatch(key):
        key = ("me" if key[0] == "m" else "ne") + match[2]
    return _build_place_codes().get(key, "")


def strip_district(pollster: str) -> str:
    """Return `Acme` for `Acme (2nd CD Only)`."""
    return _DISTRICT_NOTE.sub("", pollster)


def parse_pollster_district(pollster: str) -> str:
    """Return `-2` for `Acme (2nd CD Only)`, else ""."""
    match = _DISTRICT_NOTE.search(pollster)
    return f"-{match[1] or match[2]}" if match else ""


def parse_seat_district(seat: str) -> str:
    """Return `-2` for `2nd District` or `CD-2`, else ""."""
    match = _SEAT.fullmatch(slugify_text(seat))
    return f"-{match[1]}" if match else ""


@lru_cache(maxsize=256)
def parse_population(cell: str) -> str | None:
    """Return one of `POPULATIONS`, or None for anything else, such as `Likely Voters - Democrat`."""
    key = slugify_text(cell)
    return next((code for code, pattern in _POPULATION_PATTERNS.items() if re.fullmatch(pattern, key)), None)


def find_methods(cell: str) -> list[str]:
    """Return the interview methods that the cell names, which may include some outside `MODES`."""
    text = " ".join(tokenize_text(cell))
    return [method for method, pattern in _METHOD_PATTERNS.items() if re.search(pattern, text)]


def parse_mode(cell: str) -> str:
    """Return one of `MODES`, or "" if the cell names none."""
    methods = find_methods(cell)
    if len(methods) > 1:
        return "mixed"
    return methods[0] if methods and methods[0] in MODES else ""


def parse_party(cell: str) -> str:
    """Return DEM, REP, or "" for any other party."""
    key = slugify_text(cell)
    if key in {"d", "dem", "dems", "democrat", "democrats", "democratic", "dfl"}:
        return "DEM"
    return "REP" if key in {"r", "rep", "repub", "gop", "republican", "republicans"} else ""


def is_true(cell: str) -> bool:
    """Return whether a flag is set."""
    return cell.lower() in {"true", "t", "yes", "y", "1"}


def is_false(cell: str) -> bool:
    """Return whether a flag is blank or clearly unset, also as a localized spreadsheet saves it."""
    return cell.lower() in {"", "false", "f", "no", "n", "0", "public", "falsch", "faux", "falso"}
