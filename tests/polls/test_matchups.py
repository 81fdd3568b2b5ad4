import pytest

from forecast.errors import InputError
from forecast.polls.candidates import parse_person
from tests.polls.factories import (
    IN_2028,
    list_reasons,
    make_long_file,
    make_plain_file,
    make_question,
    make_unrelated_polls,
    read_ledger,
)

HYPOTHETICAL = make_long_file(
    make_question(("Gavin Newsom", 46), ("JD Vance", 44), question_id=1, **IN_2028),
    make_question(("Kamala Harris", 48), ("JD Vance", 45), question_id=2, **IN_2028),
    make_question(("Generic Democrat", 50), ("Generic Republican", 40), question_id=3, **IN_2028),
    make_question(("Barack Obama", 55), ("Donald Trump Jr.", 40), question_id=4, **IN_2028),
    make_question(("Gavin Newsom", 52), ("Donald Trump", 41), question_id=5, **IN_2028),
)


def make_nominee(party, name, date="2028-03-01"):
    return {"party": party, "name": name, "date": date}


def test_before_nominees_each_eligible_matchup_is_an_observation(tmp_path):
    ledger = read_ledger(tmp_path, HYPOTHETICAL, cycle=2028)
    columns = ["dem_candidate", "rep_candidate", "dem", "rep", "weight", "hypothetical", "row"]
    assert ledger.observations[columns].values.tolist() == [
        ["", "", 50, 40, 1, True, 2],
        ["Gavin Newsom", "JD Vance", 46, 44, 1, True, 0],
        ["Kamala Harris", "JD Vance", 48, 45, 1, True, 1],
    ]
    assert ledger.observations["key"].nunique() == 1
    assert ledger.table["weight"].tolist() == pytest.approx([1 / 3] * 3 + [0, 0])
    assert list_reasons(ledger)[3:] == [
        "ineligible candidate: Barack Obama (elected twice)",
        "ineligible candidate: Donald Trump (elected twice)",
    ]


def test_the_publisher_can_exclude_other_candidates(tmp_path):
    ledger = read_ledger(tmp_path, HYPOTHETICAL, cycle=2028, section={"ineligible": ["Generic Democrat"]})
    assert ledger.observations["dem"].tolist() == [46, 48]


def test_with_one_nominee_their_questions_count_against_anyone(tmp_path):
    nominees = [make_nominee("rep", "J.D. Vance"), make_nominee("dem", "Newsom", "2028-06-01")]
    shares = [
        read_ledger(tmp_path, HYPOTHETICAL, cycle=2028, nominees=nominees, as_of=day)
        .observations["dem"]
        .tolist()
        for day in ("2028-02-29", "2028-03-01", "2028-06-01")
    ]
    assert shares == [[50, 46, 48], [46, 48], [46]]


def test_observations_have_one_spelling_per_person_and_the_table_has_the_published_one(tmp_path):
    names = ["Alder", "Robert Alder", "Bob Alder", "ALDER, ROBERT", "Scott", "Tim Scott", "Rick Scott"]
    rows = [
        poll | {"dem_candidate": name, "published": f"2024-10-{20 + number}"}
        for number, (poll, name) in enumerate(zip(make_unrelated_polls(7), names, strict=True))
    ]
    ledger = read_ledger(tmp_path, make_plain_file(*rows), nominees=())
    assert ledger.observations["dem_candidate"].tolist() == ["Robert Alder"] * 4 + names[4:]
    assert ledger.table["dem_candidate"].tolist() == names


def test_a_change_of_nominee_needs_only_settings(tmp_path):
    july = {"start_date": "7/10/24", "end_date": "7/12/24", "created_at": "7/14/24"}
    content = make_long_file(
        make_question(("Joseph R. Biden Jr.", 42), question_id=1, **july),
        make_question(("Kamala D. Harris", 44), question_id=2, **july),
        make_question(("Kamala Harris", 49), question_id=3, poll_id="p2"),
    )
    nominees = [
        make_nominee("dem", "Biden", "2024-03-12"),
        make_nominee("rep", "Trump", "2024-03-12"),
        make_nominee("dem", "Harris", "2024-07-22"),
    ]
    for configured in (None, nominees):
        before = read_ledger(tmp_path, content, as_of="2024-07-21", nominees=configured)
        assert before.observations[["dem", "hypothetical"]].values.tolist() == [[42, False]]
        after = read_ledger(tmp_path, content, nominees=configured)
        assert after.observations[["dem", "hypothetical"]].values.tolist() == [[44, True], [49, False]]
        assert list_reasons(after)[0] == "another match-up: Joseph R. Biden Jr. is not the nominee"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Joe Biden", "Joseph R. Biden Jr.", True),
        ("Joe Biden", "BIDEN", True),
        ("JD Vance", "J. D. Vance", True),
        ("JD Vance", "Vance (JD)", True),
        ("Donald Trump", "Trump, Donald J.", True),
        ("Hillary Clinton", "Hillary Rodham Clinton", True),
        ("Josh Shapiro", "Gov. Joshua Shapiro (D)", True),
        ("Julián Castro", "Julian Castro", True),
        ("Donald Trump", "Donald Trump, Jr.", False),
        ("Trump", "Donald Trump Jr.", False),
        ("Biden", "Hunter Biden", False),
        ("Barack Obama", "Michelle Obama", False),
        ("Democrat A", "Democrat B", False),
    ],
)
def test_name_matching(one, other, same):
    assert parse_person(one).may_be(parse_person(other)) == same


def test_a_misspelt_or_ambiguous_nominee_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no question names 'Gavin Newsome', but some name 'Gavin Newsom'"):
        read_ledger(tmp_path, HYPOTHETICAL, cycle=2028, nominees=[make_nominee("dem", "Gavin Newsome")])
    private = make_plain_file({"dem_candidate": "Gavin Newsom", "private": "yes"})
    with pytest.raises(InputError, match="but some name 'a name in a private row'"):
        read_ledger(tmp_path, private, nominees=[make_nominee("dem", "Gavin Newsome", "2024-06-01")])
    scotts = make_plain_file({"rep_candidate": "Tim Scott"}, {"rep_candidate": "Rick Scott"})
    with pytest.raises(InputError, match="'Scott' could be Rick Scott or Tim Scott"):
        read_ledger(tmp_path, scotts, nominees=[make_nominee("rep", "Scott", "2024-03-01")])


def test_a_nominee_whom_nobody_has_polled_gets_a_note(tmp_path):
    content = make_plain_file(*(poll | {"dem_candidate": "Joe Biden"} for poll in make_unrelated_polls(12)))
    ledger = read_ledger(tmp_path, content)
    assert ledger.notes == ("No question names the nominee Kamala Harris; the polls ask about Joe Biden.",)
    assert ledger.format_summary().endswith(ledger.notes[0])


def test_a_nominee_under_the_wrong_party_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r'Gavin Newsom in the other party\. Set party = "dem"'):
        read_ledger(tmp_path, HYPOTHETICAL, cycle=2028, nominees=[make_nominee("rep", "Gavin Newsom")])


def test_a_row_without_names_does_not_pass_to_a_nominees_successor(tmp_path):
    end_dates = ["2023-01-15", "2024-07-21", "2024-07-22"]  # before any nominee, under Biden, under Harris
    content = make_plain_file(
        *({"pollster": end, "start_date": end, "end_date": end, "published": end} for end in end_dates)
    )
    for day, expected in (("2024-07-21", end_dates[:2]), ("2024-07-22", end_dates[::2])):
        assert read_ledger(tmp_path, content, as_of=day).observations["pollster"].tolist() == expected
