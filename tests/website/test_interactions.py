"""Everything that a reader can do, by mouse and by keyboard."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from forecast.reports import formatting
from forecast.reports.formatting import format_chance, format_margin


@pytest.fixture(params=["mouse", "keyboard"])
def activate(request):
    """A function that activates a button or a link."""
    return lambda control: control.click() if request.param == "mouse" else control.press("Enter")


def read_column(page, table, number):
    return page.locator(f"#{table} tbody tr:visible > :nth-child({number})").all_inner_texts()


def test_the_map_switches_to_tiles_and_links_to_every_unit(open_page, replay_site, activate):
    page = open_page(replay_site)
    codes = "all => [...new Set(all.map((a) => a.getAttribute('href').split('/')[1]))].sort()"
    assert page.locator("#map-chart a").evaluate_all(codes) == sorted(replay_site.forecast.units)
    activate(page.locator("#map-view [value=tiles]"))
    expect(page.locator("#map-view [value=tiles]")).to_have_attribute("aria-pressed", "true")
    assert page.locator("#map-chart a").evaluate_all(codes) == sorted(replay_site.forecast.units)

    tiles = page.locator("#map-chart .shape").evaluate_all(
        """all => all.map((shape) => [shape.parentNode.ariaLabel.slice(0, 2), shape.getBBox()])
            .map(([code, box]) => [code, box.x, box.y, box.width])"""
    )
    area_per_vote = [side**2 / replay_site.forecast.units[code].ev for code, _, _, side in tiles]
    assert max(area_per_vote) == pytest.approx(min(area_per_vote), rel=1e-3)
    for (one, x, y, side), (other, u, v, size) in itertools.combinations(tiles, 2):
        assert x + side <= u or u + size <= x or y + side <= v or v + size <= y, (one, other)

    activate(page.locator("#map-chart a[href*='/ME-2/']"))
    expect(page.locator("h1")).to_have_text("Maine’s 2nd district")


def test_the_map_gives_details_on_hover_and_focus(open_page, replay_site):
    page = open_page(replay_site)
    tip = page.locator("#map-chart .tip")
    page.hover("#map-chart a[href*='/CO/']")
    expect(tip).to_contain_text(f"Clinton wins {format_chance(replay_site.forecast.units['CO'].p_dem)}")
    page.focus("#map-chart a[href*='/TX/']")
    expect(tip).to_contain_text("38 electoral votes")
    page.keyboard.press("Escape")
    expect(tip).to_be_empty()


@pytest.mark.parametrize(
    ("path", "charts"),
    [
        ("", {"histogram": "in 100", "history-chart": "(Democrat|Clinton): ", "snake": "Takes Clinton to"}),
        ("states/PA/", {"opinion-chart": "201[56]"}),
        ("track-record/", {"calibration-chart": "The Democrat won"}),
    ],
)
def test_charts_give_details_by_pointer_and_arrow_keys(open_page, replay_site, path, charts):
    page = open_page(replay_site, path)
    for name, expected in charts.items():
        chart, tip = page.locator(f"#{name} svg"), page.locator(f"#{name} .tip")
        chart.hover()
        expect(tip).to_contain_text(re.compile(expected))
        page.mouse.move(0, 0)
        expect(tip).to_be_empty()
        chart.press("Home")
        first = tip.inner_text()
        chart.press("ArrowRight")
        assert re.search(expected, first)
        assert tip.inner_text() != first


def test_a_tap_gives_details(open_page, replay_site):
    page = open_page(replay_site, width=360, has_touch=True)
    page.tap("#snake svg")
    expect(page.locator("#snake .tip")).to_contain_text("electoral vote")


def test_the_history_switches_between_its_three_views(open_page, replay_site, activate):
    page, national = open_page(replay_site), replay_site.forecast.national
    chart = page.locator("#history-chart svg")
    for view, texts in {
        "dem_ev": [f"Clinton{national.dem_ev.q50:.0f}", "ResultD 232"],
        "dem_share": [f"Forecast{format_margin(national.dem_share.mean)}", "ResultD +2.2"],
        "chance": [f"Clinton{format_chance(national.p_dem)}"],
    }.items():
        activate(page.locator(f"#history-view [value={view}]"))
        for text in texts:
            expect(chart).to_contain_text(text)


def test_the_path_to_270_follows_the_margins(open_page, replay_site):
    page = open_page(replay_site)
    ordered = replay_site.result.units.sort_values("dem_share", ascending=False)
    tipping_unit = ordered[ordered["ev"].cumsum() >= 270].iloc[0]
    page.focus("#snake svg")
    expect(page.locator("#snake .tip div").first).to_have_text(tipping_unit["name"])
    page.keyboard.press("End")
    expect(page.locator("#snake .tip")).to_contain_text(
        f"Takes Clinton to 538, or Trump to {ordered['ev'].iloc[-1]}"
    )


def test_the_state_table_sorts_filters_and_expands(open_page, replay_site, activate):
    page, units = open_page(replay_site), replay_site.result.units
    assert read_column(page, "state-table", 1)[0] == units.loc[units["tipping_point"].idxmax(), "name"]
    activate(page.get_by_role("button", name="Show all 56"))
    votes = page.locator("#state-table th", has_text="Votes")
    activate(votes.locator("button"))
    assert read_column(page, "state-table", 2) == [str(ev) for ev in sorted(units["ev"], reverse=True)]
    activate(votes.locator("button"))
    expect(votes).to_have_attribute("aria-sort", "ascending")
    assert read_column(page, "state-table", 2)[0] == "1"
    activate(page.locator("#state-table th button").first)
    for value, actual in {"in": ["Indiana"], "carol": ["North Carolina", "South Carolina"], "zz": []}.items():
        page.fill("#states .filter", value)
        assert read_column(page, "state-table", 1) == actual


def test_the_search_finds_a_state_by_name_or_code(open_page, replay_site, activate):
    page = open_page(replay_site, "method/")
    for value, code in {
        "virginia": "VA",
        " mi ": "MI",
        "me2": "ME-2",
        "Washington, D.C.": "DC",
        "hamp": "NH",
        "national": "US",
    }.items():
        page.fill("#search input", value)
        activate(page.locator("#search button"))
        page.wait_for_url(f"{replay_site.url}states/{code}/index.html")
    page.fill("#search input", "Ontario")
    page.press("#search input", "Enter")
    assert "No state" in page.locator("#search input").evaluate("input => input.validationMessage")


def test_the_ledger_is_searched_whole(open_page, replay_site, activate):
    page, ledger = open_page(replay_site, "pollsters/"), replay_site.result.polls
    page.fill(".filter", "selzer")
    activate(page.locator("#pollster-table tbody a:visible"))
    count = page.locator("#ledger-count")
    expect(count).to_contain_text(f"of {ledger['pollster'].str.contains('Selzer').sum()} rows")
    activate(page.locator("#ledger-reset"))
    page.fill("#ledger-search", "pa")
    activate(page.locator("#ledger-more"))
    row_count = (ledger["state"] == "PA").sum()
    expect(count).to_have_text(f"Showing {min(row_count, 130)} of {row_count} rows.")
    page.fill("#ledger-search", "")
    activate(page.locator("#ledger-status [value=Dropped]"))
    assert sorted(text.replace(" \n", "\n") for text in read_column(page, "ledger-table", 3)) == sorted(
        f"Dropped\n{reason}" for reason in ledger.loc[ledger["status"] == "dropped", "reason"]
    )


def test_a_places_polls_expand_and_sort(open_page, replay_site):
    page, polls = open_page(replay_site, "states/PA/"), replay_site.report.places["PA"].polls
    assert len(read_column(page, "poll-table", 1)) == 12
    page.click("#polls .more")
    page.get_by_role("button", name="Two-party margin").click()
    shares = sorted((poll.dem_share for poll in polls), reverse=True)
    assert read_column(page, "poll-table", 4) == [format_margin(share) for share in shares]


def test_opinion_is_solid_to_the_forecast_date_and_dotted_after(open_page, edge_case_site):
    page = open_page(edge_case_site, "states/PA/")
    solid, dotted = page.locator("#opinion-chart .series").evaluate_all(
        """all => all.map((line) => (
            { x: line.getBBox().x, width: line.getBBox().width, dash: getComputedStyle(line).strokeDasharray }))"""
    )
    assert (solid["dash"] == "none", dotted["dash"] == "none") == (True, False)
    assert solid["x"] + solid["width"] == pytest.approx(dotted["x"], abs=0.01)
    page.locator("#opinion-chart .poll").last.hover(force=True)
    expect(page.locator("#opinion-chart .tip")).to_contain_text("Aug 20, 2028 to Aug 24, 2028")


def test_charts_follow_the_window(open_page, replay_site):
    page = open_page(replay_site)
    page.set_viewport_size({"width": 360, "height": 800})
    page.wait_for_function("document.documentElement.scrollWidth === 360")


def test_the_browser_formats_figures_as_python_does(open_page, replay_site):
    page = open_page(replay_site, "embed/")
    values = [n / 2000 for n in range(2001)]
    functions = {
        "formatOdds": formatting.format_odds,
        "formatChance": format_chance,
        "classifyRating": formatting.classify_rating,
        "formatMargin": format_margin,
    }
    for name, function in functions.items():
        assert page.evaluate(f"all => all.map((p) => Site.format.{name}(p))", values) == list(
            map(function, values)
        )
