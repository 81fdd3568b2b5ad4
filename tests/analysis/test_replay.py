"""A replayed day equals a run on that day, within Monte Carlo error."""

import datetime as dt

import pandas as pd
import pytest

from forecast.analysis.poll_history import PollHistory
from forecast.analysis.replay import start_replay
from forecast.core import compute_forecast
from tests.support.inputs import build_inputs, load_history, make_plain_table


def assert_replay_matches_runs(options, days, share_tolerance=6e-4):
    replayed = start_replay(*load_history(**options))()
    for day in map(dt.date.fromisoformat, days.split()):
        fit = compute_forecast(build_inputs(**options | {"as_of": day}))
        # The same stratified draws, so that only the fits can differ.
        expected = fit.simulator.draw_stratified(fit.posterior.mean, fit.posterior.cov).shares.mean(axis=1)
        shares = replayed[day].place_share[replayed[day].races.get_indices(fit.inputs.races.places)]
        is_open = (shares > 0) & (shares < 1)
        assert shares[is_open] == pytest.approx(expected[is_open], abs=share_tolerance), day
        assert replayed[day].p_dem == pytest.approx(fit.summary.p_dem, abs=0.012)
        for office, seats in fit.summary.offices.items():
            assert replayed[day].offices[office].dem_seats["mean"] == pytest.approx(
                seats.dem_seats["mean"], abs=0.1
            )
    return replayed


@pytest.mark.parametrize(
    ("options", "days"),
    [
        (
            {"cycle": 2020},
            "2019-08-15 2020-04-07 2020-04-08 2020-08-11 2020-10-22",
        ),
        ({"cycle": 2024, "as_of": "2024-08-10", "unskew": "carryover"}, "2024-07-21 2024-07-22 2024-08-06"),
        ({"preset": "linzer", "as_of": "2016-07-01"}, "2016-06-20"),
        ({"unskew": "wdc", "as_of": "2016-07-01"}, "2016-06-20"),
        ({"cycle": 2022}, "2022-02-01 2022-05-16 2022-06-20 2022-10-20"),
    ],
)
def test_replayed_days_match_runs_on_those_days(mirror, options, days):
    assert_replay_matches_runs(options, days)


def test_replayed_days_keep_a_private_poll_until_its_public_copy_is_published(tmp_path):
    sources = []
    for name, dem, published in (("private", 52, "2024-10-04"), ("public", 44, "2024-10-20")):
        table = make_plain_table(
            [("PA", "Acme Research", dt.date(2024, 10, 3), dem, 45, {"published": published})]
        )
        table.to_csv(path := tmp_path / f"{name}.csv", index=False)
        sources.append({"location": str(path), "private": name == "private"})
    replayed = assert_replay_matches_runs(
        {"cycle": 2024, "polls": {"sources": sources}}, "2024-10-04 2024-10-19 2024-10-20"
    )
    shares = pd.Series({str(day): summary.dem_share["mean"] for day, summary in replayed.items()})
    assert shares["2024-10-19"] > shares["2024-10-20"] + 0.005


def test_stored_observations_replay_only_the_days_of_their_own_matchups(mirror):
    inputs = build_inputs(cycle=2024, as_of=dt.date(2024, 7, 26), offices="all")
    replayed = start_replay(inputs, PollHistory.from_inputs(inputs))()
    assert min(replayed) == inputs.matchup.start_date
    last_nomination = max(nominee.date for contest in inputs.ballot.contests for nominee in contest.nominees)
    assert all(day >= last_nomination for day, summary in replayed.items() if summary.offices)


def test_the_senate_is_not_replayed_with_seats_that_changed_caucus_later():
    table = make_plain_table([("PA", "Acme", dt.date(2020, 12, 1), 48, 45, {"office": "senate"})])
    inputs, history = load_history(table, cycle=2022, as_of=dt.date(2021, 2, 1))
    first_day = min(start_replay(inputs, history)())
    before, first = (
        build_inputs(table, cycle=2022, as_of=first_day - dt.timedelta(lag)).ballot for lag in (1, 0)
    )
    assert before.held_seats != first.held_seats == inputs.ballot.held_seats
