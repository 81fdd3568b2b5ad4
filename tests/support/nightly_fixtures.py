"""Fixtures for tests of the nightly job."""

import os
import socket
from pathlib import Path

import pytest

from forecast.resources import get_cache_directory
from tests.support import nightly
from tests.support.server import disable_retry_delays, run_server

SHARED_STAN_CACHE = get_cache_directory() / "stan"


@pytest.fixture
def loopback_only(monkeypatch):
    """Fail a test that resolves any host but loopback, before it opens a connection."""
    resolve_host = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost"):
            pytest.fail(f"The test requested {host}. Point that feed at the loopback server.")
        return resolve_host(host, *arguments, **options)

    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)


@pytest.fixture
def server(monkeypatch, loopback_only):
    """A `FeedServer` with 30 polls and current indicators."""
    disable_retry_delays(monkeypatch)
    with run_server() as http_server:
        feed_server = nightly.FeedServer(http_server)
        feed_server.serve_economy()
        feed_server.serve_averages()
        feed_server.serve_polls(nightly.make_polls(30))
        yield feed_server


@pytest.fixture
def write_settings(tmp_path, monkeypatch, server):
    """Create an empty cache and a working directory whose forecast.toml points every feed at `server`.

    Returns a function that rewrites that file, with `sections` appended and `top_level` keys added.
    """
    monkeypatch.setenv("FORECAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.delenv("FRED_API_KEY", raising=False)
    (tmp_path / "publisher").mkdir()
    monkeypatch.chdir(tmp_path / "publisher")

    def write_file(sections="", top_level=""):
        Path("forecast.toml").write_text(
            f'cycle = 2028\nsimulations = 10000\nhistory = "history"\n{top_level}\n{server.indicator_settings}'
            f'[[polls.sources]]\nname = "Feed"\nlocation = "{server.url}/polls.csv"\n{sections}'
        )

    write_file()
    return write_file


@pytest.fixture
def shared_stan_cache(write_settings):
    """Link the test's cache to the user's CmdStan and compiled programs, which are slow to build."""
    SHARED_STAN_CACHE.mkdir(parents=True, exist_ok=True)
    get_cache_directory().mkdir(exist_ok=True)
    (get_cache_directory() / "stan").symlink_to(SHARED_STAN_CACHE)


@pytest.fixture
def isolated_git(monkeypatch):
    """Make git ignore the user's and the system's configuration."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
