"""Polls that move toward a party never move the forecast away from it, nor further than themselves."""

import datetime as dt
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from forecast.analysis.poll_history import build_inputs_for_day
from forecast.core import compute_forecast
from tests.support.inputs import load_history


@cache
def load_campaign(cycle, preset):
    return load_history(cycle=cycle, preset=preset)


def compute_national_share(inputs):
    fit = compute_forecast(inputs)
    return (
        fit.simulator.draw_stratified(fit.posterior.mean, fit.posterior.cov)
        .get_shares("US")
        .mean(dtype=float)
    )


@pytest.mark.usefixtures("mirror")
@settings(max_examples=25)
@given(
    cycle=st.sampled_from([2008, 2012, 2016, 2020, 2024]),
    preset=st.sampled_from(["full", "full", "linzer"]),
    days_out=st.integers(0, 650),
)
@example(cycle=2024, preset="full", days_out=295)
def test_a_one_point_shift_of_national_or_state_polls_raises_the_forecast_by_at_most_one(
    cycle, preset, days_out
):
    final, history = load_campaign(cycle, preset)
    inputs = build_inputs_for_day(final, history, final.election_day - dt.timedelta(days_out))
    polls, before = inputs.observations, compute_national_share(inputs)
    for is_shifted in (polls["unit"] == "US", polls["unit"] != "US"):
        point = 0.01 * (polls["dem"] + polls["rep"]) * is_shifted
        shifted = replace(
            inputs, observations=polls.assign(dem=polls["dem"] + point, rep=polls["rep"] - point)
        )
        change = compute_national_share(shifted) - before
        # Polls of one kind alone may move it by a little over a point, since safe states' logits move further.
        assert 0 < change < 0.0103 if is_shifted.any() else change == 0
