"""Senate and governor polls: races, sides and rounds."""

import datetime as dt

import pandas as pd
import pytest

from forecast.config.polls import PollSettings
from forecast.config.settings import Settings
from forecast.elections.contests import Candidate, Contest
from forecast.errors import InputError
from forecast.io.csv_export import format_csv
from forecast.polls.contests import AMBIGUOUS_SEAT, NO_SUCH_RACE, UNCONTESTED
from forecast.polls.parsing.races import RaceLabel, parse_race
from forecast.polls.sources import list_sources
from forecast.polls.validation import NOT_TWO_SIDED
from tests.polls.factories import (
    build_ledger,
    list_reasons,
    list_warnings,
    make_long_file,
    make_plain_file,
    make_question,
    make_settings,
    make_unrelated_polls,
    read_ledger,
    write_file,
)

NOMINATION_DAY = dt.date(2024, 6, 1)


def make_contest(race_id, dem=None, rep=None, dem_affiliation="dem", **fields):
    nominees = [
        Candidate(party=side, name=name, date=NOMINATION_DAY, affiliation=affiliation, caucus=affiliation)
        for side, name, affiliation in (("dem", dem, dem_affiliation), ("rep", rep, "rep"))
        if name
    ]
    return Contest(id=race_id, nominees=nominees, **fields)


CONTESTS = (
    make_contest("GA-S2", "Dana Alder", "Riley Birch"),
    make_contest("GA-S3", "Robert Cedar Jr.", "Sam Dunlin", special=True, rule="jungle"),
    make_contest("NE-S1", "Ira Egret", "Pat Finch", dem_affiliation="other"),
    make_contest("AK-S2", rule="ranked_choice"),
    make_contest("CA-S1", "Lee Gull", uncontested=NOMINATION_DAY),
    make_contest("GA"),
)


def read_all_offices(directory, *contents, **options):
    return read_ledger(directory, *contents, offices=["all"], contests=CONTESTS, **options)


def make_senate_question(state, *answers, **changes):
    template = make_question(state=state, office_type="U.S. Senate", **changes)[0]
    return [template | {"party": party, "candidate_name": name, "pct": pct} for party, name, pct in answers]


def list_figures(ledger):
    return ledger.observations[["race", "dem", "rep"]].values.tolist()


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("GA-S3", RaceLabel("senate", "GA", 3)),
        ("NE-S1", RaceLabel("senate", "NE", 1)),
        ("NE-1", RaceLabel(place="NE-1")),
        ("ga s3", RaceLabel("senate", "GA", 3)),
        ("Class III", RaceLabel("senate", "", 3)),
        ("II", RaceLabel(senate_class=2)),
        ("MS", RaceLabel(place="MS")),
        ("GA-G", RaceLabel("governor", "GA")),
        ("New York Senate (special)", RaceLabel("senate", "NY", 0, True)),
        ("Georgia Senate, Class 2", RaceLabel("senate", "GA", 2)),
        ("2028 Governor", RaceLabel("governor")),
        ("General", RaceLabel()),
        ("General election", RaceLabel()),
        ("GA-S4", None),
    ],
)
def test_race_spellings(cell, expected):
    assert parse_race(cell) == expected


def test_races_polled_by_one_firm_on_the_same_dates_are_separate_polls(tmp_path):
    changes = [{}, {"race": "GA-S2"}, {"office": "Senate", "race": "Class III"}, {"office": "Governor"}]
    ledger = read_all_offices(tmp_path, make_plain_file(*(change | {"state": "GA"} for change in changes)))
    assert ledger.table[["office", "race", "weight"]].values.tolist() == [
        ["president", "GA", 1],
        ["senate", "GA-S2", 1],
        ["senate", "GA-S3", 1],
        ["governor", "GA", 1],
    ]
    assert sorted(ledger.observations["race"]) == ["GA", "GA-G", "GA-S2", "GA-S3"]
    assert ledger.observations["key"].is_unique
    exported = read_all_offices(tmp_path, format_csv(ledger.public))
    pd.testing.assert_frame_equal(exported.observations, ledger.observations)


def test_two_seats_are_told_apart_by_class_or_candidates_or_else_dropped(tmp_path, caplog):
    changes = [
        {"state": "", "race": "GA-S2"},
        {"race": "special"},
        {"rep_candidate": "Birch"},
        {"dem_candidate": "Bob Cedar"},
        {"state": "NE"},
        {},
        {"race": "GA-S1"},
        {"state": "OH"},
        {"race": "NE-S1"},
        {"state": "US"},
    ]
    polls = make_unrelated_polls(len(changes))
    rows = [
        poll | {"state": "GA", "office": "senate"} | change
        for poll, change in zip(polls, changes, strict=True)
    ]
    ledger = read_all_offices(tmp_path, make_plain_file(*rows))
    assert ledger.table["race"].tolist()[:5] == ["GA-S2", "GA-S3", "GA-S2", "GA-S3", "NE-S1"]
    assert list_reasons(ledger) == [""] * 5 + [
        AMBIGUOUS_SEAT,
        NO_SUCH_RACE,
        NO_SUCH_RACE,
        "unknown race, or not of this office and state: NE-S1",
        "not a statewide poll: US",
    ]
    assert sorted(int(warning.split()[1]) for warning in list_warnings(caplog)) == [7, 8, 9, 10, 11]


@pytest.mark.parametrize("party", ["IND", "DEM", "REP", ""])
def test_an_independent_is_matched_by_name_whatever_party_is_coded(tmp_path, party):
    answers = [("REP", "Pat Finch", 46), ("DEM", "Kim Heron", 5), (party, "Ira J. Egret", 42)]
    ledger = read_all_offices(tmp_path, make_long_file(make_senate_question("NE", *answers)))
    assert list_figures(ledger) == [["NE-S1", 42, 46]]
    assert ledger.table["dem_candidate"].tolist() == ["Ira J. Egret"]


def test_a_jungle_round_is_summed_by_party_and_a_run_off_is_dropped(tmp_path):
    leaders = [("DEM", "Robert Cedar", 30), ("REP", "Sam Dunlin", 25)]
    field = [("DEM", "Kim Heron", 12.1), ("REP", "Jo Ibis", 22), ("LIB", "Max Jay", 3), *leaders]
    content = make_long_file(
        make_senate_question("GA", *leaders, stage="runoff", question_id=1),
        make_senate_question("GA", *leaders, question_id=2),
        make_senate_question("GA", *field, stage="jungle primary", question_id=3),
    )
    ledger = read_all_offices(tmp_path, content)
    assert list_figures(ledger) == [["GA-S3", 42.1, 47]]
    assert list_reasons(ledger) == [
        "not a general-election question: runoff",
        "same poll: another question counts",
        "",
    ]
    assert ledger.observations["dem_candidate"].tolist() == ["Robert Cedar"]


def test_ranked_choice_uses_the_first_round_summed_by_party(tmp_path):
    first_round = [("DEM", "Kim Heron", 40), ("REP", "Jo Ibis", 35), ("REP", "Max Jay", 15)]
    last_round = [("DEM", "Kim Heron", 47), ("REP", "Jo Ibis", 53)]
    content = make_long_file(
        make_senate_question("AK", *first_round, ranked_choice_round=1),
        make_senate_question("AK", *last_round, ranked_choice_round=2),
    )
    ledger = read_all_offices(tmp_path, content)
    assert (list_figures(ledger), list_reasons(ledger)) == (
        [["AK-S2", 40, 50]],
        ["", "a ranked-choice reallocation"],
    )
    assert ledger.observations[["dem_candidate", "rep_candidate"]].values.tolist() == [["Kim Heron", ""]]


def test_questions_that_do_not_measure_a_two_way_race_are_dropped(tmp_path):
    nominees = [("DEM", "Dana Alder", 40), ("REP", "Riley Birch", 35)]
    content = make_long_file(
        make_senate_question("GA", *nominees, ("REP", "Jo Ibis", 15), question_id=1),
        make_senate_question("GA", *nominees, stage="jungle primary", question_id=2),
        make_senate_question("GA", nominees[0], ("REP", "Jo Ibis", 41), question_id=3),
        make_senate_question("GA", nominees[0], ("REP", "Riley Birch", ""), question_id=4),
        make_senate_question("CA", ("DEM", "Lee Gull", 50), ("DEM", "Kim Heron", 30)),
    )
    assert list_reasons(read_all_offices(tmp_path, content)) == [
        NOT_TWO_SIDED,
        "not a general-election question: jungle primary",
        "another match-up: Jo Ibis is not the nominee",
        "a missing or impossible share",
        UNCONTESTED,
    ]


def test_before_its_nominees_a_race_counts_every_matchup(tmp_path):
    dates = {"start_date": "3/1/24", "end_date": "3/3/24", "created_at": "3/5/24", "seat_name": "Class II"}
    content = make_long_file(
        *(
            make_senate_question(
                "GA", ("DEM", "Dana Alder", 44), ("REP", name, pct), question_id=pct, **dates
            )
            for name, pct in (("Jo Ibis", 41), ("Riley Birch", 46))
        )
    )
    shares = [
        read_all_offices(tmp_path, content, as_of=day).observations["rep"].tolist()
        for day in ("2024-05-31", "2024-06-01")
    ]
    assert shares == [[41, 46], [46]]


def test_corrections_select_an_office_or_a_race(tmp_path):
    changes = [{}, {"race": "GA-S2"}, {"race": "GA-S3"}, {"office": "Governor"}]
    plain_file = make_plain_file(*(change | {"state": "GA"} for change in changes))
    long_file = make_long_file(
        make_senate_question("NE", ("IND", "Ira Egret", 24), ("REP", "Pat Finch", 46), ("LIB", "Max Jay", 3))
    )
    corrections = (
        "action,office,race,field,value\nexclude,Governor\ncorrect,,GA-S3,dem,44\ncorrect,,NE-S1,dem,42\n"
    )
    ledger = read_all_offices(
        tmp_path, plain_file, long_file, section={"corrections": write_file(tmp_path, corrections, "c.csv")}
    )
    assert sorted(list_figures(ledger)) == [
        ["GA", 48, 45],
        ["GA-S2", 48, 45],
        ["GA-S3", 44, 45],
        ["NE-S1", 42, 46],
    ]


def test_a_correction_cannot_select_a_seat_that_its_rows_do_not_state(tmp_path):
    content = make_plain_file({"state": "GA", "office": "senate", "rep_candidate": "Birch"})
    section = {"corrections": write_file(tmp_path, "action,race\nexclude,GA-S3\n", "c.csv")}
    with pytest.raises(
        InputError, match="Row 2 of the corrections file selects one of GA's two Senate races"
    ):
        read_all_offices(tmp_path, content, section=section)


def test_a_source_can_set_the_office_of_its_rows(tmp_path):
    source = {"location": write_file(tmp_path, make_plain_file({"state": "NE"})), "office": "senate"}
    assert list_figures(build_ledger(make_settings(source, offices=["all"]), contests=CONTESTS)) == [
        ["NE-S1", 48, 45]
    ]
    assert build_ledger(make_settings(source)).table.empty


def test_in_a_midterm_a_blank_office_is_named(tmp_path, caplog):
    dates = {"start_date": "2022-10-01", "end_date": "2022-10-03", "state": "GA"}
    content = make_plain_file(dates, dates | {"office": "governor"})
    assert read_ledger(tmp_path, content, cycle=2022, contests=CONTESTS[-1:]).used_count == 1
    (warning,) = list_warnings(caplog)
    assert warning.endswith("not an office of this run: a blank office means president")


@pytest.mark.parametrize("cycle", range(2018, 2030, 2))
@pytest.mark.parametrize("office", ["senate", "governor"])
def test_each_office_and_cycle_has_a_default_source_of_its_own(cycle, office):
    (source,) = list_sources(cycle, PollSettings(), [office])
    assert office in source.location
    assert source.is_remote == (cycle == 2028)


def test_a_file_of_another_office_beside_other_sources_is_not_an_error(tmp_path):
    ledger = read_ledger(tmp_path, make_plain_file({}), make_plain_file({"office": "senate"}))
    assert list_reasons(ledger) == ["", "not a presidential poll: senate"]


def test_a_nominee_misspelt_in_the_settings_is_named(mirror, caplog):
    settings = Settings(cycle=2024, offices=["senate"], offline=True)
    build_ledger(settings, contests=[make_contest("OH-S1", "Sherod Brown", "Bernie Moreno")])
    (warning,) = list_warnings(caplog)
    assert "OH-S1" in warning and "Sherrod Brown for Sherod Brown" in warning
