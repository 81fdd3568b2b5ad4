"""The presidency, the Senate and the governors in one fit."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from forecast.config.settings import FitSettings
from forecast.core import compute_forecast
from forecast.elections.ballot import build_ballot
from forecast.evaluation.synthetic import simulate_campaign
from tests.support.inputs import build_inputs, build_inputs_without_polls, make_plain_table

OCTOBER = {"cycle": 2028, "as_of": dt.date(2028, 10, 20), "offices": "all"}


def fit_polls_of(office, state, dem):
    table = make_plain_table(
        (state, f"Firm {n}", dt.date(2028, 10, 15), dem, 94 - dem, {"office": office}) for n in range(6)
    )
    return compute_forecast(build_inputs(table, **OCTOBER))


def test_without_polls_the_other_offices_leave_the_presidential_draws_as_they_are():
    alone, joint = (
        compute_forecast(build_inputs_without_polls(**OCTOBER | {"offices": offices}))
        for offices in ("president", "all")
    )
    assert joint.draws.shares[:57] == pytest.approx(alone.draws.shares, abs=1e-5)
    assert joint.posterior.mean == pytest.approx(joint.spec.prior_mean, abs=1e-9)


def test_a_senate_race_moves_with_its_own_state_more_than_with_another():
    draws = compute_forecast(build_inputs_without_polls(**OCTOBER)).draws
    own, other = (
        np.corrcoef(draws.get_shares("PA-S3"), draws.get_shares(state))[0, 1] for state in ("PA", "NV")
    )
    assert own > other > 0


def test_presidential_polls_move_the_states_unpolled_senate_race():
    low, high = (fit_polls_of("president", "PA", dem) for dem in (44, 50))
    own, other = (
        high.draws.get_shares(key).mean() - low.draws.get_shares(key).mean() for key in ("PA-S3", "NV-S3")
    )
    assert own > max(other, 0.01)


@pytest.mark.parametrize("cycle", [2022, 2024])
def test_race_intervals_cover_the_truth_of_simulated_campaigns(cycle):
    settings = FitSettings(cycle=cycle, offices="all", as_of=dt.date(cycle, 10, 1))
    ballot, scores, prior_errors, errors = build_ballot(cycle, settings.offices, settings.as_of), [], [], []
    for seed in range(12):
        campaign = simulate_campaign(seed, polls=600, firms=15, settings=settings, ballot=ballot)
        fit, races = compute_forecast(campaign.inputs), slice(-len(ballot.contests), None)
        errors.append((fit.posterior.mean - campaign.truth)[races])
        prior_errors.append((fit.spec.prior_mean - campaign.truth)[races])
        scores.append(errors[-1] / np.diag(fit.posterior.cov)[races] ** 0.5)
    assert np.sqrt(np.mean(np.square(scores))) == pytest.approx(1, abs=0.15)
    assert np.std(errors) < 0.8 * np.std(prior_errors)


def test_the_weight_on_polls_counts_the_generic_ballot(mirror):
    inputs = build_inputs(cycle=2024, offices="all", simulations=10_000)
    polls, indicators = inputs.observations, inputs.indicators
    point = 0.01 * (polls["dem"] + polls["rep"])
    shifted = replace(
        inputs,
        observations=polls.assign(dem=polls["dem"] + point, rep=polls["rep"] - point),
        indicators=indicators.assign(generic_ballot=indicators["generic_ballot"] + 0.01),
    )
    before, after = compute_forecast(inputs), compute_forecast(shifted)
    moved = 100 * (after.draws.shares - before.draws.shares).mean(axis=1)
    rows = inputs.races.get_indices(["US", "PA", "PA-S1", "NC-G"])
    assert moved[rows] == pytest.approx(before.compute_poll_weight()[rows], abs=0.05)
