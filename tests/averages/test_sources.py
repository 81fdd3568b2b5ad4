import datetime as dt

import pandas as pd
import pytest

from forecast.averages.results import PollingAverages
from forecast.averages.sources import fetch_averages
from forecast.config.indicators import ApprovalSettings, GenericBallotSettings
from forecast.config.polls import PollSettings
from forecast.indicators.bundled import load_bundled_indicators
from forecast.indicators.staleness import StaleSeries
from forecast.polls.feeds import save_snapshot
from forecast.polls.loading import load_polls
from tests.support.averages import (
    format_rows_as_csv,
    format_rows_as_feed,
    get_final_means,
    make_approval_csv,
    make_approval_rows,
    make_generic_ballot_rows,
    make_primary_rows,
)

DAY = dt.date(2027, 9, 21)
FIELD = {"Ann Alder": 40, "Bo Birch": 30}


@pytest.fixture
def fetch(server, tmp_path, monkeypatch):
    monkeypatch.setenv("FORECAST_CACHE", str(tmp_path / "cache"))
    server.pages["/approval"] = make_approval_csv(DAY)
    server.pages["/house"] = format_rows_as_feed(make_generic_ballot_rows(DAY))

    def fetch_day(day=DAY, sources=(), offline=False, stored_ledger=None, corrections=None, **options):
        feeds = {
            "approval": ApprovalSettings(url=f"{server.url}/approval", **options),
            "generic_ballot": GenericBallotSettings(url=f"{server.url}/house", **options),
        }
        settings = PollSettings(sources=sources, corrections=corrections)
        return fetch_averages(
            2028, day, load_polls(2028, settings, offline), feeds, settings, offline, stored_ledger
        )

    return fetch_day


def test_live_values_extend_the_bundled_indicators(fetch):
    fetched = fetch()
    indicators, bundled = fetched.averages.build_indicators(), load_bundled_indicators()
    pd.testing.assert_frame_equal(indicators.loc[: bundled.index[-1]], bundled)
    assert indicators.iloc[-1].to_dict() == {"net_approval": -12, "generic_ballot": round(47 / 90, 3)}
    assert (fetched.notes, fetched.stale, len(fetched.snapshots)) == ([], [], 2)


@pytest.mark.parametrize("fallback", ["snapshot", "record"])
@pytest.mark.parametrize(
    "response",
    [
        "",
        "<!doctype html><html>Moved</html>",
        make_approval_csv(DAY).splitlines()[0],
        make_approval_csv(DAY, approve=54, disapprove=42),
        make_approval_csv(DAY - dt.timedelta(days=24)),
        make_approval_csv(DAY).replace(",yes,", ",favorable,"),
        format_rows_as_csv(make_generic_ballot_rows(DAY)),
    ],
    ids=["missing", "html", "header", "swapped", "older", "renamed", "other question"],
)
def test_a_bad_response_is_replaced_by_the_last_good_polls(fetch, server, fallback, response):
    first = fetch()
    if fallback == "snapshot":
        for source, snapshot in first.snapshots:
            save_snapshot(source, snapshot)
    server.pages["/approval"] = response
    second = fetch(
        DAY + dt.timedelta(days=2), stored_ledger=first.averages.ledger if fallback == "record" else None
    )
    pd.testing.assert_frame_equal(second.averages.ledger, first.averages.ledger)
    assert [source.name for source, _ in second.snapshots] == ["Generic-ballot polls"]
    assert second.notes == [
        "New approval polls could not be read, so that average is 2 days old: it is from September 21, 2027."
    ]
    assert second.stale == []


def test_a_feed_that_starts_afresh_is_accepted_after_four_weeks(fetch, server):
    stored, day = fetch().averages.ledger, DAY + dt.timedelta(days=30)
    server.pages["/approval"] = make_approval_csv(day, count=3, approve=45)
    assert get_final_means(fetch(day, stored_ledger=stored).averages, "approval")["approve"] == pytest.approx(
        45, abs=0.1
    )


@pytest.mark.parametrize("options", [{"offline": True}, {"fetch": False}])
def test_the_bundled_average_is_used_when_nothing_is_fetched(fetch, server, options):
    fetched = fetch(**options)
    assert (server.requests, fetched.stale) == ([], [])
    assert fetched.notes[0] == (
        "New approval polls were not collected, so that average is 396 days old: it is from August 21, 2026."
    )
    means, indicators = get_final_means(fetched.averages, "approval"), fetched.averages.build_indicators()
    pd.testing.assert_frame_equal(indicators, load_bundled_indicators())
    assert means["approve"] - means["disapprove"] == pytest.approx(
        indicators["net_approval"].iloc[-1], abs=0.11
    )


@pytest.mark.parametrize(("age_days", "is_stale"), [(28, False), (29, True)])
def test_a_feed_that_answers_with_no_new_polls_becomes_stale(fetch, server, age_days, is_stale):
    day = DAY + dt.timedelta(days=age_days)
    server.pages["/house"] = format_rows_as_csv(make_generic_ballot_rows(day))
    fetched = fetch(day)
    assert fetched.stale == [StaleSeries("approval", "the approval average", "approval", DAY)] * is_stale
    assert len(fetched.notes) == is_stale


def test_primaries_come_from_the_public_sources_without_a_second_request(fetch, server, tmp_path):
    end = DAY - dt.timedelta(days=1)
    server.pages["/president"] = format_rows_as_feed(make_primary_rows(0, end, FIELD))
    private_path = tmp_path / "private.csv"
    private_path.write_text(
        format_rows_as_csv(make_primary_rows(1, end, {"Ann Alder": 10, "Secret Name": 60}))
    )
    averages = fetch(
        sources=[f"{server.url}/president", {"location": private_path, "private": True}]
    ).averages
    assert get_final_means(averages, "primary_dem") == pytest.approx(FIELD, abs=0.1)
    assert "Secret" not in averages.ledger.to_csv()
    assert [request.path for request in server.requests].count("/president") == 1


def test_an_exclusion_in_the_corrections_file_applies(fetch, tmp_path):
    path = tmp_path / "corrections.csv"
    path.write_text("action,pollster,note\nexclude,Borealis,Fabricated\n")
    rows = fetch(corrections=path).averages.get_rows("approval")
    assert set(zip(rows["pollster"], rows["reason"], strict=True)) == {
        ("Acme Research", ""),
        ("Borealis", "excluded by the publisher: Fabricated"),
        ("Cascade Insights", ""),
    }


def test_a_response_of_unstated_length_loses_its_cut_last_row(fetch, server):
    server.pages["/approval"] = [make_approval_csv(DAY, approve=51, disapprove=45).encode()[:-2]]
    averages = fetch().averages
    assert averages.get_rows("approval")["status"].tolist() == ["used"] * 11 + ["dropped"]


def test_approval_is_unknown_from_an_inauguration_until_the_new_president_is_polled():
    eve, day = dt.date(2029, 1, 19), dt.date(2029, 1, 21)
    assert PollingAverages(2032, eve).build_indicators()["net_approval"].notna().iloc[-1]
    assert PollingAverages(2032, day).build_indicators()["net_approval"].isna().iloc[-1]


def test_an_inauguration_drops_the_polls_of_the_outgoing_president(fetch, server):
    rows = make_approval_rows(dt.date(2025, 1, 19)) + make_approval_rows(
        dt.date(2025, 1, 25), count=1, approve=46
    )
    server.pages["/approval"] = format_rows_as_csv(rows)
    averages = fetch(dt.date(2025, 1, 25)).averages
    assert get_final_means(averages, "approval")["approve"] == pytest.approx(46, abs=0.1)
    assert averages.build_indicators().index[-1] <= pd.Timestamp("2025-01-25")


@pytest.mark.parametrize("url", ["polls.csv", "https://example.org/?key=${KEY}"])
def test_a_feed_must_be_a_public_address(url):
    with pytest.raises(ValueError, match="give a"):
        ApprovalSettings(url=url)
