import copy
import datetime as dt
import json

import pandas as pd
import pytest

import forecast
from forecast.website.averages import build_pages
from tests.support.averages import format_rows_as_csv, list_end_dates, make_approval_csv, make_primary_rows
from tests.support.server import MockResponse, run_server
from tests.website import support

DAY = dt.date(2027, 9, 21)
FIELD = {"Ann Alder": 40, "Bo Birch": 25, support.MARKUP: 10}
PAGES = ["approval", "generic-ballot", "democratic-primary", "republican-primary"]


@pytest.fixture(scope="module")
def averages_site(build_site, tmp_path_factory):
    """Live approval, a bundled generic ballot, a Democratic primary that one candidate left, and no Republican one."""
    directory, rows = tmp_path_factory.mktemp("averages"), []
    for index, end in enumerate(list_end_dates(DAY, 50)):
        rows += make_primary_rows(index, end, FIELD | ({"Cy Cedar": 8} if index < 25 else {}))
    rows += make_primary_rows(0, DAY, FIELD, state="IA", pollster=support.MARKUP, url=support.UNSAFE_URL)
    rows += make_primary_rows(1, DAY, FIELD, pollster="Embargoed Polls", created_at="9/28/27 06:00")
    rows += make_primary_rows(2, DAY - dt.timedelta(days=9), {"Ann Alder": "x"}, end_date="", sample_size="")
    (directory / "polls.csv").write_text(format_rows_as_csv([{"created_at": str(DAY)} | row for row in rows]))
    with run_server() as server, support.travel_to("2027-09-22"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("FORECAST_CACHE", str(directory / "cache"))
        server.queue_responses(MockResponse(make_approval_csv(DAY, count=50)))
        options = {
            "cycle": 2028,
            "simulations": 10_000,
            "polls": directory / "polls.csv",
            "approval": {"url": server.url},
            "generic_ballot": {"fetch": False},
            "economy": {"fetch": False},
        }
        return build_site("averages", lambda out: forecast.run(out=out, **options))


def list_chart_labels(page):
    return page.locator("#trend-chart text.direct").all_text_contents()


@pytest.mark.parametrize(("width", "color_scheme"), [(320, "light"), (1280, "dark")])
@pytest.mark.parametrize("name", PAGES)
def test_pages_render_and_are_accessible(averages_site, open_page, name, width, color_scheme):
    page = open_page(averages_site, f"averages/{name}/", width=width, color_scheme=color_scheme)
    support.assert_rendered(page)
    support.assert_accessible(page)
    assert page.evaluate("window.injected") is None and page.locator("a[href^=javascript]").count() == 0


def test_the_text_the_chart_and_the_csv_agree(averages_site, open_page):
    table = pd.read_csv(averages_site.directory / "data/averages.csv")
    latest = table[(table["question"] == "approval") & (table["date"] == "2027-09-22")]
    assert latest["mean"].round(3).tolist() == [0.42, 0.54]
    page = open_page(averages_site, "averages/approval/")
    assert "42.0% approve of the job the president is doing, and 54.0% disapprove" in page.inner_text(
        ".standfirst"
    )
    assert list_chart_labels(page) == ["54.0%", "42.0%"]
    assert page.locator("#trend-chart .poll").count() == 100
    assert "Prior only" not in page.inner_text(".dateline")


def test_the_chart_rounds_a_tie_as_the_text_does(averages_site):
    averages = averages_site.report.averages
    series = averages.get_series("approval").assign(mean=0.5645)
    tied = copy.copy(averages)
    vars(tied)["_series"] = {"approval": series}
    page = next(build_pages(support.replace_report_parts(averages_site.report, averages=tied)))
    assert page.context["chart_data"]["answers"][0]["mean"][-1] == 565 and f"{100 * 0.5645:.1f}" == "56.5"


def test_a_page_gives_the_age_of_its_own_newest_poll(averages_site):
    text = support.extract_text(averages_site.read_text("averages/democratic-primary/index.html"))
    assert "The newest poll in this average is 1 day old: it was published on September 21, 2027." in text
    assert "The newest poll" not in averages_site.read_text("averages/generic-ballot/index.html")


def test_the_front_page_links_to_each_average_that_exists(averages_site, open_page):
    tiles = open_page(averages_site).locator(".average-tiles li")
    assert tiles.locator("a").all_inner_texts() == [
        "Presidential approval",
        "Generic ballot",
        "Democratic primary",
    ]
    approval, _, primary = tiles.locator("b").all_inner_texts()
    assert approval == "Net −12.0" and primary.startswith("Alder 4")
    assert "As of May" in tiles.nth(1).inner_text()


def test_pages_without_polls_say_so(averages_site):
    primary, bundled = (
        support.extract_text(averages_site.read_text(f"averages/{name}/index.html"))
        for name in ("republican-primary", "generic-ballot")
    )
    assert "There are no national polls of this question" in primary
    assert "As of May 19, 2026" in bundled and "No polls of this question were read" in bundled


def test_a_candidate_and_a_period_can_be_picked_and_survive_a_reload(averages_site, open_page):
    page = open_page(averages_site, "averages/democratic-primary/")
    assert len(list_chart_labels(page)) == 3 and page.locator("#trend-chart .band").count() == 0
    page.select_option("#candidate", "Cy Cedar")
    assert (list_chart_labels(page), page.locator("#trend-chart .poll").count()) == (["Out"], 25)
    page.select_option("#candidate", "Bo Birch")
    page.click("#period [value='90']")
    page.reload()
    assert page.input_value("#candidate") == "Bo Birch"
    assert (page.locator("#trend-chart .band").count(), page.locator("#trend-chart .poll").count()) == (1, 30)
    page.focus("#trend-chart svg")
    assert "Sep 22, 2027\nBo Birch: 2" in page.inner_text("#trend-chart .tip")


def test_the_ledger_gives_reasons_and_omits_an_embargoed_poll(averages_site, open_page):
    page = open_page(averages_site, "averages/democratic-primary/")
    page.fill("[data-filters]", "dropped")
    assert page.locator("#poll-table tbody tr:visible .status small").all_inner_texts() == [
        "not a national poll: IA",
        "unreadable end date",
    ]
    ledger = pd.read_csv(averages_site.directory / "data/averages-polls.csv")
    assert json.loads(ledger.groupby("question")["answers"].last()["approval"]) == {
        "approve": 42,
        "disapprove": 54,
    }
    files = [path for path in averages_site.directory.rglob("*") if path.is_file()]
    assert [path for path in files if b"Embargoed" in path.read_bytes()] == []


def test_a_replay_shows_no_later_average(replay_site):
    table = pd.read_csv(replay_site.directory / "data/averages.csv")
    assert set(table["question"]) == {"approval", "generic_ballot"}
    assert table["date"].max() == "2016-11-07"
