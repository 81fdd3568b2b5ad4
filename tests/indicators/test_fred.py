import datetime as dt
import json
import logging
import threading

import pandas as pd
import pytest

from forecast.config.indicators import EconomySettings
from forecast.indicators.economy import load_bundled_economy
from forecast.indicators.fred import FRED_SERIES, fetch_economy, find_stale_economy, parse_fred_csv
from forecast.indicators.staleness import StaleSeries
from tests.support.nightly import make_fred_csv
from tests.support.server import MockResponse, disable_retry_delays, run_server

DAY = dt.date(2028, 6, 1)
GDP_PATH = "/fred/A939RX0Q048SBEA"
VALID_CSV = make_fred_csv("gdp_per_head")
NOTE = "The economic figures were not updated for this forecast. They are complete up to {}."
API_KEY = "0123456789abcdef0123456789abcdef"


@pytest.fixture(autouse=True)
def unset_api_key(monkeypatch):
    monkeypatch.delenv("FRED_API_KEY", raising=False)


def fetch_from(server, fallbacks=(), offline=False, **options):
    settings = EconomySettings(url=server.url + "/fred/{series}", **options)
    return fetch_economy(settings, [*fallbacks, load_bundled_economy()], DAY, offline)


def make_api_json(name):
    rows = [line.split(",") for line in make_fred_csv(name, last="2028Q1").splitlines()[1:]]
    observations = [{"date": date, "value": value} for date, value in [("1946-01-01", "."), *rows]]
    return json.dumps({"count": len(observations), "observations": observations})


def test_the_same_figures_give_the_bundled_table(server):
    for name, series_id in FRED_SERIES.items():
        server.pages[f"/fred/{series_id}"] = make_fred_csv(name, last="2000Q1")
    table, notes = fetch_from(server)
    pd.testing.assert_frame_equal(table, load_bundled_economy())
    assert notes == []


@pytest.mark.parametrize("header", ["DATE", "observation_date"])
@pytest.mark.parametrize("missing_value", [".", ""])
def test_both_headers_and_both_missing_values(header, missing_value):
    text = make_fred_csv("deflator", header=header) + f"2028-04-01,{missing_value}\n"
    levels = parse_fred_csv(text.replace("\n", "\r\n").encode(), "GDPDEF")
    assert (str(levels.index[-1]), levels["1959Q1"]) == ("2028Q1", 15.224)


def test_a_rebased_series_is_taken_whole_and_the_other_falls_back_whole(server):
    server.serve_economy(scale=1.2)
    del server.pages[GDP_PATH]
    table, notes = fetch_from(server)
    assert table["deflator"]["1959Q1"] == pytest.approx(1.2 * 15.224, abs=0.001)
    pd.testing.assert_series_equal(table["gdp_per_head"].dropna(), load_bundled_economy()["gdp_per_head"])
    assert notes == [NOTE.format("June 2026")]


@pytest.mark.parametrize(
    "response",
    [
        "<!doctype html><html>Down for maintenance, back soon</html>",
        "\n",
        VALID_CSV.splitlines()[0],
        VALID_CSV[:-8],
        VALID_CSV[: VALID_CSV.index("2025-01-01")],
        VALID_CSV.replace("2020-04-01", "2020-01-01"),
        VALID_CSV.replace("2020-04-01,", "2020-04-01,-"),
        VALID_CSV.replace("2020-04-01,", "2020-04-01,x"),
        VALID_CSV.replace("2020-04-01,", ","),
        make_fred_csv("deflator"),
    ],
    ids=["html", "empty", "header", "cut", "older", "gap", "negative", "text", "undated", "other series"],
)
def test_a_bad_response_leaves_the_newest_stored_figures(server, response):
    stored, _ = fetch_from(server)
    server.pages[GDP_PATH] = response
    table, notes = fetch_from(server, [stored])
    pd.testing.assert_frame_equal(table, stored)
    assert notes == [NOTE.format("March 2028")]


@pytest.mark.parametrize("options", [{"offline": True}, {"fetch": False}])
def test_nothing_is_fetched_when_fetching_is_disabled(server, options):
    table, notes = fetch_from(server, **options)
    pd.testing.assert_frame_equal(table, load_bundled_economy())
    assert (server.requests, notes) == ([], [NOTE.format("March 2026")])


def test_a_stalled_request_is_retried_within_the_deadline(monkeypatch, loopback_only):
    disable_retry_delays(monkeypatch)
    released, names = threading.Event(), {series_id: name for name, series_id in FRED_SERIES.items()}
    with run_server() as server:

        def stall_once(request):
            if len(server.requests) == 1:
                released.wait(30)
            return MockResponse(make_fred_csv(names[request.path.removeprefix("/fred/")]))

        server.respond = stall_once
        table, notes = fetch_from(server, deadline=3)
        released.set()
    assert (str(table.dropna().index[-1]), notes, len(server.requests)) == ("2028Q1", [], 3)


def test_the_api_is_used_when_a_key_is_set(server, monkeypatch):
    expected, _ = fetch_from(server)
    server.requests.clear()
    monkeypatch.setenv("FRED_API_KEY", f"{API_KEY}\n")
    server.pages |= {f"/api/{series_id}": make_api_json(name) for name, series_id in FRED_SERIES.items()}
    table, _ = fetch_from(server, api_url=server.url + "/api/{series}?file_type=json")
    pd.testing.assert_frame_equal(table, expected)
    assert [request.query for request in server.requests] == [{"file_type": "json", "api_key": API_KEY}] * 2


@pytest.mark.parametrize(
    "response",
    [None, f"Bad key {API_KEY}", json.dumps({"observations": [{"date": API_KEY, "value": API_KEY}]})],
    ids=["missing", "text", "cells"],
)
def test_a_failed_api_falls_back_to_the_csv_and_logs_no_key(server, monkeypatch, caplog, response):
    monkeypatch.setenv("FRED_API_KEY", API_KEY)
    server.pages["/api/GDPDEF"] = response
    with caplog.at_level(logging.DEBUG):
        table, notes = fetch_from(server, api_url=server.url + "/api/{series}")
    assert (str(table.dropna().index[-1]), notes) == ("2028Q1", [])
    assert "Cannot use FRED's GDPDEF" in caplog.text and API_KEY not in caplog.text
    assert all(("api_key" in request.query) == request.path.startswith("/api") for request in server.requests)


def test_a_series_is_stale_four_weeks_after_its_next_quarter_is_due():
    economy = load_bundled_economy()
    assert find_stale_economy(economy, dt.date(2026, 8, 26)) == []
    assert find_stale_economy(economy, dt.date(2026, 8, 27)) == [
        StaleSeries("deflator", "the GDP deflator", "economy", dt.date(2026, 3, 31))
    ]


@pytest.mark.parametrize("name", ["fred_oldheader_GDPDEF_to_2021Q4.csv", "fred_GDPDEF_to_2025Q4.csv"])
def test_files_saved_from_fred(mirror, name):
    levels = parse_fred_csv((mirror / "economy" / name).read_bytes(), "GDPDEF")
    assert (str(levels.index[0]), str(levels.index[-1])) == ("1947Q1", name[-10:-4])
