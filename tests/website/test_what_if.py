"""The what-if tool, against the same computation in Python."""

import numpy as np
import pytest
from playwright.sync_api import expect

from forecast.elections.states import UNIT_TABLE
from forecast.reports.formatting import format_odds
from tests.website.support import compute_conditional_odds

UNITS = list(UNIT_TABLE.index)


def assert_odds_shown(page, site, picks, shift=0):
    expected, _ = compute_conditional_odds(site, picks, shift)
    expect(page.locator("#what-if-basis")).to_contain_text(f"{expected['matching']:,}")
    expect(page.locator("#what-if-odds b")).to_have_text(
        [format_odds(expected[p]) for p in ("p_dem", "p_rep")]
    )


@pytest.mark.parametrize("name", ["replay_site", "edge_case_site"])
def test_conditional_odds_equal_pythons(open_page, request, name):
    site, random = request.getfixturevalue(name), np.random.default_rng(1)
    page = open_page(site, "#shift=1")
    expect(page.locator("#what-if-basis")).to_contain_text("From all")
    compute = "([picks, shift]) => Site.computeConditionalOdds(Site.draws, Site.data.units, picks, shift)"
    for shift in (-10, -3, 0, 1, 10):
        draw = site.result.draws.iloc[random.integers(1000)] + shift / 200
        picks = {str(code): "dem" if draw[code] > 0.5 else "rep" for code in random.choice(UNITS, 8)}
        expected, units = compute_conditional_odds(site, picks, shift)
        actual = page.evaluate(compute, [picks, shift])
        assert {key: actual[key] for key in expected} == pytest.approx(expected)
        assert actual["units"] == pytest.approx(units)

    unconditional = page.evaluate(compute, [{}, 0])  # S1: these are the headline's own draws.
    assert (unconditional["p_dem"], unconditional["p_tie"]) == pytest.approx(
        (site.result.p_dem, site.result.p_tie), abs=1e-6
    )


def test_picks_by_mouse_and_keyboard_make_an_address_to_share(open_page, replay_site):
    page = open_page(replay_site, permissions=["clipboard-read", "clipboard-write"])
    assert page.evaluate("Site.draws") is None
    page.click("#picker [value=FL]")
    assert_odds_shown(page, replay_site, {"FL": "dem"})
    page.press("#picker [value=FL]", "Enter")
    page.press("#picker [value=ME-2]", "Space")
    page.press("#miss", "ArrowRight")
    page.press("#miss", "ArrowRight")
    assert_odds_shown(page, replay_site, {"FL": "rep", "ME-2": "dem"}, -2)
    expect(page.locator("#miss-text")).to_have_text("2 points toward Trump")
    page.click("#what-if-share")
    expect(page.locator("#what-if-shared")).to_have_text("Copied.")
    address = page.evaluate("navigator.clipboard.readText()")
    assert address == f"{replay_site.url}#dem=ME-2&rep=FL&shift=-2"

    shared = open_page(replay_site, address.removeprefix(replay_site.url))
    assert_odds_shown(shared, replay_site, {"FL": "rep", "ME-2": "dem"}, -2)
    expect(shared.locator("#picker")).to_be_in_viewport()
    shared.click("#picker [value=FL]")
    shared.click("#miss", position={"x": 2, "y": 16})
    assert_odds_shown(shared, replay_site, {"ME-2": "dem"}, 10)
    shared.press("#what-if-reset", "Enter")
    expect(shared.locator("#what-if-odds b").first).to_have_text(format_odds(replay_site.result.p_dem))
    expect(shared.locator("#picker [data-pick]")).to_have_count(0)


def test_too_few_matching_draws_give_no_odds(open_page, replay_site):
    page = open_page(replay_site, "#dem=WY&rep=CA")
    expect(page.locator("#what-if-basis")).to_contain_text("too few to give odds")
    expect(page.locator("#what-if-odds b")).to_have_text(["?", "?"])
    page.get_by_role("button", name="Clear California").click()
    page.get_by_role("button", name="Clear Wyoming").click()
    expect(page.locator("#what-if-basis")).to_contain_text("Nothing is picked")
    expect(page.locator("#picker [value=WY]")).to_be_focused()


def test_a_malformed_url_keeps_its_valid_picks(open_page, replay_site):
    page = open_page(replay_site, "#dem=pa,XX,__proto__,<b>&rep=&shift=lots")
    assert_odds_shown(page, replay_site, {"PA": "dem"})


def test_a_failed_download_is_reported_and_retried(open_page, replay_site):
    page = open_page(replay_site)
    page.route("**/draws.js*", lambda route: route.abort(), times=1)
    page.click("#picker [value=OH]")
    expect(page.locator("#what-if-basis")).to_contain_text("could not be loaded")
    page.errors.remove("Failed to load resource: net::ERR_FAILED")
    expect(page.locator("#picker [data-pick]")).to_have_count(0)
    assert "OH" not in page.url
    page.click("#picker [value=OH]")
    assert_odds_shown(page, replay_site, {"OH": "dem"})
