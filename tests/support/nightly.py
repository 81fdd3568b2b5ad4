"""Helpers for tests of the nightly job: invented polls, feeds on loopback, and a settable clock."""

import datetime as dt
import json
import random
import subprocess
from collections import defaultdict
from dataclasses import replace

import pandas as pd
import time_machine

import forecast
from forecast import cli, core
from forecast.elections.calendar import EASTERN
from forecast.elections.race_tables import list_senate_seats
from forecast.indicators.economy import load_bundled_economy
from forecast.indicators.fred import FRED_SERIES
from tests.support.averages import make_approval_csv, make_generic_ballot_csv
from tests.support.server import MockResponse

FIRST_NIGHT = dt.date(2028, 6, 1)
DEM_OFFSETS = {"US": 0, "PA": -1, "MI": 0, "WI": 0, "GA": -1, "AZ": -2}
NOMINEES_TOML = """
[[nominees]]
party = "dem"
name = "Democrat A"
date = {day}
[[nominees]]
party = "rep"
name = "Republican A"
date = {day}
"""


def get_night(number):
    """Return the date of a night, where night 1 is `FIRST_NIGHT`."""
    return FIRST_NIGHT + dt.timedelta(number - 1)


def set_clock(day, hour=5):
    """Return a context manager that sets the clock to an hour of `day` in US Eastern time."""
    return time_machine.travel(dt.datetime.combine(day, dt.time(hour), EASTERN).astimezone(dt.UTC))


def run_command(*arguments):
    """Run the command line in this process, and return its exit status."""
    try:
        cli.main([str(argument) for argument in arguments])
    except SystemExit as system_exit:
        return system_exit.code
    raise AssertionError("the command did not exit")


def run_night(number, hour=5, **options):
    """Run a night through the Python API, storing its record in `history` and building no site."""
    with set_clock(get_night(number), hour):
        return forecast.run(history="history", **options)


def shift_prior(monkeypatch, logits):
    """Simulate an undeclared change of code that adds `logits` to every prior mean."""
    create_builder = core.create_prior_builder

    def create_shifted_builder(inputs):
        build_prior = create_builder(inputs)
        return lambda day: replace(prior := build_prior(day), mean=prior.mean + logits)

    monkeypatch.setattr(core, "create_prior_builder", create_shifted_builder)


def run_git(*arguments, directory="."):
    identity = ["-c", "user.name=Publisher", "-c", "user.email=publisher@example.org"]
    command = ["git", *identity, "-C", directory, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def make_polls(count, last=FIRST_NIGHT, days=20, seed=0, firm="Firm", **columns):
    """Return `count` polls in the plain layout, published in the `days` up to `last`."""
    generator, rows = random.Random(f"{seed} {last} {firm}"), []
    for number in range(count):
        published = last - dt.timedelta(generator.randrange(days))
        state = generator.choice(list(DEM_OFFSETS))
        dem = round(47 + DEM_OFFSETS[state] + generator.gauss(0, 2), 1)
        rows.append(
            {
                "state": state,
                "pollster": f"{firm} {number}",
                "start_date": str(published - dt.timedelta(4)),
                "end_date": str(published - dt.timedelta(1)),
                "published": str(published),
                "dem": dem,
                "rep": round(94 - dem, 1),
                "sample_size": generator.randrange(500, 1500),
                "population": "lv",
            }
        )
    return pd.DataFrame(rows).assign(**columns)


def make_fred_csv(name, last="2028Q1", growth=0.005, scale=1.0, header="observation_date"):
    """Return the bundled series in FRED's format, extended to quarter `last` at a constant `growth`."""
    levels = load_bundled_economy()[name].dropna() * scale
    for quarter in pd.period_range(levels.index[-1] + 1, last):
        levels[quarter] = levels.iloc[-1] * (1 + growth)
    rows = (f"{quarter.start_time:%Y-%m-%d},{level:.3f}\n" for quarter, level in levels.items())
    return f"{header},{FRED_SERIES[name]}\n{''.join(rows)}"


def make_roster_json():
    """Return a roster of invented senators, of whom those whose state code sorts before MS are Democrats."""
    legislators = []
    for seat in sorted(list_senate_seats()):
        term = {
            "type": "sen",
            "start": "2027-01-03",
            "end": "2033-01-03",
            "state": seat[:2],
            "class": int(seat[-1]),
        }
        party = "Democrat" if seat < "MS" else "Republican"
        legislators.append({"name": {"first": "Senator", "last": seat}, "terms": [term | {"party": party}]})
    return json.dumps(legislators)


def read_files(directory):
    """Return the bytes of each file by relative path, without hidden files."""
    paths = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return {path.as_posix(): (directory / path).read_bytes() for path in visible}


def read_site_json(site, name="forecast"):
    return json.loads((site / "data" / f"{name}.json").read_text())


def read_movement_steps(site):
    return {step["cause"]: step for step in read_site_json(site)["movement"]["steps"]}


class FeedServer:
    """Answers each path with `pages[path]`, after returning each of `failures[path]` once."""

    def __init__(self, server):
        self.url, self.requests = server.url, server.requests
        self.pages, self.failures = {}, defaultdict(list)
        server.respond = self._build_response

    @property
    def indicator_settings(self):
        """The TOML sections that point every feed other than the election polls at this server."""
        paths = {"economy": "fred/{series}", "approval": "approval.csv", "generic_ballot": "house.csv"}
        return "".join(
            f'[{section}]\nurl = "{self.url}/{path}"\n'
            for section, path in (paths | {"roster": "roster.json"}).items()
        )

    def serve_polls(self, table, path="/polls.csv"):
        self.pages[path] = table.to_csv(index=False)

    def serve_economy(self, **options):
        for name, series in FRED_SERIES.items():
            self.pages[f"/fred/{series}"] = make_fred_csv(name, **options)

    def serve_averages(self, last_day=FIRST_NIGHT - dt.timedelta(1)):
        self.pages["/approval.csv"] = make_approval_csv(last_day)
        self.pages["/house.csv"] = make_generic_ballot_csv(last_day)

    def _build_response(self, request):
        failures, body = self.failures[request.path], self.pages.get(request.path)
        match failures.pop(0) if failures else None:
            case int(status):
                return MockResponse(status=status, headers={"Retry-After": 0})
            case "html":
                return MockResponse("<!doctype html><html><body>We have moved</body></html>")
            case "truncated":
                return MockResponse(body[: len(body) // 2], headers={"Content-Length": len(body)})
        return MockResponse(body) if body else MockResponse(status=404)
