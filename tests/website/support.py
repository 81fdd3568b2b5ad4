"""Helpers for the site's tests and benchmark: a server, a browser, page assertions and a scripted campaign."""

import contextlib
import copy
import datetime as dt
import functools
import http.server
import re
import shutil
import threading
from dataclasses import dataclass
from html import unescape
from pathlib import Path

import pandas as pd
import time_machine
from PIL import Image
from playwright.sync_api import Error, sync_playwright

import forecast
from forecast.config.site import SiteSettings
from forecast.elections.calendar import EASTERN
from forecast.website.palette import build_themes

MARKUP = "</script><img src=x onerror=window.injected=1>"
FORMULA = "=CMD()"
UNSAFE_URL = "javascript:window.injected=1"
PAGES = [
    "",
    "states/PA/",
    "states/US/",
    "polls/",
    "pollsters/",
    "method/",
    "track-record/",
    "downloads/",
    "embed/",
]
AXE_PATH = Path(__file__).parents[1] / "vendor" / "axe.min.js"
LIST_VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"], iframes: false })).violations
    .map((rule) => `${rule.id}: ${rule.nodes[0].html} ${rule.nodes[0].failureSummary}`)"""
LIST_OVERFLOWS = """() => [document.documentElement, ...document.querySelectorAll(".scroller")]
    .map((box) => box.scrollWidth - box.clientWidth).filter((excess) => excess > 0)"""


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve_directory(directory, handler_class=QuietHandler):
    """Yield the URL of a loopback server for `directory`."""
    handler = functools.partial(handler_class, directory=directory)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@contextlib.contextmanager
def launch_chromium():
    """Yield the system's Chromium, else Playwright's own, else None."""
    executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        except Error:
            if executable:
                raise
            yield None
        else:
            yield browser
            browser.close()


@dataclass(frozen=True)
class BuiltSite:
    """A site on disk and on the server, with the result of the run that wrote it."""

    directory: Path
    url: str
    result: forecast.Result

    @property
    def forecast(self):
        return self.result.document

    @property
    def report(self):
        return self.result._report

    def read_text(self, path):
        return (self.directory / path).read_text()


def replace_report_parts(report, **parts):
    """Return a copy of `report` with other values of its cached parts, such as `history` or `places`."""
    modified = copy.copy(report)
    vars(modified).update(parts)
    return modified


def replace_document_fields(report, **fields):
    return replace_report_parts(report, document=report.document.model_copy(update=fields))


def reduce_report(report):
    """Return `report` with only the national page and ten simulations, which renders several times as fast."""
    return replace_report_parts(report, places={"US": report.places["US"]}, draws=report.draws[:10])


def extract_text(html):
    """Return the text of a page, given as bytes or a string, with whitespace collapsed."""
    markup = html.decode() if isinstance(html, bytes) else html
    return " ".join(unescape(re.sub(r"(?s)<script.*?</script>|<[^>]*>", "", markup)).split())


def assert_rendered(page):
    """Assert that nothing overflows sideways, no missing value is printed, and every chart is drawn."""
    page.evaluate("document.fonts.ready")
    assert page.evaluate(LIST_OVERFLOWS) == [], page.url
    assert not re.search(r"\b(NaN|nan|None|null|undefined|NaT)\b", page.inner_text("body")), page.url
    assert page.locator(".chart:not(:has(svg *))").count() == 0, page.url


def assert_accessible(page):
    page.evaluate(AXE_PATH.read_text())
    violations = page.evaluate(LIST_VIOLATIONS)
    assert violations == [], (page.url, violations)


def assert_shows_map_colours(png_file):
    """Assert that a downloaded map has large areas of the background and of each party's darkest shade."""
    with Image.open(png_file) as image:
        assert image.width == 1600
        counts = {
            f"#{bytes(colour).hex()}": count for count, colour in image.convert("RGB").getcolors(1 << 20)
        }
    theme = build_themes(SiteSettings().dem_colour, SiteSettings().rep_colour, None)["light"]
    assert min(counts.get(theme[role], 0) for role in ("paper", "dem3", "rep3")) > 20_000


def compute_conditional_odds(site, picks, shift=0):
    """Return the what-if tool's national figures and each unit's chance, computed from the result's draws."""
    wins = 200 * (site.result.draws[site.result.units.index].astype(float) - 0.5) > -shift
    for code, party in picks.items():
        wins = wins[wins[code] == (party == "dem")]
    votes = wins @ site.result.units["ev"]
    chances = {"p_dem": (votes > 269).mean(), "p_rep": (votes < 269).mean(), "p_tie": (votes == 269).mean()}
    return chances | {"matching": len(wins)}, wins.mean().to_dict()


def travel_to(date):
    """Return a context manager that sets the clock to noon, US Eastern time, on the ISO `date`."""
    return time_machine.travel(dt.datetime.fromisoformat(date).replace(hour=12, tzinfo=EASTERN).timestamp())


def run_on_date(date, **options):
    """Return the result of an offline run with the clock set to the ISO `date`."""
    with travel_to(date):
        return forecast.run(offline=True, **options)


def run_edge_case_campaign(scratch_directory, out):
    """Run three nights of 2028. The last follows a gap, adds, revises and removes polls, and changes the model."""
    columns = ["state", "pollster", "start_date", "end_date", "dem", "rep", "sample_size", "url"]
    constant_polls = [
        ("US", "Acme Research", "2028-08-10", "2028-08-14", 48, 45, 1500, "https://example.org/poll?a=1&b=2"),
        ("US", FORMULA, "2028-08-20", "2028-08-24", 47, 46, 1200, UNSAFE_URL),
        ("PA", FORMULA, "2028-08-20", "2028-08-24", 49, 46, 800, FORMULA),
        ("OH", "Acme Research", "2028-08-21", "2028-08-25", 44, 50, 700, ""),
        (MARKUP, MARKUP, "2028-08-21", "2028-08-25", 44, 50, 700, UNSAFE_URL),
    ]
    early_polls = [
        ("PA", "Vanishing Polls", "2028-08-25", "2028-08-28", 55, 41, 900, ""),
        ("MI", "Second Thoughts", "2028-08-25", "2028-08-28", 51, 44, 900, ""),
    ]
    late_polls = [
        ("MI", "Second Thoughts", "2028-08-25", "2028-08-28", 46, 49, 900, ""),
        ("PA", MARKUP, "2028-09-04", "2028-09-07", 50, 45, 1000, UNSAFE_URL),
    ]
    options = {
        "cycle": 2028,
        "simulations": 10_000,
        "history": scratch_directory / "history",
        "polls": scratch_directory / "polls.csv",
        "electoral_votes": {"NE-3": 0, "NE": 3},
        "nominees": [
            {"party": "dem", "name": f"Democrat {MARKUP}\x0b", "date": "2028-08-01"},
            {"party": "rep", "name": "Republican B", "date": "2028-08-05"},
        ],
    }
    site_settings = {
        "title": "Tally & <b>Count</b>",
        "byline": MARKUP,
        "url": "https://example.org/votes",
        "dem_colour": "#0ff",
        "rep_colour": "#402000",
        "accent_colour": "#fc0",
        "notes": [
            {"date": "2028-09-09", "title": MARKUP, "text": f"{MARKUP} [Read on](https://example.org/a)"}
        ],
    }
    pd.DataFrame(constant_polls + early_polls, columns=columns).to_csv(options["polls"], index=False)
    for night in ("2028-09-01", "2028-09-02"):
        run_on_date(night, **options)
    pd.DataFrame(constant_polls + late_polls, columns=columns).to_csv(options["polls"], index=False)
    return run_on_date("2028-09-10", **options, unskew="carryover", site=site_settings, out=out, accept=True)
