import datetime as dt

import pytest

from forecast.analysis.scenarios import compute_unskew_scenarios
from forecast.core import compute_forecast
from tests.support.inputs import build_inputs, make_plain_table


def test_a_weak_private_poll_shifts_every_scenario_alike_and_keeps_its_width():
    end = dt.date(2020, 10, 28)
    public = [
        (state, f"Firm {n}", end, 49 + n % 3, 45) for state in ("PA", "MI", "FL", "AZ") for n in range(5)
    ]
    private = ("HI", "Hidden", dt.date(2020, 1, 5), 63, 33, {"private": True, "sample_size": 100})
    expected, actual = (
        compute_unskew_scenarios(
            compute_forecast(build_inputs(make_plain_table(rows), cycle=2020, polls={"sources": []}))
        )
        for rows in (public, [*public, private])
    )
    shift = actual["none"].dem_share["mean"] - expected["none"].dem_share["mean"]
    for method, summary in expected.items():
        shifted = {name: value + shift for name, value in summary.dem_share.items()}
        assert actual[method].dem_share == pytest.approx(shifted, abs=3e-4)
