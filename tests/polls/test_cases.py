"""Defects that real poll feeds have had."""

import pytest

from forecast.errors import InputError
from tests.polls.factories import (
    list_reasons,
    make_long_file,
    make_plain_file,
    make_question,
    make_unrelated_polls,
    read_ledger,
)

GREEN = [("GRE", "Jill Stein", 2)]
BAD_ROWS = [
    ({"end_date": "10/15/20220"}, "unreadable end date: 10/15/20220"),
    ({"start_date": "0220-10-13"}, "unreadable start date: 0220-10-13"),
    ({"end_date": "108/2020"}, "unreadable end date: 108/2020"),
    ({"end_date": "2024-02-30"}, "unreadable end date: 2024-02-30"),
    ({"end_date": "Oct 15"}, "unreadable end date: Oct 15"),
    ({"end_date": ""}, "no end date"),
    ({"start_date": "2024-10-16"}, "start date after end date"),
    ({"end_date": "2024-11-06"}, "field dates after the election"),
    ({"start_date": "2014-10-13"}, "field dates before the previous election"),
    ({"published": "soon"}, "unreadable publication date: soon"),
    ({"dem": 89, "rep": ""}, "missing Republican share"),
    ({"dem": 89, "rep": 0}, "impossible Republican share: 0"),
    ({"dem": "forty"}, "unreadable Democratic share: forty"),
    ({"dem": 60, "rep": 56}, "shares add to over 100"),
    ({"dem": 0.48, "rep": 0.45}, "shares look like fractions, not percent"),
    ({"dem": 0.48}, "one share looks like a fraction, not percent"),
    ({"state": "Narnia"}, "unknown state or district: Narnia"),
    ({"state": "ME-3"}, "unknown state or district: ME-3"),
    ({"state": ""}, "no state"),
    ({"pollster": " "}, "no pollster"),
    ({"sample_size": ""}, "no sample size"),
    ({"sample_size": 0}, "impossible sample size: 0"),
    ({"sample_size": "600-700"}, "unreadable sample size: 600-700"),
    (
        {"population": "Likely Voters - Democrat"},
        "a subgroup or unknown population: Likely Voters - Democrat",
    ),
    ({"truth_probability": 50}, "truth_probability is not above 0 and at most 1: 50"),
]


def test_a_bad_row_is_dropped_with_its_reason_and_the_run_continues(tmp_path):
    bad = [{"pollster": f"Careless {number}"} | change for number, (change, _) in enumerate(BAD_ROWS)]
    ledger = read_ledger(tmp_path, make_plain_file(*bad, *make_unrelated_polls(30)))
    assert list_reasons(ledger) == [reason for _, reason in BAD_ROWS] + [""] * 30
    assert len(ledger.observations) == ledger.used_count == 30
    assert ledger.table["weight"].tolist() == [0] * len(BAD_ROWS) + [1] * 30
    assert ledger.drop_counts["unreadable end date"] == 4


def test_a_missing_answer_is_not_zero(tmp_path):
    lopsided = make_question(dem=("Kamala Harris", 89), rep=("Donald Trump", ""), poll_id="p2", state="DC")
    assert list_reasons(read_ledger(tmp_path, make_long_file(make_question(), lopsided))) == [
        "",
        "missing Republican share",
    ]


def test_a_file_of_mostly_unreadable_rows_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"polls0\.csv: most .* \(2 of 3\), such as row 3: unknown state"):
        read_ledger(tmp_path, make_plain_file({}, {"state": "Narnia"}, {"state": "Oz"}))


def test_a_file_of_another_election_or_office_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"2016 presidential election.*--cycle"):
        read_ledger(tmp_path, make_plain_file({}), cycle=2016)
    with pytest.raises(InputError, match=r"not a presidential poll: U\.S\. Senate"):
        read_ledger(tmp_path, make_long_file(make_question(office_type="U.S. Senate")))


@pytest.mark.parametrize(
    "repeated",
    [
        {},
        {"poll_id": "p2", "question_id": "q2", "created_at": "10/6/24 10:00"},
        {"poll_id": "p2", "question_id": "q2", "start_date": "10/2/24", "end_date": "10/4/24"},
    ],
    ids=["repeated", "entered a day apart", "dated a day apart"],
)
def test_a_poll_listed_again_counts_once(tmp_path, repeated):
    ledger = read_ledger(
        tmp_path,
        make_long_file(make_question(other_answers=GREEN), make_question(other_answers=GREEN, **repeated)),
    )
    assert sorted(list_reasons(ledger)) == ["", "duplicate: it repeats another row"]
    assert ledger.observations["weight"].tolist() == [1]


def test_a_file_that_lists_every_poll_three_times(tmp_path):
    ledger = read_ledger(tmp_path, make_plain_file(*make_unrelated_polls(4) * 3))
    assert (len(ledger.observations), ledger.used_count, ledger.drop_counts) == (4, 4, {"duplicate": 8})


def test_eight_questions_give_the_head_to_head_among_likely_voters(tmp_path):
    questions = [
        make_question(
            ("Kamala Harris", 40 + n),
            other_answers=GREEN * (n % 2),
            question_id=n,
            population=population,
            sample_size=size,
        )
        for n, (population, size) in enumerate([("rv", 1000)] * 4 + [("lv", 400)] * 2 + [("lv", 800)] * 2)
    ]
    ledger = read_ledger(tmp_path, make_long_file(*questions))
    assert ledger.observations[["dem", "population", "sample_size"]].values.tolist() == [[46, "lv", 800]]
    assert (ledger.used_count, ledger.dropped_count) == (1, 7)


def test_a_poll_whose_best_question_has_no_sample_size_is_still_used(tmp_path):
    ledger = read_ledger(
        tmp_path,
        make_long_file(make_question(sample_size=""), make_question(question_id="q2", population="rv")),
    )
    assert list_reasons(ledger) == ["no sample size", ""]


def test_only_general_election_questions_of_everyone_count(tmp_path):
    questions = [
        make_question(subpopulation="d"),
        make_question(stage="primary"),
        make_question(ranked_choice_reallocated="TRUE"),
        make_question(notes="allocated after RCV"),
        make_question(other_answers=[("DEM", "Democrat B", 5)]),
        make_question(cycle=2020),
        make_question(),
    ]
    numbered = [[row | {"poll_id": n, "question_id": n} for row in rows] for n, rows in enumerate(questions)]
    assert list_reasons(read_ledger(tmp_path, make_long_file(*numbered))) == [
        "a subgroup of voters: d",
        "not a general-election question: primary",
        "a ranked-choice reallocation",
        "a ranked-choice reallocation",
        "not one Democrat against one Republican",
        "another election: 2020",
        "",
    ]


def test_spellings_of_a_pollster_share_a_group(tmp_path):
    spellings = [
        ["HarrisX", "HarrisX/Harris Poll", "Forbes/HarrisX", "harrisx**"],
        ["PPP", "Public Policy Polling", " Public  Policy ", "PPP (D)", "Daily Kos/PPP"],
        ["Siena/NYT", "The New York Times/Siena College"],
        ["Siena College"],
        ["Acme & Sons, Inc.", "ACME and Sons", "Acme Polling"],
    ]
    states = iter(["AK", "AL", "AR", "AZ", "CA", "CO", "CT", "DE", "FL", "GA", "HI", "IA", "ID", "IL", "IN"])
    rows = [{"pollster": name, "state": next(states)} for names in spellings for name in names]
    ledger = read_ledger(
        tmp_path, make_plain_file(*rows), section={"aliases": {"acme polling": "Acme & Sons"}}
    )
    names = [
        "HarrisX",
        "Public Policy Polling",
        "New York Times/Siena College",
        "Siena College",
        "Acme & Sons",
    ]
    assert ledger.table["pollster_group"].tolist() == [
        n for n, configured in zip(names, spellings, strict=True) for _ in configured
    ]


def test_too_many_pollsters_are_refused(tmp_path):
    assert read_ledger(tmp_path, make_plain_file(*make_unrelated_polls(2000))).used_count == 2000
    with pytest.raises(InputError, match="2,001 pollsters, and the limit is 2,000"):
        read_ledger(tmp_path, make_plain_file(*make_unrelated_polls(2001)))


def test_every_spelling_of_a_district(tmp_path):
    spellings = [
        "Maine CD-2",
        "ME-02",
        "M2",
        "me2",
        "Maine's 2nd District",
        "Maine 2nd congressional district",
    ]
    rows = [{"state": place} for place in spellings] + [
        {"state": "ME", "pollster": "Acme Research (2nd CD Only)"}
    ]
    ledger = read_ledger(
        tmp_path, make_plain_file(*rows), make_long_file(make_question(state="ME", seat_name="District 2"))
    )
    assert set(ledger.table["state"]) == {"ME-2"}
    assert set(ledger.table["pollster"]) == {"Acme Research"}


def test_a_margin_of_zero_is_not_reported(tmp_path):
    rows = [
        poll | {"moe": moe}
        for poll, moe in zip(make_unrelated_polls(4), [0, "", "± 3.1%", "+/-2,5"], strict=True)
    ]
    assert read_ledger(tmp_path, make_plain_file(*rows)).observations["moe"].fillna(-1).tolist() == [
        -1,
        -1,
        3.1,
        2.5,
    ]


def test_a_margin_replaces_a_missing_sample_size(tmp_path):
    assert read_ledger(tmp_path, make_plain_file({"sample_size": "", "moe": 4.9})).observations[
        "sample_size"
    ][0] == pytest.approx(400)


@pytest.mark.parametrize(("as_of", "count"), [("2024-10-10", 0), ("2024-10-11", 1)])
def test_a_poll_entered_late_is_unknown_until_then_even_if_another_source_has_no_date(tmp_path, as_of, count):
    entered_late = make_long_file(
        make_question(start_date="8/30/24", end_date="9/1/24", created_at="10/11/24 23:50")
    )
    undated = make_plain_file({"start_date": "2024-08-30", "end_date": "2024-09-01"})
    for contents in ([entered_late], [undated, entered_late]):
        assert len(read_ledger(tmp_path, *contents, as_of=as_of).observations) == count


def test_an_undated_poll_counts_from_the_day_after_its_fieldwork(tmp_path):
    assert list_reasons(read_ledger(tmp_path, make_plain_file({}), as_of="2024-10-15")) == [
        "published after the as-of date"
    ]
    assert read_ledger(tmp_path, make_plain_file({}), as_of="2024-10-16").observations[
        "published_known"
    ].tolist() == [False]
