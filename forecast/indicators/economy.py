"""Fair's economic variables from quarterly series, with the quarters still to come projected."""

import datetime as dt
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from forecast.arrays import Floats
from forecast.errors import InputError
from forecast.resources import get_resource_directory

TERM_QUARTERS = 15
"""Fair counts a term's quarters up to the third of the election year."""
PUBLICATION_LAG = dt.timedelta(days=30)
GOOD_GROWTH = 3.2
"""Percent a year, per head."""
HISTORY_QUARTERS = 120
"""The number of past windows that a projection resamples: one for each quarter of thirty years."""


@dataclass(frozen=True)
class EconomicProjection:
    """Fair's variables, each with one value per scenario for the rest of the term."""

    growth: Floats
    """G: growth per head over the first three quarters of the election year, percent a year."""
    inflation: Floats
    """P: the absolute change in prices over the term, percent a year."""
    good_quarters: Floats
    """Z: the number of quarters of the term with growth above `GOOD_GROWTH`."""
    last_quarter: str
    projected_quarters: int


def load_bundled_economy() -> pd.DataFrame:
    """Return real `gdp_per_head` and the GDP `deflator` on a quarterly PeriodIndex. Either may end first."""
    return _read_bundled_economy().copy()


@cache
def _read_bundled_economy() -> pd.DataFrame:
    table = pd.read_csv(get_resource_directory("data") / "economy.csv", dtype={"gdp_per_head": float})
    # Parsing each label as a Period is slow.
    years, quarters = np.array([label.split("Q") for label in table.pop("quarter").tolist()], int).T
    return table.set_index(
        pd.PeriodIndex.from_ordinals(4 * (years - 1970) + quarters - 1, freq="Q", name="quarter")
    )


def get_last_public_quarter(day: dt.date) -> pd.Period:
    """Return the last quarter that ended at least `PUBLICATION_LAG` before `day`."""
    cutoff = day - PUBLICATION_LAG + dt.timedelta(days=1)
    return _get_previous_quarter(cutoff.year, cutoff.month)


@cache
def _get_previous_quarter(year: int, month: int) -> pd.Period:
    return pd.Period(dt.date(year, month, 1), freq="Q") - 1


def project_economy(
    economy: pd.DataFrame, cycle: int, as_of: dt.date, history_quarters: int = HISTORY_QUARTERS
) -> EconomicProjection:
    """Return Fair's variables from the quarters public on `as_of`, in `history_quarters` scenarios."""
    final_quarter = pd.Period(f"{cycle}Q3", freq="Q")
    public = economy[economy.index <= min(get_last_public_quarter(as_of), final_quarter)]
    gdp = public["gdp_per_head"].dropna()
    gdp_changes = _project_log_changes(gdp, final_quarter, history_quarters)
    price_changes = _project_log_changes(public["deflator"].dropna(), final_quarter, history_quarters)
    return EconomicProjection(
        growth=_convert_to_annual_percent(gdp_changes[:, -3:].mean(axis=1)),
        inflation=np.abs(_convert_to_annual_percent(price_changes.mean(axis=1))),
        good_quarters=(_convert_to_annual_percent(gdp_changes) > GOOD_GROWTH).sum(axis=1).astype(float),
        last_quarter=str(gdp.index[-1]),
        projected_quarters=min((final_quarter - gdp.index[-1]).n, TERM_QUARTERS),
    )


def _project_log_changes(levels: pd.Series, final_quarter: pd.Period, history_quarters: int) -> Floats:
    """Return (history_quarters, TERM_QUARTERS) quarterly log changes up to `final_quarter`.

    Each row holds the term's known changes, followed by one past window in place of the unknown ones.
    """
    required_count = history_quarters + TERM_QUARTERS + 1
    recent = levels.iloc[-required_count:]
    if len(recent) < required_count or (recent.index[-1] - recent.index[0]).n >= len(recent):
        raise InputError(
            f"The series {levels.name} needs its last {required_count / 4:g} years of quarters, with no gaps."
        )
    changes = np.diff(np.log(recent.to_numpy()))
    unknown_count = min((final_quarter - recent.index[-1]).n, TERM_QUARTERS)
    known = np.tile(changes[len(changes) - TERM_QUARTERS + unknown_count :], (history_quarters, 1))
    return np.hstack([known, sliding_window_view(changes, unknown_count)[-history_quarters:]])


def _convert_to_annual_percent(quarterly_log_change: Floats) -> Floats:
    return 100 * np.expm1(4 * quarterly_log_change)
