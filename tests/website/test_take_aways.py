"""Charts as SVG files, PNG files, embeds and self-contained documents."""

import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from forecast.config.site import SiteSettings
from forecast.errors import InputError
from forecast.website.standalone import CHARTS, render_chart_html
from tests.website.support import MARKUP, assert_accessible, assert_shows_map_colours


def download_chart(page, toolbar, extension):
    with page.expect_download() as pending:
        toolbar.locator(f"[value={extension}]").click()
    return pending.value


def read_svg_text(path):
    return " ".join(element.text or "" for element in ElementTree.parse(path).iterfind(".//{*}text"))


@pytest.mark.parametrize(("path", "chart_count"), [("", 4), ("states/PA/", 1), ("track-record/", 1)])
def test_every_chart_downloads_as_svg_with_its_date_credit_and_labels(
    open_page, edge_case_site, path, chart_count
):
    page = open_page(edge_case_site, path)
    expect(page.locator(".chart-tools")).to_have_count(chart_count)
    for chart, toolbar in zip(page.locator(".chart").all(), page.locator(".chart-tools").all(), strict=True):
        download = download_chart(page, toolbar, "svg")
        assert download.suggested_filename.endswith("-2028-09-10.svg")
        text = read_svg_text(download.path())
        for expected in (
            chart.get_attribute("data-title"),
            "Sep 10, 2028",
            "Unskewed polls",
            "Tally & <b>Count</b>",
            MARKUP,
        ):
            assert expected in text
        assert "var(--" not in download.path().read_text()


@pytest.mark.parametrize("from_disk", [False, True])
def test_the_map_downloads_with_its_colours_chips_and_key(open_page, replay_site, from_disk):
    page = open_page(replay_site, "index.html", from_disk=from_disk)
    toolbar = page.locator("#map .chart-tools")
    assert {"ME-2", "Toss-up", "Clinton", "Replay"} <= set(
        read_svg_text(download_chart(page, toolbar, "svg").path()).split()
    )
    assert_shows_map_colours(download_chart(page, toolbar, "png").path())


@pytest.mark.parametrize("width", [360, 1280])
def test_an_embed_shows_one_chart_in_its_present_view_within_its_frame(open_page, replay_site, width):
    page = open_page(replay_site, width=width)
    page.click("#history-view [value=dem_ev]")
    page.click("#history .chart-tools [value=embed]")
    code = page.inner_text("#history code")
    page.goto(replay_site.url + "embed/")
    page.set_content(code)
    frame = page.frame_locator("iframe")
    expect(frame.locator(".embed svg")).to_contain_text("Electoral votes, with the 80% range")
    expect(frame.locator(".embed")).to_contain_text(re.compile("Nov 8, 2016.*Replay.*Two Seventy", re.DOTALL))
    expect(frame.locator("nav")).to_be_hidden()
    assert frame.locator("html").evaluate("html => html.scrollHeight") <= int(
        re.search(r'height="(\d+)', code)[1]
    )
    page.goto(replay_site.url + "?embed=map-chart")
    assert_accessible(page)


@pytest.mark.parametrize("name", CHARTS["president"])
def test_a_standalone_chart_draws_in_a_frame_without_any_request(open_page, edge_case_site, name):
    html, _ = render_chart_html(edge_case_site.report, SiteSettings(), name)
    page = open_page(edge_case_site, "embed/", has_touch=False)
    requested_urls = []
    page.on("request", lambda request: request.frame.parent_frame and requested_urls.append(request.url))
    page.evaluate(
        """(srcdoc) => document.body.append(
            Object.assign(document.createElement("iframe"), { srcdoc, width: 700, height: 700 }))""",
        html,
    )
    frame = page.frame_locator("iframe")
    expect(frame.locator(".embed svg text").first).to_be_visible()
    expect(frame.locator(".embed")).to_contain_text("Sep 10, 2028")
    for button in frame.locator(".embed .switch button").all():
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")
    assert [url for url in requested_urls if not url.startswith("data:")] == []


@pytest.mark.parametrize(
    ("name", "unit", "message"),
    [
        ("pie", "US", "map, histogram"),
        ("opinion", "ZZ", "'ZZ' is not a race"),
        ("history", "PA", "PA has no chart named 'history'. Choose one of: opinion"),
        ("map", "senate", "does not cover the office 'senate'"),
    ],
)
def test_an_unknown_chart_or_unit_is_refused(empty_site, name, unit, message):
    with pytest.raises(InputError, match=message):
        empty_site.result.render_chart(name, unit)
