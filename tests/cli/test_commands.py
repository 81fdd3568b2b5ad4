import json
import os
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import get_args

import pytest

from forecast.cli import options
from forecast.config import settings
from tests.support import nightly
from tests.support.nightly import read_files, run_command

FORECAST = [sys.executable, "-m", "forecast"]


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("FORECAST_CACHE", str(tmp_path / "cache"))


def test_a_bare_run_replays_2016_and_says_what_to_do_next():
    environment = {name: value for name, value in os.environ.items() if name != "FORECAST_MIRROR"}
    process = subprocess.run([*FORECAST, "run"], capture_output=True, text=True, env=environment, check=True)
    document = nightly.read_site_json(Path("_site"))
    days = nightly.read_site_json(Path("_site"), "history")["days"]
    assert (document["cycle"], document["as_of"], document["live"]) == (2016, "2016-11-08", False)
    assert document["polls"]["used"] + document["polls"]["dropped"] == 4208
    assert len(days) > 300 and all(day["reconstructed"] for day in days)
    assert (document["movement"]["since"], document["movement"]["reconstructed"]) == ("2016-11-07", True)
    assert "forecast serve" in process.stdout and "forecast init" in process.stdout.splitlines()[-1]
    assert "Fitting" in process.stderr and "Fitting" not in process.stdout and "Warning" not in process.stderr
    assert [path.name for path in Path().iterdir()] == ["_site"]


def test_2028_offline_is_labelled_as_prior_only_even_in_the_working_directory():
    Path("CNAME").write_text("example.org")
    with nightly.set_clock(nightly.get_night(-500)):
        assert run_command("run", "--cycle", 2028, "--offline", "--out", ".") == 0
    document, page = nightly.read_site_json(Path()), Path("index.html").read_text()
    share = document["national"]["dem_share"]
    assert document["live"] and document["polls"]["used"] == 0 and share["q975"] - share["q025"] > 0.15
    assert "No polls count yet" in page and "were not updated" in page and "PollResults.org" in page
    assert Path("CNAME").read_text() == "example.org"


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["history", "--help"], ["--version"]])
def test_help_imports_no_numerical_library(arguments):
    process = subprocess.run(
        [sys.executable, "-X", "importtime", *FORECAST[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numpy", "pandas", "forecast.config.settings"}
    assert process.stdout.startswith(("Usage: forecast", "Two Seventy 0"))


def test_the_flags_offer_what_the_settings_take():
    for name in ("Engine", "Preset", "Unskew"):
        assert get_args(get_args(getattr(options, name))[0])[0] == getattr(settings, name)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("run --cycle 2017", 2, "presidential election year"),
        ("run --as-of 11/8/2016", 2, "YYYY-MM-DD"),
        ("run --as-of 2016-11-09", 2, "2012-11-07 to 2016-11-08"),
        ("run --engine jags", 2, "kalman"),
        ("run --seed -1", 2, "seed"),
        ("run --config missing.toml", 2, "missing.toml"),
        ("run --config typo.toml", 2, "did you mean 'cycle'"),
        ("run --polls missing.csv", 2, "missing.csv"),
        ("run --polls short.csv --history history", 2, "sample_size"),
        ("run --out short.csv", 2, "a file is in the way"),
        ("run --history short.csv/records", 2, "a file is in the way"),
        ("run --summary missing/summary.md", 2, "Cannot write the summary"),
        ("run --site-url example", 2, "whole address"),
        ("run --cycle 2024 --offline", 3, "neither cached nor mirrored"),
        ("serve", 2, "forecast run"),
        ("init short.csv", 2, "is a file"),
        ("init --source https://example.org/two-seventy@main", 2, "40 digits"),
        ("history rebuild", 2, "--history"),
        ("history rebuild --history nowhere", 2, "no records"),
    ],
)
def test_invalid_input_prints_one_error_and_writes_nothing(arguments, status, message, capsys, monkeypatch):
    monkeypatch.delenv("FORECAST_MIRROR", raising=False)
    Path("typo.toml").write_text("cylce = 2020")
    nightly.make_polls(3).drop(columns="sample_size").to_csv("short.csv", index=False)
    assert run_command(*arguments.split()) == status
    out, err = capsys.readouterr()
    assert out == "" and message in err and err.count("Error: ") == 1
    assert sorted(path.name for path in Path().iterdir()) == ["short.csv", "typo.toml"]


def test_a_publishers_own_front_page_is_not_overwritten(capsys):
    Path("index.html").write_text("mine")
    assert run_command("run", "--as-of", "2012-11-07", "--out", ".", "--history", "history") == 2
    assert "Will not overwrite index.html" in capsys.readouterr().err
    assert read_files(Path()) == {"index.html": b"mine"}


def test_serve_shows_the_site_until_ctrl_c(capsys):
    Path("_site/data").mkdir(parents=True)
    Path("_site/index.html").write_text("front page")
    Path("_site/data/forecast.json").write_text('{"cycle": 2016}')
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*FORECAST, "serve", "--port", "0"], **pipes) as server:
        try:
            url = next(word for word in server.stdout.readline().split() if word.startswith("http://127."))
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert opener.open(url).read() == b"front page"
            assert json.load(opener.open(url + "data/forecast.json")) == {"cycle": 2016}
            assert run_command("serve", "--port", url.rstrip("/").rpartition(":")[2]) == 2
            assert "--port" in capsys.readouterr().err
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.wait() == 0 and "Traceback" not in server.stderr.read()
