import datetime as dt
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecast import cli
from forecast.calibration import archive, campaign, parameters
from forecast.calibration.campaign import estimate_campaign
from forecast.calibration.defaults import DEFAULT_BIAS, DEFAULT_CAMPAIGN, DEFAULT_PARAMETERS
from forecast.calibration.national import fit_member_coefficients
from forecast.calibration.parameters import calibrate_parameters
from forecast.calibration.scales import UnitErrors, fit_scales
from forecast.core import compute_forecast
from forecast.elections import geography
from forecast.elections.calendar import get_election_day
from forecast.elections.geography import load_geography
from forecast.elections.results import load_results
from forecast.evaluation.synthetic import simulate_campaign
from forecast.indicators.bundled import load_bundled_indicators
from forecast.indicators.economy import load_bundled_economy
from forecast.model.parameters import Parameters, load_parameters
from forecast.polls.loading import load_polls
from forecast.priors import leans, national
from forecast.priors.covariance import CovarianceComponents, Scales
from forecast.priors.fair import load_fair_table
from forecast.priors.national import ApprovalSeries
from tests.support.inputs import build_inputs, convert_to_plain_table, load_2016_eve_inputs


def flatten_values(values, key=""):
    if isinstance(values, dict | tuple):
        items = values.items() if isinstance(values, dict) else enumerate(values)
        return {
            name: value
            for part, item in items
            for name, value in flatten_values(item, f"{key}.{part}").items()
        }
    return {key: values}


def assert_matches_shipped(fitted):
    expected = flatten_values(load_parameters(fitted.before).model_dump())
    assert flatten_values(fitted.model_dump()) == pytest.approx(expected, abs=2e-5)


def clear_derived_caches():
    """Clear every cache of values that the prior derives from the tables of results."""
    for module in (geography, leans, national):
        for function in vars(module).values():
            if hasattr(function, "cache_clear") and function.__module__ == module.__name__:
                function.cache_clear()


@pytest.fixture
def cached_tables():
    """Return the cached tables of results and Fair's variables, which the test may modify in place."""
    yield load_results(), load_fair_table()
    load_results.cache_clear()
    load_fair_table.cache_clear()
    clear_derived_caches()


def test_later_data_reaches_neither_the_parameters_nor_the_forecast(mirror, monkeypatch, cached_tables):
    """Case M9."""
    random, as_of = np.random.default_rng(0), dt.date(2016, 9, 9)
    polls = convert_to_plain_table(load_2016_eve_inputs().inputs.observations)
    expected_shares = compute_forecast(build_inputs(polls, as_of=as_of)).draws.shares

    results, fair_table = cached_tables
    is_later = results["year"] >= 2016
    results.loc[is_later, ["dem", "rep"]] = random.integers(1000, 10**6, (is_later.sum(), 2))
    fair_table.loc[2016:, ["VP", "G", "P"]] = random.uniform(1, 60, (3, 3))
    fair_table.loc[2016:, ["I", "DPER"]] = [-1, 1]
    clear_derived_caches()
    is_unpublished = polls["published"] > pd.Timestamp(as_of)
    polls.loc[is_unpublished, ["dem", "rep"]] = random.uniform(30, 50, (is_unpublished.sum(), 2))

    def scramble_after(day):
        economy, indicators = load_bundled_economy().copy(), load_bundled_indicators().copy()
        economy.loc[pd.Period(day, "Q") :] *= 2
        is_after = indicators.index > pd.Timestamp(day)
        indicators.loc[is_after] = random.uniform(0.1, 0.9, (is_after.sum(), indicators.shape[1]))
        return economy, indicators

    loaded_cycles = []

    def record_load(cycle, *arguments):
        loaded_cycles.append(cycle)
        return load_polls(cycle, *arguments)

    economy, indicators = scramble_after(get_election_day(2012))
    monkeypatch.setattr(archive, "load_polls", record_load)
    monkeypatch.setattr(parameters, "load_bundled_economy", lambda: economy)
    monkeypatch.setattr(parameters, "load_bundled_indicators", lambda: indicators)
    assert_matches_shipped(calibrate_parameters([2016], offline=True)[2016])
    assert loaded_cycles == [2000, 2004, 2008, 2012]

    later_economy, later_indicators = scramble_after(as_of)
    inputs = replace(build_inputs(polls, as_of=as_of), economy=later_economy, indicators=later_indicators)
    assert np.array_equal(compute_forecast(inputs).draws.shares, expected_shares)


def test_shipped_2028_parameters_match_calibration(mirror):
    assert_matches_shipped(calibrate_parameters([2028], offline=True)[2028])


def test_command_prints_the_defaults_when_there_are_no_earlier_polls(capsys):
    with pytest.raises(SystemExit) as exit_info:
        cli.main(["calibrate", "--before", "2000", "--offline"])
    printed = Parameters.model_validate_json(capsys.readouterr().out)
    assert exit_info.value.code == 0
    assert (printed.bias, printed.campaign) == (DEFAULT_BIAS, DEFAULT_CAMPAIGN)
    assert_matches_shipped(printed)


@pytest.mark.parametrize("text", [json.dumps({"mine": 1}), "notes", "3"])
def test_command_does_not_overwrite_an_unrelated_file(tmp_path, text):
    (tmp_path / "2000.json").write_text(text)
    with pytest.raises(SystemExit) as exit_info:
        cli.main(["calibrate", "--before", "2000", "--out", str(tmp_path), "--offline"])
    assert (exit_info.value.code, (tmp_path / "2000.json").read_text()) == (2, text)


@pytest.mark.parametrize("block_size", [300, 600])
def test_campaign_scales_are_recovered_from_simulated_polls(monkeypatch, block_size):
    monkeypatch.setattr(campaign, "MAX_BLOCK_SIZE", block_size)
    changes = {"walk": Scales(national=0.02, similar=0.004, own=0.004), "house_sd": 0.09, "repeat_sd": 0.0}
    truth = DEFAULT_PARAMETERS.model_copy(update={"campaign": DEFAULT_CAMPAIGN.model_copy(update=changes)})
    simulated = [simulate_campaign(seed, polls=600, firms=80, fitted=truth).inputs for seed in range(12)]
    estimates = [estimate_campaign(replace(inputs, parameters=DEFAULT_PARAMETERS)) for inputs in simulated]
    sds = pd.DataFrame(estimate.variances for estimate in estimates).mean() ** 0.5
    assert sds[["national", "house_sd"]].tolist() == pytest.approx([0.02, 0.09], rel=0.25)
    assert sds["repeat_sd"] < 0.025


def test_campaign_estimates_converge_where_full_newton_steps_oscillate(monkeypatch, caplog):
    monkeypatch.setattr(campaign, "MAX_ITERATIONS", 15)
    inputs = simulate_campaign(0, polls=8000, firms=800).inputs
    estimates = estimate_campaign(replace(inputs, parameters=DEFAULT_PARAMETERS))
    assert "did not converge" not in caplog.text
    assert estimates.variances["house_sd"] ** 0.5 == pytest.approx(
        inputs.parameters.campaign.house_sd, rel=0.15
    )


def test_error_scales_are_recovered_despite_one_outlying_state():
    random, truth = np.random.default_rng(0), Scales(national=0.1, similar=0.08, own=0.02)
    components, indices = CovarianceComponents.from_geography(load_geography(2016)), np.arange(54)
    errors = random.multivariate_normal(np.zeros(54), components.compute_cov(truth), 20)

    def fit_errors():
        elections = [UnitErrors(indices, row, np.zeros((54, 54)), components, 1) for row in errors]
        return fit_scales(elections, DEFAULT_BIAS).model_dump()

    without_outlier = fit_errors()
    errors[0, 5] += 1  # a normal likelihood would nearly double `own`
    assert without_outlier == pytest.approx(truth.model_dump(), rel=0.2)
    assert fit_errors() == pytest.approx(without_outlier, rel=0.15)


@pytest.mark.parametrize(("true_slope", "expected_slope"), [(0.001, 0.001), (-0.001, 0)])
def test_approval_slope_is_recovered_and_never_negative(true_slope, expected_slope):
    elections = load_fair_table().loc[1948:]
    net_approval = elections["I"] * (elections["VP"] / 100 - 0.5) / true_slope
    days = pd.DatetimeIndex([get_election_day(year) for year in elections.index])
    approval = ApprovalSeries(pd.DataFrame({"net_approval": net_approval.to_numpy()}, days))
    assert fit_member_coefficients(2028, approval).approval_slope[0] == pytest.approx(
        expected_slope, abs=5e-5
    )
