"""The Kalman engine against the same posterior computed with dense matrices."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from forecast.inference.kalman import filter as kalman_filter
from forecast.inference.kalman.daily import DailyFitter
from forecast.inference.kalman.engine import fit_kalman_posterior, solve_kalman
from forecast.model.specification import TREND, Effects, Polls, Specification, Walk

COUPLED_COUNT, UNIT_COUNT, DAYS, EFFECT_COUNT = 3, 5, 9, 6
SEEDS = st.integers(0, 10_000)
BATCH_SIZES = st.sampled_from([2, 7, kalman_filter.BATCH_SIZE])
"""Less than a day's polls, a few days' polls, and all of them."""


def build_small_model(seed, poll_count, days=DAYS):
    """Three coupled units with an aggregate, two independent races, a trend, and a place for contrasts."""
    random, is_coupled = np.random.default_rng(seed), np.arange(UNIT_COUNT) < COUPLED_COUNT

    def draw_cov(scale):
        root = random.normal(0, scale, (UNIT_COUNT, UNIT_COUNT + 2))
        return root @ root.T

    factors = random.normal(0, 0.03, (UNIT_COUNT, 2)) * is_coupled[:, None]
    own_sd, trend_loadings = random.uniform(0.01, 0.03, (2, UNIT_COUNT))
    walk = Walk(factors, own_sd, 1.5, 4, np.array([0, 4, 12]), trend_loadings)
    loadings = np.vstack([np.eye(UNIT_COUNT), random.random(UNIT_COUNT) * is_coupled, np.zeros(UNIT_COUNT)])
    polls = Polls(
        days_out=random.integers(0, days + 1, poll_count),
        place=random.integers(0, len(loadings), poll_count),
        offset=random.normal(0, 0.05, poll_count),
        logit_share=random.normal(0, 0.3, poll_count),
        variance=random.uniform(0.002, 0.02, poll_count),
        successes=np.zeros(poll_count, int),
        trials=np.zeros(poll_count, int),
        truth_probability=np.ones(poll_count),
    )
    trend = (loadings @ trend_loadings)[polls.place, None] * walk.compute_trend_basis(polls.days_out)
    effects = Effects(
        (*(("house", name) for name in "ABCD"), (TREND, "0"), (TREND, "4")),
        csr_array(np.hstack([random.integers(0, 2, (poll_count, 4)), trend])),
        np.append(random.uniform(0.02, 0.08, 4), [2, 3]),
    )
    prior_cov, bias_cov, shared = draw_cov(0.1), draw_cov(0.04), random.normal(0, 0.05, (2, UNIT_COUNT))
    prior_cov = prior_cov + np.outer(shared[0], shared[0])
    bias_cov = bias_cov + np.outer(shared[1], shared[1])
    return Specification(
        random.normal(0, 0.3, UNIT_COUNT),
        prior_cov,
        bias_cov,
        walk,
        loadings,
        polls,
        effects,
        np.outer(*shared),
    )


def build_dense_prior(spec):
    """Return the prior of [theta(0), ..., theta(DAYS), bias, effects], and the polls' design matrix."""
    clock = spec.walk.compute_elapsed_time(np.arange(DAYS + 1))
    path_cov = np.kron(np.ones((DAYS + 1,) * 2), spec.prior_cov) + np.kron(
        np.minimum.outer(clock, clock), spec.walk.cov
    )
    mean = np.concatenate([np.tile(spec.prior_mean, DAYS + 1), np.zeros(UNIT_COUNT + EFFECT_COUNT)])
    loadings, on_day = spec.loadings[spec.polls.place], np.eye(DAYS + 1)[spec.polls.days_out]
    design = np.hstack(
        [*(on_day[:, [day]] * loadings for day in range(DAYS + 1)), loadings, spec.effects.design.toarray()]
    )
    cross_cov = np.tile(spec.cross_cov, (DAYS + 1, 1))
    return (
        mean,
        block_diag(
            np.block([[path_cov, cross_cov], [cross_cov.T, spec.bias_cov]]), np.diag(spec.effects.sd**2)
        ),
        design,
    )


def compute_dense_posterior(spec):
    mean, cov, design = build_dense_prior(spec)
    gain = cov @ design.T @ np.linalg.inv(design @ cov @ design.T + np.diag(spec.polls.variance))
    return mean + gain @ (
        spec.polls.logit_share - spec.polls.offset - design @ mean
    ), cov - gain @ design @ cov


def build_opinion_matrix(spec, day):
    """Return the matrix that maps the dense unknowns to opinion on `day`, with the trend."""
    matrix = np.eye(UNIT_COUNT, (DAYS + 2) * UNIT_COUNT + EFFECT_COUNT, day * UNIT_COUNT)
    matrix[:, -2:] = np.outer(spec.walk.trend_loadings, spec.walk.compute_trend_basis(np.array([day])))
    return matrix


def assert_fit_matches_rows(fit, spec, rows):
    mean, cov = compute_dense_posterior(spec.select_polls(rows))
    assert fit.compute_moments()[0] == pytest.approx(mean[:UNIT_COUNT], abs=1e-7)
    assert fit.compute_moments()[1] == pytest.approx(cov[:UNIT_COUNT, :UNIT_COUNT], abs=1e-7)
    assert fit.effect_mean == pytest.approx(mean[-EFFECT_COUNT:], abs=1e-6)


@given(
    seed=SEEDS,
    poll_count=st.sampled_from([0, 1, 5, 30, 200]),
    days=st.sampled_from([0, DAYS]),
    batch_size=BATCH_SIZES,
)
def test_election_day_effects_and_path_match_the_dense_posterior(seed, poll_count, days, batch_size):
    spec = build_small_model(seed, poll_count, days)
    with patch.object(kalman_filter, "BATCH_SIZE", batch_size):
        (mean, cov), fit = compute_dense_posterior(spec), solve_kalman(spec)
    assert_fit_matches_rows(fit, spec, np.arange(poll_count))
    assert fit.compute_posterior().effect_sd == pytest.approx(np.diag(cov)[-EFFECT_COUNT:] ** 0.5, abs=1e-6)
    assert fit.compute_fitted_values() == pytest.approx(
        spec.polls.offset + build_dense_prior(spec)[2] @ mean, abs=1e-7
    )
    path_mean, path_sd = fit.compute_path(DAYS)
    for day in range(DAYS + 1):
        opinion = build_opinion_matrix(spec, day)
        assert path_mean[day] == pytest.approx(opinion @ mean, abs=1e-7)
        in_places = spec.loadings @ opinion
        assert path_sd[day] ** 2 == pytest.approx(np.diag(in_places @ cov @ in_places.T), abs=1e-7)


@given(seed=SEEDS, start=st.integers(0, DAYS))
def test_each_day_matches_a_fit_of_the_rows_that_counted_on_it(seed, start):
    spec, random = build_small_model(seed, 60), np.random.default_rng(seed)
    first = spec.polls.days_out - random.integers(0, 5, 60)
    removed = np.where(random.random(60) < 0.4, first - random.integers(0, 4, 60), -1)
    fitter = DailyFitter(spec, first, removed, start)
    for day in range(start, -1, -1):
        assert_fit_matches_rows(
            fitter.fit_day(day, spec), spec, np.flatnonzero((first >= day) & (removed < day))
        )


@given(seed=SEEDS)
def test_influence_is_the_change_from_leaving_one_row_out(seed):
    spec, rows = build_small_model(seed, 30), np.array([3, 7, 20, 0])
    fit = solve_kalman(spec)
    for row, influence in zip(rows, fit.compute_influence(rows), strict=True):
        without = compute_dense_posterior(spec.select_polls(np.delete(np.arange(30), row)))[0][:UNIT_COUNT]
        assert influence == pytest.approx(fit.compute_moments()[0] - without, abs=1e-7)


def test_sampled_latents_have_the_dense_posterior():
    spec, draw_count, days = build_small_model(4, 40), 40_000, np.array([7, 2])
    mean, cov = compute_dense_posterior(spec)
    latents = solve_kalman(spec).sample_latents(draw_count, 1, days)
    draws = np.hstack([latents.election_day, *latents.opinion.swapaxes(0, 1), latents.bias, latents.effects])
    matrix = np.vstack(
        [
            *(build_opinion_matrix(spec, day) for day in (0, *days)),
            np.eye(len(mean))[-UNIT_COUNT - EFFECT_COUNT :],
        ]
    )
    expected_cov = matrix @ cov @ matrix.T
    sd = np.diag(expected_cov) ** 0.5
    assert np.abs((draws.mean(axis=0) - matrix @ mean) / sd).max() < 4.5 / draw_count**0.5
    assert np.abs((np.cov(draws.T) - expected_cov) / np.outer(sd, sd)).max() < 4.5 * (2 / draw_count) ** 0.5


@pytest.mark.parametrize("truth", [1.0, 0.5])
def test_binomial_polls_converge_to_the_exact_posterior_mode(truth):
    spec, trials = build_small_model(3, 12), np.full(12, 60)
    successes = np.array([60, 58, 55, 57, 0, 31, 59, 50, 44, 56, 52, 60])
    spec = replace(
        spec,
        polls=replace(spec.polls, trials=trials, successes=successes, truth_probability=np.full(12, truth)),
    )
    mean, cov, design = build_dense_prior(spec)
    root = np.linalg.cholesky(cov)

    def compute_loss(shocks):
        answer_share = truth * expit(spec.polls.offset + design @ (mean + root @ shocks)) + (1 - truth) / 2
        return (
            shocks @ shocks / 2
            - successes @ np.log(answer_share)
            - (trials - successes) @ np.log1p(-answer_share)
        )

    mode = mean + root @ minimize(compute_loss, np.zeros(len(mean))).x
    assert fit_kalman_posterior(spec).mean == pytest.approx(mode[:UNIT_COUNT], abs=1e-4)
