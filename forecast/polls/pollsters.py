"""Pollster names, and the groups that share a house effect within and across elections."""

import csv
import re
from collections.abc import Mapping
from functools import cache, lru_cache
lazy import html

from forecast.polls.parsing.labels import parse_party, strip_district
from forecast.polls.parsing.text import tokenize_text
from forecast.resources import get_resource_directory

MAX_POLLSTERS = 2_000
MIN_MISSPELT_WORD_LENGTH = 4
_WORD_REPLACEMENTS = dict.fromkeys(["the", "and", "inc", "llc", "ltd", "corp"], "") | {"univ": "university"}
_GENERIC_WORDS = frozenset({"poll", "polls", "polling", "research", "group", "university", "college"})
_PARTY_MARK = re.compile(
    r" ?\((D|R|Dem|Rep|GOP|Democrat(?:ic)?|Republican)\.?(?:[- ](?:sponsor(?:ed)?|internal))?\)",
    re.IGNORECASE,
)


def strip_pollster_marks(name: str) -> str:
    """Return the name as published, without HTML entities, party marks such as `(R)` or a district note."""
    return _PARTY_MARK.sub("", strip_district(html.unescape(name) if ";" in name else name)).rstrip("* ")


def parse_party_mark(name: str) -> str:
    """Return REP for `Acme (R)`, DEM for `Acme (D)`, and "" for no mark or a bipartisan pair."""
    parties = set(map(parse_party, _PARTY_MARK.findall(name)))
    return parties.pop() if len(parties) == 1 else ""


@lru_cache(maxsize=8192)
def normalize_pollster(name: str) -> str:
    """Return a key that ignores case, spacing, punctuation and the order of the parts around a slash."""
    parts = _PARTY_MARK.sub("", name).split("/")
    slugs = ("".join(_WORD_REPLACEMENTS.get(word, word) for word in tokenize_text(part)) for part in parts)
    return "/".join(sorted(filter(None, slugs))) or name.casefold()


@lru_cache(maxsize=MAX_POLLSTERS)
def list_spelling_signatures(name: str) -> set[tuple[str, ...]]:
    """Return keys of which two names share one if they differ only by one typo or by generic words.

    A typo is a letter added, omitted, replaced or transposed in a word, so `Firm A` and `Firm B` share none.
    """
    words = [word for word in tokenize_text(name[:200]) if _WORD_REPLACEMENTS.get(word, word)]
    signatures = {tuple(words), tuple(word for word in words if word not in _GENERIC_WORDS) or tuple(words)}
    for index, word in enumerate(words):
        if word.isalpha() and len(word) >= MIN_MISSPELT_WORD_LENGTH:
            variants = (word[:offset] + word[offset + 1 :] for offset in range(len(word)))
            signatures |= {(*words[:index], variant, *words[index + 1 :]) for variant in variants}
    return signatures


@cache
def _load_bundled_aliases() -> dict[str, str]:
    with (get_resource_directory("data") / "pollsters.csv").open(encoding="utf-8") as file:
        return {
            normalize_pollster(alias): row["name"]
            for row in csv.DictReader(file)
            for alias in [row["name"], *row["also"].split("|")]
            if alias
        }


def build_pollster_aliases(configured: Mapping[str, str]) -> dict[str, str]:
    """Return the group of each normalized name: the bundled aliases, overridden by the `configured` ones."""
    bundled = _load_bundled_aliases()
    if not configured:
        return bundled
    groups = {
        normalize_pollster(name): bundled.get(normalize_pollster(name), name) for name in configured.values()
    }
    overrides = {
        normalize_pollster(alias): groups[normalize_pollster(name)] for alias, name in configured.items()
    }
    inherited = {alias: overrides.get(normalize_pollster(name), name) for alias, name in bundled.items()}
    return inherited | groups | overrides


def resolve_pollster(name: str, aliases: Mapping[str, str] | None = None) -> str:
    """Return the group of `name`. In `Sponsor/Pollster`, a single known part determines the group."""
    aliases = _load_bundled_aliases() if aliases is None else aliases
    name = strip_pollster_marks(name)
    key = normalize_pollster(name)
    if key in aliases:
        return aliases[key]
    groups = {aliases[part] for part in key.split("/") if part in aliases}
    return groups.pop() if len(groups) == 1 else name


def resolve_pollster_group(name: str, source_group: str, aliases: Mapping[str, str]) -> str:
    """Return the group of a published `name`: its alias if it has one, else that of the source's own group."""
    alias = aliases.get(normalize_pollster(strip_pollster_marks(name)))
    return alias or resolve_pollster(source_group or name, aliases)
