import pytest

from tests.support.server import disable_retry_delays, run_server


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A loopback server, with an empty cache and no delay between retries."""
    monkeypatch.setenv("FORECAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    disable_retry_delays(monkeypatch)
    with run_server() as http_server:
        yield http_server
