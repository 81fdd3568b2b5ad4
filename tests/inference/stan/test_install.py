"""Installing CmdStan, with the real installer and a tiny package on a local channel."""

import asyncio
import hashlib
import io
import json
import shutil
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from forecast.errors import SourceError
from forecast.inference.stan import toolchain
from forecast.inference.stan.toolchain import CMDSTAN_VERSION, get_stan_directory, locate_toolchain

MAKEFILE = "bin/cmdstan/makefile"
RECORD = {
    "name": "cmdstan",
    "version": CMDSTAN_VERSION,
    "build": "0",
    "build_number": 0,
    "subdir": "noarch",
}
PACKAGE = f"cmdstan-{CMDSTAN_VERSION}-0.tar.bz2"
# The engine's package imports SciPy, which a second process has no need to wait for.
LOCATE_SCRIPT = f"import runpy; runpy.run_path({toolchain.__file__!r})['locate_toolchain']()"


def build_package():
    files = {"info/index.json": json.dumps(RECORD), "info/files": MAKEFILE, MAKEFILE: "complete"}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


class ChannelHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        if self.path.endswith(PACKAGE):
            server.downloading.set()
            server.proceed.wait(60)
        body = server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def channel(tmp_path, monkeypatch):
    server, archive = ThreadingHTTPServer(("127.0.0.1", 0), ChannelHandler), build_package()
    entry = RECORD | {"depends": [], "size": len(archive), "sha256": hashlib.sha256(archive).hexdigest()}
    index = json.dumps({"info": {"subdir": "noarch"}, "packages": {PACKAGE: entry}}).encode()
    server.files = {"/forge/noarch/repodata.json": index, f"/forge/noarch/{PACKAGE}": archive}
    server.requests, server.downloading, server.proceed = [], threading.Event(), threading.Event()
    server.proceed.set()
    monkeypatch.delenv("CMDSTAN", raising=False)
    monkeypatch.setenv("FORECAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FORECAST_CONDA_CHANNEL", f"http://127.0.0.1:{server.server_port}/forge")
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.proceed.set()
    server.shutdown()
    server.server_close()


def count_downloads(channel):
    return sum(path.endswith(PACKAGE) for path in channel.requests)


def is_complete(tools):
    return (tools.cmdstan / "makefile").read_text() == "complete"


def test_the_first_run_installs_and_logs_the_size(channel, caplog):
    caplog.set_level("INFO", "forecast")
    tools = locate_toolchain()
    assert is_complete(tools)
    assert f"MB into {tools.environment}" in caplog.text
    channel.requests.clear()
    assert locate_toolchain() == locate_toolchain(offline=True) == tools
    assert channel.requests == []


def test_it_installs_from_a_notebook(channel):
    async def run_cell():
        return locate_toolchain()

    assert is_complete(asyncio.run(run_cell()))


def test_an_offline_run_makes_no_request(channel):
    with pytest.raises(SourceError, match="without --offline"):
        locate_toolchain(offline=True)
    assert channel.requests == []


@pytest.mark.parametrize("missing_file", ["repodata.json", PACKAGE])
def test_a_failed_install_gives_the_remedy_and_can_be_retried(channel, missing_file):
    body = channel.files.pop(f"/forge/noarch/{missing_file}")
    with pytest.raises(SourceError, match=r"(?s)Cannot install CmdStan.*set CMDSTAN"):
        locate_toolchain()
    channel.files[f"/forge/noarch/{missing_file}"] = body
    assert is_complete(locate_toolchain())


def test_a_killed_install_is_repeated(channel):
    channel.proceed.clear()
    with subprocess.Popen([sys.executable, "-c", LOCATE_SCRIPT]) as first:
        started = channel.downloading.wait(60)
        first.kill()
    assert started
    half_written = get_stan_directory() / f"cmdstan-{CMDSTAN_VERSION}" / MAKEFILE
    half_written.parent.mkdir(parents=True, exist_ok=True)
    half_written.write_text("wh")
    channel.proceed.set()
    assert is_complete(locate_toolchain())


def test_concurrent_runs_install_once(channel, caplog):
    def proceed_once_waiting(record):
        if record.msg.startswith("Waiting"):
            channel.proceed.set()
        return True

    caplog.set_level("INFO", "forecast")
    channel.proceed.clear()
    with subprocess.Popen([sys.executable, "-c", LOCATE_SCRIPT]) as first:
        assert channel.downloading.wait(60)
        caplog.handler.addFilter(proceed_once_waiting)
        try:
            assert is_complete(locate_toolchain())
        finally:
            caplog.handler.removeFilter(proceed_once_waiting)
    assert "Waiting for another run" in caplog.text
    assert (first.returncode, count_downloads(channel)) == (0, 1)


def test_a_cache_reached_through_a_link_is_not_installed_again(channel, tmp_path, monkeypatch):
    expected = locate_toolchain()
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "stan").symlink_to(get_stan_directory())
    monkeypatch.setenv("FORECAST_CACHE", str(tmp_path / "other"))
    assert locate_toolchain() == expected
    assert count_downloads(channel) == 1


def test_a_moved_cache_is_installed_again(channel, tmp_path, monkeypatch):
    locate_toolchain()
    monkeypatch.setenv("FORECAST_CACHE", str(shutil.move(tmp_path / "cache", tmp_path / "moved")))
    assert is_complete(locate_toolchain())
    assert count_downloads(channel) == 2


@pytest.mark.parametrize("cache", ["my cache", "a-file/cache"])
def test_an_unusable_cache_is_refused_before_downloading(channel, tmp_path, monkeypatch, cache):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("FORECAST_CACHE", str(tmp_path / cache))
    with pytest.raises(SourceError, match="FORECAST_CACHE"):
        locate_toolchain()
    assert channel.requests == []
