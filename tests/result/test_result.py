"""The tables and methods of `Result`."""

import datetime as dt
import pickle

import pandas as pd
import pytest

from forecast import InputError
from forecast.reports.formatting import format_chance
from tests.result.conftest import build_polls
from tests.website import support


def test_units_and_scenarios_keep_their_documented_columns(presidential):
    quantiles = [f"dem_share_{name}" for name in ("q025", "q10", "q50", "q90", "q975")]
    others = ["prior_share", "poll_weight", "polls_used", "tipping_point", "voter_power"]
    assert list(presidential.units) == ["name", "ev", "p_dem", "dem_share", *quantiles, *others]
    assert presidential.scenarios.loc["none", "p_dem"] == presidential.p_dem
    assert presidential.scenarios.loc["none", "dem_ev"] == presidential.national.dem_ev.mean


def test_polls_have_an_adjusted_share_and_a_residual(presidential):
    polls = presidential.polls
    assert polls["adjusted"].between(0.48, 0.56).all()
    assert polls["residual"].notna().all()
    # The third pollster gives the Democrat two points more than the first.
    removed = (
        (polls["dem"] / (polls["dem"] + polls["rep"]) - polls["adjusted"]).groupby(polls["pollster"]).mean()
    )
    assert removed["Pollster 2"] > removed["Pollster 0"]


def test_matchups_has_a_row_for_each_polled_pair(run_small):
    polls = build_polls(2027, [("president", "US")]).assign(rep_candidate="Republican A")
    polls = pd.concat(
        [polls.assign(dem_candidate="Democrat Alpha"), polls.assign(dem_candidate="Democrat Beta", dem=42)]
    )
    polls[["start_date", "end_date"]] -= dt.timedelta(days=730)
    matchups = run_small(2028, [], polls=polls, as_of="2025-11-01").matchups.droplevel("rep")
    assert matchups["polls_used"].to_dict() == {"Democrat Alpha": 8, "Democrat Beta": 8}
    assert matchups.loc["Democrat Alpha", "dem_share"] > matchups.loc["Democrat Beta", "dem_share"]


def test_history_has_every_office(midterm):
    assert midterm.history["senate_p_dem"].iloc[-1] == pytest.approx(
        (midterm.senate_seats["winner"] == "dem").mean()
    )
    assert midterm.history["governor_dem_seats"].iloc[-1] == pytest.approx(
        midterm.governor["p_dem"].sum(), abs=0.01
    )


def test_the_causes_of_a_change_sum_to_the_difference_between_two_runs(presidential, run_small):
    earlier = run_small(2016, [("president", "PA"), ("president", "US")], as_of="2016-10-10")
    change = presidential.explain_change(since="2016-10-10", unit="Pennsylvania")
    expected = (
        presidential.units.loc["PA", ["p_dem", "dem_share"]] - earlier.units.loc["PA", ["p_dem", "dem_share"]]
    )
    assert change[["p_dem", "dem_share"]].sum().to_dict() == pytest.approx(expected.to_dict(), abs=1e-3)
    assert change.loc["new_polls", "polls"] == 10
    assert change.loc["new_polls", "dem_share"] > 0
    assert presidential.explain_change().attrs["since"] == dt.date(2016, 10, 21)


def test_a_change_is_explained_for_an_office_and_for_a_governor(midterm, run_small):
    earlier = run_small(2022, [("senate", "GA"), ("governor", "GA")], as_of="2022-10-10")
    seats = [result.senate_seats["dem_seats"].mean() for result in (earlier, midterm)]
    by_office, by_race = (midterm.explain_change("2022-10-10", unit) for unit in ("Senate", "GA"))
    assert by_office["dem_seats"].sum() == pytest.approx(seats[1] - seats[0], abs=1e-3)
    expected = midterm.governor.loc["GA", "dem_share"] - earlier.governor.loc["GA", "dem_share"]
    assert by_race["dem_share"].sum() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"since": "last week"}, "since must be a date"),
        ({"since": "2016-10-28"}, "the day before 2016-10-28"),
        ({"unit": "XX"}, "'XX' is not a race"),
        ({"unit": "senate"}, "does not cover the office 'senate'"),
    ],
)
def test_an_invalid_change_is_refused(presidential, arguments, message):
    with pytest.raises(InputError, match=message):
        presidential.explain_change(**arguments)


def test_results_survive_pickling_without_their_cached_tables(joint):
    given = joint.condition_on(winners={"PA": "rep"})
    for result in (joint, given):
        expected = result.draws, result.senate
        restored = pickle.loads(pickle.dumps(result))
        assert "draws" not in vars(restored)
        pd.testing.assert_frame_equal(restored.draws, expected[0])
        pd.testing.assert_frame_equal(restored.senate, expected[1])
    assert restored.p_dem == given.p_dem


def test_a_result_displays_each_office_and_its_conditions(joint, midterm):
    for text in (repr(joint), joint._repr_html_()):
        assert all(part in text for part in ("2024-10-28", "Senate", "Governors", format_chance(joint.p_dem)))
    assert "President" not in repr(midterm)
    assert "given PA rep, FL 0.45" in repr(joint.condition_on(winners={"PA": "rep"}, shares={"FL": 0.45}))


@pytest.fixture(scope="module")
def notebook_page():
    with support.launch_chromium() as browser:
        if not browser:
            pytest.skip("needs Chromium: install it, or run `playwright install --with-deps chromium`")
        yield browser.new_page()


@pytest.mark.parametrize(
    ("result_name", "name", "unit", "expected_text"),
    [
        ("presidential", "opinion", "Pennsylvania", "Pennsylvania: how opinion has moved"),
        ("presidential", "map", None, "2016 presidential forecast"),
        ("joint", "map", "senate", "2024 Senate forecast"),
        ("joint", "histogram", "governor", "Races won by Democrats"),
        ("joint", "opinion", "OH-S1", "Ohio Senate: how opinion has moved"),
        ("midterm", "histogram", None, "Seats in the Democratic caucus"),
        ("midterm", "history", "senate", "Chance of control"),
        ("midterm", "history", "GA", "Georgia governor"),
    ],
)
def test_a_chart_draws_whole_in_a_notebooks_frame(
    request, notebook_page, result_name, name, unit, expected_text
):
    chart = pickle.loads(pickle.dumps(request.getfixturevalue(result_name).render_chart(name, unit)))
    assert len(repr(chart)) < 50
    notebook_page.set_content(chart._repr_html_())
    frame = notebook_page.frame_locator("iframe")
    frame.locator(".embed svg text").first.wait_for()
    assert expected_text in frame.locator(".embed").text_content()
    assert frame.locator("html").evaluate("(html) => html.scrollHeight") == chart.height
    assert notebook_page.page_errors() == []
