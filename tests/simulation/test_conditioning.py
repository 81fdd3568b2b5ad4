"""Conditioning on winners and shares, against filtered unconditional draws."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit

from forecast.elections.geography import Geography
from forecast.elections.results import (
    compute_dem_shares,
    get_electoral_votes,
    load_results,
    load_results_before,
)
from forecast.errors import InputError
from forecast.simulation.conditioning import condition_draws
from forecast.simulation.draws import Simulator

GEOGRAPHY = Geography.from_latest(load_results_before(2016))
RACES = GEOGRAPHY.races
SIMULATOR = Simulator(RACES, GEOGRAPHY, get_electoral_votes(2016).to_numpy(), 1, 10_000, 5.0)
# A forecast of 2016 that expects the result of 2012.
MEAN, COV = GEOGRAPHY.logit_share, 0.08**2 + 0.1**2 * np.eye(len(GEOGRAPHY.votes))
SHARES_2016 = compute_dem_shares(load_results()).loc[2016].to_dict()
WINNERS_2016 = {unit: "dem" if SHARES_2016[unit] > 0.5 else "rep" for unit in RACES.units}


@pytest.fixture(scope="module", params=[5.0, None], ids=["Student-t", "normal"])
def unconditional(request):
    simulator = replace(SIMULATOR, tail_df=request.param)
    return simulator, replace(simulator, seed=2, count=400_000).draw_elections(MEAN, COV)


@pytest.mark.parametrize(
    ("winners", "shares"),
    [
        ({"PA": "rep"}, {}),
        ({"FL": "rep", "NC": "rep", "OH": "rep", "VA": "dem", "CA": "dem", "TX": "rep"}, {}),
        ({"US": "dem", "ME": "dem", "ME-2": "rep", "NE": "rep"}, {}),
        ({"US": "rep"}, {}),
        ({}, {"FL": 0.45}),
        ({"PA": "dem"}, {"US": 0.5}),
    ],
)
def test_the_draws_match_brute_force(unconditional, winners, shares):
    simulator, draws = unconditional
    matches = [(draws.get_shares(key) > 0.5) == (winner == "dem") for key, winner in winners.items()]
    matches += [np.abs(draws.get_shares(key) - share) < 0.002 for key, share in shares.items()]
    expected = draws.shares[:, np.all(matches, axis=0)]
    assert expected.shape[1] > 3000

    actual = condition_draws(simulator, MEAN, COV, winners, shares).shares
    unknown = [index for index, place in enumerate(RACES.places) if place not in shares]
    actual, expected = (np.quantile(rows[unknown], [0.1, 0.5, 0.9], axis=1) for rows in (actual, expected))
    assert np.abs((actual - expected) / (expected[2] - expected[0])).max() < 0.06


def test_a_surprising_share_widens_the_other_races_only_under_heavy_tails():
    def compute_sd(tail_df, error):
        share = expit(MEAN[RACES.free_units.index("FL")] + error * 0.128)
        draws = condition_draws(replace(SIMULATOR, tail_df=tail_df), MEAN, COV, shares={"FL": share})
        return logit(draws.get_shares("OH")).std()

    # With v degrees of freedom, an error of z sd multiplies the variance by 1 + z^2 / (v - 2).
    assert compute_sd(5.0, 3) / compute_sd(5.0, 0) == pytest.approx(2, rel=0.01)
    assert compute_sd(None, 3) / compute_sd(None, 0) == pytest.approx(1, rel=0.01)


def test_the_calls_of_2016_turn_the_forecast_and_end_at_the_result():
    by_margin = sorted(RACES.units, key=lambda unit: -abs(SHARES_2016[unit] - 0.5))
    assert by_margin[-4:] == ["WI", "PA", "NH", "MI"]
    p_dem = []
    for call_count in (0, 52, 53, 56):
        draws = condition_draws(SIMULATOR, MEAN, COV, {u: WINNERS_2016[u] for u in by_margin[:call_count]})
        p_dem.append(np.mean(draws.dem_ev >= 270))
        assert len(np.unique(draws.get_shares("FL"))) > SIMULATOR.count / 3
    assert p_dem[0] > 0.7
    assert p_dem[0] > p_dem[1] > p_dem[2] == 0
    assert set(draws.dem_ev) == {232}


def test_certified_shares_are_accepted_although_turnout_changed():
    draws = condition_draws(SIMULATOR, MEAN, COV, WINNERS_2016, SHARES_2016)
    expected = [SHARES_2016[place] for place in RACES.places]
    np.testing.assert_allclose(draws.shares.T, np.tile(expected, (SIMULATOR.count, 1)), atol=1e-6)


@settings(max_examples=15)
@given(st.dictionaries(st.sampled_from(RACES.free_units), st.sampled_from(["dem", "rep"]), min_size=1))
def test_every_draw_has_the_given_winners_in_any_order(winners):
    simulator = replace(SIMULATOR, count=500)
    draws = condition_draws(simulator, MEAN, COV, winners)
    for unit, winner in winners.items():
        assert set(draws.get_shares(unit) > 0.5) == {winner == "dem"}
    reordered = condition_draws(simulator, MEAN, COV, dict(reversed(winners.items())))
    assert np.array_equal(draws.shares, reordered.shares)


def test_no_conditions_give_the_forecast_itself():
    assert np.array_equal(
        condition_draws(SIMULATOR, MEAN, COV).shares, SIMULATOR.draw_elections(MEAN, COV).shares
    )


@pytest.mark.parametrize(
    ("winners", "shares", "message"),
    [
        ({"XX": "dem"}, {}, "'XX' is not a race"),
        ({"PA": "green"}, {}, "must be 'dem' or 'rep', not 'green'"),
        ({}, {"PA": 51.2}, "below 1, not 51.2"),
        ({}, {"PA": float("nan")}, "not nan"),
        ({}, {"PA": "0.5"}, "not '0.5'"),
        ({"PA": "dem"}, {"PA": 0.49}, "0.49 contradicts the winner 'dem'"),
        ({"ME": "rep", "ME-1": "dem", "ME-2": "dem"}, {}, "ME contradicts those of ME-1, ME-2"),
        ({}, {"ME": 0.6, "ME-1": 0.55, "ME-2": 0.45}, "ME contradicts"),
        (dict.fromkeys(RACES.free_units, "rep") | {"US": "dem"}, {}, "US contradicts"),
    ],
)
def test_invalid_conditions_are_refused(winners, shares, message):
    with pytest.raises(InputError, match=message):
        condition_draws(SIMULATOR, MEAN, COV, winners, shares)
