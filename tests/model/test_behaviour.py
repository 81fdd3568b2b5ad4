"""Failures that real forecasts have had."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecast.core import build_specification, compute_forecast
from forecast.model.parameters import load_parameters
from forecast.simulation.electoral_college import compute_ev_histogram
from tests.support.inputs import (
    build_inputs,
    build_inputs_without_polls,
    convert_to_plain_table,
    load_2016_eve_inputs,
    make_plain_table,
)

NOVEMBER = dt.date(2016, 11, 5)
NOMINEES = [{"party": party, "name": f"Candidate {party}", "date": "2028-06-01"} for party in ("dem", "rep")]


def test_shuffled_rows_give_the_same_forecast():
    table = convert_to_plain_table(load_2016_eve_inputs().inputs.observations)
    first, second = (
        compute_forecast(build_inputs(rows)) for rows in (table, table.sample(frac=1, random_state=1))
    )
    assert np.array_equal(first.draws.shares, second.draws.shares)


def test_no_polls_gives_the_prior():
    forecast = compute_forecast(build_inputs_without_polls())
    assert forecast.posterior.mean == pytest.approx(forecast.prior.mean, abs=1e-9)
    assert forecast.posterior.cov == pytest.approx(forecast.prior.cov, abs=1e-9)
    assert forecast.draws.get_shares("US").mean() == pytest.approx(
        forecast.prior.fundamentals.share, abs=0.002
    )
    assert not forecast.compute_poll_weight().any()


def test_a_republican_who_wins_california_wins_the_election():
    forecast = compute_forecast(build_inputs_without_polls(simulations=200_000))
    lost = forecast.draws.get_shares("CA") < 0.5
    assert lost.sum() > 500
    assert (forecast.draws.dem_ev[lost] < 269).mean() > 0.99
    assert np.corrcoef(forecast.draws.shares).min() > 0


@pytest.mark.parametrize("cycle", range(2000, 2029, 4))
def test_no_two_units_are_negatively_correlated(cycle):
    spec = build_specification(build_inputs_without_polls(cycle=cycle))
    assert min(spec.prior_cov.min(), spec.bias_cov.min(), spec.walk.cov.min()) > 0


def test_every_draw_is_a_possible_election():
    forecast = load_2016_eve_inputs()
    summary = forecast.summary
    won = {place: forecast.draws.get_shares(place) > 0.5 for place in forecast.inputs.races.places}
    assert forecast.draws.electors.sum() == 538
    assert np.array_equal(forecast.draws.dem_ev, forecast.draws.electors @ np.array(list(won.values())[:-1]))
    assert summary.p_dem + summary.p_rep + summary.p_tie == pytest.approx(1)
    assert summary.p_tie == compute_ev_histogram(forecast.draws)[269] > 0
    assert (won["ME"] & ~won["ME-2"]).any()
    assert (~won["NE"] & won["NE-2"]).any()
    votes_2012 = np.array([108082 + 152021, 121889 + 140976, 72110 + 182067])
    districts = np.array([forecast.draws.get_shares(f"NE-{number}") for number in (1, 2, 3)])
    assert forecast.draws.get_shares("NE") == pytest.approx(
        votes_2012 @ districts / votes_2012.sum(), abs=1e-6
    )


def test_forty_polls_from_one_partisan_pollster_barely_move_a_state():
    real = convert_to_plain_table(load_2016_eve_inputs().inputs.observations)
    opinion = load_2016_eve_inputs().compute_paths()["q50", "PA"]
    days = [NOVEMBER - dt.timedelta(2 * wave) for wave in range(40)]
    repeated = make_plain_table(
        (
            "PA",
            "Keystone Victory",
            day,
            100 * opinion[str(day)] - 5,
            105 - 100 * opinion[str(day)],
            {"partisan": "REP"},
        )
        for day in days
    )
    repeated["published"] = pd.to_datetime(repeated["end_date"]) + pd.Timedelta(days=1)
    repeated[["start_date", "end_date"]] = repeated[["start_date", "end_date"]].apply(pd.to_datetime)
    before, after = (compute_forecast(build_inputs(table)) for table in (real, pd.concat([real, repeated])))
    assert len(after.inputs.observations) == len(before.inputs.observations) + 40
    assert abs(after.draws.get_shares("PA").mean() - before.draws.get_shares("PA").mean()) < 0.003


def test_no_number_of_polls_removes_the_shared_bias():
    forecast = compute_forecast(
        build_inputs(make_plain_table(("OH", f"Firm {n}", NOVEMBER, 48, 46) for n in range(300)))
    )
    spec, ohio = forecast.spec, forecast.inputs.races.free_units.index("OH")
    floor = np.linalg.inv(np.linalg.inv(spec.prior_cov) + np.linalg.inv(spec.bias_cov))
    assert len(spec.polls) == 300
    assert floor[ohio, ohio] <= forecast.posterior.cov[ohio, ohio] < spec.prior_cov[ohio, ohio] / 3


def test_the_weight_on_polls_is_how_far_they_move_the_forecast():
    inputs = build_inputs(as_of=dt.date(2016, 7, 15))
    polls = inputs.observations
    two_points = 0.02 * (polls["dem"] + polls["rep"])
    shifted = replace(
        inputs, observations=polls.assign(dem=polls["dem"] + two_points, rep=polls["rep"] - two_points)
    )
    before, after = compute_forecast(inputs), compute_forecast(shifted)
    moved = 100 * (after.draws.shares - before.draws.shares).mean(axis=1)
    assert 0.3 < before.compute_poll_weight()[-1] < 1
    assert moved == pytest.approx(2 * before.compute_poll_weight(), abs=0.1)


def test_a_thousand_early_hypothetical_polls_leave_the_nation_uncertain():
    as_of = dt.date(2027, 11, 1)
    names = {"dem_candidate": "Generic Democrat", "rep_candidate": "Generic Republican"}
    table = make_plain_table(
        ("US", f"Firm {n % 250}", as_of - dt.timedelta(1 + n // 5), 49, 44, names) for n in range(1000)
    )
    forecast = compute_forecast(build_inputs(table, cycle=2028, as_of=as_of))
    assert len(forecast.spec.polls) == 1000
    assert 0.85 <= forecast.draws.get_shares("US").std() / forecast.simulate_prior().shares[-1].std() < 1


def test_linzer_preset_has_the_published_constants():
    table = make_plain_table(
        [("OH", "Buckeye Survey", NOVEMBER, 45, 40), ("US", "Wide Survey", NOVEMBER, 45, 40)]
    )
    forecast = compute_forecast(build_inputs(table, preset="linzer"))
    spec = forecast.spec
    assert spec.prior_cov[0, :2] == pytest.approx([0.18, 0.162])
    assert spec.walk.cov[0, :2] == pytest.approx([2 * 0.017**2, 0.0002601 + 0.017**2])
    assert (spec.polls.days_out, spec.polls.successes, spec.polls.trials) == ([3], [360], [680])
    assert not spec.bias_cov.any() and not spec.effects.names and forecast.simulator.tail_df is None


def test_a_later_poll_never_changes_an_earlier_ones_variance():
    inputs = load_2016_eve_inputs().inputs
    early = (inputs.observations["published"] <= "2016-09-20").to_numpy()
    everything, then = (
        build_specification(replace(inputs, observations=rows)).polls
        for rows in (inputs.observations, inputs.observations[early])
    )
    assert then.variance == pytest.approx(everything.variance[early], rel=1e-9)


def fit_without_and_with_sixth_poll(state, dem, rep):
    ordinary = [("US", f"Firm {n}", dt.date(2028, 11, 1), 48, 47) for n in range(5)]
    before, after = (
        compute_forecast(
            build_inputs(make_plain_table(rows), cycle=2028, as_of=dt.date(2028, 11, 5), nominees=NOMINEES)
        )
        for rows in (ordinary, [*ordinary, (state, "Sixth Research", dt.date(2028, 11, 1), dem, rep)])
    )
    assert len(after.spec.polls) == 6
    return before.summary, after.summary


@pytest.mark.parametrize(
    ("state", "dem", "rep"), [("WY", 70, 25), ("OK", 62, 33), ("DC", 7, 90), ("VT", 32, 64)]
)
def test_one_poll_with_the_parties_swapped_barely_moves_the_nation(state, dem, rep):
    before, after = fit_without_and_with_sixth_poll(state, dem, rep)
    assert after.p_dem == pytest.approx(before.p_dem, abs=0.02)


@pytest.mark.parametrize(("dem", "rep"), [(82, 13), (90, 6.5), (92, 3), (95, 1)])
def test_a_poll_of_dc_moves_five_national_polls_under_half_a_point(dem, rep):
    before, after = fit_without_and_with_sixth_poll("DC", dem, rep)
    assert after.dem_share["mean"] == pytest.approx(before.dem_share["mean"], abs=0.005)


def test_the_linzer_preset_reports_its_own_national_sd_and_takes_a_publishers():
    for prior in ({}, {"national_sd": 0.04}):
        forecast = compute_forecast(build_inputs_without_polls(preset="linzer", prior=prior))
        assert forecast.prior.fundamentals.sd == pytest.approx(prior.get("national_sd", 0.095), rel=0.03)
        assert forecast.draws.get_shares("US").std() == pytest.approx(
            forecast.prior.fundamentals.sd, rel=0.05
        )


def test_carryover_moves_wisconsin_in_2020_toward_the_republican(mirror):
    inputs = build_inputs(cycle=2020)
    usual, carried = (
        compute_forecast(inputs.with_settings(unskew=method)) for method in ("none", "carryover")
    )
    assert carried.draws.get_shares("WI").mean() < usual.draws.get_shares("WI").mean() - 0.003
    assert np.abs(carried.summary.place_share - usual.summary.place_share).max() < 0.05


def test_the_national_miss_is_carried_only_on_request():
    table = make_plain_table([("US", "Wide Survey", dt.date(2028, 11, 1), 48, 47)])
    options = {"cycle": 2028, "as_of": dt.date(2028, 11, 5), "unskew": "carryover"}
    without, asked = (
        build_specification(build_inputs(table, model={"carry_national": on}, **options))
        for on in (False, True)
    )
    carried = load_parameters(2028).carryover
    assert asked.polls.offset - without.polls.offset == pytest.approx(
        [carried.national * carried.national_fraction]
    )
    assert asked.polls.offset > without.polls.offset


@pytest.mark.parametrize("method", ["wdc", "ddc"])
def test_unskewing_by_whole_misses_does_not_count_the_understatement_twice(method):
    inputs = build_inputs(make_plain_table([("WY", "Range Survey", NOVEMBER, 25, 65)]), unskew=method)
    none = inputs.with_settings(parameters={"understatement": 0})
    assert build_specification(inputs).polls.offset == pytest.approx(build_specification(none).polls.offset)
