import csv
import io
import os
import subprocess
import sys

import pytest

from forecast import cli
from forecast.config.settings import load_settings
from forecast.errors import InputError
from tests.polls.factories import (
    build_ledger,
    format_rows,
    list_warnings,
    load_poll_data,
    make_plain_file,
    make_settings,
    make_unrelated_polls,
    write_file,
)
from tests.support.server import MockResponse


def run_command(capsys, *arguments):
    with pytest.raises(SystemExit) as exit_info:
        cli.main(["polls", *arguments])
    out, err = capsys.readouterr()
    return exit_info.value.code, list(csv.DictReader(io.StringIO(out))), err


def test_prints_a_safe_ledger_and_a_summary(capsys, tmp_path):
    path = write_file(
        tmp_path, make_plain_file({"pollster": "=HYPERLINK(1)"}, {"state": "Oz"}, {"end_date": "2024-10-25"})
    )
    status, rows, err = run_command(capsys, path, "--cycle", "2024", "--as-of", "2024-10-20")
    assert status == 0
    assert [(row["status"], row["weight"]) for row in rows] == [("used", "1.0"), *[("dropped", "0.0")] * 2]
    assert rows[0]["pollster"] == "'=HYPERLINK(1)"
    assert "1 used, 2 dropped" in err and "1  unknown state or district" in err


def test_paths_in_settings_are_relative_to_them_and_private_rows_stay_out(capsys, tmp_path):
    (
        write_file(tmp_path, make_plain_file({}), "open.csv"),
        write_file(tmp_path, make_plain_file(*make_unrelated_polls(2)), "paid.csv"),
    )
    text = 'cycle = 2024\n[polls]\nsources = ["open.csv"]\nextra = [{location = "paid.csv", private = true}]'
    status, rows, err = run_command(capsys, "--config", write_file(tmp_path, text, "forecast.toml"))
    assert (status, [row["source"] for row in rows]) == (0, ["open.csv"])
    assert "Polls that count: 3." in err
    rows = run_command(capsys, "--config", str(tmp_path / "forecast.toml"), "--private")[1]
    assert [row["private"].lower() for row in rows] == ["false", "true", "true"]


def test_a_mistyped_row_of_ones_own_is_named_but_a_private_cell_is_not_quoted(tmp_path, caplog):
    path = write_file(
        tmp_path,
        make_plain_file({"state": "Pensylvania"}, {"end_date": "2042-10-15"}, *make_unrelated_polls(2)),
    )
    build_ledger(make_settings({"location": path, "private": True}))
    assert list_warnings(caplog) == [
        f"Row 2 of {path} does not count: unknown state or district",
        f"Row 3 of {path} does not count: field dates after the election",
    ]
    build_ledger(make_settings(path))
    assert list_warnings(caplog)[2].endswith(": Pensylvania")


def test_a_missing_file_is_status_2_and_a_dead_feed_3(capsys, server, tmp_path):
    server.queue_responses(MockResponse("<html></html>"))
    for source, expected, cause in ((str(tmp_path / "no.csv"), 2, "No such file"), (server.url, 3, "HTML")):
        status, rows, err = run_command(capsys, source, "--cycle", "2028")
        assert (status, rows) == (expected, [])
        assert cause in err


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"sources": [{"location": "a.csv", "optonal": True}]}, "did you mean 'optional'"),
        ({"layouts": [{"name": "ours", "columns": {"state": "Where"}}]}, "needs a column for pollster"),
    ],
)
def test_bad_settings_are_named(section, message):
    with pytest.raises(InputError, match=message):
        load_settings(polls=section)


@pytest.mark.parametrize(
    "cells", [{"dem": 0.4837, "rep": 0.45}, {"state": "Nowhere 4837"}, {"dem": "4837 pts"}]
)
def test_refusing_a_private_file_quotes_no_cell(tmp_path, cells):
    with pytest.raises(InputError, match="row 2") as raised:
        build_ledger(
            make_settings({"location": write_file(tmp_path, make_plain_file(cells)), "private": True})
        )
    assert "4837" not in str(raised.value).replace(str(tmp_path), "")


def test_the_output_with_private_rows_stays_private_as_a_source(capsys, tmp_path):
    write_file(tmp_path, make_plain_file({}), "open.csv")
    write_file(tmp_path, make_plain_file(*make_unrelated_polls(2), {"state": "Oz"}), "paid.csv")
    text = 'cycle = 2024\n[polls]\nsources = ["open.csv", {location = "paid.csv", private = true}]'
    rows = run_command(capsys, "--config", write_file(tmp_path, text, "forecast.toml"), "--private")[1]
    used_rows = [
        {name: row[name] for name in row if name != "reason"} for row in rows if row["status"] == "used"
    ]
    for exported_rows in (rows, used_rows):  # The ledger layout, and the plain one.
        settings = make_settings(write_file(tmp_path, format_rows(exported_rows), "ledger.csv"))
        ledger = build_ledger(settings)
        assert (ledger.used_count, ledger.public["pollster"].tolist()) == (3, ["Acme Research"])
        assert load_poll_data(settings).sources[0].sha256 == ""


def test_office_selects_the_races_that_are_read(capsys, tmp_path):
    path = write_file(
        tmp_path, make_plain_file({}, {"office": "Senate"}, {"office": "Governor", "state": "NC"})
    )
    rows = run_command(capsys, path, "--cycle", "2024", "--office", "all")[1]
    assert [(row["office"], row["race"], row["weight"]) for row in rows] == [
        ("president", "PA", "1.0"),
        ("senate", "PA-S1", "1.0"),
        ("governor", "NC", "1.0"),
    ]
    assert [row["status"] for row in run_command(capsys, path, "--cycle", "2024")[1]] == [
        "used",
        "dropped",
        "dropped",
    ]


def test_the_bundled_tables_are_read_as_utf8_in_an_ascii_locale(tmp_path):
    path = write_file(tmp_path, make_plain_file({"pollster": "Peña Research"}))
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "forecast", "polls", path, "--cycle", "2024"]
    result = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert ",used,,1.0,PA,Peña Research," in result.stdout.decode()
