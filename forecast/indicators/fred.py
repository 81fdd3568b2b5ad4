"""Real GDP per head and the GDP deflator from FRED, through its API or its keyless CSV download."""

import datetime as dt
import io
import json
import os
from collections.abc import Callable, Sequence
from urllib.parse import quote

import numpy as np
import pandas as pd

from forecast.config.indicators import FRED_API_URL, FRED_CSV_URL, EconomySettings
from forecast.errors import SourceError
from forecast.indicators.economy import HISTORY_QUARTERS, TERM_QUARTERS, get_last_public_quarter
from forecast.indicators.staleness import MAX_DELAY, StaleSeries
from forecast.log import logger
lazy from forecast.io.http import fetch_url

FRED_SERIES = frozendict(gdp_per_head="A939RX0Q048SBEA", deflator="GDPDEF")
API_KEY_VARIABLE = "FRED_API_KEY"
MAX_LOG_CHANGE = 0.25
"""The largest accepted change in one quarter. The largest on record, in 2020, is a third of this."""
_LABELS = frozendict(gdp_per_head="real GDP per head", deflator="the GDP deflator")

type SeriesParser = Callable[[bytes, str], pd.Series]


def fetch_economy(
    settings: EconomySettings, fallbacks: Sequence[pd.DataFrame], as_of: dt.date, offline: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Return the economy, shaped like `load_bundled_economy()`, and a note if any series was not fetched.

    A series comes whole from FRED or else whole from the table in `fallbacks` in which it ends last (the
    first, in a tie). Revisions change levels years back, so vintages are never spliced.
    """
    columns, fallback_ends = {}, []
    for name, series_id in FRED_SERIES.items():
        fallback = max((table[name].dropna() for table in fallbacks), key=lambda levels: levels.index[-1])
        fetched = (
            None if offline or not settings.fetch else _fetch_series(settings, series_id, fallback.index[-1])
        )
        if fetched is None:
            fallback_ends.append(min(fallback.index[-1], get_last_public_quarter(as_of)))
        columns[name] = fallback if fetched is None else fetched
    notes = [_describe_age(min(fallback_ends))] if fallback_ends else []
    return pd.DataFrame(columns).rename_axis("quarter"), notes


def find_stale_economy(economy: pd.DataFrame, as_of: dt.date) -> list[StaleSeries]:
    """Return the series that lack a quarter which has been public for `MAX_DELAY`."""
    last_quarters = {name: economy[name].dropna().index[-1] for name in FRED_SERIES}
    return [
        StaleSeries(name, _LABELS[name], "economy", quarter.end_time.date())
        for name, quarter in last_quarters.items()
        if quarter < get_last_public_quarter(as_of - MAX_DELAY)
    ]


def parse_fred_csv(content: bytes, series_id: str) -> pd.Series:
    """Return the quarterly levels in FRED's CSV, with either of its headers. Raise ValueError for other content."""
    table = pd.read_csv(io.BytesIO(content), dtype="str")
    if list(table) not in (["observation_date", series_id], ["DATE", series_id]):
        raise ValueError("the response is not a CSV of that series")
    return _parse_levels(table.iloc[:, 0], table[series_id]).rename(series_id)


def parse_fred_json(content: bytes, series_id: str) -> pd.Series:
    """Return the quarterly levels in a response of FRED's API. Raise ValueError for other content."""
    try:
        table = pd.DataFrame(json.loads(content)["observations"])[["date", "value"]].astype("str")
    except KeyError, TypeError, ValueError, RecursionError:
        raise ValueError("the response is not JSON with a list of observations") from None
    return _parse_levels(table["date"], table["value"]).rename(series_id)


def _list_endpoints(settings: EconomySettings) -> list[tuple[str, SeriesParser]]:
    """Return the URL templates to try, in order. A publisher who replaces only `url` never reaches FRED."""
    key = os.environ.get(API_KEY_VARIABLE, "").strip()
    endpoints: list[tuple[str, SeriesParser]] = [(settings.url, parse_fred_csv)]
    if key and (settings.url == FRED_CSV_URL or settings.api_url != FRED_API_URL):
        separator = "&" if "?" in settings.api_url else "?"
        endpoints.insert(0, (f"{settings.api_url}{separator}api_key={quote(key, safe='')}", parse_fred_json))
    return endpoints


def _fetch_series(settings: EconomySettings, series_id: str, minimum_end: pd.Period) -> pd.Series | None:
    """Return the first valid copy of a series that reaches the quarter `minimum_end`, or None."""
    for template, parse_series in _list_endpoints(settings):
        try:
            response = fetch_url(template.replace("{series}", series_id), deadline=settings.deadline)
            levels = parse_series(response.body, series_id)
            if levels.index[-1] < minimum_end:
                raise ValueError(f"it ends in {levels.index[-1]}, and the stored figures reach {minimum_end}")
            return levels
        except (SourceError, ValueError) as error:
            logger.warning("Cannot use FRED's %s: %s", series_id, error)
    return None


def _parse_levels(dates: pd.Series, values: pd.Series) -> pd.Series:
    """Validate and convert cells. No error quotes one, because a server may echo the API key."""
    is_present = values.notna() & ~values.isin([".", ""])
    days = pd.to_datetime(dates[is_present], format="%Y-%m-%d", errors="coerce")
    levels = pd.to_numeric(values[is_present], errors="coerce").astype(float)
    if days.isna().any() or levels.isna().any():
        raise ValueError("it has an unreadable date or value")
    levels = levels.set_axis(pd.PeriodIndex(days, freq="Q"))
    if (
        len(levels) <= HISTORY_QUARTERS + 2 * TERM_QUARTERS
        or (np.diff(levels.index.astype("int64")) != 1).any()
    ):
        raise ValueError("it is too short, or skips or repeats a quarter")
    if not ((levels > 0).all() and (np.abs(np.diff(np.log(levels))) < MAX_LOG_CHANGE).all()):
        raise ValueError(f"it has a level of 0 or less, or a quarterly log change over {MAX_LOG_CHANGE}")
    return levels


def _describe_age(quarter: pd.Period) -> str:
    return f"The economic figures were not updated for this forecast. They are complete up to {quarter.end_time:%B %Y}."
