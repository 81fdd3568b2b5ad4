"""Feeds, against a server that behaves as PollResults.org is reported to."""

import logging
import traceback
import zipfile

import pandas as pd
import pytest

from forecast.config.settings import Settings
from forecast.elections.calendar import get_today
from forecast.errors import InputError, SourceError
from forecast.io.csv_export import format_csv
from forecast.polls import feeds, sources
from forecast.polls.parsing.layouts import TRUNCATED_ROW
from tests.polls.factories import (
    PLAIN_ROW,
    build_ledger,
    load_poll_data,
    make_feed_poll,
    make_long_file,
    make_page,
    make_plain_file,
    make_question,
    make_settings,
    make_unrelated_polls,
)
from tests.support.server import MockResponse

SECRET = "s3cret+key/2028"
HTML = MockResponse("<!DOCTYPE html><html><body>Politics, news, and more</body></html>")


def respond_with_pages(request):
    """Three pages, of which the second repeats a poll of the first."""
    pages = {None: ([0, 1], "a+b="), "a+b=": ([1, 2], "c"), "c": ([3], None)}
    numbers, cursor = pages[request.query.get("cursor")]
    tag = f'"{numbers}"'
    if request.headers["If-None-Match"] == tag:
        return MockResponse(status=304)
    return MockResponse(
        make_page([make_feed_poll(number) for number in numbers], cursor), headers={"ETag": tag}
    )


def make_feed_settings(server, offline=False, **source):
    return make_settings(
        {"location": f"{server.url}/president?limit=100"} | source, cycle=2028, offline=offline
    )


def load_and_accept(settings):
    """Load the polls and save the snapshots, as a run that passes the publish checks does."""
    poll_data = load_poll_data(settings)
    poll_data.save_snapshots()
    return poll_data


def test_pages_are_followed_and_a_repeated_poll_counts_once(server):
    server.respond = respond_with_pages
    ledger = build_ledger(make_feed_settings(server))
    assert [request.query["limit"] for request in server.requests] == ["100"] * 3
    assert ledger.drop_counts == {"not a general-election question": 5, "duplicate": 1}
    assert len(ledger.observations) == 4
    first = ledger.observations.iloc[0]
    assert first[["unit", "dem", "rep", "sample_size", "mode"]].tolist() == ["US", 46.5, 44, 900, "text"]


def test_unchanged_pages_come_from_the_cache(server):
    server.respond = respond_with_pages
    first, second = load_and_accept(make_feed_settings(server)), load_and_accept(make_feed_settings(server))
    assert first.sources == second.sources
    assert [bool(request.headers["If-None-Match"]) for request in server.requests] == [False] * 3 + [True] * 3


def test_paging_cannot_loop_or_exceed_the_limit(server, monkeypatch):
    server.queue_responses(MockResponse(make_page([make_feed_poll(1)], "again")))
    with pytest.raises(SourceError, match="loop"):
        load_and_accept(make_feed_settings(server))
    assert len(server.requests) == 2
    monkeypatch.setattr(feeds, "MAX_PAGES", 5)
    server.respond = lambda _: MockResponse(make_page([], f"cursor {len(server.requests)}"))
    with pytest.raises(SourceError, match="over 5 pages"):
        load_and_accept(make_feed_settings(server))


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([HTML], "HTML page"),
        ([MockResponse(make_page([make_feed_poll(1)], "next")), HTML], "later pages is HTML"),
        (
            [MockResponse(make_long_file(make_question()).replace("sample_size", "respondents"))],
            "no column 'sample_size'",
        ),
        (
            [MockResponse(make_page([make_feed_poll(1)]).replace("endDate", "finished"))],
            "no column 'end_date'",
        ),
        ([MockResponse(make_page([make_feed_poll(1)])[:200])], "cut short"),
        ([MockResponse('{"error": "gone"}')], "no list of `results`"),
        ([MockResponse("")], "empty"),
        ([MockResponse(status=500)], "500"),
    ],
)
def test_a_dead_or_changed_feed_fails_with_its_name_and_the_cause(server, answers, cause):
    server.queue_responses(*answers)
    with pytest.raises(SourceError, match=rf"127\.0\.0\.1:\d+: .*{cause}"):
        load_and_accept(make_feed_settings(server))


def test_an_optional_feed_falls_back_to_its_last_good_copy(server):
    server.queue_responses(HTML)
    (report,) = load_and_accept(make_feed_settings(server, optional=True)).sources
    assert report.rows == 0
    assert "none of its polls" in report.note
    server.respond = respond_with_pages
    (good,) = load_and_accept(make_feed_settings(server, optional=True)).sources
    assert good.note == ""
    for failure in (HTML, MockResponse(status=503)):
        server.queue_responses(failure)
        (report,) = load_and_accept(make_feed_settings(server, optional=True)).sources
        assert (report.rows, report.sha256) == (10, good.sha256)
        assert "could not be read, so its polls are from a copy made on 20" in report.note
    with pytest.raises(SourceError):
        load_and_accept(make_feed_settings(server))


@pytest.fixture
def default_feeds(server, monkeypatch):
    """Serve the default feeds of 2028 locally. Return the responses by office, for the test to replace."""
    local_sources = tuple(
        source.model_copy(update={"location": f"{server.url}/{source.office}"})
        for source in sources._load_default_sources(2028)
    )
    monkeypatch.setattr(sources, "_load_default_sources", lambda _: local_sources)
    poll = {"start_date": "2026-11-20", "end_date": "2026-11-22"}
    responses = {source.office: MockResponse(make_plain_file(poll)) for source in local_sources}
    server.respond = lambda request: responses[request.path.removeprefix("/")]
    return responses


@pytest.mark.parametrize(("office", "index"), [("senate", 1), ("governor", 2)])
def test_a_dead_default_senate_or_governor_feed_is_replaced_with_a_note(default_feeds, office, index):
    settings = Settings(cycle=2028, offices=["president", "senate", "governor"])
    response, default_feeds[office] = default_feeds[office], HTML
    reports = load_and_accept(settings).sources
    assert [report.rows for report in reports] == [int(number != index) for number in range(3)]
    assert reports[index].note.endswith("so none of its polls are included.")
    default_feeds[office] = response
    assert [report.note for report in load_and_accept(settings).sources] == ["", "", ""]
    default_feeds[office] = HTML
    reports = load_and_accept(settings).sources
    assert [report.rows for report in reports] == [1, 1, 1]
    assert reports[index].note.endswith(f"its polls are from a copy made on {get_today()}.")


def test_a_dead_default_presidential_feed_fails_the_run(default_feeds):
    settings = Settings(cycle=2028, offices=["all"])
    load_and_accept(settings)
    default_feeds["president"] = HTML
    with pytest.raises(SourceError, match="HTML page"):
        load_and_accept(settings)


def test_offline_uses_the_cache_and_never_the_network(server, tmp_path):
    with pytest.raises(SourceError, match="without --offline"):
        load_and_accept(make_feed_settings(server, offline=True))
    server.respond = respond_with_pages
    load_and_accept(make_feed_settings(server))
    (report,) = load_and_accept(make_feed_settings(server, offline=True)).sources
    assert (report.rows, len(server.requests)) == (10, 3)
    assert "offline" in report.note


def test_a_corrupt_cache_is_replaced(server, tmp_path):
    server.respond = respond_with_pages
    load_and_accept(make_feed_settings(server))
    (snapshot_path,) = (tmp_path / "cache" / "feeds").iterdir()
    snapshot_path.write_bytes(snapshot_path.read_bytes()[:100])
    assert len(load_and_accept(make_feed_settings(server)).rows) == 10
    assert zipfile.is_zipfile(snapshot_path)


def test_2028_offline_with_no_copy_has_no_polls_and_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("FORECAST_CACHE", str(tmp_path))
    settings = Settings(cycle=2028, offline=True)
    (report,) = load_and_accept(settings).sources
    assert report.note.startswith("PollResults.org was not contacted because the run was offline")
    assert build_ledger(settings).observations.empty


def test_a_feed_with_no_polls_says_so(server):
    server.queue_responses(MockResponse(make_page([])))
    assert load_and_accept(make_feed_settings(server)).sources[0].note.endswith("lists no usable polls.")


@pytest.mark.parametrize(
    ("address", "headers"),
    [
        ("http://{host}/polls?k=${POLL_KEY}", {}),
        ("http://{host}/${POLL_KEY}/polls", {}),
        ("http://me:${POLL_KEY}@{host}/polls", {}),
        ("http://{host}/polls", {"Authorization": "Bearer ${POLL_KEY}"}),
        ("http://{host}/polls", {"X-Api-Key": SECRET}),
        ("http://{host}/polls", {"X-Customer": SECRET}),
        ("http://{host}/polls?k=s3cret%2Bkey%2F2028", {}),
        ("http://{host}/polls?api_key=s3cret%2Bkey%2F2028", {}),
        ("http://me:s3cret%2Bkey%2F2028@{host}/polls", {}),
    ],
)
def test_a_secret_reaches_the_server_and_nothing_else(
    server, monkeypatch, tmp_path, caplog, address, headers
):
    monkeypatch.setenv("POLL_KEY", SECRET + "\n")
    caplog.set_level(logging.DEBUG)
    location = address.replace("{host}", server.url.removeprefix("http://"))
    settings = make_settings({"location": location, "headers": headers, "private": False})
    echo = MockResponse(
        make_plain_file({"url": f"https://example.org/?k={SECRET}"}), headers={"ETag": SECRET}
    )
    server.queue_responses(
        MockResponse(status=503), MockResponse(status=302, headers={"Location": f"/moved?k={SECRET}"}), echo
    )
    poll_data = load_and_accept(settings)
    sent = server.requests[0]
    basic = "Basic bWU6czNjcmV0K2tleS8yMDI4"
    assert SECRET in f"{sent.path} {sent.query} {sent.headers}" or sent.headers["Authorization"] == basic
    outputs = [
        repr(poll_data.sources),
        format_csv(poll_data.rows),
        repr(settings),
        settings.model_dump_json(),
    ]
    for failure in (HTML, MockResponse(status=401), MockResponse(status=None)):
        server.queue_responses(failure)
        with pytest.raises(SourceError) as raised:
            load_and_accept(settings)
        outputs += traceback.format_exception(raised.value)
    (snapshot_path,) = (tmp_path / "cache" / "feeds").iterdir()
    assert "s3cret" not in " ".join(
        [*outputs, caplog.text, snapshot_path.name, snapshot_path.read_bytes().decode("latin-1")]
    )


def test_a_mistyped_address_shows_no_password(server):
    with pytest.raises(SourceError, match="not valid") as raised:
        load_and_accept(make_settings(server.url.replace("//", "//127.0.0.1:s3cret/2028@")))
    assert "s3cret" not in str(raised.value)


def test_an_unset_variable_is_named(server, monkeypatch):
    monkeypatch.delenv("POLL_KEY", raising=False)
    with pytest.raises(InputError, match="environment variable POLL_KEY"):
        load_and_accept(make_settings(server.url + "/polls?k=${POLL_KEY}"))
    assert not server.requests


def test_a_private_feed_is_unnamed_and_cached_separately(server, tmp_path):
    server.respond = respond_with_pages
    (report,) = load_and_accept(make_feed_settings(server, private=True)).sources
    assert (report.name, report.url, report.sha256, report.was_read) == ("A private source", "", "", True)
    assert [directory.name for directory in (tmp_path / "cache").iterdir()] == ["private-feeds"]


@pytest.mark.parametrize(("query", "headers"), [("?k=${POLL_KEY}", {}), ("", {"X-Key": "${POLL_KEY}"})])
def test_a_feed_with_a_key_is_private_unless_it_says_otherwise(server, monkeypatch, query, headers):
    monkeypatch.setenv("POLL_KEY", SECRET)
    server.respond = lambda _: MockResponse(make_plain_file({}))
    source = {"location": server.url + query, "headers": headers}
    ledger = build_ledger(make_settings(source))
    assert (len(ledger.observations), len(ledger.public)) == (1, 0)
    assert len(build_ledger(make_settings(source | {"private": False})).public) == 1


def test_an_empty_response_does_not_replace_the_last_good_copy(server):
    server.respond = respond_with_pages
    load_and_accept(make_feed_settings(server))
    server.queue_responses(MockResponse(make_page([])))
    assert load_and_accept(make_feed_settings(server)).sources[0].rows == 0
    assert load_and_accept(make_feed_settings(server, offline=True)).sources[0].rows == 10


@pytest.mark.parametrize("name", ["k", "passcode", "token_id", "X-Auth-Code", "key2", "Authorization", "sig"])
@pytest.mark.parametrize("in_header", [False, True])
def test_a_typed_key_that_the_server_echoes_is_removed(server, name, in_header):
    server.queue_responses(MockResponse(make_plain_file({"pollster": "Labs for opensesame"})))
    configured = (
        {"headers": {name: "opensesame"}} if in_header else {"location": f"{server.url}?{name}=opensesame"}
    )
    table = build_ledger(make_settings({"location": server.url} | configured)).table
    assert table["pollster"].tolist() == ["Labs for REDACTED"]


def test_a_feed_given_as_a_plain_address_with_a_key_is_private(server, monkeypatch):
    monkeypatch.setenv("POLL_KEY", SECRET)
    server.queue_responses(MockResponse(make_plain_file({})))
    ledger = build_ledger(make_settings(server.url + "?k=${POLL_KEY}"))
    assert (len(ledger.observations), len(ledger.public)) == (1, 0)


@pytest.mark.parametrize("name", ["keyword", "author", "author_name", "design", "pollster"])
def test_a_filter_in_the_address_is_not_taken_for_a_key(server, name):
    server.queue_responses(
        MockResponse(
            make_plain_file({"pollster": "Survey-Labs-2028", "url": "https://example.org/?c=a1b2c3d4e5f6"})
        )
    )
    table = build_ledger(make_settings(f"{server.url}/polls?{name}=Survey-Labs-2028&c=a1b2c3d4e5f6")).table
    assert table[["pollster", "url"]].values.tolist() == [
        ["Survey-Labs-2028", "https://example.org/?c=REDACTED"]
    ]


@pytest.mark.parametrize("key", ["a1b2c3d4e5f6", "XKQWPZLMRT", "opensesame"])
@pytest.mark.parametrize(
    "template", ["/{key}/polls.csv", "/feeds/{key}.csv", "/polls?k={key}", "/polls?{key}"]
)
def test_a_key_typed_anywhere_in_the_url_is_in_no_output(server, caplog, key, template):
    caplog.set_level(logging.DEBUG)
    location = server.url + template.format(key=key)
    server.queue_responses(MockResponse(make_plain_file({"url": location})))
    settings = make_settings(location)
    poll_data = load_poll_data(settings)
    assert (poll_data.sources[0].name, poll_data.sources[0].url) == (
        server.url.removeprefix("http://"),
        server.url,
    )
    assert "REDACTED" in poll_data.rows["url"][0]
    assert (
        key
        not in format_csv(poll_data.rows) + repr(poll_data.sources) + settings.model_dump_json() + caplog.text
    )


def test_a_key_echoed_in_parquet_is_removed(server):
    table = pd.DataFrame([PLAIN_ROW | {"url": "https://example.org/?k=a1b2c3d4e5f6"}])
    server.queue_responses(MockResponse(table.to_parquet(compression="gzip")))
    ledger = build_ledger(make_settings(f"{server.url}/polls?k=a1b2c3d4e5f6"))
    assert ledger.table["url"].tolist() == ["https://example.org/?k=REDACTED"]


def test_words_and_dates_of_the_url_are_not_removed_from_the_data(server):
    server.queue_responses(MockResponse(make_plain_file({"state": "Pennsylvania", "office": "president"})))
    location = f"{server.url}/pollster/Pennsylvania/president?since=2024-10-13&kind=president"
    assert build_ledger(make_settings(location)).observations["unit"].tolist() == ["PA"]


def make_feed_csv(poll_count):
    header = "state,pollster,start_date,end_date,sample_size,dem,rep\n"
    return header + "".join(
        f"PA,Firm {number},2024-10-01,2024-10-03,900,48,45\n" for number in range(poll_count)
    )


def test_a_row_cut_inside_its_last_cell_does_not_count_and_vanished_polls_are_named(server):
    settings = make_settings({"location": server.url, "name": "Feed"})
    server.queue_responses(MockResponse([make_feed_csv(5).encode()]))
    assert load_and_accept(settings).vanished == ()
    server.queue_responses(MockResponse([make_feed_csv(4).encode()[:-2]]))
    poll_data = load_poll_data(settings)
    assert poll_data.rows["fault"].tolist() == ["", "", "", f"unreadable row: {TRUNCATED_ROW}"]
    (sentence,) = poll_data.vanished
    assert sentence.startswith("Feed no longer lists 2 polls of its copy of 20")
    assert sentence.endswith(
        "Firm 3 (PA, president, ended 2024-10-03); Firm 4 (PA, president, ended 2024-10-03)."
    )

    offline = settings.model_copy(update={"offline": True})
    assert build_ledger(offline).used_count == 5  # The copy was not accepted, so it is not the last good one.
    poll_data.save_snapshots()
    assert build_ledger(offline).observations["rep"].tolist() == [45] * 3


@pytest.mark.parametrize(("removed_count", "expected_count"), [(1, 4), (2, 3)])
def test_with_a_stated_length_only_a_shortened_known_row_is_dropped(server, removed_count, expected_count):
    server.queue_responses(MockResponse(make_feed_csv(5)), MockResponse(make_feed_csv(4)[:-removed_count]))
    load_and_accept(make_settings(server.url))
    assert build_ledger(make_settings(server.url)).observations["rep"].tolist() == [45] * expected_count


def test_vanished_private_polls_are_counted_but_not_named(server):
    settings = make_settings({"location": server.url, "private": True})
    server.queue_responses(*(MockResponse(make_plain_file(*make_unrelated_polls(count))) for count in (3, 2)))
    load_and_accept(settings)
    assert load_poll_data(settings).vanished == (
        f"A private source no longer lists 1 poll of its copy of {get_today()}.",
    )


def test_a_revised_poll_has_not_vanished(server):
    revised = make_question(("Kamala Harris", 47), end_date="10/4/24")
    server.queue_responses(
        MockResponse(make_long_file(make_question())), MockResponse(make_long_file(revised))
    )
    load_and_accept(make_settings(server.url))
    assert load_poll_data(make_settings(server.url)).vanished == ()
