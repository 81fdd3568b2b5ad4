"""Each change in the inputs is attributed to its own cause."""

import datetime as dt
from dataclasses import replace

import pandas as pd
import pytest

from forecast.analysis.movement import HeadlineValues, PreviousForecast, explain_movement
from forecast.core import compute_forecast
from tests.support.inputs import build_inputs, make_plain_table


@pytest.fixture(scope="module")
def august():
    return build_inputs(as_of=dt.date(2016, 8, 20), simulations=10_000)


def explain_inputs(previous, inputs, target=None):
    """Return the movement, and the causes that moved the target."""
    movement = explain_movement(previous, compute_forecast(inputs), target)
    return movement, {
        cause for cause, step in movement.steps.items() if abs(step.dem_share) + abs(step.dem_seats) > 1e-7
    }


def add_polls(inputs, *rows, private=False):
    new = build_inputs(make_plain_table(rows), as_of=inputs.as_of).observations.assign(private=private)
    return replace(inputs, observations=pd.concat([inputs.observations, new], ignore_index=True))


def test_each_kind_of_change_has_its_own_cause(august):
    previous, rows = PreviousForecast(august), august.observations
    is_late = rows["end_date"] > "2016-08-15"
    assert explain_inputs(previous, august)[1] == set()
    assert explain_inputs(previous, august.with_settings(as_of=dt.date(2016, 11, 1)))[1] == {"time", "prior"}
    later = august.with_settings(as_of=dt.date(2016, 8, 21))
    flat = replace(later, indicators=later.indicators.loc[:"2016-08-20"])
    assert explain_inputs(previous, flat)[1] == {"time"}

    movement, causes = explain_inputs(previous, replace(august, observations=rows[~is_late]))
    assert causes == {"removed_polls"}
    assert {poll["key"] for poll in movement.changed_polls["removed"]} == set(rows["key"][is_late])
    movement, causes = explain_inputs(
        previous, replace(august, observations=rows.assign(dem=rows["dem"] + 3 * is_late))
    )
    assert causes == {"revised_polls"} and movement.total.p_dem > 0
    assert len(movement.changed_polls["revised"]) == is_late.sum()


def test_a_stored_headline_separates_the_model_from_the_engine(august):
    kalman = HeadlineValues.from_fit(compute_forecast(august))
    previous = PreviousForecast(august, replace(kalman, dem_share=kalman.dem_share + 0.001), kalman)
    movement, causes = explain_inputs(previous, august)
    assert causes == {"engine"} and movement.total.dem_share == pytest.approx(-0.001)
    assert explain_inputs(PreviousForecast(august, kalman, kalman), august.with_settings(unskew="carryover"))[
        1
    ] == {"model"}


@pytest.mark.parametrize(("target", "place"), [("president", "US"), ("PA", "PA")])
def test_the_most_influential_new_poll_is_named_with_its_effect(august, target, place):
    day = dt.date(2016, 8, 19)
    mild = add_polls(august, ("US", "Steady Research", day, 47, 42))
    now = add_polls(mild, (place, "Other Research", day, 43, 46, {"sample_size": 2000}))
    movement, causes = explain_inputs(PreviousForecast(august), now, target)
    before, without, after = (
        compute_forecast(inputs).draws.get_shares(place).mean() for inputs in (august, mild, now)
    )
    assert causes == {"new_polls"} and movement.total.dem_share == pytest.approx(after - before, abs=1e-6)
    assert [poll["pollster"] for poll in movement.polls] == ["Other Research", "Steady Research"]
    assert movement.polls[0]["effect"] == pytest.approx(after - without, rel=0.05)


def test_a_private_poll_is_one_unnamed_cause(august):
    now = add_polls(august, ("PA", "Hidden Research", dt.date(2016, 8, 19), 42, 46), private=True)
    movement, causes = explain_inputs(PreviousForecast(august.with_settings(as_of=dt.date(2016, 8, 19))), now)
    assert causes - {"time", "prior"} == {"private_polls"} and movement.polls == []
    assert (
        movement.largest_poll_effect.description == "a private poll"
        and movement.largest_poll_effect.p_dem < 0
    )


def test_a_new_nominee_is_not_mistaken_for_new_polls(mirror):
    biden, harris = (build_inputs(cycle=2024, as_of=dt.date(2024, 7, day)) for day in (21, 22))
    movement, causes = explain_inputs(PreviousForecast(biden), harris)
    assert "nominees" in causes and not causes & {"removed_polls", "revised_polls", "model"}
    new_keys = harris.observations["key"][harris.observations["published"] == "2024-07-22"]
    assert {poll["key"] for poll in movement.changed_polls["new"]} == set(new_keys)
    assert movement.previous_matchup.dem.name == "Joe Biden"


def test_a_senate_primary_is_a_change_of_nominees(mirror):
    before, after = (
        build_inputs(cycle=2022, as_of=dt.date(2022, 8, day), simulations=10_000) for day in (1, 3)
    )
    movement, causes = explain_inputs(PreviousForecast(before), after, "senate")
    assert "nominees" in causes and not causes & {"removed_polls", "revised_polls", "model"}
    seats = [
        compute_forecast(inputs).summary.offices["senate"].dem_seats["mean"] for inputs in (before, after)
    ]
    assert movement.total.dem_seats == pytest.approx(seats[1] - seats[0])


def test_adding_an_office_with_its_earlier_polls_is_only_a_change_of_model(mirror):
    before, after = (
        build_inputs(cycle=2020, as_of=dt.date(2020, 9, 20), simulations=10_000, offices=[office])
        for office in ("president", "senate")
    )
    stored = HeadlineValues.from_fit(compute_forecast(before))
    movement, causes = explain_inputs(PreviousForecast(before, stored, stored), after)
    assert causes == {"model"}
    assert movement.total.p_dem == pytest.approx(compute_forecast(after).summary.p_dem - stored.p_dem)


def test_a_private_poll_that_is_entered_late_has_an_effect_once():
    def build_day(day, *rows):
        table = make_plain_table([("PA", "Acme", dt.date(2020, 10, 28), 49, 45), *rows])
        return build_inputs(table, cycle=2020, as_of=dt.date(2020, 11, day), polls={"sources": []})

    hidden = ("US", "Hidden", dt.date(2020, 10, 28), 40, 56, {"private": True})
    entered = explain_inputs(PreviousForecast(build_day(1)), build_day(2, hidden))[0]
    assert entered.largest_poll_effect.p_dem == pytest.approx(entered.total.p_dem, abs=0.02)
    assert entered.total.p_dem < -0.05
    unchanged = explain_inputs(PreviousForecast(build_day(1, hidden)), build_day(2, hidden))[0]
    assert abs(unchanged.largest_poll_effect.p_dem) < 0.01
