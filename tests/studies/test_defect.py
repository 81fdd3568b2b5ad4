"""`--unskew wdc` and `--unskew ddc`, with the bundled effects."""

import datetime as dt

import numpy as np
import pytest

from forecast.core import build_specification, compute_forecast
from forecast.elections.races import build_presidential_races
from forecast.elections.states import STATES
from forecast.inference.kalman.engine import fit_kalman_posterior
from forecast.model.measures import combine_questions
from forecast.model.unskew.defect import (
    SIZE_EXPONENTS,
    apply_defect_adjustment,
    describe_missing_defect_effects,
    load_defect_effects,
)
from forecast.studies.unskew.campaigns import list_supported_cycles
from tests.support.inputs import (
    build_inputs,
    build_inputs_without_polls,
    load_2016_eve_inputs,
    make_plain_table,
)

DAY = dt.date(2020, 10, 20)
PLACES = build_presidential_races().places
METHODS = list(SIZE_EXPONENTS)


def apply_adjustment(inputs, spec, method, rows=slice(None), replaced_bias=0.0):
    polls = combine_questions(inputs.observations)[0].iloc[rows]
    return apply_defect_adjustment(
        spec, polls, inputs.geography, inputs.settings.cycle, method, replaced_bias
    )


def adjust_polls(rows, method, **options):
    """Return each poll's expected bias in points, in the order given, and the specifications before and after."""
    frame = make_plain_table(
        (state, pollster, DAY + dt.timedelta(2 * i), 50, 50, {"sample_size": size})
        for i, (state, pollster, size) in enumerate(rows)
    )
    inputs = build_inputs(frame, cycle=2020)
    before = build_specification(inputs)
    after = apply_adjustment(inputs, before, method, **options)
    previous_share = inputs.geography.compute_shares(inputs.geography.logit_share)[before.polls.place]
    return (
        100 * previous_share * (1 - previous_share) * (after.polls.offset - before.polls.offset),
        before,
        after,
    )


def get_effect(method, kind, level, column="bias"):
    return load_defect_effects(2020).loc[(method, kind, level), column]


@pytest.mark.parametrize(("method", "growth"), [("wdc", 2), ("ddc", 2**0.5)])
def test_bias_grows_as_a_sample_shrinks_up_to_a_limit(method, growth):
    median = get_effect(method, "place", "PA", "median_size")
    sizes = [median, median / 2, 20, 2 * median, 100_000]
    bias, *_ = adjust_polls([("PA", f"Firm {i}", size) for i, size in enumerate(sizes)], method)
    median_poll_bias = get_effect(method, "intercept", "") + get_effect(method, "place", "PA")
    assert median_poll_bias > 0.5
    assert bias == pytest.approx(
        median_poll_bias * np.array([1, growth, growth, 1 / growth, 1 / growth]), rel=0.01
    )


@pytest.mark.parametrize("method", METHODS)
def test_the_nation_takes_the_states_mean_and_a_district_its_states_effect_whatever_the_sample(method):
    bias, *_ = adjust_polls([("US", "A", 100), ("US", "B", 50_000), ("ME-2", "C", 100)], method)
    votes = build_inputs_without_polls(cycle=2020).geography.place_votes[
        [PLACES.index(state) for state in STATES]
    ]
    nation = np.average([get_effect(method, "place", state) for state in STATES], weights=votes)
    expected = get_effect(method, "intercept", "") + np.array(
        [nation, nation, get_effect(method, "place", "ME")]
    )
    assert bias == pytest.approx(expected, abs=0.02)


def test_a_new_pollster_has_no_expected_effect_and_a_larger_sd():
    bias, _, after = adjust_polls([("US", "Ipsos", 900), ("US", "Newcomer", 900)], "wdc")
    assert bias[0] - bias[1] == pytest.approx(get_effect("wdc", "pollster", "Ipsos"))
    sd = dict(zip(after.effects.names, after.effects.sd, strict=True))
    assert sd["unskew pollster", "Newcomer"] > 2 * sd["unskew pollster", "Ipsos"]


def test_the_fitted_effects_replace_the_bias_that_was_already_expected():
    rows, expected_bias = [("OH", "Ipsos", 900), ("OH", "Newcomer", 900)], np.array([0.04, 0])
    replaced = adjust_polls(rows, "wdc", replaced_bias=expected_bias)[2]
    assert replaced.polls.offset - adjust_polls(rows, "wdc")[2].polls.offset == pytest.approx(-expected_bias)


@pytest.mark.parametrize("method", METHODS)
def test_a_polls_adjustment_depends_on_no_other_poll_and_not_on_their_order(method):
    forecast = load_2016_eve_inputs()
    spec, observations = forecast.spec, forecast.inputs.observations
    rows = np.random.default_rng(1).permutation(len(observations))[:300]
    alone = apply_adjustment(forecast.inputs, spec.select_polls(rows), method, rows)
    among_all = apply_adjustment(forecast.inputs, spec, method).select_polls(rows)

    def compute_effect_cov(effects):
        return (effects.design * effects.sd**2 @ effects.design.T).toarray()

    assert np.array_equal(alone.polls.offset, among_all.polls.offset)
    assert np.array_equal(alone.polls.variance, among_all.polls.variance)
    assert np.allclose(
        compute_effect_cov(alone.effects), compute_effect_cov(among_all.effects), rtol=1e-12, atol=0
    )


@pytest.mark.parametrize("cycle", list_supported_cycles())
@pytest.mark.parametrize("method", METHODS)
def test_every_cycle_adjusts_every_place_by_a_bounded_amount_and_adds_uncertainty(cycle, method):
    inputs = build_inputs(
        make_plain_table((place, "Acme", dt.date(cycle, 10, 1), 48, 46) for place in PLACES), cycle=cycle
    )
    before = build_specification(inputs)
    after = apply_adjustment(inputs, before, method)
    assert 0.04 < np.abs(after.polls.offset - before.polls.offset).max() < 0.45
    assert np.array_equal(after.bias_cov, before.bias_cov)
    assert (np.diag(fit_kalman_posterior(after).cov) > np.diag(fit_kalman_posterior(before).cov)).all()
    assert describe_missing_defect_effects(cycle) == ""


def test_with_no_polls_or_no_earlier_election_nothing_changes():
    empty = build_inputs_without_polls(cycle=2028, unskew="wdc")
    assert len(build_specification(empty).effects.names) == len(
        build_specification(empty.with_settings(unskew="none")).effects.names
    )
    inputs = build_inputs(make_plain_table([("OH", "Acme", dt.date(2008, 10, 1), 48, 46)]), cycle=2008)
    spec = build_specification(inputs)
    assert apply_adjustment(inputs, spec, "ddc") is spec
    assert "2004" in describe_missing_defect_effects(2008)


@pytest.mark.parametrize("preset", ["full", "linzer"])
def test_2020_moves_wisconsin_toward_the_republican_and_no_place_by_5_points(mirror, preset):
    inputs = build_inputs(cycle=2020, preset=preset, simulations=10_000)
    points = {
        m: 100 * compute_forecast(inputs.with_settings(unskew=m)).draws.shares for m in ["none", *METHODS]
    }
    shift = {method: (points[method] - points["none"]).mean(axis=1) for method in METHODS}
    width = {m: np.median(np.ptp(np.quantile(p, [0.025, 0.975], axis=1), axis=0)) for m, p in points.items()}
    for method in METHODS:
        assert shift[method][PLACES.index("WI")] < -1
        assert np.abs(shift[method]).max() < 5
        assert width[method] > width["none"]
    assert np.abs(shift["wdc"] - shift["ddc"]).max() > 0.2


def test_the_stan_engine_makes_the_same_correction():
    rows = [("WI", f"Firm {i}", DAY + dt.timedelta(i), 52, 44) for i in range(8)]
    inputs = build_inputs(make_plain_table(rows), cycle=2020, unskew="wdc", engine="stan", simulations=10_000)
    forecast, wisconsin = compute_forecast(inputs), build_specification(inputs).loadings[PLACES.index("WI")]
    unadjusted = fit_kalman_posterior(build_specification(inputs.with_settings(unskew="none")))
    assert wisconsin @ (forecast.posterior.mean - fit_kalman_posterior(forecast.spec).mean) == pytest.approx(
        0, abs=0.01
    )
    assert wisconsin @ (forecast.posterior.mean - unadjusted.mean) < -0.04
