"""Parsers for numbers. A cell that holds none gives NaN."""

import math
import re
from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd

from forecast.polls.parsing.text import map_unique_values

_DECIMAL = re.compile(
    r"(?:±|\+/?[-−]|\+)? ?([-−]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?) ?(%|pts?\.?|points?|pp|percent)?",
    re.IGNORECASE,
)
_SAMPLE = re.compile(
    r"(?:n ?= ?|~ ?)?(\d(?:[\d.,'’ ]*\d)?(?:e\+?\d\d?)?)? ?\(?([a-z][a-z ]*)?\)?", re.IGNORECASE
)
_GROUPED = re.compile(r"(\d{1,3}([.,'’ ])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)?")
_FRACTIONAL = re.compile(r"\d+\.(\d{1,2}|\d{4,})|\d{4,}\.\d+")


def has_digit(cell: str) -> bool:
    return cell.isdecimal() or any(map(str.isdecimal, cell))


def parse_decimal(cell: str) -> float:
    """Parse `48`, `48.5%`, `48,5` or `±3.1`."""
    match = _DECIMAL.fullmatch(cell) if len(cell) < 40 else None
    return float(match[1].replace(",", ".").replace("−", "-")) if match else math.nan


def parse_percent(cell: str, fractions: bool = False) -> float:
    """Parse a share, in percent. With `fractions`, a bare number up to 1 is a share of 1."""
    value = parse_decimal(cell)
    return round(value * 100, 10) if fractions and value <= 1 and "%" not in cell else value


def parse_margin_of_error(cell: str, fractions: bool) -> float:
    """Parse a margin of error, in points. With `fractions`, a bare 0.031 is 3.1, but 0.9 stays 0.9."""
    return parse_percent(cell, fractions and parse_decimal(cell) < 0.2)


def parse_probability(cell: str) -> float:
    """Parse `0.5` or `50%` as 0.5. A blank cell gives 1."""
    return parse_decimal(cell or "1") / (100 if "%" in cell else 1)


def build_sample_size_parser(cells: Iterable[str]) -> Callable[[str], float]:
    """Return a parser of `1204`, `1,204`, `1 204` or `1204 LV`, and `1.204` unless some `cells` are fractional."""
    return partial(_parse_sample_size, has_fractions=any(map(_FRACTIONAL.fullmatch, cells)))


def parse_sample_sizes(cells: pd.Series) -> pd.Series:
    """Parse a Series of sample sizes or vote counts."""
    return map_unique_values(cells, build_sample_size_parser(cells.tolist()), float)


def parse_sample_label(cell: str) -> str:
    """Return the population label of a sample size: `LV` for `1204 LV`."""
    match = None if cell.isdecimal() else _SAMPLE.fullmatch(cell[:60])
    return (match and match[2]) or ""


def _parse_sample_size(cell: str, has_fractions: bool) -> float:
    if cell.isdecimal() and len(cell) < 40:
        return float(cell)
    match = _SAMPLE.fullmatch(cell[:60])
    digits = (match and match[1]) or ""
    grouped = _GROUPED.fullmatch(digits)
    if grouped and not (has_fractions and grouped[2] == "." and parse_decimal(digits) >= 10):
        digits = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    return parse_decimal(digits)
