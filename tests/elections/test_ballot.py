"""The ballot of an as-of date, from the bundled tables and the `[[races]]` settings."""

import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from forecast.config.races import RaceSettings
from forecast.elections.ballot import build_ballot
from forecast.elections.calendar import get_election_day
from forecast.elections.contests import Ballot
from forecast.errors import InputError

OFFICES = ("senate", "governor")
DAY = dt.date(2028, 6, 1)


def get_contests(cycle, day, *tables):
    ballot = build_ballot(cycle, OFFICES, day, [RaceSettings(**table) for table in tables])
    return {contest.id: contest for contest in ballot.contests}


@given(st.sampled_from(range(2018, 2030, 2)), st.integers(0, 700))
def test_ballot_has_100_seats_and_no_later_fact(cycle, days_out):
    day = get_election_day(cycle) - dt.timedelta(days_out)
    ballot = build_ballot(cycle, OFFICES, day)
    assert len(ballot.get_contests("senate")) + sum(ballot.held_seats.values()) == 100
    dates = [ballot.start, ballot.roster_date]
    for contest in ballot.contests:
        dates += [contest.scheduled, contest.holder_since, contest.retirement, contest.uncontested]
        dates += [nominee.date for nominee in contest.nominees]
    assert max(filter(None, dates)) <= day
    assert Ballot.model_validate_json(ballot.model_dump_json()) == ballot


@pytest.mark.parametrize(
    ("cycle", "dem_seats", "rep_seats", "vice_president"),
    [(2018, 23, 42, "rep"), (2020, 35, 30, "rep"), (2022, 36, 29, "dem"), (2024, 28, 38, "dem")],
)
def test_held_seats_on_election_day(cycle, dem_seats, rep_seats, vice_president):
    ballot = build_ballot(cycle, OFFICES, get_election_day(cycle))
    assert ballot.held_seats == {"dem": dem_seats, "rep": rep_seats, "other": 0}
    assert (ballot.vice_president, ballot.roster_is_official) == (vice_president, True)


def test_offices_select_the_contests():
    assert build_ballot(2008, ["president"], dt.date(2008, 1, 1)) == Ballot()
    ballot = build_ballot(2028, ["president", "governor"], DAY)
    assert {contest.office for contest in ballot.contests} == {"governor"}
    assert (ballot.held_seats, ballot.contests[0].key) == ({}, "DE-G")


def test_special_election_appears_when_scheduled():
    assert "GA-S3" not in get_contests(2020, dt.date(2019, 8, 27))
    assert get_contests(2020, dt.date(2019, 8, 28))["GA-S3"].holder.endswith("Isakson")
    special = get_contests(2020, dt.date(2020, 11, 3))["GA-S3"]
    assert (special.name, special.holder, special.holder_status) == (
        "Georgia (special)",
        "Kelly Loeffler",
        "appointed",
    )
    assert [special.get_fixed_winner(dt.date(2019, 8, day)) for day in (27, 28)] == ["rep", None]


def test_same_party_race_is_decided_by_its_primary():
    contest = get_contests(2018, dt.date(2018, 11, 6))["CA-S1"]
    assert [contest.get_fixed_winner(dt.date(2018, 6, day)) for day in (4, 5)] == [None, "dem"]
    assert (contest.nominees[0].name, contest.other_candidates) == ("Dianne Feinstein", ("Kevin de León",))


def test_independents_take_a_slot_and_keep_their_caucus():
    day = dt.date(2024, 11, 5)
    contests = get_contests(2024, day)
    assert contests["NE-S1"].get_nominees(day)["dem"].name == "Dan Osborn"
    assert contests["NE-S1"].get_caucuses(day) == {"dem": "other", "rep": "rep"}
    assert contests["NE-S1"].get_fixed_winner(day) is None
    assert contests["ME-S1"].get_nominees(day)["dem"].affiliation == "other"
    assert contests["ME-S1"].get_caucuses(day) == {"dem": "dem", "rep": "rep"}


def test_missing_nominee_is_unknown_not_absent():
    day = dt.date(2026, 11, 3)
    contest = get_contests(2026, day)["SC-S2"]
    assert (list(contest.get_nominees(day)), contest.get_fixed_winner(day)) == (["dem"], None)


@pytest.mark.parametrize(
    ("cycle", "day", "message"),
    [
        (2024, dt.date(2022, 11, 8), "known from 2022-11-09"),
        (2016, dt.date(2016, 11, 1), "2018 to 2028, not 2016"),
    ],
)
def test_unknown_ballot_is_refused(cycle, day, message):
    with pytest.raises(InputError, match=message):
        build_ballot(cycle, OFFICES, day)


def test_settings_name_candidates_from_their_dates():
    candidates = [
        {"name": "Sen. WARNOCK", "party": "dem", "date": "2028-05-16"},
        {"name": "Ann Example", "party": "other", "side": "rep", "date": "2028-06-13"},
    ]
    table = {"race": " ga-s3", "candidates": candidates}
    assert [(n.party, n.incumbent) for n in get_contests(2028, DAY, table)["GA-S3"].nominees] == [
        ("dem", True)
    ]
    day = dt.date(2028, 6, 13)
    assert get_contests(2028, day, table)["GA-S3"].get_caucuses(day) == {"dem": "dem", "rep": "other"}


def test_settings_replace_a_bundled_nominee():
    table = {"race": "NE-S2", "candidates": [{"name": "Ann Example", "party": "dem", "date": "2026-05-12"}]}
    nominees = get_contests(2026, dt.date(2026, 6, 1), table)["NE-S2"].nominees
    assert {nominee.name for nominee in nominees} == {"Pete Ricketts", "Ann Example"}


def test_settings_add_a_special_election_and_a_holder():
    holder = {"name": "Ann Example", "party": "dem", "date": "2028-03-01"}
    before = build_ballot(2028, OFFICES, DAY)
    special = [RaceSettings(race="TX-S1", special="2028-02-01", holder=holder)]
    after = build_ballot(2028, OFFICES, DAY, special)
    (added,) = [contest for contest in after.contests if contest not in before.contests]
    assert (added.id, added.holder_status, added.holder_caucus) == ("TX-S1", "appointed", "dem")
    assert after.held_seats == before.held_seats | {"rep": before.held_seats["rep"] - 1}
    assert build_ballot(2028, OFFICES, dt.date(2028, 1, 31), special) == build_ballot(
        2028, OFFICES, dt.date(2028, 1, 31)
    )

    switched = build_ballot(2028, OFFICES, DAY, [RaceSettings(race="TX-S1", holder=holder)])
    assert switched.contests == before.contests
    assert switched.held_seats["dem"] == before.held_seats["dem"] + 1


@pytest.mark.parametrize("race", ["MT", "GA-S3", "TX-S1"])
def test_holder_counts_only_from_the_first_day_in_office(race):
    holder = {"name": "Ann Example", "party": "other", "date": DAY + dt.timedelta(1)}
    ballot = build_ballot(2028, OFFICES, DAY, [RaceSettings(race=race, holder=holder)])
    assert ballot == build_ballot(2028, OFFICES, DAY)


def test_settings_make_a_race_uncontested():
    table = {
        "race": "UT",
        "uncontested": DAY,
        "candidates": [{"name": "Ann Example", "party": "rep", "date": DAY}],
    }
    assert get_contests(2028, DAY, table)["UT"].get_fixed_winner(DAY) == "rep"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"race": "GA"}, "not on the ballot of 2028. Did you mean GA-S3"),
        ({"race": "GA-S1", "special": DAY}, "seats of GA are GA-S2 and GA-S3"),
        ({"race": "PR", "special": DAY}, "not the postal code of a state"),
        ({"race": "GA-S3", "special": DAY}, "regular election"),
        ({"race": "GA-S3", "retirement": "2029-01-01"}, "after the election"),
        ({"race": "GA-S3", "uncontested": DAY}, "exactly one side"),
        ({"race": "UT", "candidates": [{"name": "A", "party": "rep", "date": "2024-06-01"}]}, "A's date"),
        (
            {"race": "UT", "candidates": [{"name": n, "party": "rep", "date": DAY} for n in "AB"]},
            "two candidates",
        ),
    ],
)
def test_contradictory_settings_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        get_contests(2028, DAY, table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"race": "Georgia"}, "neither a Senate ID"),
        ({"race": "GA", "office": "senate"}, "does not match office"),
        ({"race": "GA", "prior_share": 52}, "less than or equal to 0.95"),
        ({"race": "UT", "candidates": [{"name": "A", "party": "other", "date": DAY}]}, "set side"),
    ],
)
def test_malformed_settings_are_refused(table, message):
    with pytest.raises(ValidationError, match=message):
        RaceSettings(**table)
