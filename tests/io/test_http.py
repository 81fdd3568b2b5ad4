import contextlib
import gzip
import itertools
import logging
import threading
import time
import tracemalloc
import zlib

import pytest

from forecast.errors import SourceError
from forecast.io import http
from forecast.io.http import HttpClient, fetch_url
from tests.support.server import MockResponse, run_server


def fetch_with_client(url, headers=None, cached=None, **limits):
    with contextlib.closing(HttpClient("the feed", **{"deadline": 20} | limits)) as client:
        return client.get(url, headers, cached)


def test_sends_a_user_agent_and_decompresses(server):
    server.queue_responses(MockResponse(gzip.compress(b"polls"), headers={"Content-Encoding": "gzip"}))
    assert fetch_url(server.url).body == b"polls"
    assert server.requests[0].headers["User-Agent"].startswith("two-seventy/")


@pytest.mark.parametrize(
    "failure",
    [
        MockResponse(status=500),
        MockResponse(status=429),
        MockResponse(b"pol", headers={"Content-Length": 5}),
        MockResponse(status=None),
    ],
    ids=["500", "429", "truncated", "hung up"],
)
def test_a_transient_failure_is_retried_a_bounded_number_of_times(server, failure):
    server.queue_responses(failure, failure, MockResponse(b"polls"))
    assert fetch_with_client(server.url).body == b"polls"
    server.requests.clear()
    server.queue_responses(failure)
    with pytest.raises(SourceError, match=r"Cannot read the feed: .*Try again later"):
        fetch_with_client(server.url)
    assert len(server.requests) == 4


@pytest.mark.parametrize("status", [204, 206, 304, 403, 404])
def test_a_permanent_failure_is_not_retried(server, status):
    server.queue_responses(MockResponse(status=status))
    with pytest.raises(SourceError, match=f"answered {status}"):
        fetch_with_client(server.url)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("header_value", "expected_delay"),
    [("7", 7), ("86400", 30), ("Fri, 31 Dec 2100 23:59:59 GMT", 30), ("soon", 0)],
)
def test_retry_after_is_honoured_up_to_a_cap(server, monkeypatch, header_value, expected_delay):
    delays = []
    monkeypatch.setattr(http.time, "sleep", delays.append)
    server.queue_responses(
        MockResponse(status=429, headers={"Retry-After": header_value}), MockResponse(b"polls")
    )
    assert fetch_with_client(server.url, deadline=300).body == b"polls"
    assert delays == [expected_delay]


def test_no_retry_delay_exceeds_the_deadline(server):
    server.queue_responses(MockResponse(status=503, headers={"Retry-After": 25}))
    with pytest.raises(SourceError, match="503"):
        fetch_with_client(server.url, deadline=20)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "prefix", [b"HTTP/1.0 200 OK\r\n\r\n", b"HTTP/1.0 200 OK\r\nX-Slow: "], ids=["body", "header"]
)
def test_a_slow_response_is_aborted_at_the_deadline(server, prefix):
    slow_chunks = (time.sleep(0.02) or b"x" for _ in range(50))
    server.queue_responses(MockResponse(itertools.chain([prefix], slow_chunks), status=None))
    with pytest.raises(SourceError, match=r"deadline of 0\.2 seconds"):
        fetch_with_client(server.url, deadline=0.2)


def test_an_endless_gzip_stream_is_refused_in_little_memory(server):
    def generate_gzip_stream():
        compressor = zlib.compressobj(1, wbits=31)
        yield compressor.compress(bytes(2**20)) + compressor.flush(zlib.Z_FULL_FLUSH)
        yield from itertools.repeat(compressor.compress(bytes(2**20)) + compressor.flush(zlib.Z_FULL_FLUSH))

    server.queue_responses(MockResponse(generate_gzip_stream(), headers={"Content-Encoding": "gzip"}))
    tracemalloc.start()
    try:
        with pytest.raises(SourceError, match="over 256 MB"):
            fetch_with_client(server.url, deadline=120)
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()


def test_a_content_length_over_the_limit_is_refused_unread(server):
    server.queue_responses(MockResponse(headers={"Content-Length": 257 * 2**20}))
    with pytest.raises(SourceError, match="over 256 MB"):
        fetch_with_client(server.url)


def test_max_bytes_covers_all_of_a_sources_requests(server):
    server.queue_responses(MockResponse(bytes(400)))
    with contextlib.closing(HttpClient("the feed", 20, max_bytes=1000)) as client:
        client.get(server.url), client.get(server.url)
        with pytest.raises(SourceError, match="limit"):
            client.get(server.url)


def test_a_cached_response_is_revalidated(server):
    timestamp = "Mon, 01 Feb 2027 00:00:00 GMT"
    server.queue_responses(
        MockResponse(b"polls", headers={"ETag": '"a"', "Last-Modified": timestamp}), MockResponse(status=304)
    )
    assert fetch_with_client(server.url, cached=fetch_with_client(server.url)).body == b"polls"
    sent = server.requests[1].headers
    assert (sent["If-None-Match"], sent["If-Modified-Since"]) == ('"a"', timestamp)


def test_a_key_follows_a_redirect_only_on_its_own_server(server):
    with run_server() as other:
        other.queue_responses(MockResponse(b"polls"))
        server.queue_responses(
            *(MockResponse(status=302, headers={"Location": to}) for to in ("/moved", other.url))
        )
        assert fetch_with_client(server.url, {"X-Key": "hush"}).body == b"polls"
    assert [request.headers["X-Key"] for request in server.requests + other.requests] == [
        "hush",
        "hush",
        None,
    ]


def test_redirects_cannot_loop(server):
    server.queue_responses(MockResponse(status=301, headers={"Location": "/"}))
    with pytest.raises(SourceError, match="redirects more than"):
        fetch_with_client(server.url)


@pytest.mark.parametrize(
    "answer",
    [
        MockResponse(status=500),
        MockResponse(status=None),
        MockResponse(b"HTTP/1.0 404 x\r\nbad header\r\n\r\n", status=None),
    ],
)
def test_no_log_or_error_shows_a_key(server, caplog, answer):
    server.queue_responses(answer)
    with caplog.at_level(logging.DEBUG), pytest.raises(SourceError) as raised:
        fetch_url(server.url.replace("//", "//me:hush@") + "/hush/polls?key=hush")
    assert f"{server.url}:" in str(raised.value)
    assert "hush" not in caplog.text + str(raised.value)
    assert raised.value.__context__ is None


def test_a_silent_server_is_retried_within_the_deadline(server):
    retried = threading.Event()

    def stall_first_request(_):
        if len(server.requests) == 1:
            retried.wait(10)
            return MockResponse(status=None)
        retried.set()
        return MockResponse(b"polls")

    server.respond = stall_first_request
    assert fetch_url(server.url, deadline=2).body == b"polls"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (MockResponse(b"polls"), True),
        (MockResponse([b"5\r\npolls\r\n0\r\n\r\n"], headers={"Transfer-Encoding": "chunked"}), True),
        (MockResponse([b"polls"]), False),
    ],
)
def test_a_response_records_whether_its_length_was_verified(server, answer, expected):
    server.queue_responses(answer)
    response = fetch_url(server.url)
    assert (response.body, response.is_length_verified) == (b"polls", expected)
