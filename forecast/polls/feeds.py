"""The paged download of a feed, and the cache of its last accepted snapshot."""

import contextlib
import datetime as dt
import hashlib
import io
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import quote
lazy import zipfile
lazy import zlib

from forecast.config.polls import Source
from forecast.elections.calendar import get_today
from forecast.io.response import Response
from forecast.log import logger
from forecast.polls.parsing.files import is_binary, is_json, parse_json_page
from forecast.polls.parsing.text import ParseError
from forecast.resources import get_cache_directory
lazy from forecast.io.atomic import write_atomically
lazy from forecast.io.endpoints import Endpoint
lazy from forecast.io.http import HttpClient

MAX_PAGES = 1_000


@dataclass(frozen=True)
class FeedSnapshot:
    """All pages of a feed on one day."""

    pages: dict[str, Response]
    """In order, keyed by the hash of the cursor that requests each."""
    day: dt.date
    is_truncated: bool = False
    """Whether the content is delimited text whose last row may be incomplete."""

    @cached_property
    def content(self) -> bytes:
        """The pages, joined into one file."""
        bodies = [page.body for page in self.pages.values()]
        if len(bodies) == 1:
            return bodies[0]
        polls = [poll for body in bodies for poll in parse_json_page(body)["results"]]
        return json.dumps({"results": polls}).encode()


def fetch_feed(source: Source, name: str, deadline: float, previous: FeedSnapshot | None) -> FeedSnapshot:
    """Download the feed within `deadline` seconds. Pages of `previous` are revalidated, not sent again."""
    endpoint = Endpoint(source.location, source.headers)
    url, headers = endpoint.url.partition("#")[0], endpoint.headers
    pages: dict[str, Response] = {}
    cursor = ""
    with contextlib.closing(HttpClient(name, deadline)) as client:
        while len(pages) < MAX_PAGES:
            key = hashlib.sha256(cursor.encode()).hexdigest()
            if key in pages:
                raise ParseError("its pages run in a loop, as a cursor came twice. Try again later.")
            query = f"{'&' if '?' in url else '?'}cursor={cursor}" if cursor else ""
            response = client.get(url + query, headers, previous.pages.get(key) if previous else None)
            cursor = _get_next_cursor(response.body, is_first_page=not pages)
            pages[key] = _redact_response(response, endpoint)
            if not cursor:
                return FeedSnapshot(pages, get_today(), _may_be_truncated(pages[key], previous))
    raise ParseError(f"it has over {MAX_PAGES:,} pages, which is the limit. Ask for larger pages.")


def _get_next_cursor(body: bytes, is_first_page: bool) -> str:
    if is_json(body):
        return quote(str(parse_json_page(body).get("cursor") or ""), safe="", errors="replace")
    if is_first_page:
        return ""
    raise ParseError("one of its later pages is HTML or other text, not JSON. Try again later.")


def _may_be_truncated(response: Response, previous: FeedSnapshot | None) -> bool:
    """Detect text that lacks a final line break, and has no verified length or ends inside a known row."""
    body = response.body
    if is_json(body) or is_binary(body) or body.rstrip(b"\0").endswith((b"\n", b"\r")):
        return False
    if not response.is_length_verified:
        return True
    if previous is None or previous.content == body:
        return previous is not None and previous.is_truncated
    last_line = b"\n" + body.rpartition(b"\n")[2]
    previous_lines = previous.content.replace(b"\r", b"\n") + b"\n"
    return last_line in previous_lines and last_line + b"\n" not in previous_lines


def _redact_response(response: Response, endpoint: Endpoint) -> Response:
    return replace(
        response,
        body=response.body if is_binary(response.body) else endpoint.redact_secrets(response.body),
        # A validator of a truncated body would make the server confirm that body from then on.
        conditional_headers={
            name: endpoint.redact_secrets(value.encode()).decode()
            for name, value in response.conditional_headers.items()
            if response.is_length_verified
        },
    )


def _get_snapshot_path(source: Source) -> Path:
    # The directories are separate, so that a job can save the cache of public feeds alone.
    directory = "private-feeds" if source.private else "feeds"
    return get_cache_directory() / directory / f"{Endpoint(source.location).cache_key}.zip"


def save_snapshot(source: Source, snapshot: FeedSnapshot) -> None:
    """Store `snapshot` as the last good copy of `source`. A failure to write is only a warning."""
    index = {
        "day": snapshot.day.isoformat(),
        "is_truncated": snapshot.is_truncated,
        "pages": {key: page.conditional_headers for key, page in snapshot.pages.items()},
    }
    buffer, path = io.BytesIO(), _get_snapshot_path(source)
    with zipfile.ZipFile(buffer, "w") as package:
        package.writestr("index.json", json.dumps(index))
        for key, page in snapshot.pages.items():
            package.writestr(key, page.body)
    try:
        write_atomically(path, buffer.getvalue(), mode=0o600)
    except OSError as error:
        logger.warning(
            "Cannot write to the cache at %s: %s. Free some space, or set FORECAST_CACHE to another directory.",
            path.parent,
            error.strerror,
        )


def load_snapshot(source: Source) -> FeedSnapshot | None:
    """Load the last good copy of `source`, or return None if it is missing or corrupt."""
    try:
        with zipfile.ZipFile(_get_snapshot_path(source)) as package:
            index = json.loads(package.read("index.json"))
            pages = {key: Response(package.read(key), headers) for key, headers in index["pages"].items()}
            return FeedSnapshot(pages, dt.date.fromisoformat(index["day"]), index.get("is_truncated", False))
    except OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error:
        return None
