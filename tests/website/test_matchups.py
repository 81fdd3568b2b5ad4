"""Match-ups before there are nominees, and a change of nominee."""

import datetime as dt
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from forecast.reports.formatting import format_chance, format_odds
from tests.website.support import assert_accessible, assert_rendered, run_on_date

ADAMS, BAKER, YOUNG, ZANE = "Ann Adams", "Bo O'Baker", "Yan Young", "Zoe Zane"
PUBLISHED_FIGURES = {(ADAMS, ZANE): (49, 41), (BAKER, ZANE): (38, 47), (ADAMS, YOUNG): (45, 44)}


def build_polls(first_date, figures):
    """Return a national poll a week for six weeks, each with a question for every pair in `figures`."""
    dates = pd.date_range(first_date, periods=6, freq="7D")
    return pd.DataFrame(
        [
            ("US", f"Firm {index}", date, date + dt.timedelta(days=2), *pair, *shares, 1000)
            for index, date in enumerate(dates)
            for pair, shares in figures.items()
        ],
        columns="state pollster start_date end_date dem_candidate rep_candidate dem rep sample_size".split(),  # noqa: SIM905
    )


@pytest.fixture(scope="module")
def open_race_site(build_site):
    options = {"cycle": 2028, "simulations": 10_000, "polls": build_polls("2026-11-10", PUBLISHED_FIGURES)}
    return build_site("open-race", lambda out: run_on_date("2027-01-02", out=out, **options))


@pytest.fixture(scope="module")
def new_nominee_site(build_site):
    """The day on which Baker replaces Adams."""
    nominees = [
        {"party": "dem", "name": ADAMS, "date": "2028-06-01"},
        {"party": "rep", "name": ZANE, "date": "2028-06-01"},
        {"party": "dem", "name": BAKER, "date": "2028-07-21"},
    ]
    polls = build_polls("2028-06-05", PUBLISHED_FIGURES)
    options = {"cycle": 2028, "simulations": 10_000, "polls": polls, "nominees": nominees}
    return build_site("new-nominee", lambda out: run_on_date("2028-07-21", out=out, **options))


def test_a_poll_is_listed_with_each_matchups_candidates_and_published_figures(open_page, open_race_site):
    page = open_page(open_race_site, "states/US/")
    rows = page.locator("#poll-table tbody tr", has_text="Firm 5")
    assert {
        (row.locator("small").inner_text().split(" · ")[0], row.locator("td").nth(1).inner_text())
        for row in rows.all()
    } == {("Adams v. Zane", "49–41"), ("O'Baker v. Zane", "38–47"), ("Adams v. Young", "45–44")}


def test_a_reader_picks_a_pair_sees_its_map_and_shares_the_link(open_page, open_race_site):
    page = open_page(
        open_race_site, "matchups/", width=320, permissions=["clipboard-read", "clipboard-write"]
    )
    assert_rendered(page)
    assert_accessible(page)
    matchups = {(matchup.dem, matchup.rep): matchup for matchup in open_race_site.report.matchups}
    assert set(matchups) == set(PUBLISHED_FIGURES)
    assert matchups[ADAMS, ZANE].p_dem > matchups[BAKER, ZANE].p_dem + 0.02

    def assert_pair_shown(page, pair):
        matchup = matchups[pair]
        expect(page.locator("#matchup-odds b")).to_have_text(
            [format_odds(matchup.p_dem), format_odds(matchup.p_rep)]
        )
        assert (page.input_value("#matchup-dem"), page.input_value("#matchup-rep")) == pair
        p_dem = round(matchup.units["PA"].p_dem, 4)
        label = page.locator("#matchup-map a[aria-label^='PA']").get_attribute("aria-label")
        assert format_chance(max(p_dem, 1 - p_dem)) in label

    for pair in matchups:
        page.get_by_role("link", name=f"of {pair[0]} against {pair[1]}").click()
        assert_pair_shown(page, pair)
    page.select_option("#matchup-dem", BAKER)
    assert_pair_shown(page, (BAKER, ZANE))
    page.click("#matchup-share")
    expect(page.locator("#matchup-shared")).to_have_text("Copied.")
    url = page.evaluate("navigator.clipboard.readText()")

    shared_page = open_page(open_race_site, url.removeprefix(open_race_site.url))
    assert_pair_shown(shared_page, (BAKER, ZANE))
    shared_page.click("#matchup-polls")
    expect(shared_page.locator("#ledger-count")).to_have_text("Showing 6 of 6 rows.")


def test_a_link_to_a_pair_without_polls_says_which_pair_is_shown(open_page, open_race_site):
    page = open_page(open_race_site, "matchups/#dem=Ann+Adams&rep=Nobody")
    expect(page.locator("#matchup-summary")).to_contain_text("No poll counts for the pair in this link")


def test_across_a_change_of_nominee_each_chance_goes_with_its_candidate(open_page, new_nominee_site):
    page, (*_, yesterday, today) = open_page(new_nominee_site), new_nominee_site.report.history.days
    forecast = new_nominee_site.forecast
    previous_chance = forecast.national.p_dem - forecast.movement.total.p_dem
    assert previous_chance == pytest.approx(yesterday.p_dem, abs=0.02)
    expect(page.locator("#movement .finding")).to_have_text(
        f"Adams had {format_chance(previous_chance)} against Zane. "
        f"Now O'Baker has {format_chance(today.p_dem)} against Zane."
    )


def test_the_history_starts_on_the_current_matchup_and_names_each_days_candidates(
    open_page, new_nominee_site
):
    page = open_page(new_nominee_site)
    chart, tip = page.locator("#history-chart svg"), page.locator("#history-chart .tip")
    expect(chart).to_have_attribute("aria-label", re.compile("from Jul 21, 2028 to"))
    page.click("#history-range [value=all]")
    chart.press("End")
    expect(tip).to_contain_text("O'Baker: ")
    chart.press("ArrowLeft")
    expect(tip).to_contain_text(re.compile("Jul 20, 2028Adams: .*Zane: "))
