"""Seat counts, control, the tipping-point seat and the joint odds, on draws written by hand."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecast.elections.contests import Ballot, Candidate, Contest
from forecast.elections.races import RaceIndex
from forecast.simulation.draws import Draws
from forecast.simulation.senate import (
    compute_joint_odds,
    compute_seat_histogram,
    compute_tipping_seats,
    simulate_seats,
)

DAY = dt.date(2028, 10, 1)
NOMINATION_DAY = dt.date(2028, 6, 1)
OPEN_RACES = tuple(Contest(id=race_id) for race_id in ("AZ-S3", "GA-S3", "NC-S3"))
ELECTORS = np.array([269, 269])


def build_contest(race_id, side, caucus, **fields):
    nominee = Candidate(name="A Nominee", party=side, affiliation=caucus, caucus=caucus, date=NOMINATION_DAY)
    return Contest(id=race_id, nominees=(nominee,), **fields)


def build_draws(contests, shares, unit_shares=None):
    """Return draws of `contests` and, given (2, draws) `unit_shares`, of two units with 269 electors each."""
    keys = tuple(contest.key for contest in contests)
    if unit_shares is None:
        return Draws(RaceIndex((), frozendict(), frozendict(), keys), np.array(shares), np.array([], int))
    races = RaceIndex(("CA", "TX"), frozendict(US=("CA", "TX")), frozendict(), keys)
    return Draws(races, np.vstack([unit_shares, np.mean(unit_shares, axis=0), shares]), ELECTORS)


def simulate_senate(contests, shares, held_dem, vice_president="rep", unit_shares=None, day=DAY):
    held_seats = {"dem": held_dem, "rep": 100 - len(contests) - held_dem}
    ballot = Ballot(contests=contests, held_seats=held_seats, vice_president=vice_president)
    return simulate_seats(build_draws(contests, shares, unit_shares), ballot, "senate", day)


@pytest.mark.parametrize(("vice_president", "expected"), [("rep", [-1, -1, 1]), ("dem", [-1, 1, 1])])
def test_the_sitting_vice_president_breaks_a_midterm_tie(vice_president, expected):
    shares = [[0.6, 0.6, 0.6], [0.4, 0.6, 0.6], [0.4, 0.4, 0.6]]
    seats = simulate_senate(OPEN_RACES, shares, 48, vice_president)
    assert seats.dem_seats.tolist() == [49, 50, 51]
    assert seats.rep_seats.tolist() == [51, 50, 49]
    assert seats.control.tolist() == expected
    assert compute_seat_histogram(seats).tolist() == [0] * 49 + [1 / 3] * 3 + [0] * 49


@pytest.mark.parametrize(("vice_president", "expected_after_tie"), [("rep", -1), ("dem", 1)])
def test_the_same_draws_vice_president_breaks_a_tie(vice_president, expected_after_tie):
    shares, unit_shares = [[0.6] * 3, [0.6] * 3, [0.4] * 3], [[0.6, 0.4, 0.6], [0.6, 0.4, 0.4]]
    seats = simulate_senate(OPEN_RACES, shares, 48, vice_president, unit_shares)
    assert seats.control.tolist() == [1, -1, expected_after_tie]


def test_joint_odds_count_each_pair_of_winners_and_omit_an_electoral_tie():
    shares = [[0.6, 0.6, 0.4, 0.4, 0.4]] * 3
    unit_shares = [[0.6, 0.6, 0.6, 0.4, 0.6], [0.6, 0.6, 0.6, 0.4, 0.4]]
    seats = simulate_senate(OPEN_RACES, shares, 48, unit_shares=unit_shares)
    assert compute_joint_odds(build_draws(OPEN_RACES, shares, unit_shares), seats) == {
        "dem_president_dem_senate": 0.4,
        "dem_president_rep_senate": 0.2,
        "rep_president_dem_senate": 0,
        "rep_president_rep_senate": 0.2,
    }


def test_an_independent_outside_both_caucuses_counts_for_neither():
    seats = simulate_senate((build_contest("NE-S1", "dem", "other"),), [[0.6, 0.4]], 50)
    assert seats.dem_seats.tolist() == [50, 50]
    assert seats.rep_seats.tolist() == [49, 50]
    assert seats.control.tolist() == [1, -1]


def test_a_fixed_winner_applies_from_its_date_and_leaves_the_draws_unchanged():
    contests = (build_contest("CA-S3", "dem", "dem", uncontested=NOMINATION_DAY),)
    draws = build_draws(contests, [[0.4, 0.6]])
    ballot = Ballot(contests=contests, held_seats={"dem": 50, "rep": 49}, vice_president="rep")
    seats = simulate_seats(draws, ballot, "senate", DAY)
    assert seats.shares.tolist() == [[1, 1]]
    assert compute_tipping_seats(seats).tolist() == [0]
    day_before = NOMINATION_DAY - dt.timedelta(days=1)
    assert simulate_seats(draws, ballot, "senate", day_before).dem_seats.tolist() == [50, 51]


def test_governors_can_tie_and_ignore_the_senates_held_seats():
    contests = (Contest(id="NC"), Contest(id="NH"))
    ballot = Ballot(contests=contests, held_seats={"dem": 50, "rep": 50}, vice_president="rep")
    seats = simulate_seats(build_draws(contests, [[0.6, 0.6], [0.6, 0.4]]), ballot, "governor", DAY)
    assert (seats.dem_seats.tolist(), seats.p_dem, seats.p_rep) == ([2, 1], 0.5, 0)


@given(
    seed=st.integers(0, 10_000),
    held_dem=st.integers(44, 52),
    vice_president=st.sampled_from(["dem", "rep"]),
    caucus=st.sampled_from(["dem", "other"]),
)
def test_the_tipping_seat_is_where_a_uniform_swing_changes_control(seed, held_dem, vice_president, caucus):
    contests = (*OPEN_RACES, build_contest("NE-S1", "dem", caucus))
    shares = np.random.default_rng(seed).uniform(0.3, 0.7, (4, 1))
    seats = simulate_senate(contests, shares, held_dem, vice_president)
    expected = []
    for share in shares.ravel():
        before, after = (replace(seats, shares=shares - share + 0.5 + step).p_dem for step in (-1e-9, 1e-9))
        expected.append(after - before)
    assert compute_tipping_seats(seats).tolist() == expected
