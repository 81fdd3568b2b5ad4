"""Files as people save them give the result of a clean one, or a message that says why not."""

import datetime as dt
import io

import openpyxl
import pandas as pd
import pytest

from forecast.config.settings import Settings
from forecast.errors import InputError
from forecast.io.csv_export import format_csv
from forecast.polls.parsing import files
from forecast.polls.parsing.dates import parse_date
from forecast.polls.parsing.labels import MODES, parse_mode
from forecast.polls.parsing.numbers import parse_sample_sizes
from tests.polls.factories import (
    build_ledger,
    list_reasons,
    load_poll_data,
    make_long_file,
    make_plain_file,
    make_question,
    make_settings,
    make_unrelated_polls,
    make_workbook,
    read_ledger,
    select_ledger,
    write_file,
)

HEADER = "state,pollster,start_date,end_date,dem,rep,sample_size,moe\n"
CLEAN = (
    HEADER
    + "PA,Peña Research,2024-10-01,2024-10-03,48.5,45,1204,3.1\nUS,Acme,2024-10-13,2024-10-15,49,47,800,\n"
)
EUROPEAN = """\
Polls of 2024;;;

State;POLLSTER;Start Date;End date ;Dem %;Rep %;Sample size;MoE;My notes
Pennsylvania;Peña Research;01.10.2024;03.10.2024;48,5 %;45;1.204;±3,1;checked
;;;;;;;;
national;Acme;13.10.2024;15.10.2024;49;47;800;n/a;
"""
TYPED = HEADER + (
    ' pa , "Peña  Research" ,"October 1st, 2024",10/3/24,48.5%,45%,"1,204",3.1%,\n\n'
    + HEADER
    + "U.S.,Acme\u200b,13-Oct-24,10/15/2024 12:00:00 AM,４９,47.0,n=800\n"
)


def make_second_sheet(*rows):
    return make_workbook({"Notes": [["These polls were compiled in October."]], "Polls": rows})


def get_comparable_observations(ledger):
    return ledger.observations.drop(columns="source")


@pytest.fixture(scope="module")
def clean_observations(tmp_path_factory):
    observations = get_comparable_observations(read_ledger(tmp_path_factory.mktemp("clean"), CLEAN))
    assert observations.loc[0, ["pollster", "dem", "sample_size", "moe"]].tolist() == [
        "Peña Research",
        48.5,
        1204,
        3.1,
    ]
    return observations


SAVED_VARIANTS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "European": EUROPEAN.encode("cp1252"),
    "typed": TYPED,
    "with a status column": CLEAN.replace("moe\n", "moe,status\n"),
    "Parquet": pd.read_csv(io.StringIO(CLEAN)).to_parquet(),
    "workbook with percent cells": make_second_sheet(
        ["Polls"],
        [],
        [None, *HEADER.strip().split(",")],
        [
            None,
            "PA",
            "Peña Research",
            dt.date(2024, 10, 1),
            dt.datetime(2024, 10, 3),
            0.485,
            0.45,
            1204,
            0.031,
        ],
        [None, "US", "Acme", 45578, "2024-10-15", 49, "47%", 800],
    ),
}


@pytest.mark.parametrize("content", SAVED_VARIANTS.values(), ids=SAVED_VARIANTS)
def test_a_saved_variant_gives_the_same_as_a_clean_file(tmp_path, clean_observations, content):
    ledger = read_ledger(tmp_path, content)
    assert ledger.dropped_count == 0
    pd.testing.assert_frame_equal(get_comparable_observations(ledger), clean_observations)


def test_a_dataframe_replaces_the_default_sources(clean_observations):
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["start_date", "end_date"], index_col="state")
    settings = Settings(cycle=2024)
    pd.testing.assert_frame_equal(
        get_comparable_observations(
            select_ledger(load_poll_data(settings, [frame]), settings, dt.date(2024, 11, 5))
        ),
        clean_observations,
    )


def test_the_ledger_reads_back(tmp_path):
    first = read_ledger(
        tmp_path,
        CLEAN,
        make_long_file(make_question(), make_question(question_id="q2", stage="primary", state="OH")),
    )
    repeated = read_ledger(tmp_path, format_csv(first.public))
    pd.testing.assert_frame_equal(
        get_comparable_observations(repeated).drop(columns="key"),
        get_comparable_observations(first).drop(columns="key"),
    )


def test_a_broken_row_does_not_affect_other_rows(tmp_path):
    malformed_rows = (
        'OH,"Borealis,2024-10-01,2024-10-03,48,45,900,\nNC,Borealis,2024-10-01,2024-10-03,48,45,1,204,3\n'
    )
    ledger = read_ledger(tmp_path, CLEAN.replace(HEADER, HEADER + malformed_rows))
    assert [reason[:30] for reason in list_reasons(ledger)] == [
        "unreadable row: its quotes do ",
        "unreadable row: it has more ce",
        "",
        "",
    ]
    assert ledger.table["line"].tolist() == [2, 3, 4, 5]


AMBIGUOUS = make_plain_file({"start_date": "3/4/2024", "end_date": "5/4/2024"})
FRACTIONS = make_plain_file({"dem": 0.48, "rep": 0.45})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (AMBIGUOUS, "3/4/2024 is ambiguous.*day or the month"),
        (make_plain_file({"start_date": "13/10/2024", "end_date": "10/15/2024"}), "day first .* month first"),
        (FRACTIONS, "fractions, not percent"),
        (CLEAN.replace("sample_size", "people"), "no column 'sample_size', which the plain layout"),
        (CLEAN.replace("moe", "Dem"), "two columns named"),
        (make_long_file(make_question()).replace("DEM", "Blue"), "not one Democrat against one Republican"),
        ("name,age\nAda,36\n", "plain poll file needs the columns"),
        (" \n", "it is empty"),
        (b"PK\x03\x04 cut short", "not a readable workbook"),
        (b"PAR1 cut short", "not readable Parquet"),
        (bytes(range(256)), "not text|no header"),
    ],
)
def test_what_cannot_be_read_safely_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"Cannot use .*polls0\.csv: .*({message})"):
        read_ledger(tmp_path, content)


def test_a_source_can_resolve_an_ambiguity(tmp_path):
    dated = {"location": write_file(tmp_path, AMBIGUOUS, "a.csv"), "day_first": True}
    fractional = {"location": write_file(tmp_path, FRACTIONS, "b.csv"), "fractions": True}
    listed = build_ledger(make_settings(dated, fractional)).table
    assert (listed["start_date"][0], listed["dem"][1]) == (pd.Timestamp("2024-04-03"), 48)


def test_a_feeds_file_saved_with_the_day_first(tmp_path):
    saved = make_long_file(
        make_question(start_date="9/10/24", end_date="13/10/24", created_at="15/10/24 09:30")
    )
    assert read_ledger(tmp_path, saved).observations["start_date"][0] == pd.Timestamp("2024-10-09")


def test_a_publisher_can_declare_a_layout(tmp_path, clean_observations):
    headings = dict(
        zip(
            HEADER.strip().split(","),
            ["Where", "Firm", "From", "To", "Blue", "Red", "Base", "Err"],
            strict=True,
        )
    )
    content = CLEAN.replace(HEADER, ",".join(headings.values()) + "\n")
    ledger = read_ledger(tmp_path, content, section={"layouts": [{"name": "ours", "columns": headings}]})
    pd.testing.assert_frame_equal(get_comparable_observations(ledger), clean_observations)


def test_limits_are_refused(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(257 * 2**20)
    with pytest.raises(InputError, match="over 256 MB"):
        load_poll_data(make_settings(tmp_path / "huge.csv"))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD900000"] = "x"
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(InputError, match="reaches to cell XFD900000"):
        load_poll_data(make_settings(tmp_path / "sparse.xlsx"))
    monkeypatch.setattr(files, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="rows, which is the limit"):
        read_ledger(tmp_path, make_plain_file(*make_unrelated_polls(4)))


@pytest.mark.parametrize(
    "cell",
    ["2024-10-03", "2024/10/3", "20241003", "10/3/24", "10-03-2024", "3 Oct 2024", "Thursday, October 3, 2024",
     "Oct. 3, 2024", "2024-10-03 23:15:00", "2024-10-04T02:00:00Z", "2024-10-03T00:00:00Z", "45568"],
)  # fmt: skip
def test_date_spellings(cell):
    assert parse_date(cell, day_first=False, eastern=True) == dt.date(2024, 10, 3)


def test_a_point_groups_thousands_unless_sample_sizes_are_fractional():
    assert parse_sample_sizes(pd.Series(["12.500", "1 204", "1840 LV", "1,204.5", "1.250E+03"])).tolist() == [
        12500,
        1204,
        1840,
        1204.5,
        1250,
    ]
    assert parse_sample_sizes(pd.Series(["812.333", "640.5"])).tolist() == [812.333, 640.5]


def test_mode_spellings():
    modes = {
        "Live Phone": "phone", "Automated Phone": "automated", "IVR": "automated", "Text-to-Web": "text",
        "Probability Panel": "online", "Online Panel/Email": "online", "IVR/Online": "mixed",
        "Mail-to-Web": "", "": "",
    }  # fmt: skip
    assert {cell: parse_mode(cell) for cell in modes} == modes
    assert [parse_mode(mode) for mode in MODES] == list(MODES)


def test_margins_as_fractions_and_as_points_can_share_a_column(tmp_path):
    rows = [poll | {"moe": moe} for poll, moe in zip(make_unrelated_polls(3), (0.031, 4, 0.9), strict=True)]
    source = {"location": write_file(tmp_path, make_plain_file(*rows)), "fractions": True}
    assert build_ledger(make_settings(source)).table["moe"].tolist() == [3.1, 4, 0.9]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_rare_symbols_are_decoded(tmp_path, encoding):
    content = make_plain_file({"pollster": "Ñ 5€"}).encode(encoding)
    assert read_ledger(tmp_path, content).table["pollster"].tolist() == ["Ñ 5€"]
