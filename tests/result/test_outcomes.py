"""Tables of draws, and `condition_on`."""

import numpy as np
import pandas as pd
import pytest

from forecast import InputError


def test_the_electoral_college_follows_from_the_draws(presidential):
    draws, college = presidential.draws, presidential.electoral_college
    assert list(draws) == [*presidential.units.index, "US"]
    expected = (draws.drop(columns="US") > 0.5) @ presidential.units["ev"]
    assert college["dem_ev"].tolist() == expected.tolist() == (538 - college["rep_ev"]).tolist()
    chances = {"dem": presidential.p_dem, "rep": presidential.p_rep, "tie": presidential.p_tie}
    assert college["winner"].value_counts(normalize=True).to_dict() == pytest.approx(chances)


def test_every_office_has_the_same_rows(joint):
    assert list(joint.draws) == [*joint.units.index, "US"]
    assert list(joint.senate_draws) == list(joint.senate.index)
    assert list(joint.governor_draws) == list(joint.governor.index)
    assert joint.draws["NC"].corr(joint.governor_draws["NC"]) > 0.2
    assert (joint.senate_draws > 0.5).mean().to_dict() == pytest.approx(joint.senate["p_dem"].to_dict())
    assert joint.governor_seats["dem_seats"].mean() == pytest.approx(joint.governor["p_dem"].sum())
    is_tied = joint.senate_seats["dem_seats"] == joint.senate_seats["rep_seats"]
    is_decided = is_tied & (joint.electoral_college["winner"] != "tie")
    assert is_decided.any()
    assert joint.senate_seats["winner"][is_decided].equals(joint.electoral_college["winner"][is_decided])


def test_conditioning_on_winners_matches_filtering(joint):
    given = joint.condition_on(winners={"Pennsylvania": "DEM", "oh-s1": "rep", "NC-G": "dem"})
    matches = (
        (joint.draws["PA"] > 0.5) & (joint.senate_draws["OH-S1"] < 0.5) & (joint.governor_draws["NC"] > 0.5)
    )
    assert matches.sum() > 800
    assert given.units.loc["PA", "p_dem"] == given.senate.loc["OH-S1", "p_rep"] == 1
    assert given.governor.loc["NC", "p_dem"] == 1 > given.units.loc["NC", "p_dem"]
    assert given.p_dem == pytest.approx(
        (joint.electoral_college["winner"][matches] == "dem").mean(), abs=0.05
    )
    np.testing.assert_allclose(given.draws.mean(), joint.draws[matches].mean(), atol=0.004)
    np.testing.assert_allclose(given.senate_draws.mean(), joint.senate_draws[matches].mean(), atol=0.006)


def test_conditions_accumulate_and_leave_the_result_unchanged(presidential):
    before = presidential.draws.copy()
    at_once = presidential.condition_on(winners={"PA": "dem"}, shares=pd.Series({"FL": 0.434}))
    in_turn = presidential.condition_on(shares={"FL": 0.434}).condition_on(winners={"PA": "dem"})
    pd.testing.assert_frame_equal(at_once.draws, in_turn.draws)
    pd.testing.assert_frame_equal(presidential.draws, before)
    assert at_once.units.loc["FL", ["dem_share_q025", "dem_share_q975"]].tolist() == pytest.approx(
        [0.434] * 2
    )
    assert at_once.ev_histogram[270:].sum() == pytest.approx(at_once.p_dem)
    assert list(at_once.units) == list(presidential.units)[: at_once.units.shape[1]]


def test_an_independent_wins_as_other(joint):
    assert joint.senate.loc["NE-S1", "p_other"] > 0
    given = joint.condition_on(winners={"NE-S1": "other", "VT-S1": "dem"})
    assert given.senate.loc["NE-S1", ["p_dem", "p_rep"]].tolist() == [0, 0]
    assert set(given.senate_seats[["dem_seats", "rep_seats"]].sum(axis=1)) == {99}
    with pytest.raises(InputError, match="NE-S1 must be 'other' or 'rep', not 'dem'"):
        joint.condition_on(winners={"NE-S1": "dem"})


def test_in_a_midterm_a_state_means_its_governor(midterm):
    given = midterm.condition_on(winners={"GA": "rep"})
    assert given.governor.loc["GA", "p_dem"] == 0
    assert 0 < given.senate.loc["GA-S3", "p_dem"] < midterm.senate.loc["GA-S3", "p_dem"]


def test_an_uncontested_race_takes_only_its_certain_winner(run_small):
    midterm = run_small(2018, [], polls=[], office="senate")
    given = midterm.condition_on(winners={"CA-S1": "dem"})
    pd.testing.assert_frame_equal(given.senate_draws, midterm.senate_draws)
    with pytest.raises(InputError, match="CA-S1 must be 'dem'"):
        midterm.condition_on(winners={"CA-S1": "rep"})
    with pytest.raises(InputError, match="CA-S1 is uncontested"):
        midterm.condition_on(shares={"CA-S1": 0.4})


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"winners": {"Ohoi": "dem"}}, "'Ohoi' is not a race"),
        ({"winners": {"": "dem"}}, "'' is not a race"),
        ({"winners": {"OH-S2": "dem"}}, "such as OH, OH-S1"),
        ({"winners": ["PA"]}, "as a dict"),
        ({"winners": {"PA": "dem", "pa": "rep"}}, "both 'dem' and 'rep'"),
        ({"winners": {"PA": "other"}}, "must be 'dem' or 'rep'"),
        ({"shares": {"FL": 43.4}}, "below 1, not 43.4"),
        ({"winners": {"FL": "dem"}, "shares": {"Florida": 0.43}}, "contradicts"),
    ],
)
def test_invalid_conditions_are_refused(joint, conditions, message):
    with pytest.raises(InputError, match=message):
        joint.condition_on(**conditions)


@pytest.mark.parametrize(
    "attribute",
    ["p_dem", "national", "units", "draws", "electoral_college", "ev_histogram", "scenarios", "matchups"],
)
def test_a_presidential_attribute_in_a_midterm_names_the_alternatives(midterm, attribute):
    with pytest.raises(InputError, match=f"`{attribute}` needs a presidential election.*`senate`"):
        getattr(midterm, attribute)


@pytest.mark.parametrize("attribute", ["senate", "senate_draws", "governor", "governor_seats"])
def test_an_office_outside_the_run_names_the_option(presidential, attribute):
    with pytest.raises(InputError, match="Run with office="):
        getattr(presidential, attribute)
