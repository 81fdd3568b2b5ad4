"""Known truth is recovered from simulated campaigns, with intervals that cover as often as they claim."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from forecast.config.settings import FitSettings
from forecast.core import build_simulator, build_specification, compute_forecast
from forecast.evaluation.synthetic import sample_specification, simulate_campaign
from forecast.inference.kalman.engine import fit_kalman_posterior


def test_intervals_cover_at_their_nominal_level_over_500_campaigns():
    """The engine's intervals are judged against normal truths, the published ones against heavy-tailed truths."""
    random, engine, published = np.random.default_rng(1), [], []
    for seed, days_out in enumerate([0, 0, 30, 60, 200]):
        settings = FitSettings(as_of=dt.date(2016, 11, 8) - dt.timedelta(days_out), simulations=10_000)
        inputs = simulate_campaign(seed, polls=200, days=60, firms=15, settings=settings).inputs
        spec, simulator = build_specification(inputs), build_simulator(inputs)
        for _ in range(100):
            truth, _, logit_share = sample_specification(spec, random)
            fit = fit_kalman_posterior(replace(spec, polls=replace(spec.polls, logit_share=logit_share)))
            error, df = truth - fit.mean, simulator.tail_df
            engine.append(np.abs(2 * norm.cdf(error / np.diag(fit.cov) ** 0.5) - 1))
            heavy_tailed = inputs.geography.compute_shares(
                fit.mean + error * ((df - 2) / random.chisquare(df)) ** 0.5
            )
            below = (simulator.draw_elections(fit.mean, fit.cov).shares < heavy_tailed[:, None]).mean(axis=1)
            published.append(np.abs(2 * below - 1))
    for ranks in (np.array(engine), np.array(published)):
        for level in (0.5, 0.8, 0.95):
            by_campaign = (ranks < level).mean(axis=1)
            assert by_campaign.mean() == pytest.approx(level, abs=3.5 * by_campaign.std() / 500**0.5)


def test_polls_bring_the_forecast_and_the_house_effects_close_to_the_truth():
    prior_errors, errors, effect_scores = [], [], []
    for seed in range(12):
        campaign = simulate_campaign(seed, polls=800, firms=15)
        forecast = compute_forecast(campaign.inputs)
        prior_errors.append(forecast.prior.mean - campaign.truth)
        errors.append(forecast.posterior.mean - campaign.truth)
        effect_scores.append(
            (forecast.posterior.effect_mean - campaign.effects) / forecast.posterior.effect_sd
        )
    assert np.std(errors) < 0.65 * np.std(prior_errors)
    assert np.concatenate(effect_scores).std() == pytest.approx(1, abs=0.2)


def test_paths_end_at_the_forecast_and_widen_after_the_last_poll():
    inputs = simulate_campaign(5, polls=1500, settings=FitSettings(as_of=dt.date(2016, 8, 1))).inputs
    forecast = compute_forecast(inputs)
    paths = forecast.compute_paths()
    assert paths.index[-1].date() == dt.date(2016, 11, 8)
    for name, level in (("q025", 0.025), ("q50", 0.5), ("q975", 0.975)):
        simulated = np.quantile(forecast.draws.shares, level, axis=1)
        assert paths[name].iloc[-1].to_numpy() == pytest.approx(simulated, abs=0.003)
    width = (paths["q975"] - paths["q025"])["US"]
    assert width["2016-11-08"] > 1.1 * width["2016-07-25"]
