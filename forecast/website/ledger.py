"""The ledger page. Its rows are dictionary-encoded text columns, so each distinct value is formatted once."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, overload

import numpy as np
import pandas as pd

from forecast.elections.states import PLACE_NAMES
from forecast.reports.formatting import (
    capitalize_first,
    extract_surname,
    format_count,
    format_short_date,
    sanitize_url,
)
from forecast.website.pages import Page
lazy from forecast.polls.ledger import get_reason_category

OUTLIER_TEXT = "Far from other polls"
_OFFICE_NAMES = {"senate": "Senate", "president": ""}


class TextColumn(NamedTuple):
    values: list[str]
    codes: list[int]
    """For each row, an index into `values`."""


class LedgerRow(NamedTuple):
    pollster: str
    """The name as published."""
    firm: str
    """The group whose house effect the pollster shares."""
    url: str
    """An HTTP or HTTPS address, or empty."""
    unit: str
    race: str
    """The race key, such as `PA`, `GA-S3` or `GA-G`."""
    race_name: str
    end_date: str
    """ISO 8601, or empty."""
    ended: str
    sample: str
    matchup: str
    shares: str
    status: str
    outlier: str
    detail: str
    """The reason for a drop, a weight below 1, and any correction."""

    @property
    def facts(self) -> str:
        return _join_phrases(self.race_name, self.ended, self.sample)


class LedgerRows(Sequence[LedgerRow]):
    """A view that decodes rows on access."""

    def __init__(self, columns: Mapping[str, TextColumn]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns["status"].codes)

    @overload
    def __getitem__(self, index: int) -> LedgerRow: ...
    @overload
    def __getitem__(self, index: slice) -> list[LedgerRow]: ...
    def __getitem__(self, index: int | slice) -> LedgerRow | list[LedgerRow]:
        if isinstance(index, slice):
            return [self[row_index] for row_index in range(len(self))[index]]
        return LedgerRow(**{name: values[codes[index]] for name, (values, codes) in self.columns.items()})


def build_ledger_page(ledger: pd.DataFrame, as_of: dt.date) -> Page:
    rows = build_ledger_rows(ledger, as_of)
    outlier_values, outlier_codes = rows.columns["outlier"]
    context = {
        "rows": rows,
        "reasons": count_drop_reasons(ledger),
        "outlier_count": sum(outlier_codes.count(code) for code, text in enumerate(outlier_values) if text),
    }
    scripts = {"ledger": lambda: {"columns": rows.columns, "place_names": dict(PLACE_NAMES)}}
    return Page("polls/index.html", "polls.html", context, menu_label="Polls", data_scripts=scripts)


def build_ledger_rows(ledger: pd.DataFrame, as_of: dt.date) -> LedgerRows:
    """Return the rows newest first, with any published after `as_of` last. A dropped row may lack any cell."""
    table = ledger.assign(is_later=ledger["published"] > pd.Timestamp(as_of)).reset_index(drop=True)
    order = (
        table[["is_later", "end_date"]].sort_values(["is_later", "end_date"], ascending=[True, False]).index
    )

    @cache
    def factorize_column(name: str) -> tuple[np.ndarray, np.ndarray]:
        codes, values = pd.factorize(table[name])
        return codes[order], np.array([*values.tolist(), ""], object)  # A missing cell has the code -1.

    def encode_column(format_cells: Callable[..., str], *names: str) -> TextColumn:
        return _encode_columns(format_cells, [factorize_column(name) for name in names])

    return LedgerRows(
        {
            "pollster": encode_column(lambda name: name or "No pollster", "pollster"),
            "firm": encode_column(
                lambda group, name: group or name or "No pollster", "pollster_group", "pollster"
            ),
            "url": encode_column(sanitize_url, "url"),
            "unit": encode_column(str, "state"),
            "race": encode_column(_get_race_key, "office", "state", "race"),
            "race_name": encode_column(_format_race_name, "office", "state"),
            "end_date": encode_column(lambda date: date and f"{date:%Y-%m-%d}", "end_date"),
            "ended": encode_column(
                lambda date: date and format_short_date(date).replace(" ", "\xa0"), "end_date"
            ),
            "sample": encode_column(format_sample, "sample_size", "population"),
            "matchup": encode_column(format_matchup, "dem_candidate", "rep_candidate"),
            "shares": encode_column(
                lambda dem, rep: f"{_format_percent(dem)}–{_format_percent(rep)}", "dem", "rep"
            ),
            "status": encode_column(str.capitalize, "status"),
            "outlier": encode_column(lambda is_outlier: OUTLIER_TEXT if is_outlier else "", "outlier"),
            "detail": encode_column(_format_detail, "status", "reason", "weight", "correction"),
        }
    )


def count_drop_reasons(ledger: pd.DataFrame) -> list[tuple[str, int]]:
    """Return the number of dropped rows in each category of reason, largest first."""
    counts = Counter[str]()
    for reason, count in ledger.loc[ledger["status"] != "used", "reason"].value_counts().items():
        counts[get_reason_category(str(reason))] += count
    return counts.most_common()


def format_matchup(dem_candidate: str | None, rep_candidate: str | None) -> str:
    """Return `Harris v. Trump`, with the party in place of a missing name, or "" if both are missing."""
    if not (dem_candidate or rep_candidate):
        return ""
    return (
        f"{extract_surname(dem_candidate or 'Democrat')} v. {extract_surname(rep_candidate or 'Republican')}"
    )


def _encode_columns(
    format_cells: Callable[..., str], columns: Sequence[tuple[np.ndarray, np.ndarray]]
) -> TextColumn:
    """Format each distinct combination of the cells of `columns`, which are (row codes, values) pairs."""
    combinations = np.zeros(len(columns[0][0]), np.int64)
    for codes, values in columns:
        combinations = pd.factorize(combinations * len(values) + codes)[0]
    first_rows = np.unique(combinations, return_index=True)[1]
    cells = (values[codes[first_rows]] for codes, values in columns)
    return TextColumn(list(map(format_cells, *cells, strict=True)), combinations.tolist())


def _get_race_key(office: str, state: str, race: str) -> str:
    if office == "governor":
        return f"{state}-G"
    return race or (f"{state}-S" if office == "senate" else state)


def _format_race_name(office: str, state: str) -> str:
    return capitalize_first(f"{PLACE_NAMES.get(state, state)} {_OFFICE_NAMES.get(office, office)}".strip())


def format_sample(sample_size: float | str, population: str) -> str:
    size = "" if isinstance(sample_size, str) else format_count(sample_size)
    return "\xa0".join(filter(None, (size, population.upper())))


def _format_detail(status: str, reason: str, weight: float, correction: str) -> str:
    reduced_weight = f"weight {weight:.2f}" if status == "used" and weight < 0.995 else ""
    return _join_phrases(reason, reduced_weight, correction and f"corrected: {correction}")


def _format_percent(percent: Any) -> str:
    """Round to whole points, unless rounding would hide an invalid value."""
    return "?" if isinstance(percent, str) else f"{percent:.0f}" if 1 <= percent <= 100 else f"{percent:.3g}"


def _join_phrases(*phrases: str) -> str:
    return " · ".join(filter(None, phrases))
