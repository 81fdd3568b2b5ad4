"""One poll must not swing the forecast."""

import datetime as dt
from dataclasses import replace

import pandas as pd
import pytest

from forecast.analysis.residuals import compute_residuals
from forecast.core import compute_forecast
from tests.support.inputs import build_inputs, load_2016_eve_inputs, make_plain_table

NOMINEES = [{"party": party, "name": f"Candidate {party}", "date": "2028-06-06"} for party in ("dem", "rep")]


def fit_2028(rows, as_of):
    options = {"cycle": 2028, "as_of": as_of, "nominees": NOMINEES}
    return compute_forecast(
        build_inputs(make_plain_table(rows), **options)
        if rows
        else build_inputs(polls={"sources": []}, **options)
    )


@pytest.mark.parametrize(("dem", "rep"), [(95, 3), (90, 8), (80, 15), (3, 95)])
def test_a_lone_poll_of_dc_moves_the_nation_under_a_point(dem, rep):
    before, after = (
        fit_2028(rows, "2028-09-25") for rows in ([], [("DC", "Zed Polling", dt.date(2028, 9, 24), dem, rep)])
    )
    assert after.summary.dem_share["mean"] == pytest.approx(before.summary.dem_share["mean"], abs=0.01)


def test_a_poll_filed_under_the_wrong_state_is_named_and_barely_counts():
    figures = [("US", 47, 45), ("US", 46, 46), ("PA", 47, 47), ("US", 48, 45), ("GA", 45, 48)]
    ordinary = [
        (state, f"Firm {n}", dt.date(2028, 6, 14), dem, rep) for n, (state, dem, rep) in enumerate(figures)
    ]
    misfiled = ("MI", "Zed Polling", dt.date(2028, 6, 18), 62, 33)
    before, after = (fit_2028(rows, "2028-06-19") for rows in (ordinary, [*ordinary, misfiled]))
    assert 0 < after.summary.p_dem - before.summary.p_dem < 0.08
    assert compute_residuals(after).query("outlier")["pollster"].tolist() == ["Zed Polling"]


@pytest.mark.parametrize(
    ("dem", "rep", "size"), [(28, 44, 800), (44, 48, 100_000), (42, 50, 100_000), (60, 30, 800)]
)
def test_one_late_outlier_in_pennsylvania_barely_moves_2016(dem, rep, size):
    before = load_2016_eve_inputs()
    table = make_plain_table([("PA", "Zed Polling", dt.date(2016, 11, 6), dem, rep, {"sample_size": size})])
    observations = pd.concat(
        [before.inputs.observations, build_inputs(table).observations], ignore_index=True
    )
    after = compute_forecast(replace(before.inputs, observations=observations))
    assert after.summary.p_dem == pytest.approx(before.summary.p_dem, abs=0.015)


def test_a_real_shift_that_many_pollsters_find_is_followed():
    def build_wave(day, dem):
        return [("US", f"Firm {n}", day + dt.timedelta(n), dem, 94 - dem) for n in range(12)]

    earlier = build_wave(dt.date(2028, 9, 20), 47)
    steady, shifted = (
        fit_2028(earlier + build_wave(dt.date(2028, 10, 20), dem), "2028-11-05") for dem in (47, 53)
    )
    change = shifted.summary.dem_share["mean"] - steady.summary.dem_share["mean"]
    assert change > 0.6 * steady.compute_poll_weight()[-1] * 6 / 94
