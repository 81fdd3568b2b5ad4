"""The calendar, results, electoral votes and nominees of presidential elections."""

import datetime as dt

import pytest

from forecast.config.election import Nominee
from forecast.core import compute_forecast
from forecast.elections.calendar import get_cycle_start, get_election_day, resolve_as_of
from forecast.elections.nominees import resolve_nominees
from forecast.elections.results import (
    compute_dem_shares,
    count_dem_electoral_votes,
    get_electoral_votes,
    load_results,
)
from forecast.errors import InputError
from tests.support.inputs import build_inputs_without_polls


@pytest.mark.parametrize("day", ["2000-11-07", "2004-11-02", "2016-11-08", "2026-11-03", "2028-11-07"])
def test_election_day(day):
    assert get_election_day(int(day[:4])).isoformat() == day


def test_cycles_start_after_the_previous_presidential_election():
    assert get_cycle_start(2026) == get_cycle_start(2028) == dt.date(2024, 11, 6)


def test_as_of_defaults_to_today_and_must_lie_within_the_cycle():
    now = dt.date(2027, 1, 2)
    assert resolve_as_of(2028, None, now) == now
    assert resolve_as_of(2016, None, now) == dt.date(2016, 11, 8)
    with pytest.raises(InputError, match="from 2012-11-07 to 2016-11-08"):
        resolve_as_of(2016, now, now)


def test_results_sum_to_the_certified_totals():
    assert count_dem_electoral_votes(load_results()).tolist()[-5:] == [365, 332, 232, 306, 226]
    national_shares = compute_dem_shares(load_results())["US"]
    assert national_shares[[2000, 2024]].tolist() == pytest.approx([0.5027, 0.4925], abs=5e-5)


def test_electoral_vote_changes_reach_the_forecast():
    winner_take_all = {"ne": 5, "NE-1": 0, "NE-2": 0, "NE-3": 0}
    split, unified = (
        compute_forecast(build_inputs_without_polls(cycle=2028, electoral_votes=changes)).summary
        for changes in ({}, winner_take_all)
    )
    assert split.dem_ev["mean"] - unified.dem_ev["mean"] > 0.3


@pytest.mark.parametrize(("changes", "message"), [({"NE": 5}, "541 electors"), ({"XX": 0}, "unit code")])
def test_invalid_electoral_votes_are_rejected(changes, message):
    with pytest.raises(InputError, match=message):
        get_electoral_votes(2028, changes)


def test_unknown_home_state_is_rejected():
    with pytest.raises(InputError, match="postal code"):
        resolve_nominees(2016, (Nominee(party="dem", name="Democrat A", date="2016-06-01", home="Narnia"),))


@pytest.mark.parametrize("date", ["2028-06-06", "2020-06-06"])
def test_nominees_of_another_cycle_are_rejected(date):
    with pytest.raises(InputError, match="not in the campaign of 2024"):
        resolve_nominees(2024, (Nominee(party="dem", name="Democrat A", date=date),))
