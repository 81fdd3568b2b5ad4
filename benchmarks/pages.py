"""The time to write the site, and each page's size and times in Chromium with an empty cache."""

import datetime as dt
import gzip
import os
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import forecast
from forecast.config.site import SiteSettings
from forecast.elections.calendar import get_election_day
from forecast.website.build import build_site_files, write_site
from tests.support.averages import format_rows_as_csv, make_poll_fields
from tests.support.server import MockResponse, run_server
from tests.website import support

REPEAT_COUNT = 3
ELECTION_DAY = get_election_day(2028)
SIZES = {"tiny": 10, "1x": 5000, "10x": 50_000}
"""The election polls of each simulated 2028 site. Approval has a third as many."""
RACES = {
    "president": ["US"] * 8 + ["PA", "MI", "WI", "GA", "AZ", "NC", "NV", "FL"],
    "senate": ["GA", "PA", "NC", "WI"],
    "governor": ["NC", "NH"],
}
PICK_WINNER = """async (index) => {
    document.querySelectorAll("#picker button")[index].click();
    const basis = document.getElementById("what-if-basis");
    while (basis.textContent.startsWith("Loading")) await new Promise((resolve) => setTimeout(resolve, 20));
}"""
SET_INPUT = """([selector, value]) => {
    const input = Object.assign(document.querySelector(selector), { value });
    for (const type of ["input", "change"]) input.dispatchEvent(new Event(type));
}"""
WAIT_FOR_PAINT = (
    "document.fonts.ready.then(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))))"
)
VISITS = {
    "Front": ("", None),
    "Front: first what-if": ("", (PICK_WINNER, 20)),
    "Pennsylvania": ("states/PA/", None),
    "The nation": ("states/US/", None),
    "Senate": ("senate/", None),
    "Senate: first what-if": ("senate/", (PICK_WINNER, 1)),
    "A Senate race": ("senate/GA-S3/", None),
    "Governors": ("governor/", None),
    "Match-ups": ("matchups/", None),
    "Match-ups: another pair": ("matchups/", (SET_INPUT, ["#matchup-dem", "Democrat B"])),
    "Approval": ("averages/approval/", None),
    "Approval: a search": ("averages/approval/", (SET_INPUT, ["[data-filters]", "firm 12"])),
    "Polls": ("polls/", None),
    "Polls: a search": ("polls/", (SET_INPUT, ["#ledger-search", "firm 12"])),
    "Election night": ("live/", None),
}
"""The path of each visit, and the script and argument of any interaction that is timed instead of its load."""


def scale_report(report, factor):
    """Return `report` with `factor` times its polls, ledger rows and days of history."""
    return support.replace_report_parts(
        report,
        places={
            code: place.model_copy(update={"polls": place.polls * factor})
            for code, place in report.places.items()
        },
        history=report.history.model_copy(update={"days": report.history.days * factor}),
        ledger=pd.concat([report.ledger] * factor),
    )


def print_write_times(report):
    print(f"{'Ledger rows':>12} {'Days':>6} {'CPU s to write':>15}")
    for factor in (1, 10):
        scaled = scale_report(report, factor)
        with TemporaryDirectory() as directory:
            start = time.process_time()
            write_site(build_site_files(scaled, SiteSettings()), Path(directory))
            elapsed = time.process_time() - start
        print(f"{len(scaled.ledger):>12,} {len(scaled.history.days):>6,} {elapsed:>15.2f}")


def make_polls(count):
    """Return invented polls of every office, most of them late, from 200 firms."""
    random = np.random.default_rng(0)
    races = [(office, state) for office, states in RACES.items() for state in states]
    polls = pd.DataFrame(random.choice(races, count), columns=["office", "state"])
    ends = pd.Timestamp(ELECTION_DAY) - pd.to_timedelta(
        2 + (600 * random.beta(0.8, 2.5, count)).astype(int), "D"
    )
    names = {"dem_candidate": "Democrat", "rep_candidate": "Republican"}
    return polls.assign(
        pollster=[f"Firm {number}" for number in random.integers(200, size=count)],
        start_date=ends - pd.Timedelta(days=2),
        end_date=ends,
        dem=random.normal(45, 2, count).round(1),
        rep=random.normal(44, 2, count).round(1),
        sample_size=random.integers(400, 3000, count),
        **{
            column: [f"{party} {'ABCD'[i % 4]}" for i in random.permutation(count)]
            for column, party in names.items()
        },
    )


def make_approval_csv(count):
    random = np.random.default_rng(1)
    return format_rows_as_csv(
        make_poll_fields(
            index, ELECTION_DAY - dt.timedelta(2 + index * 1300 // count), pollster=f"Firm {index % 200}"
        )
        | {
            "politician": "The president",
            "yes": round(random.normal(42, 2)),
            "no": round(random.normal(54, 2)),
        }
        for index in range(count)
    )


def build_election_night_site(root, url, name):
    """Build 2028's site on election night, with every office. Its only request is to a loopback server."""
    (results := root / "results.csv").write_text("race,winner\nFL,rep\nVA,dem\n")
    with run_server() as server, support.travel_to(str(ELECTION_DAY)):
        server.queue_responses(MockResponse(make_approval_csv(SIZES[name] // 3)))
        result = forecast.run(
            cycle=2028,
            office="all",
            polls=make_polls(SIZES[name]),
            approval={"url": server.url},
            results=results,
            out=root / name,
            accept=True,
            **{section: {"fetch": False} for section in ("generic_ballot", "economy", "roster")},
        )
    return support.BuiltSite(root / name, f"{url}{name}/", result)


def measure_visit(browser, site, path, interaction):
    """Return the gzipped kilobytes and the main thread's CPU milliseconds of a first visit, or of `interaction`."""
    page, urls = browser.new_page(viewport={"width": 390, "height": 800}), set()
    page.on("response", lambda response: urls.add(response.url))
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def read_cpu_milliseconds():
        page.evaluate(WAIT_FOR_PAINT)
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    page.goto(f"{site.url}{path}index.html")
    elapsed = read_cpu_milliseconds()
    if interaction:
        urls.clear()
        page.evaluate(*interaction)
        elapsed = read_cpu_milliseconds() - elapsed
    files = [site.directory / url.removeprefix(site.url).partition("?")[0] for url in urls]
    byte_count = sum(len(gzip.compress(file.read_bytes(), 6)) for file in files)
    page.close()
    return byte_count / 1000, elapsed


def print_visit_times(sites):
    with support.launch_chromium() as browser:
        if not browser:
            print("Chromium is not installed, so pages were not loaded.")
            return
        print(f"\n| CPU milliseconds (KB, gzipped) | {' | '.join(SIZES)} |\n| --- |{' ---: |' * len(SIZES)}")
        for name, visit in VISITS.items():
            cells = []
            for site in sites:
                runs = [measure_visit(browser, site, *visit) for _ in range(REPEAT_COUNT)]
                kilobytes, elapsed = map(statistics.median, zip(*runs, strict=True))
                cells.append(f"{elapsed:.0f} ({kilobytes:.0f})")
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    with TemporaryDirectory() as root, support.serve_directory(root) as url:
        os.environ["FORECAST_CACHE"] = str(Path(root, "cache"))
        print_write_times(forecast.run(cycle=2016, offline=True, out=Path(root, "2016"))._report)
        print_visit_times([build_election_night_site(Path(root), url, name) for name in SIZES])


if __name__ == "__main__":
    main()
