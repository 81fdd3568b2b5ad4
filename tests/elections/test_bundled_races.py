"""The tables in data/races agree with each other and with well-known facts."""

from functools import cache

import pandas as pd
import pytest

from forecast.elections.calendar import get_election_day
from forecast.resources import get_resource_directory

RACE_KEY = ["cycle", "office", "race"]


@cache
def load_table(name):
    return pd.read_csv(get_resource_directory("data") / "races" / f"{name}.csv")


def list_keys(table):
    return set(table[RACE_KEY].itertuples(index=False, name=None))


def test_each_past_race_has_one_result_and_every_row_names_a_race():
    races, results = load_table("races"), load_table("results")
    assert not races.duplicated(RACE_KEY).any()
    assert not results.duplicated(RACE_KEY).any()
    assert list_keys(results) == list_keys(races[races["cycle"] < 2026])
    assert list_keys(load_table("candidates")) | list_keys(load_table("retirements")) <= list_keys(races)


def test_an_incumbent_is_the_holder_and_has_not_retired():
    incumbents = load_table("candidates").query("incumbent == True").merge(load_table("races"), on=RACE_KEY)
    assert len(incumbents) > 600
    assert (incumbents["name"] == incumbents["holder"]).all()
    assert not incumbents["term_limited"].any()
    assert not list_keys(incumbents) & list_keys(load_table("retirements"))


def test_nominations_since_2018_are_dated_within_their_election_year():
    candidates = load_table("candidates").query("cycle >= 2018")
    dates = pd.to_datetime(candidates["date"])
    assert (dates.dt.year == candidates["cycle"]).all()
    assert (dates.dt.month <= 10).all()


@pytest.mark.parametrize(
    ("cycle", "expected_held", "expected_dem_after"),
    [
        (2018, (23, 42), 47),
        (2020, (35, 30), 50),
        (2022, (36, 29), 51),
        (2024, (28, 38), 47),
        (2026, (34, 31), None),
        (2028, (40, 26), None),
    ],
)
def test_held_seats_and_winners_add_up_to_the_next_senate(cycle, expected_held, expected_dem_after):
    senators = load_table("senators").query("cycle == @cycle")
    assert senators["date"].max() <= str(get_election_day(cycle))
    assert (senators["date"] == senators["date"].min()).sum() == 100
    races = load_table("races").query("cycle == @cycle and office == 'senate'")
    caucuses = senators.groupby("race")["caucus"].last()
    held = caucuses.drop(races["race"]).value_counts()
    assert (held["dem"], held["rep"]) == expected_held
    assert caucuses[races["race"]].tolist() == races["holder_caucus"].tolist()
    if expected_dem_after:
        winners = load_table("results").query("cycle == @cycle and office == 'senate'")["winner"]
        assert held["dem"] + (winners == "dem").sum() == expected_dem_after


def test_the_side_with_more_votes_wins_a_plurality_race():
    races = load_table("results").merge(load_table("races"), on=RACE_KEY)
    races = races.query("rule == 'plurality' and winner != 'other'")
    assert ((races["dem"] > races["rep"]) == (races["winner"] == "dem")).all()
