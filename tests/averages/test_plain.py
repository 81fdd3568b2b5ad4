import datetime as dt

import pandas as pd
import pytest

from forecast.averages.plain import compute_plain_averages


def test_recent_public_polls_are_averaged_once_per_pollster():
    observations = pd.DataFrame(
        [
            ("PA", "Acme", "one", "2028-06-22", 50, 40, False),
            ("PA", "Acme", "one", "2028-06-22", 46, 44, False),
            ("PA", "Acme", "two", "2028-06-10", 44, 46, False),
            ("PA", "Borealis", "three", "2028-06-02", 50, 46, False),
            ("PA", "Borealis", "too old", "2028-06-01", 30, 60, False),
            ("PA", "Hidden", "private", "2028-08-01", 30, 60, True),
            ("PA", "Spinner", "randomized", "2028-06-22", 30, 60, False),
            ("OH", "Hidden", "private", "2028-08-01", 30, 60, True),
        ],
        columns=["race", "pollster_group", "key", "end_date", "dem", "rep", "private"],
    ).astype({"end_date": "datetime64[s]"})
    observations["truth_probability"] = 1 - 0.5 * (observations["key"] == "randomized")
    averages = compute_plain_averages(observations)
    average = averages.pop("PA")
    assert (average.dem, average.rep, average.dem_share) == pytest.approx((0.48, 0.45, 48 / 93))
    assert (average.poll_count, average.first_date, average.last_date) == (
        3,
        dt.date(2028, 6, 2),
        dt.date(2028, 6, 22),
    )
    assert averages == compute_plain_averages(observations[:0]) == {}
