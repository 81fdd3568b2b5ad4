"""Text normalization and the error type shared by the parsers."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import pandas as pd

_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'’]")
_TOKEN = re.compile(r"[^\W_]+")
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_FOOTNOTE = re.compile(
    r"(?<=.)(?:\[(?:\w{1,3}|(?:note|nb?) \w{1,3}|[a-z ]{1,30}(?:needed|link))\]|[*†‡§¹²³⁰⁴-⁹]{1,9}(?!\w))"
)
_MISSING_VALUES = frozenset({"na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "–", "—", "."})
_ASCII_MISSING_VALUES = "|".join(re.escape(value) for value in _MISSING_VALUES if value.isascii())
UNNORMALIZED_PATTERN = rf"(?i)[^ -~]|[\[*]|  |^ | $|\.0$|^({_ASCII_MISSING_VALUES})$"
"""Matches every cell that `normalize_cell` would change, and few others. It is valid in RE2."""


class ParseError(Exception):
    """A file cannot be used. The message gives the cause and the remedy; the caller adds the file's name."""


def tokenize_text(text: str) -> list[str]:
    """Split into lower-case words without accents or punctuation: `Peña-Doe, Jr.` gives pena, doe, jr."""
    return _TOKEN.findall(_ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", text.casefold())))


@lru_cache(maxsize=4096)
def slugify_text(text: str) -> str:
    """Keep only letters and digits, so that `Start Date`, `start_date` and `startDate` are equal."""
    return "".join(tokenize_text(text))


def normalize_cell(cell: str) -> str:
    """Remove footnote marks, invisible characters, extra spaces and a trailing `.0`. `N/A` becomes ""."""
    text = " ".join(cell.split())
    is_ascii = text.isascii() and text.isprintable()
    if (not is_ascii or "[" in text or "*" in text) and "://" not in text:
        text = _FOOTNOTE.sub("", text).strip()
    if not is_ascii:
        text = " ".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).split())
    if text.endswith(".0") and text[:-2].isdigit():
        return text[:-2]
    return "" if text.lower() in _MISSING_VALUES else text


def map_unique_values(cells: pd.Series, function: Callable[[Any], object], dtype: Any = "str") -> pd.Series:
    """Map `function` over a Series, calling it once per distinct value."""
    codes, values = cells.array.factorize(use_na_sentinel=False)
    return pd.Series(list(map(function, values.tolist())), dtype=dtype).take(codes).set_axis(cells.index)
