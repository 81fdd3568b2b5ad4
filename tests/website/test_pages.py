"""Every kind of page, in a browser, as readers get it."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from forecast.reports.formatting import format_chance
from tests.website.support import MARKUP, PAGES, assert_accessible, assert_rendered


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
def test_every_page_fits_and_is_accessible(open_page, replay_site, width, scheme):
    page = open_page(replay_site, width=width, color_scheme=scheme)
    for path in PAGES:
        page.goto(replay_site.url + path)
        assert_rendered(page)
        assert_accessible(page)


def test_the_themes_differ(open_page, replay_site):
    page = open_page(replay_site, "embed/")
    background = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)"
    assert min(page.evaluate(background)) > 240
    page.emulate_media(color_scheme="dark")
    assert max(page.evaluate(background)) < 40


@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (1280, "dark")])
def test_any_publishers_colours_stay_accessible(open_page, edge_case_site, width, scheme):
    page = open_page(edge_case_site, "#dem=PA", width=width, color_scheme=scheme, now="2028-09-20T12:00:00Z")
    expect(page.locator("#what-if-basis")).to_contain_text("that agree")
    page.click("#map-view [value=tiles]")
    assert_rendered(page)
    assert_accessible(page)


def test_pages_make_sense_with_no_polls_and_no_nominees(open_page, empty_site):
    page = open_page(empty_site, width=360, now="2027-01-02T18:00:00Z")
    expect(page.locator("h1")).to_have_text(
        re.compile(r"Before any polls, a toss-up: the \w+ .*wins? 5\d in 100")
    )
    expect(page.locator("#basis")).to_be_in_viewport(ratio=1)
    expect(page.locator("#movement")).to_have_count(0)
    assert_accessible(page)
    for path in PAGES:
        page.goto(empty_site.url + path)
        expect(page.locator(".tag")).to_have_text(["Prior only", "Nominees unknown"])
        assert_rendered(page)
    page.goto(empty_site.url + "states/PA/")
    expect(page.locator("#opinion header")).not_to_contain_text("solid line")
    expect(page.locator("main")).to_contain_text("No public polls of Pennsylvania count yet")
    expect(page.locator("#blend")).to_contain_text("With no polls, the forecast is the prior")


def test_outside_text_stays_text(open_page, edge_case_site):
    page = open_page(edge_case_site, width=360)
    for path in PAGES:
        page.goto(edge_case_site.url + path)
        for chart in page.locator(".chart svg[tabindex]").all():
            chart.press("ArrowLeft")
        assert ("<b>Count</b>" if path == "embed/" else MARKUP) in page.inner_text("body")
        assert page.locator("img, a[href^='javascript' i], .brand b").count() == 0
        assert page.evaluate("window.injected") is None
        assert_rendered(page)


def test_headline_and_tables_need_no_javascript(open_page, replay_site):
    page = open_page(replay_site, java_script_enabled=False)
    assert f"Hillary Clinton wins {format_chance(replay_site.result.p_dem)}" in page.inner_text("h1")
    assert page.locator(".dots i:visible").count() == 100
    assert page.locator("#state-table tbody tr:visible").count() == 56
    assert page.locator("button:visible, input:visible").count() == 0
    page.goto(replay_site.url + "states/PA/")
    assert page.locator("#poll-table tbody tr:visible").count() == len(replay_site.report.places["PA"].polls)
    page.goto(replay_site.url + "polls/")
    assert page.locator("#ledger-table tbody tr:visible").count() == 30


def test_the_site_works_from_disk(open_page, replay_site):
    page = open_page(replay_site, "index.html", from_disk=True)
    assert_rendered(page)
    page.click("#picker [value=FL]")
    expect(page.locator("#what-if-basis")).to_contain_text("that agree")
    page.click("#map-chart a[href*='/CO/']")
    expect(page.locator("h1")).to_have_text("Colorado")
    expect(page.locator("#opinion-chart .poll")).to_have_count(replay_site.forecast.units["CO"].polls_used)


@pytest.mark.parametrize(
    ("now", "warning"),
    [
        ("2028-09-10T12:00:00Z", None),
        ("2028-09-12T03:59:00Z", None),  # Still the 11th in the east of the US.
        ("2028-09-12T04:01:00Z", "This forecast is 2 days old"),
        ("2028-11-20T12:00:00Z", "The election was held on Nov 7, 2028"),
    ],
)
def test_s3_a_live_forecast_warns_of_its_age(open_page, edge_case_site, now, warning):
    page = open_page(edge_case_site, "embed/", now=now, timezone_id="Asia/Tokyo")
    for path in ("embed/", "states/PA/"):
        page.goto(edge_case_site.url + path)
        if warning:
            expect(page.get_by_role("alert")).to_contain_text(warning)
        else:
            expect(page.locator("#stale")).to_be_hidden()


@pytest.mark.parametrize("width", [360, 1280])
def test_the_card_fits_its_frame_even_with_every_warning(open_page, empty_site, width):
    page = open_page(empty_site, "downloads/", width=width, now="2027-03-01T12:00:00Z")
    card = page.frame_locator(".card-frame")
    expect(card.get_by_role("alert")).to_contain_text("58 days old")
    assert card.locator("html").evaluate("html => html.scrollHeight") <= 400
    expect(page.locator("#embed-code")).to_contain_text(f'src="{empty_site.url}embed/index.html"')


def test_a_replay_says_so_and_shows_the_result(open_page, replay_site):
    page = open_page(replay_site)
    expect(page.locator(".tag")).to_have_text(["Replay"])
    expect(page.locator("#stale")).to_have_count(0)
    expect(page.locator("#result")).to_contain_text("Trump won, carrying states and districts worth 306")
    expect(page.locator("#history header")).to_contain_text("Reconstructed")


def test_the_history_breaks_at_a_gap_and_shades_only_reconstructed_days(open_page, edge_case_site):
    page = open_page(edge_case_site)
    expect(page.locator("#history-chart .dem .series")).to_have_count(2)
    chart, tip = page.locator("#history-chart svg"), page.locator("#history-chart .tip")
    chart.press("End")
    expect(tip).not_to_contain_text("Reconstructed")
    chart.press("Home")
    expect(tip).to_contain_text("Reconstructed")
    assert page.locator(".rebuilt").bounding_box()["width"] < 0.9 * chart.bounding_box()["width"]


def test_colour_is_not_the_only_cue(open_page, replay_site):
    page = open_page(replay_site)
    corners = [
        page.locator(f".dots .{p}").first.evaluate("e => getComputedStyle(e).borderRadius")
        for p in ("dem", "rep")
    ]
    assert corners[0] != corners[1]
    republican = {c for c, unit in replay_site.forecast.units.items() if unit.p_dem < 0.405 and "-" not in c}
    striped = page.locator("#map-chart a:has(.stripes)").evaluate_all(
        "all => all.map((a) => a.ariaLabel.slice(0, 2))"
    )
    assert set(striped) == republican
    assert all(re.match("[DR] ", pill) for pill in page.locator(".pill").all_text_contents())


def test_a_phone_shows_ranges_weights_and_separate_menu_links(open_page, replay_site):
    page = open_page(replay_site, "pollsters/", width=320)
    expect(page.locator("#pollster-table tbody tr").first.get_by_text(re.compile(r"\d to "))).to_be_visible()
    assert page.locator("#pollster-table .range small").first.bounding_box()["width"] > 60
    boxes = [link.bounding_box() for link in page.locator("nav a").all()]
    gaps = [
        right["x"] - left["x"] - left["width"]
        for left, right in itertools.pairwise(boxes)
        if left["y"] == right["y"]
    ]
    assert min(gaps) >= 12
    page.goto(replay_site.url + "states/PA/")
    weight = page.locator("#poll-table tbody tr").first.locator("td").last
    expect(weight).to_be_visible()
    expect(weight).to_have_text(f"{replay_site.report.places['PA'].polls[0].weight:.2f}")


def test_print_uses_the_light_theme_without_controls_and_lists_every_state(open_page, replay_site):
    page = open_page(replay_site, color_scheme="dark")
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(28, 30, 33)"
    assert page.locator("nav:visible, .chart-tools:visible, .filter:visible, .more:visible").count() == 0
    assert page.locator("#state-table tbody tr:visible").count() == 56
