"""Parsers for dates and date ranges."""

import datetime as dt
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
lazy from dateutil import parser

from forecast.elections.calendar import EASTERN
from forecast.polls.columns import EncodedColumn
from forecast.polls.parsing.text import ParseError

DATE_DTYPE = "datetime64[s]"
NO_DATE = np.datetime64("NaT", "s")
ONE_DAY = np.timedelta64(1, "D")
DATE_FIELDS = ("start_date", "end_date", "published")
MAX_DATE_LENGTH = 80

_TIME = r"(?:(?:T|,? (?:at )?)\d{1,2}:\d\d.*)?"
_YEAR_LAST = re.compile(r"(\d{1,2}) ?([/.-]) ?(\d{1,2}) ?\2 ?(\d{4}|\d\d)" + _TIME)
_YEAR_FIRST = re.compile(r"\d{4}[/.-]\d{1,2}[/.-]\d{1,2}" + _TIME + r"|\d{8}")
_SPELLED_OUT = re.compile(r"(?=.*[A-Za-z]{3})\D*\d{1,4}\D+\d{1,4}\.?" + _TIME)
_SERIAL_DAY = re.compile(r"[3-7]\d{4}(\.\d+)?")
_SPREADSHEET_EPOCH = dt.date(1899, 12, 30)
_FILLER_DATES = (dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 2))

_DASH = r" ?(?:[-‐–—−&]|\bto\b|\bthrough\b|\band\b) ?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_MONTH = r"[A-Za-z]{3,9}\.?"
_YEARLESS_RANGE = rf"{_MONTH} {_DAY}{_DASH}{_DAY}|{_DAY}{_DASH}{_DAY} {_MONTH}"
_RANGES = (
    (rf"({_MONTH}) ({_DAY}){_DASH}({_DAY}),? (\d{{4}})", r"\1 \2 \4", r"\1 \3 \4"),
    (rf"({_DAY}){_DASH}({_DAY}) ({_MONTH}),? (\d{{4}})", r"\3 \1 \4", r"\3 \2 \4"),
    (rf"({_MONTH} {_DAY}){_DASH}({_MONTH} {_DAY}),? (\d{{4}})", r"\1 \3", r"\2 \3"),
    (rf"({_DAY} {_MONTH}){_DASH}({_DAY} {_MONTH}),? (\d{{4}})", r"\1 \3", r"\2 \3"),
    (rf"(\d\d?/\d\d?){_DASH}(\d\d?/\d\d?)(/\d{{4}}|/\d\d)", r"\1\3", r"\2\3"),
    (rf"(\d\d?/)(\d\d?){_DASH}(\d\d?)(/\d{{4}}|/\d\d)", r"\1\2\4", r"\1\3\4"),
    (rf"(\d\d?){_DASH}(\d\d?)([/.]\d\d?[/.](?:\d{{4}}|\d\d))", r"\1\3", r"\2\3"),
    (rf"(\d{{4}}-\d\d-\d\d)(?:{_DASH}|/)(\d{{4}}-\d\d-\d\d)", r"\1", r"\2"),
    (rf"(.+ \d{{4}}|\d+[/.]\d+[/.]\d+){_DASH}(.+ \d{{4}}|\d+[/.]\d+[/.]\d+)", r"\1", r"\2"),
)
"""Each pattern, with the templates of the start and the end. Few files need them compiled."""
_NEW_YEAR_RANGE = rf"(?:\d* ?[Dd]ec\D*\d*|12/\d+){_DASH}(?:\d* ?[Jj]an|0?1/).*"


def split_date_range(cell: str) -> tuple[str, str] | None:
    """Return the start and end of a range such as `Oct 23-25, 2026` as text, or None for any other cell."""
    if not 10 <= len(cell) <= MAX_DATE_LENGTH or _YEAR_LAST.fullmatch(cell) or cell[4::3] == "--":
        return None
    for pattern, start_template, end_template in _RANGES:
        if match := re.fullmatch(pattern, cell):
            start = match.expand(start_template)
            if re.fullmatch(_NEW_YEAR_RANGE, cell):
                start = re.sub(r"\d{2}$", lambda year: f"{int(year[0]) - 1:02}", start)
            return start, match.expand(end_template)
    return None


def infer_day_first(cells: Iterable[str], remedy: str, default: bool | None = None) -> bool:
    """Infer from the unambiguous dates whether the day precedes the month. Errors end with `remedy`.

    A `default` order is overturned only by a clear majority of the cells.
    """
    parts = {cell: (int(m[1]), int(m[3])) for cell in cells if (m := _YEAR_LAST.fullmatch(cell))}
    day_first = [cell for cell, (first, second) in parts.items() if second <= 12 < first <= 31]
    month_first = [cell for cell, (first, second) in parts.items() if first <= 12 < second <= 31]
    minority_count, majority_count = sorted([len(day_first), len(month_first)])
    if default is not None and majority_count < 2 * minority_count + 2:
        return default
    if minority_count and majority_count < 2 * minority_count:
        raise ParseError(
            f"it has dates with the day first ({min(day_first)}) and the month first ({min(month_first)}). "
            f"{remedy}"
        )
    if not majority_count and (ambiguous := [c for c, (a, b) in parts.items() if a != b and max(a, b) <= 12]):
        raise ParseError(
            f"the date {min(ambiguous)} is ambiguous: nothing shows whether the day or the month is first. "
            f"{remedy}"
        )
    return len(day_first) > len(month_first)


def parse_dates(cells: EncodedColumn, day_first: bool, eastern: bool = False) -> np.ndarray:
    """Apply `parse_date` to a column. A blank or unreadable cell gives NaT."""
    epoch, missing = dt.date(1970, 1, 1).toordinal(), int(NO_DATE.astype(np.int64))

    def parse_timestamp(cell: str) -> int:
        day = parse_date(cell, day_first, eastern)
        return (day.toordinal() - epoch) * 86_400 if day else missing

    return cells.map_to_array(parse_timestamp, np.int64).view(DATE_DTYPE)


def parse_date_column(cells: pd.Series, day_first: bool) -> pd.Series:
    """Apply `parse_dates` to a Series."""
    return pd.Series(parse_dates(EncodedColumn.from_cells(cells.tolist()), day_first), cells.index)


def parse_date(cell: str, day_first: bool, eastern: bool = False) -> dt.date | None:
    """Parse one complete date, or return None. With `eastern`, convert a zoned time to US Eastern first."""
    try:
        moment = _parse_datetime(cell, day_first) if len(cell) <= MAX_DATE_LENGTH else None
        # Programs write a bare date as midnight UTC, which must not move to the previous day.
        if moment and eastern and moment.tzinfo and moment.time() != dt.time():
            moment = moment.astimezone(EASTERN)
    except ValueError, OverflowError:
        return None
    return moment.date() if moment and 1900 <= moment.year <= 2199 else None


def _parse_datetime(cell: str, day_first: bool) -> dt.datetime | None:
    if match := _YEAR_LAST.fullmatch(cell):
        # dateutil would silently swap the day and month of a date that is invalid in the file's order.
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        month, day = (second, first) if day_first else (first, second)
        return dt.datetime(year + 2000 * (len(match[4]) == 2), month, day)
    if _SERIAL_DAY.fullmatch(cell):
        return dt.datetime.combine(_SPREADSHEET_EPOCH + dt.timedelta(days=int(float(cell))), dt.time())
    if _YEAR_FIRST.fullmatch(cell):
        try:
            return dt.datetime.fromisoformat(cell)
        except ValueError:
            return (
                parser.parse(cell, yearfirst=True, tzinfos=_resolve_time_zone) if cell[4] in "/.-" else None
            )
    if not _SPELLED_OUT.fullmatch(cell) or re.fullmatch(_YEARLESS_RANGE, cell):
        return None
    # A missing part is taken from the default, so it shows as a difference between two defaults.
    one, other = (parser.parse(cell, default=day, dayfirst=True, ignoretz=True) for day in _FILLER_DATES)
    return one if one.date() == other.date() else None


def _resolve_time_zone(_name: str | None, offset: int | None) -> int | None:
    """Use a numeric offset or UTC, and ignore other zone names, for which dateutil would warn."""
    return offset
