import datetime as dt
import io

import pandas as pd
import pytest

from forecast.cli import main
from tests.support.averages import (
    format_rows_as_feed,
    make_approval_csv,
    make_generic_ballot_csv,
    make_primary_rows,
)

DAY = dt.date(2026, 9, 21)


@pytest.fixture
def run_averages(capfd, tmp_path, monkeypatch, loopback_only):
    """A function that runs the command and returns its exit status, its table and its log."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FORECAST_CACHE", str(tmp_path / "cache"))
    (tmp_path / "approval.csv").write_text(make_approval_csv(DAY))

    def run_command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["averages", *arguments])
        output, log = capfd.readouterr()
        return stop.value.code, pd.read_csv(io.StringIO(output)) if output else None, log

    return run_command


def test_files_and_feeds_give_one_table(run_averages, server):
    server.pages["/house"] = make_generic_ballot_csv(DAY)
    server.pages["/feed"] = format_rows_as_feed(
        make_primary_rows(0, DAY, {"=Ann()": 40, "Bo Birch": 30}, party="REP")
    )
    sources = ["approval.csv", f"{server.url}/house", f"{server.url}/feed"]
    status, table, _ = run_averages(*sources, "--cycle", "2028", "--as-of", "2026-09-30")
    assert (status, list(table)) == (0, ["question", "date", "answer", "mean", "q10", "q90"])
    assert table[table["date"] == "2026-09-30"].set_index(["question", "answer"])["mean"].round(
        2
    ).to_dict() == {
        ("approval", "approve"): 0.42,
        ("approval", "disapprove"): 0.54,
        ("generic_ballot", "dem"): 0.47,
        ("generic_ballot", "rep"): 0.43,
        ("primary_rep", "'=Ann()"): 0.4,
        ("primary_rep", "Bo Birch"): 0.3,
    }


def test_the_cycle_defaults_to_that_of_the_polls(run_averages):
    _, table, _ = run_averages("approval.csv")
    assert (set(table["question"]), table["date"].min()) == ({"approval"}, "2026-08-19")


def test_a_past_cycle_gives_the_bundled_averages_up_to_its_date(run_averages):
    _, table, _ = run_averages("--cycle", "2016", "--as-of", "2016-06-01", "--offline")
    spans = table.groupby("question")["date"].agg(["min", "max"])
    assert spans.T.to_dict("list") == {
        "approval": ["2013-01-21", "2016-05-30"],
        "generic_ballot": ["2012-11-12", "2016-05-30"],
    }


def test_a_mistyped_row_is_named_and_listed(run_averages, tmp_path):
    (tmp_path / "approval.csv").write_text(make_approval_csv(DAY).replace(",42,", ",4w,", 1))
    _, ledger, log = run_averages("approval.csv", "--ledger")
    assert "Row 2 of approval.csv does not count: missing, unreadable or conflicting share: approve" in log
    assert ledger["status"].value_counts().to_dict() == {"used": 11, "dropped": 1}


def test_a_feed_with_a_key_is_private_and_not_requested(run_averages, server, monkeypatch):
    monkeypatch.setenv("KEY", "secret-value")
    status, table, log = run_averages(f"{server.url}/approval?key=${{KEY}}", "--cycle", "2028")
    assert (status, len(table), server.requests) == (0, 0, [])
    assert "is private" in log


def test_unreadable_sources_have_their_exit_status(run_averages, server):
    server.pages["/moved"] = "<html>Moved</html>"
    assert run_averages("missing.csv")[0] == 2
    assert run_averages(f"{server.url}/moved")[0] == 3
    assert run_averages(f"{server.url}/moved", "--offline")[0] == 3
