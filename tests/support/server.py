"""A loopback HTTP server with scripted responses."""

import contextlib
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from forecast.io import http


@dataclass
class MockResponse:
    """A response. An iterable body is sent with no Content-Length. With status None, no headers are sent."""

    body: object = b""
    status: int | None = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    query: dict
    headers: object


class Server(ThreadingHTTPServer):
    """`respond` maps a Request to an MockResponse. `play` queues answers, and repeats the last indefinitely."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.queue_responses(MockResponse(status=404))

    def queue_responses(self, *answers):
        queue = list(answers)
        self.respond = lambda _: queue.pop(0) if len(queue) > 1 else queue[0]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        request = Request(parts.path, {k: v[0] for k, v in parse_qs(parts.query).items()}, self.headers)
        self.server.requests.append(request)
        answer = self.server.respond(request)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        length = {"Content-Length": len(body)} if isinstance(body, bytes) else {}
        with contextlib.suppress(ConnectionError):
            if answer.status:
                self.send_response(answer.status)
                for name, value in (length | answer.headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
            for chunk in [body] if length else body:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def run_server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def disable_retry_delays(monkeypatch):
    monkeypatch.setattr(http, "RETRY", http.RETRY.new(backoff_factor=0))
