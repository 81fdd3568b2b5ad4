"""Candidates' names: parsing, matching, one spelling per person, and constitutional eligibility."""

import csv
import difflib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from forecast.elections.contests import NAME_SUFFIXES
from forecast.polls.parsing.text import slugify_text, tokenize_text
from forecast.resources import get_resource_directory

MIN_NAME_SIMILARITY = 0.85
"""The difflib ratio from which a name is reported as a likely misspelling of another."""

_TITLES = frozenset(
    {"president", "vice", "former", "gov", "governor", "sen", "senator", "rep", "dr", "mr", "ms", "mrs"}
)
_SURNAME_FIRST = re.compile(r"([^,(]+)(?:, ?| \()([^)]+)\)?")
_GENERIC = re.compile(
    r"(generic|unnamed|an?|another|the)?(dem|democrat(ic)?|rep|republican|gop)(candidate|nominee|opponent)?"
    r"|generic(candidate|opponent)?"
)


@dataclass(frozen=True)
class Person:
    """A normalized name without its middle parts. `first` is "" if only a surname is given."""

    first: str
    last: str
    suffix: str = ""

    def may_be(self, other: Person) -> bool:
        """Return whether surnames and suffixes are equal, and first names are compatible (Tim, Timothy)."""
        if (self.last, self.suffix) != (other.last, other.suffix):
            return False
        shorter, longer = sorted([self.first, other.first], key=len)
        return longer.startswith(shorter) or (shorter, longer) in _load_nicknames()


@lru_cache(maxsize=16384)
def parse_person(name: str, keep_suffix: bool = True) -> Person:
    """Parse a name, applying the aliases in `data/candidates.csv`."""
    person = _parse_name(name)
    person = _load_aliases().get(person, person)
    return person if keep_suffix else replace(person, suffix="")


@lru_cache(maxsize=16384)
def is_same_person(name: str, other_name: str, office: str) -> bool:
    """Compare two names. A suffix such as Jr. counts only for the presidency, where polls ask about sons."""
    keep_suffix = office == "president"
    return parse_person(name, keep_suffix).may_be(parse_person(other_name, keep_suffix))


@lru_cache(maxsize=16384)
def is_likely_misspelling(name: str, correct_name: str) -> bool:
    """Return whether two names that do not match are nearly equal, in full or by surname alone."""
    person, correct = parse_person(name), parse_person(correct_name)
    if person.suffix != correct.suffix or min(len(person.last), len(correct.last)) < 3:
        return False
    typed, expected = (
        p.first + p.last if person.first and correct.first else p.last for p in (person, correct)
    )
    is_transposition = sorted(typed) == sorted(expected)
    return is_transposition or difflib.SequenceMatcher(None, typed, expected).ratio() >= MIN_NAME_SIMILARITY


def unify_spellings(names: Iterable[str], office: str) -> dict[str, str]:
    """Map each of one race's names to one spelling per person, or to "" if it is blank or generic.

    The spelling is that in `data/candidates.csv`, else the first full name in `names`. A surname that fits
    several people stays separate.
    """
    spellings: dict[str, str] = {}
    by_surname: dict[str, list[str]] = defaultdict(list)
    for name in sorted(dict.fromkeys(names), key=lambda name: not parse_person(name).first):
        person = parse_person(name)
        matches = [other for other in by_surname[person.last] if is_same_person(name, other, office)]
        matches = [other for other in matches if parse_person(other) == person] or matches
        if not name or _GENERIC.fullmatch(slugify_text(name)):
            spellings[name] = ""
        elif len(matches) == 1:
            spellings[name] = matches[0]
        else:
            spellings[name] = _load_listed_names().get(person, name)
            by_surname[person.last].append(spellings[name])
    return spellings


def load_ineligible_candidates(cycle: int) -> dict[Person, str]:
    """Return the polled people whom the constitution bars from the presidency, each with the reason."""
    return {
        _parse_name(row["name"]): row["why"]
        for row in _load_table("candidates")
        if int(row["ineligible_from"] or 9999) <= cycle
    }


def _parse_name(name: str) -> Person:
    name = re.sub(r" ?\((?:[DRI]|inc\.?)\)", "", name[:200]).replace("-", "")
    if surname_first := _SURNAME_FIRST.fullmatch(name):
        name = f"{surname_first[2]} {surname_first[1]}"
    name = re.sub(r"^(\w)\. ?(\w)\b\.?", r"\1\2 ", name)  # J.D. becomes JD.
    words = [word for word in tokenize_text(name) if word not in _TITLES]
    suffix = next((word for word in words if word in NAME_SUFFIXES and word != "sr"), "")
    words = [word for word in words if word not in NAME_SUFFIXES] or [name.casefold()]
    return Person(words[0] if len(words) > 1 else "", words[-1], suffix)


@cache
def _load_table(name: str) -> list[dict[str, str]]:
    with (get_resource_directory("data") / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@cache
def _load_listed_names() -> dict[Person, str]:
    return {_parse_name(row["name"]): row["name"] for row in _load_table("candidates")}


@cache
def _load_aliases() -> dict[Person, Person]:
    return {
        _parse_name(alias): _parse_name(row["name"])
        for row in _load_table("candidates")
        for alias in filter(None, row["also"].split("|"))
    }


@cache
def _load_nicknames() -> frozenset[tuple[str, str]]:
    """Return each pair of first names that can denote one person, in both orders."""
    groups = [[row["name"], *row["also"].split("|")] for row in _load_table("nicknames")]
    return frozenset((one, other) for group in groups for one in group for other in group)
