from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import kurtosis

from forecast.core import build_simulator, compute_forecast
from forecast.elections.races import build_presidential_races
from forecast.elections.results import compute_dem_shares, get_electoral_votes, load_results
from forecast.simulation.draws import Draws
from forecast.simulation.electoral_college import compute_tipping_points, compute_voter_power
from forecast.simulation.summaries import summarize_draws
from tests.support.inputs import build_inputs_without_polls, load_2016_eve_inputs

RACES = build_presidential_races()


@pytest.mark.parametrize(
    ("year", "state", "dem_ev"),
    [(2000, "FL", 267), (2004, "OH", 252), (2008, "CO", 365), (2020, "WI", 306), (2024, "PA", 226)],
)
def test_real_elections_have_their_known_tipping_points(year, state, dem_ev):
    shares = compute_dem_shares(load_results()).loc[year].to_numpy(np.float32)[:, None]
    draws = Draws(RACES, shares, get_electoral_votes(year).to_numpy())
    assert draws.dem_ev == [dem_ev]
    assert RACES.units[compute_tipping_points(draws).argmax()] == state


def test_tipping_points_cover_every_draw_but_ties():
    forecast = load_2016_eve_inputs()
    tipping = compute_tipping_points(forecast.draws)
    power = dict(zip(RACES.units, compute_voter_power(tipping, forecast.inputs.geography), strict=True))
    assert tipping.sum() == pytest.approx(1 - forecast.summary.p_tie)
    assert forecast.inputs.geography.weights[-1] @ [
        power[unit] for unit in RACES.free_units
    ] == pytest.approx(1)
    assert power["NH"] > 1 > power["CA"]


def test_heavy_tails_are_shared_and_keep_the_variance():
    simulator = build_simulator(build_inputs_without_polls(simulations=200_000))
    shares = simulator.draw_elections(
        np.zeros(len(RACES.free_units)), 0.01**2 * np.eye(len(RACES.free_units))
    ).shares
    ohio, utah = (4 * (shares[RACES.places.index(unit)] - 0.5) for unit in ("OH", "UT"))
    assert ohio.std() == pytest.approx(0.01, rel=0.015)
    assert kurtosis(ohio) > 1
    assert np.corrcoef(np.abs(ohio), np.abs(utah))[0, 1] > 0.1


def test_the_seed_decides_the_draws():
    first, again, other = (
        compute_forecast(build_inputs_without_polls(seed=seed)).draws.dem_ev for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("shift", [-0.1, -0.05, 0, 0.03])
def test_stratified_draws_agree_with_a_million_independent_ones(shift):
    fit = load_2016_eve_inputs()
    simulator = replace(fit.simulator, count=1_000_000)
    moments = fit.posterior.mean + shift, fit.posterior.cov
    stratified = summarize_draws(simulator.draw_stratified(*moments))
    expected = summarize_draws(simulator.draw_elections(*moments))
    # Three standard errors of 40,000 draws, and four of a million.
    assert stratified.p_dem == pytest.approx(expected.p_dem, abs=0.0075)
    free_rows = simulator.races.get_indices(simulator.races.free_units)
    assert stratified.place_p_dem[free_rows] == pytest.approx(expected.place_p_dem[free_rows], abs=0.002)
    assert stratified.place_p_dem == pytest.approx(expected.place_p_dem, abs=0.016)
    assert stratified.place_share == pytest.approx(expected.place_share, abs=2e-4)
