"""Real, small fits."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom, norm

from forecast import core
from forecast.config.settings import Settings
from forecast.config.stan import StanSettings
from forecast.core import compute_forecast
from forecast.evaluation.synthetic import simulate_campaign
from forecast.inference.kalman.engine import fit_kalman_posterior
from forecast.inference.stan import program_data
from forecast.inference.stan.agreement import find_disagreements
from forecast.inference.stan.engine import fit_stan_posterior
from tests.inference.stan.support import CONTRAST, NATION, SPLIT_STATE, build_small_model, replace_polls

SHORT_SETTINGS = StanSettings(chains=2, draws=400)
RANDOM = np.random.default_rng(3)
DENSE_MODEL = build_small_model(RANDOM.integers(6, size=80), RANDOM.integers(40, size=80))
MODELS = {
    "several polls a day": DENSE_MODEL,
    "no polls": build_small_model([], [], pollster_count=0),
    "effects but no polls": build_small_model([], []),
    "one poll": build_small_model([2], [30]),
    "election day only": build_small_model([0, 0, NATION], [0, 0, 0]),
    "aggregates only": build_small_model([NATION, SPLIT_STATE, NATION], [10, 200, 90]),
    "1,400 days": build_small_model([0, 0, 3, NATION, NATION, 2], [1400, 700, 1399, 1000, 1, 0]),
    "contrasts, which observe only effects": build_small_model(
        [CONTRAST, CONTRAST, 1, NATION], [3, 40, 3, 9]
    ),
    "bias correlated with opinion": replace(
        DENSE_MODEL, cross_cov=np.outer([0.05, 0.04, 0, 0.02], np.full(4, -0.04))
    ),
    "no effects, factors or bias": replace(
        build_small_model([0, 1, NATION], [4, 50, 20], pollster_count=0, factor_count=0),
        bias_cov=np.zeros((4, 4)),
    ),
    "normal, binomial and randomized-response polls": replace_polls(
        build_small_model([0, 1, 2, 3, NATION], [2, 0, 9, 9, 5]),
        trials=[900, 0, 4000, 0, 3000],
        successes=[560, 0, 2300, 0, 1600],
        truth_probability=[1, 1, 0.6, 1, 0.75],
    ),
}


def assert_matches(sampled, mean, sd, standard_errors=4.5):
    """Assert that `sampled` has this `mean` and `sd`, within that many Monte Carlo standard errors."""
    diagnostics = sampled.diagnostics
    assert np.abs((sampled.mean - mean) / sd).max() < standard_errors / np.sqrt(diagnostics.ess_bulk)
    assert np.abs(np.sqrt(np.diag(sampled.cov)) / sd - 1).max() < standard_errors / np.sqrt(
        diagnostics.ess_tail
    )


@pytest.mark.parametrize("name", MODELS)
def test_stan_matches_kalman(name):
    exact = fit_kalman_posterior(MODELS[name])
    sampled = fit_stan_posterior(MODELS[name], StanSettings(), seed=1)
    assert sampled.diagnostics.converged
    assert sampled.diagnostics.ess_bulk > 1500
    sd = np.sqrt(np.diag(exact.cov))
    assert_matches(sampled, exact.mean, sd)
    np.testing.assert_allclose(sampled.cov / np.outer(sd, sd), exact.cov / np.outer(sd, sd), atol=0.12)
    np.testing.assert_allclose((sampled.effect_mean - exact.effect_mean) / exact.effect_sd, 0, atol=0.1)
    np.testing.assert_allclose(sampled.effect_sd, exact.effect_sd, rtol=0.1)


@pytest.mark.parametrize(("successes", "trials", "truth"), [(6, 6, 1.0), (18, 20, 0.7)])
def test_the_binomial_likelihood_is_exact(successes, trials, truth):
    """With a tiny, lopsided poll the posterior is skewed, and a normal approximation misses its mean."""
    spec = replace(
        build_small_model([0], [0], pollster_count=0), prior_cov=4 * np.eye(4), bias_cov=np.zeros((4, 4))
    )
    spec = replace_polls(
        spec, offset=[0], variance=[2], successes=[successes], trials=[trials], truth_probability=[truth]
    )
    grid = np.linspace(-12, 12, 4001)
    density = norm.pdf(grid, 0.2, 2) * binom.pmf(successes, trials, truth * expit(grid) + (1 - truth) / 2)
    mean = np.average(grid, weights=density)
    sd = np.sqrt(np.average((grid - mean) ** 2, weights=density))

    sampled = fit_stan_posterior(spec, StanSettings(), seed=1)
    assert_matches(sampled, np.r_[mean, spec.prior_mean[1:]], np.r_[sd, 2, 2, 2])
    assert abs(sampled.mean[0] - mean) < abs(fit_kalman_posterior(spec).mean[0] - mean) / 3


def test_the_seed_fixes_the_numbers():
    first, repeated, other = (fit_stan_posterior(DENSE_MODEL, SHORT_SETTINGS, seed) for seed in (0, 0, 1))
    assert np.array_equal(first.mean, repeated.mean)
    assert np.array_equal(first.cov, repeated.cov)
    assert first.diagnostics == repeated.diagnostics
    assert not np.array_equal(first.mean, other.mean)


@pytest.mark.parametrize("preset", ["full", "linzer"])
def test_a_whole_forecast_agrees_with_kalman(preset):
    settings = Settings(engine="stan", preset=preset, simulations=10_000)
    inputs = simulate_campaign(5, polls=150, days=60, firms=10, settings=settings).inputs
    randomized = np.where(np.arange(150) % 5, 1.0, 0.7)
    result = compute_forecast(
        replace(inputs, observations=inputs.observations.assign(truth_probability=randomized))
    )
    probabilities = (result.kalman_summary.p_dem, result.summary.p_dem)
    assert (
        find_disagreements(
            result.kalman_fit.compute_posterior(), result.posterior, inputs.races.free_units, probabilities
        )
        == []
    )
    assert result.posterior.diagnostics.draws == settings.stan.chains * settings.stan.draws
    assert len(result.draws.dem_ev) == settings.simulations


def test_a_wrong_kalman_solution_does_not_move_the_draws_and_is_detected(monkeypatch):
    settings = Settings(engine="stan", simulations=10_000)
    inputs = simulate_campaign(5, polls=20, days=10, firms=5, settings=settings).inputs
    expected, solve_kalman = compute_forecast(inputs), core.solve_kalman

    def solve_shifted(spec):
        return solve_kalman(replace_polls(spec, logit_share=spec.polls.logit_share + 0.1))

    monkeypatch.setattr(core, "solve_kalman", solve_shifted)
    actual = compute_forecast(inputs)
    assert np.array_equal(actual.posterior.draws["election_day"], expected.posterior.draws["election_day"])
    assert find_disagreements(
        actual.kalman_fit.compute_posterior(), actual.posterior, inputs.races.free_units
    )


def test_a_wrong_preconditioner_does_not_move_the_posterior(monkeypatch):
    build_preconditioner = program_data.build_preconditioner
    monkeypatch.setattr(
        program_data,
        "build_preconditioner",
        lambda spec, root, walks, information: build_preconditioner(spec, 2 * root, walks, information / 9),
    )
    exact = fit_kalman_posterior(DENSE_MODEL)
    assert_matches(
        fit_stan_posterior(DENSE_MODEL, StanSettings(), seed=1), exact.mean, np.sqrt(np.diag(exact.cov))
    )


@pytest.mark.parametrize("adapt_delta", [0.5, 0.85, 0.99])
def test_smaller_steps_do_not_shorten_the_trajectory(adapt_delta):
    diagnostics = fit_stan_posterior(DENSE_MODEL, StanSettings(adapt_delta=adapt_delta), seed=1).diagnostics
    assert diagnostics.converged
    assert diagnostics.ess_bulk > 1500


def test_a_retry_has_more_iterations_and_valid_settings():
    for settings in (StanSettings(), StanSettings(draws=50_000, warmup=50_000, adapt_delta=0.99)):
        extended = StanSettings.model_validate(settings.extend_sampling().model_dump())
        assert extended.draws > settings.draws
        assert extended.warmup > settings.warmup
        assert extended.adapt_delta > settings.adapt_delta
