"""HTTP GET with limits on time, size, retries and redirects. Messages and logs show a URL's host alone."""

import contextlib
import logging
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from http.client import responses
from importlib.metadata import version
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from forecast.config.polls import redact_url
from forecast.errors import SourceError
from forecast.io.limits import MAX_SOURCE_BYTES, TOO_LARGE_MESSAGE
from forecast.io.response import Response
from forecast.log import logger

USER_AGENT = f"two-seventy/{version('two-seventy')} (an open election forecast)"
RETRY = urllib3.Retry(
    total=3, backoff_factor=0.5, retry_after_max=30, status_forcelist={408, 425, 429, 500, 502, 503, 504}
)
"""The retry policy. It is applied around a whole attempt, since an adapter would not retry a truncated body."""
MAX_REDIRECTS = 5
MAX_READ_TIMEOUT = 30.0
"""Seconds. An attempt's timeout is at most half the time to the deadline, which leaves time for a retry."""

_THREAD_NAME = "forecast-http"
_RETRY_ADVICE = "Try again later, or check the address."
_CONDITIONAL_HEADERS = frozendict({"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"})

# urllib3 logs whole URLs, keys included. The filter drops only the records of this module's requests.
for _module in ("connection", "connectionpool", "poolmanager", "response", "util.retry"):
    logging.getLogger(f"urllib3.{_module}").addFilter(
        lambda _: threading.current_thread().name != _THREAD_NAME
    )


class _AttemptError(Exception):
    """A failed attempt. `retry_after` is the delay in seconds that the server requested, if any."""

    def __init__(self, cause: str, is_transient: bool = False, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.is_transient, self.retry_after = is_transient, retry_after


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Disable redirects: requests would read their bodies without limit and forward custom headers."""


class HttpClient:
    """A client for one source. Its requests share a deadline in seconds and a limit of `max_bytes`."""

    def __init__(self, name: str, deadline: float, max_bytes: int = MAX_SOURCE_BYTES) -> None:
        self._name, self._remaining_bytes = name, max_bytes
        self._end_time = time.monotonic() + deadline
        self._deadline_message = (
            f"it did not finish within its deadline of {deadline:g} seconds. {_RETRY_ADVICE}"
        )
        self._session = _Session()
        self._session.headers["User-Agent"] = USER_AGENT

    def close(self) -> None:
        self._session.close()

    def get(
        self, url: str, headers: Mapping[str, str] | None = None, cached: Response | None = None
    ) -> Response:
        """Return the response, or `cached` if the server answers 304. Raise SourceError on failure."""
        retry, request = RETRY, partial(self._follow_redirects, url, dict(headers or {}), cached)
        while isinstance(outcome := self._run_attempt(request), _AttemptError):
            try:
                retry = retry.increment()
                delay = retry.get_backoff_time() if outcome.retry_after is None else outcome.retry_after
            except urllib3.exceptions.MaxRetryError:
                delay = None
            if not outcome.is_transient or delay is None or delay >= self._get_remaining_time():
                advice = f". {_RETRY_ADVICE}" if outcome.is_transient else ""
                raise SourceError(f"Cannot read {self._name}: {outcome}{advice}")
            logger.info("%s: %s; trying again in %g seconds", self._name, outcome, delay)
            time.sleep(delay)
        self._remaining_bytes -= len(outcome.body)
        return outcome

    def _get_remaining_time(self) -> float:
        return max(self._end_time - time.monotonic(), 0)

    def _run_attempt(self, request: Callable[[float], Response]) -> Response | _AttemptError:
        """Run `request(timeout)` in a thread: a socket timeout restarts with each byte, so it is no deadline."""
        outcome: Future[Response | _AttemptError] = Future()
        timeout = min(MAX_READ_TIMEOUT, max(self._get_remaining_time() / 2, 0.1))

        def send_request() -> None:
            try:
                outcome.set_result(request(timeout))
            except Exception as error:
                outcome.set_result(_translate_error(error, timeout))

        threading.Thread(target=send_request, name=_THREAD_NAME, daemon=True).start()
        try:
            return outcome.result(self._get_remaining_time())
        except TimeoutError:
            return _AttemptError(self._deadline_message)

    def _follow_redirects(
        self, url: str, headers: dict[str, str], cached: Response | None, timeout: float
    ) -> Response:
        conditional_headers = dict(cached.conditional_headers) if cached else {}
        for _ in range(MAX_REDIRECTS + 1):
            with self._session.get(
                url, headers=headers | conditional_headers, stream=True, timeout=timeout
            ) as response:
                if response.status_code == 304 and cached:
                    return cached
                if not response.is_redirect:
                    return self._read_response(response)
                target_url = urljoin(url, response.headers["Location"])
            origin, target = urlsplit(url), urlsplit(target_url)
            if origin.scheme == "https" and target.scheme != "https":
                raise _AttemptError("it redirects to an address that is not encrypted. Check the address.")
            if (origin.hostname, origin.port) != (target.hostname, target.port):
                headers = {}
            url = target_url
        raise _AttemptError(f"it redirects more than {MAX_REDIRECTS} times. Check the address.")

    def _read_response(self, response: requests.Response) -> Response:
        if response.status_code != 200:
            raise _build_status_error(response)
        declared_length = response.raw.length_remaining
        if (declared_length or 0) > self._remaining_bytes:
            raise _AttemptError(TOO_LARGE_MESSAGE)
        # The body spools to disk, so that one over the limit is refused without filling the memory.
        with tempfile.SpooledTemporaryFile(2**24) as spool:
            while chunk := response.raw.read1(2**16, decode_content=True):
                spool.write(chunk)
                if spool.tell() > self._remaining_bytes:
                    raise _AttemptError(TOO_LARGE_MESSAGE)
                if not self._get_remaining_time():
                    raise _AttemptError(self._deadline_message)
            spool.seek(0)
            conditional_headers = {
                request_header: response.headers[response_header]
                for response_header, request_header in _CONDITIONAL_HEADERS.items()
                if response_header in response.headers
            }
            return Response(
                spool.read(), conditional_headers, declared_length is not None or response.raw.chunked
            )


def fetch_url(url: str, *, deadline: float = 300, headers: Mapping[str, str] | None = None) -> Response:
    """Fetch `url` within `deadline` seconds, retries included. Raise SourceError on failure."""
    with contextlib.closing(HttpClient(redact_url(url), deadline)) as client:
        return client.get(url, headers)


def _build_status_error(response: requests.Response) -> _AttemptError:
    status = response.status_code
    cause = f"it answered {status} {responses.get(status, '')}".rstrip()
    if not RETRY.is_retry("GET", status):
        subject = "the address and its key" if status in (401, 403) else "the address"
        return _AttemptError(f"{cause}. Check {subject}.")
    retry_after = None
    with contextlib.suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        retry_after = RETRY.get_retry_after(response.raw)
    return _AttemptError(cause, is_transient=True, retry_after=retry_after)


def _translate_error(error: Exception, timeout: float) -> _AttemptError:
    """Describe `error` without the library's message, which quotes the URL and headers."""
    match error:
        case _AttemptError():
            return error
        case requests.exceptions.SSLError():
            return _AttemptError("no secure connection could be made. Check the address and its certificate.")
        case requests.Timeout() | urllib3.exceptions.TimeoutError():
            return _AttemptError(f"it timed out after {timeout:.3g} seconds", is_transient=True)
        case requests.ConnectionError():
            return _AttemptError("the connection failed", is_transient=True)
        case ValueError():
            return _AttemptError("its address or a header is not valid. Give an http or https address.")
        case urllib3.exceptions.HTTPError():
            return _AttemptError("its response was truncated or malformed", is_transient=True)
    cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
    return _AttemptError(f"the download failed ({cause}). {_RETRY_ADVICE}")
