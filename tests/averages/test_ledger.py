import datetime as dt
import io
import json

import pandas as pd
import pytest

from forecast.averages.reading import read_question_rows
from forecast.polls.parsing.text import ParseError
from tests.support.averages import (
    build_averages,
    format_rows_as_csv,
    format_rows_as_feed,
    make_approval_rows,
    make_generic_ballot_rows,
    make_primary_rows,
)

DAY = dt.date(2027, 9, 21)
END = DAY - dt.timedelta(days=1)
FIELD = {"Ann Alder": 40, "Bo Birch": 30, "Cy Cedar": 20}


def read_answers(content):
    rows = read_question_rows(content if isinstance(content, bytes) else content.encode(), "polls")
    return [(row.question, json.loads(row.answers), row.reason) for row in rows.itertuples()]


@pytest.mark.parametrize("format_rows", [format_rows_as_csv, format_rows_as_feed])
def test_each_question_is_found_among_other_races(format_rows):
    rows = [
        *make_generic_ballot_rows(DAY, count=1),
        *make_generic_ballot_rows(DAY, count=1, state="OH", question_id="district"),
        *make_generic_ballot_rows(DAY, count=1, office_type="U.S. President", question_id="president"),
        *make_primary_rows(0, END, FIELD),
        *make_primary_rows(0, END, FIELD, party="REP"),
        *make_primary_rows(1, END, FIELD, office_type="U.S. Senate"),
    ]
    assert read_answers(format_rows(rows)) == [
        ("generic_ballot", {"dem": 47, "rep": 43}, ""),
        ("primary_dem", FIELD, ""),
        ("primary_rep", FIELD, ""),
    ]


def test_a_wide_file_is_a_generic_ballot_only_if_it_names_the_house():
    header = "state,pollster,start_date,end_date,sample_size,dem,rep"
    cells = ",Acme,2027-09-01,2027-09-03,900,47,43"
    assert read_answers(f"{header},office_type\n{cells},U.S. House\n") == [
        ("generic_ballot", {"dem": 47, "rep": 43}, "")
    ]
    assert read_answers(f"{header}\nUS{cells}\n") == []


def test_spelling_does_not_split_the_answers_of_a_question():
    rows = make_primary_rows(0, END, FIELD)
    rows[0] |= {"pollster": "ACME RESEARCH.", "state": "National", "population": "RV"}
    assert read_answers(format_rows_as_csv(rows)) == [("primary_dem", FIELD, "")]


def test_ambiguous_dates_in_a_plain_file_are_refused():
    with pytest.raises(ParseError, match="3/4/2027 is ambiguous"):
        read_answers("pollster,start,end,approve,disapprove\nAcme,3/4/2027,5/4/2027,42,54\n")


def test_too_many_pollsters_are_refused():
    rows = [make_approval_rows(DAY, count=1, pollster=f"Firm {index}")[0] for index in range(501)]
    with pytest.raises(ParseError, match="over 500 pollsters"):
        read_answers(format_rows_as_csv(rows))


def test_a_row_marked_private_is_not_read():
    rows = make_approval_rows(END, count=1, private="false") + make_approval_rows(DAY, 1, 37, private="true")
    assert read_answers(format_rows_as_csv(rows)) == [("approval", {"approve": 42, "disapprove": 54}, "")]


def test_a_workbook_with_percent_cells_and_no_sample_size():
    workbook = io.BytesIO()
    row = {"Pollster": "Acme", "Start": END, "End": END, "Approve": 0.42, "Disapprove": 0.54}
    pd.DataFrame([row]).to_excel(workbook, index=False)
    assert read_answers(workbook.getvalue()) == [("approval", {"approve": 42, "disapprove": 54}, "")]


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"yes": ""}, "missing, unreadable or conflicting share: approve"),
        ({"no": 5}, "shares do not add to between 50 and 102"),
        ({"no": 64}, "shares do not add to between 50 and 102"),
        ({"yes": 0.42}, "impossible share"),
        ({"end_date": "108/2027"}, "unreadable end date: 108/2027"),
        ({"start_date": "9/18/26"}, "over 120 field days"),
        ({"start_date": "9/21/27"}, "start date after end date"),
        ({"created_at": "9/21/26 09:00"}, "published before its fieldwork"),
        ({"sample_size": 3}, "impossible sample size: 3"),
        ({"population": "likley"}, "a subgroup or unknown population: likley"),
        ({"subpopulation": "r"}, "a subgroup of voters: r"),
        ({"state": "OH"}, "not a national poll: OH"),
        ({"politician": "Val Roe"}, "not about the president"),
        ({"start_date": "1/14/25", "end_date": "1/16/25"}, "field dates before this term or election cycle"),
    ],
)
def test_a_faulty_row_is_dropped_with_its_reason(cells, reason):
    rows = make_approval_rows(DAY - dt.timedelta(days=9), count=3) + make_approval_rows(DAY, count=1, **cells)
    ledger = build_averages(rows, DAY).ledger.sort_values("line")
    assert ledger["reason"].tolist() == ["", "", "", reason]
    assert ledger["weight"].tolist() == [1, 1, 1, 0]


def test_one_question_of_a_poll_counts():
    rows = [
        *make_primary_rows(0, END, FIELD | {"Barack Obama": 5}, question_id="ineligible"),
        *make_primary_rows(0, END, {"Ann Alder": 50, "Bo Birch": 40}, question_id="narrow"),
        *make_primary_rows(0, END, FIELD, question_id="adults", population="a"),
        *make_primary_rows(0, END, FIELD) * 2,
        *make_primary_rows(0, END, FIELD, question_id="copy", pollster="ACME Research"),
        *make_primary_rows(0, END, FIELD | {"Di Dogwood": 1}, question_id="late", created_at="9/22/27"),
    ]
    ledger = build_averages(rows, DAY + dt.timedelta(days=1)).ledger
    (used,) = ledger[ledger["status"] == "used"].itertuples()
    assert (json.loads(used.answers), used.population, used.weight) == (FIELD, "rv", 1)
    assert ledger["reason"].value_counts().to_dict() == {
        "same poll: another question counts": 4,
        "duplicate: it repeats another row": 1,
        "": 1,
    }


def test_overlapping_waves_share_their_weight():
    rows = [
        *make_approval_rows(END, count=1, pollster="Acme"),
        *make_approval_rows(DAY, count=1, pollster="Acme"),
    ]
    assert build_averages(rows, DAY).ledger["weight"].tolist() == pytest.approx([1, 1 / 3])


@pytest.mark.parametrize(
    "cells",
    [
        {"created_at": "9/28/27 06:00"},
        {"created_at": "next week"},
        {"created_at": "9/28/27", "end_date": "soon"},
    ],
)
def test_the_figures_of_an_embargoed_poll_are_nowhere(cells):
    rows = make_approval_rows(END, count=3) + make_approval_rows(DAY, count=1, approve=37.25, **cells)
    averages = build_averages(rows, DAY)
    assert "37.25" not in averages.ledger.to_csv()
    assert len(averages.get_polls("approval")) == 3
