"""A row of a publisher's own source is used as its author meant, or a warning names it."""

import datetime as dt
import io

import pandas as pd
import pytest
import time_machine

from forecast.config.settings import Settings, load_settings
from forecast.errors import InputError
from forecast.polls.parsing.dates import parse_date
from tests.polls.factories import (
    PLAIN_ROW,
    build_ledger,
    list_reasons,
    list_warnings,
    load_poll_data,
    make_plain_file,
    make_settings,
    make_unrelated_polls,
    make_workbook,
    read_ledger,
    write_file,
)

NAMES = {"dem_candidate": "Dana Alder", "rep_candidate": "Riley Birch"}
NOMINEES = [
    {"party": "dem", "name": "Dana Alder", "date": "2024-06-01"},
    {"party": "rep", "name": "Riley Birch", "date": "2024-06-01"},
]
HEADER, CELLS = list(PLAIN_ROW), list(PLAIN_ROW.values())


def test_a_date_range_gives_both_field_dates(tmp_path):
    october = ("2024-10-23", "2024-10-25")
    expected = dict.fromkeys(
        ["Oct 23-25, 2024", "October 23–25 2024", "Oct. 23rd to 25th, 2024", "23-25 Oct 2024", "10/23-25/24",
         "10/23 - 10/25/2024", "10/23/2024-10/25/2024", "2024-10-23 to 2024-10-25", "2024-10-23/2024-10-25",
         "Oct 23, 2024 – Oct 25, 2024"],
        october,
    ) | {
        "Sep 30 – Oct 2, 2024": ("2024-09-30", "2024-10-02"),
        "30 Sep-2 Oct 2024": ("2024-09-30", "2024-10-02"),
        "Dec 30 - Jan 2, 2024": ("2023-12-30", "2024-01-02"),
        "Dec 30, 2023 - Jan 2, 2024": ("2023-12-30", "2024-01-02"),
        "12/30-1/2/24": ("2023-12-30", "2024-01-02"),
    }  # fmt: skip
    one_column = "state,pollster,dates,dem,rep,n\n" + "".join(f'PA,Acme,"{c}",48,45,900\n' for c in expected)
    for content in (
        make_plain_file(*({"start_date": cell, "end_date": cell} for cell in expected)),
        make_plain_file(*({"start_date": cell, "end_date": ""} for cell in expected)),
        one_column,
    ):
        dates = read_ledger(tmp_path, content).table[["start_date", "end_date"]].astype("str")
        assert list(dates.itertuples(index=False, name=None)) == list(expected.values())


@pytest.mark.parametrize(
    "cell",
    ["Oct 23-25, 2026", "Oct 23-25", "23-25 Oct", "10/23-25", "Oct 23 & 25, 2026", "Oct 2026", "2026-25-10"],
)
def test_a_range_or_partial_date_is_never_read_as_one_date(cell):
    assert parse_date(cell, day_first=False) is None


@pytest.mark.parametrize("mark", ["[a]", "[12]", " [note 1]", "†", "*", "²"])
def test_footnote_marks_are_ignored_in_cells_and_headings(tmp_path, mark):
    marked = {name: f"{value}{mark}" for name, value in PLAIN_ROW.items()} | {
        "url": "https://example.org/?a[1]"
    }
    content = make_plain_file(marked).replace("sample_size", f"sample_size{mark}")
    expected = read_ledger(tmp_path, make_plain_file({"url": marked["url"]})).observations
    pd.testing.assert_frame_equal(read_ledger(tmp_path, content).observations, expected)


def test_a_party_mark_sets_partisan(tmp_path):
    names = ["Dunlin (R)", "Egret (D)", "Finch (Rep.)", "Gull (R)/Heron (D)", "Ibis (Ohio)"]
    table = read_ledger(tmp_path, make_plain_file(*({"pollster": name} for name in names))).table
    assert table["partisan"].tolist() == ["REP", "DEM", "REP", "", ""]
    assert table["pollster"].tolist() == ["Dunlin", "Egret", "Finch", "Gull/Heron", "Ibis (Ohio)"]


SWAPPED = {"dem_candidate": "Riley Birch", "rep_candidate": "Dana Alder"}


@pytest.mark.parametrize("as_dataframe", [False, True])
@pytest.mark.parametrize(
    ("change", "nominees", "reason"),
    [
        (SWAPPED, (), "a candidate is in the other party's column"),
        (SWAPPED, NOMINEES, "a candidate is in the other party's column: Riley Birch"),
        (
            {"rep_candidate": "Riley Brich"},
            NOMINEES,
            "a likely misspelling of the nominee: Riley Brich for Riley Birch",
        ),
        ({"start_date": "2023-10-13"}, (), "over 270 field days, so a year is likely mistyped"),
        ({"published": "2023-10-17"}, (), "published before its fieldwork"),
        ({"population": "likley"}, (), "a subgroup or unknown population: likley"),
        ({"office": "Presidnet"}, (), "not a presidential poll: Presidnet"),
        ({"stage": "genral"}, (), "not a general-election question: genral"),
        ({"race": "OH"}, (), "unknown race, or not of this office and state: OH"),
        ({"sample_size": ""}, (), "no sample size"),
    ],
)
def test_a_mistyped_row_is_dropped_with_one_warning(tmp_path, caplog, change, nominees, reason, as_dataframe):
    content = make_plain_file(*(NAMES | row for row in [*make_unrelated_polls(2), change]))
    source = pd.read_csv(io.StringIO(content)) if as_dataframe else write_file(tmp_path, content)
    assert list_reasons(build_ledger(make_settings(source, nominees=nominees))) == ["", "", reason]
    row = "3 of DataFrame 1" if as_dataframe else f"4 of {source}"
    assert list_warnings(caplog) == [f"Row {row} does not count: {reason}"]


def test_two_rows_that_contradict_each_others_parties_are_both_dropped(tmp_path):
    ledger = read_ledger(tmp_path, make_plain_file(NAMES, SWAPPED | {"state": "OH"}), nominees=())
    assert ledger.drop_counts == {"a candidate is in the other party's column": 2}


def test_a_swapped_row_that_was_published_first_still_counts_and_is_named(tmp_path, caplog):
    rows = [
        names | poll | {"published": f"2024-10-2{day}"}
        for day, (names, poll) in enumerate(
            zip([SWAPPED, *[NAMES] * 3], make_unrelated_polls(4), strict=True)
        )
    ]
    source = write_file(tmp_path, make_plain_file(*rows))
    reason = "a candidate is in the other party's column"
    assert list_reasons(build_ledger(make_settings(source, nominees=()))) == ["", reason, "", ""]
    assert list_warnings(caplog) == [
        f"Row 3 of {source} does not count: {reason}",
        f"Row 2 of {source} counts as it stands: later polls put a candidate in the other party",
    ]


@time_machine.travel(dt.datetime(2023, 10, 20, 18, tzinfo=dt.UTC))
def test_dates_in_the_future_are_named_but_an_embargo_is_not(tmp_path, caplog):
    this_year = {"start_date": "2023-10-13", "end_date": "2023-10-15"}
    rows = [
        {},
        this_year | {"published": "2024-10-17"},
        this_year | {"published": "2023-10-27", "state": "OH"},
    ]
    path = write_file(tmp_path, make_plain_file(*rows))
    build_ledger(make_settings(path), as_of="2023-10-20")
    assert list_warnings(caplog) == [
        f"Row 2 of {path} does not count: its field dates are in the future",
        f"Row 3 of {path} does not count: its publication date is far in the future",
    ]


def test_an_unreadable_optional_cell_is_named(tmp_path, caplog):
    changes = [
        {"moe": "three"},
        {"mode": "phnoe"},
        {"partisan": "yes"},
        {"moe": 0, "mode": "mail", "partisan": "no"},
    ]
    rows = [poll | change for poll, change in zip(make_unrelated_polls(4), changes, strict=True)]
    assert read_ledger(tmp_path, make_plain_file(*rows)).used_count == 4
    assert [warning.partition(".csv ")[2] for warning in list_warnings(caplog)] == [
        f"counts without one cell: unreadable {detail}"
        for detail in ("moe: three", "mode: phnoe", "partisan: yes")
    ]


def test_rows_after_the_tenth_are_listed_by_number(tmp_path, caplog):
    read_ledger(tmp_path, make_plain_file(*[{"state": "Oz"}] * 12, *make_unrelated_polls(12)))
    assert list_warnings(caplog)[-1].endswith("2 more of its rows, which `forecast polls` lists: 12, 13.")


def test_other_offices_stages_and_subgroups_of_a_plain_file_are_dropped(tmp_path, caplog):
    changes = [
        {"office": "President", "subpopulation": "All", "race": "Alder vs. Birch"},
        {"office": "U.S. Senate"},
        {"office": "House of Representatives"},
        {"race": "PA-S1"},
        {"subpopulation": "18-29"},
        {"stage": "Primary"},
    ]
    assert list_reasons(read_ledger(tmp_path, make_plain_file(*changes))) == [
        "",
        "not a presidential poll: U.S. Senate",
        "not a presidential poll: House of Representatives",
        "not a presidential poll: senate",
        "a subgroup of voters: 18-29",
        "not a general-election question: Primary",
    ]
    assert list_warnings(caplog) == []


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("Ceder Polling", {}, ["Cedar Polling"]),
        ("Cedar Poling", {}, ["Cedar Polling"]),
        ("Cdear Polling", {}, ["Cedar Polling"]),
        ("Cedar", {}, ["Cedar Polling"]),
        ("Ceder Polling", {"dem": 47}, ["Cedar Polling", "Ceder Polling"]),
        ("Maple Polling", {}, ["Cedar Polling", "Maple Polling"]),
    ],
)
def test_a_copy_under_a_misspelt_pollster_counts_once_under_the_older_spelling(
    tmp_path, name, change, expected
):
    earlier = {"pollster": "Cedar Polling", "start_date": "2024-09-13", "end_date": "2024-09-15"}
    content = make_plain_file({"pollster": name} | change, {"pollster": "Cedar Polling"}, earlier)
    assert read_ledger(tmp_path, content).observations["pollster"].tolist()[1:] == expected


def test_every_visible_sheet_of_polls_is_read_and_no_hidden_one(tmp_path, caplog):
    sheets = {
        "Draft": [HEADER, ["WI", *CELLS[1:]]],
        "September": [HEADER, CELLS],
        "October": [["Polls"], [*HEADER[::-1], "moe"], [*CELLS[:0:-1], "OH", 3], [*CELLS[:0:-1], "Oz"]],
        "Senate": [HEADER, ["AZ", *CELLS[1:]]],
        "Totals": [HEADER[:6], CELLS[:6]],
        "Notes": [["Compiled in October."]],
    }
    ledger = read_ledger(tmp_path, make_workbook(sheets, hidden=["Draft"]))
    assert ledger.table["state"].tolist() == ["PA", "OH", "", "AZ"]
    assert list_reasons(ledger) == [
        "",
        "",
        "unknown state or district: Oz",
        "not a presidential poll: senate",
    ]
    skipped_sheet, mistyped_row = list_warnings(caplog)
    assert "its sheet 'Totals' is not read: it has no column 'sample_size'" in skipped_sheet
    assert mistyped_row.startswith("Row 4 of sheet 'October' of ")


def test_many_rows_with_unbalanced_quotes_are_refused(tmp_path):
    row = 'PA,x","F1,2024-10-01,2024-10-03,48,45,900\n'
    with pytest.raises(InputError, match=r"unreadable \(40,000 of 40,000\), such as row 2: .*quotes"):
        read_ledger(tmp_path, ",".join(HEADER[:7]) + "\n" + row * 40_000)


def test_two_unbalanced_quotes_do_not_hide_the_rows_between_them(tmp_path):
    names = ['"Acme', "Borealis", "Cedar", 'Dunlin"', '"Egret\nLabs"']
    rows = "".join(f"PA,{name},2024-10-01,2024-10-03,48,45,900\n" for name in names)
    ledger = read_ledger(tmp_path, ",".join(HEADER[:7]) + "\n" + rows)
    assert ledger.table["line"].tolist() == [2, 3, 4, 5, 6]
    assert ledger.observations["pollster"].tolist() == ["Borealis", "Cedar", "Egret Labs"]


@time_machine.travel(dt.datetime(2024, 10, 20, 18, tzinfo=dt.UTC))
def test_an_embargoed_row_is_not_public_until_its_day(tmp_path, caplog):
    embargoed = [
        {"published": "2024-10-27"},
        {"published": "2024-10-27", "state": "Oz"},
        {"published": "Monday"},
    ]
    settings = make_settings(write_file(tmp_path, make_plain_file(*make_unrelated_polls(3), *embargoed)))
    assert build_ledger(settings, "2024-10-26").is_public.tolist() == [True] * 3 + [False] * 3
    assert "Oz" not in caplog.text.replace(str(tmp_path), "")
    assert build_ledger(settings, "2024-10-27").public["line"].tolist() == [2, 3, 4, 5, 6]
    (report,) = load_poll_data(settings).sources
    assert (report.rows, report.sha256) == (4, "")


def test_a_dataframe_can_be_added_to_the_default_sources_with_options():
    frame = pd.DataFrame(
        [PLAIN_ROW | {"start_date": "2016-10-13", "end_date": "2016-10-15", "dem": 0.48, "rep": 0.45}]
    )
    with pytest.raises(InputError, match=r'DataFrame 1: .*\{"location": frame, "fractions": True\}'):
        load_poll_data(Settings(polls={"extra": [frame]}))
    settings = load_settings(polls={"extra": [{"location": frame, "fractions": True}]})
    table = build_ledger(settings).table
    assert table["source"].value_counts().to_dict() == {"polls_2016.csv": 4208, "DataFrame 1": 1}
    assert table.iloc[-1][["dem", "status"]].tolist() == [48, "used"]
    assert settings == settings.model_copy()
    assert "Acme" not in settings.model_dump_json() + repr(settings)


def test_a_weight_column_gives_a_warning(caplog):
    assert build_ledger(make_settings(pd.DataFrame([PLAIN_ROW | {"weight": 0.2}]))).table[
        "weight"
    ].tolist() == [1]
    (warning,) = list_warnings(caplog)
    assert warning.startswith("In DataFrame 1, its `weight` column is ignored")


def test_a_misspelt_candidate_is_named_before_there_are_nominees(tmp_path, caplog):
    rows = [NAMES | row for row in [*make_unrelated_polls(2), {"rep_candidate": "Riley Brich"}]]
    assert read_ledger(tmp_path, make_plain_file(*rows), nominees=()).used_count == 3
    (warning,) = list_warnings(caplog)
    assert warning.startswith("Row 4 of") and warning.endswith("Riley Brich for Riley Birch")


def test_a_misspelt_optional_heading_is_named(tmp_path, caplog):
    read_ledger(tmp_path, make_plain_file({"Publised": "2024-10-20", "My notes": "checked"}))
    (warning,) = list_warnings(caplog)
    assert warning.endswith("its column 'Publised' is not read; did you mean 'published'?")


def test_a_warning_quotes_no_name_from_a_private_row(tmp_path, caplog):
    changes = [{"rep_candidate": "Riley Brich", "private": "no"}, {"private": "yes"}]
    rows = [NAMES | row | change for row, change in zip(make_unrelated_polls(2), changes, strict=True)]
    assert read_ledger(tmp_path, make_plain_file(*rows), nominees=()).used_count == 2
    assert "Birch" not in caplog.text
