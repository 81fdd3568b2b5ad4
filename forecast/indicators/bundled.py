"""The bundled history of presidential approval and the generic ballot, which `averages.history` computes."""

from functools import cache

import pandas as pd

from forecast.resources import get_resource_directory

INDICATORS_FILE = "indicators.csv"
WEEKLY_AVERAGES_FILE = "weekly_averages.csv"


def load_bundled_indicators() -> pd.DataFrame:
    """Return `net_approval` (points) and `generic_ballot` (Democratic two-party share) on a DatetimeIndex.

    A row is computed from the polls public on its date and holds until the next row. `net_approval` is that
    of the president then in office, and NaN until that president's first poll. A gap of over a year between
    polls is NaN too. After the last poll, each column keeps its last value.
    """
    return _load_dated_table(INDICATORS_FILE).copy()


def load_weekly_averages() -> pd.DataFrame:
    """Return each answer's percentage and, as `ANSWER_range`, half its 80% interval, on a DatetimeIndex."""
    return _load_dated_table(WEEKLY_AVERAGES_FILE).copy()


@cache
def _load_dated_table(name: str) -> pd.DataFrame:
    table = pd.read_csv(get_resource_directory("data") / name)
    return table.set_index(pd.DatetimeIndex(table.pop("date").to_numpy("datetime64[s]"), name="date"))
