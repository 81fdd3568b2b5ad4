"""The nightly roster of senators, from a loopback server."""

import datetime as dt
import json

import pytest

from forecast.config.races import RosterSettings
from forecast.elections.ballot import build_ballot
from forecast.elections.race_tables import list_race_rows
from forecast.elections.roster import fetch_roster, parse_roster
from tests.support.server import MockResponse, run_server

TODAY = dt.date(2027, 9, 1)
TERM_STARTS = {1: 2025, 2: 2027, 3: 2023}


def make_legislators(**term_changes):
    """Return the bundled senators in the feed's layout, with changes to the terms of seats such as `TX_S1`."""
    legislators = []
    for row in list_race_rows("senators", 2028):
        seat_class, (first, _, last) = int(row["race"][-1]), row["name"].rpartition(" ")
        term = {
            "type": "sen",
            "start": f"{TERM_STARTS[seat_class]}-01-03",
            "end": f"{TERM_STARTS[seat_class] + 6}-01-03",
            "state": row["race"][:2],
            "class": seat_class,
            "party": {"dem": "Democrat", "rep": "Republican", "other": "Independent"}[row["party"]],
        } | ({"caucus": "Democrat"} if row["party"] == "other" else {})
        term |= term_changes.get(row["race"].replace("-", "_"), {})
        legislators.append({"name": {"first": first, "last": last}, "terms": [term]})
    house_term = {"type": "rep", "start": "2027-01-03", "end": "2029-01-03", "state": "GU", "district": 0}
    return [*legislators, {"name": {"first": "Ann", "last": "Example"}, "terms": [house_term]}]


def build_senate(legislators=None):
    roster = legislators and parse_roster(json.dumps(legislators).encode(), 2028, TODAY)
    return build_ballot(2028, ["senate"], TODAY, roster=roster)


def test_fetched_roster_replaces_the_unofficial_table():
    with run_server() as server:
        server.queue_responses(MockResponse(json.dumps(make_legislators(TX_S1={"party": "Independent"}))))
        roster, notes = fetch_roster(RosterSettings(url=server.url), 2028, TODAY, offline=False)
    bundled, live = build_senate(), build_ballot(2028, ["senate"], TODAY, roster=roster)
    assert (notes, bundled.roster_is_official, live.roster_is_official, live.roster_date) == (
        [],
        False,
        True,
        TODAY,
    )
    assert live.held_seats == bundled.held_seats | {"rep": bundled.held_seats["rep"] - 1, "other": 1}


def test_appointee_adds_a_special_election():
    term = {"start": "2027-06-01", "end": "2028-11-07", "how": "appointment", "end-type": "special-election"}
    ballot = build_senate(make_legislators(TX_S1=term))
    (special,) = [contest for contest in ballot.contests if contest.special]
    assert (special.id, special.scheduled, special.holder_status) == (
        "TX-S1",
        dt.date(2027, 6, 1),
        "appointed",
    )
    assert sum(ballot.held_seats.values()) == 100 - len(ballot.contests)


def test_vacant_seat_keeps_its_bundled_caucus():
    assert build_senate(make_legislators()[2:]).held_seats == build_senate().held_seats


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (MockResponse(status=404), "404"),
        (MockResponse("<html>Moved</html>"), "not a list of legislators"),
        (MockResponse(json.dumps(make_legislators()[:60])), "only 60 of 100"),
        (MockResponse(json.dumps(make_legislators()).replace("2033-01-03", "2027-01-03")), "only 67 of 100"),
        (MockResponse(json.dumps(make_legislators(TX_S1={"class": 2}))), "TX-S2 is listed twice"),
        (MockResponse(json.dumps(make_legislators(TX_S1={"class": 3}))), "TX-S3 is unknown"),
    ],
)
def test_bad_response_falls_back_with_a_note(answer, cause, caplog):
    with run_server() as server:
        server.queue_responses(answer)
        roster, notes = fetch_roster(RosterSettings(url=server.url), 2028, TODAY, offline=False)
    assert (roster, len(notes)) == (None, 1)
    assert cause in caplog.text


@pytest.mark.parametrize(("fetch", "offline"), [(False, False), (True, True)])
def test_disabled_roster_sends_no_request(fetch, offline):
    with run_server() as server:
        assert fetch_roster(RosterSettings(url=server.url, fetch=fetch), 2028, TODAY, offline) == (None, [])
    assert server.requests == []
