"""The priors of Senate and governor races."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit

from forecast.config.races import RaceSettings
from forecast.elections.ballot import build_ballot, load_contests
from forecast.elections.calendar import get_election_day
from forecast.elections.geography import Geography
from forecast.elections.results import load_results_before
from forecast.indicators.bundled import load_bundled_indicators
from forecast.priors.environment import EnvironmentForecast
from forecast.priors.race_features import Incumbency, encode_incumbency, find_previous_results
from forecast.priors.races import RaceTermsBuilder, load_race_parameters

DAY = dt.date(2028, 6, 1)


def build_terms(cycle, day, *tables, as_of=None, indicators=None):
    """Return the terms of `day`, a row per race, from the ballot of `as_of`."""
    ballot = build_ballot(
        cycle, ("senate", "governor"), as_of or day, [RaceSettings(**table) for table in tables]
    )
    indicators = load_bundled_indicators() if indicators is None else indicators
    geography = Geography.from_latest(load_results_before(cycle))
    terms = RaceTermsBuilder(cycle, ballot, indicators, load_race_parameters(cycle), geography).build_terms(
        day
    )
    return pd.DataFrame(vars(terms), [contest.id for contest in ballot.contests])


def make_indicators(day, generic_ballot, net_approval=0.0):
    return pd.DataFrame(
        {"net_approval": net_approval, "generic_ballot": generic_ballot}, pd.DatetimeIndex([day])
    )


def get_incumbency(cycle, race, day=None):
    previous = find_previous_results(cycle).get(race)
    return encode_incumbency(
        load_contests(cycle)[race], day or get_election_day(cycle), previous, run_rate=0.8
    )


@settings(max_examples=15)
@given(st.sampled_from(range(2018, 2028, 2)), st.integers(0, 720))
def test_past_day_equals_a_run_on_that_day(cycle, days_out):
    day = get_election_day(cycle) - dt.timedelta(days_out)
    expected = build_terms(cycle, day, indicators=load_bundled_indicators().loc[: pd.Timestamp(day)])
    replayed = build_terms(cycle, day, as_of=get_election_day(cycle))
    pd.testing.assert_frame_equal(replayed.loc[expected.index], expected)


def test_previous_margin_is_the_result_less_lean_and_environment():
    result, lean, environment = logit(0.518), logit(0.389) - logit(0.511), logit(0.544)
    incumbency = get_incumbency(2024, "MT-S1")
    assert (incumbency.run_probability, incumbency.elected) == (1, 1)
    assert incumbency.previous_margin == pytest.approx(result - lean - environment, abs=0.01)


def test_holder_who_did_not_win_the_previous_election_has_no_margin():
    assert get_incumbency(2020, "AL-S2") == Incumbency(1, elected=1)
    assert get_incumbency(2028, "FL-S3") == Incumbency(0.8, elected=-1)
    assert get_incumbency(2022, "NY") == Incumbency(1, appointed=1)


def test_run_probability_follows_retirements_term_limits_and_primaries():
    days = [dt.date(2023, 11, 8), dt.date(2023, 11, 9)]
    assert [get_incumbency(2024, "WV-S1", day).run_probability for day in days] == [0.8, 0]
    assert get_incumbency(2028, "MT").run_probability == 0
    assert get_incumbency(2018, "KS").run_probability == 0
    days = [dt.date(2020, 1, 5), dt.date(2020, 1, 6)]
    assert [get_incumbency(2020, "GA-S3", day).run_probability for day in days] == [0, 0.8]


def test_unknown_holder_is_the_last_known_winner_with_more_uncertainty():
    incumbency = get_incumbency(2028, "VT")
    assert (incumbency.run_probability, incumbency.elected) == (pytest.approx(0.64), -1)
    terms = build_terms(2028, DAY)
    assert terms.loc["VT", "own_sd"] > 2 * terms.loc["MT", "own_sd"]


def test_undeclared_holder_is_a_mixture_of_running_and_retiring():
    running = {"race": "NC", "candidates": [{"name": "Josh Stein", "party": "dem", "date": DAY}]}
    retired = {"race": "NC", "retirement": DAY}
    undeclared, runs, retires = (build_terms(2028, DAY, *t).loc["NC"] for t in ([], [running], [retired]))
    rate = load_race_parameters(2028).offices["governor"].fundamentals.run_rate
    advantage = runs["mean"] - retires["mean"]
    assert advantage > 0.1
    assert undeclared["mean"] == pytest.approx(retires["mean"] + rate * advantage)
    assert undeclared["own_sd"] ** 2 == pytest.approx(
        rate * runs["own_sd"] ** 2 + (1 - rate) * retires["own_sd"] ** 2 + rate * (1 - rate) * advantage**2
    )
    assert runs["own_bias_sd"] < undeclared["own_bias_sd"] < retires["own_bias_sd"]


def test_independent_widens_the_prior():
    def get_own_sd(party):
        candidate = {"name": "Ann Example", "party": party, "side": "dem", "date": DAY}
        return build_terms(2028, DAY, {"race": "ID-S3", "candidates": [candidate]}).loc["ID-S3", "own_sd"]

    assert get_own_sd("other") ** 2 - get_own_sd("dem") ** 2 == pytest.approx(0.35**2)


def test_override_changes_only_its_race():
    default = build_terms(2028, DAY)
    terms = build_terms(2028, DAY, {"race": "AK-S3", "prior_share": 0.4, "prior_sd": 0.06})
    assert expit(terms.loc["AK-S3", "mean"]) == pytest.approx(0.4)
    assert terms.loc["AK-S3", "own_sd"] == pytest.approx(0.06 / (0.4 * 0.6))
    pd.testing.assert_frame_equal(terms.drop("AK-S3"), default.drop("AK-S3"))


def test_generic_ballot_moves_every_race_by_the_weight_of_its_bias():
    low, high = (build_terms(2028, DAY, indicators=make_indicators(DAY, share)) for share in (0.5, 0.54))
    assert (low["national_bias_weight"] > 0.1).all()
    np.testing.assert_allclose(high["mean"] - low["mean"], low["national_bias_weight"] * logit(0.54))


def test_environment_without_a_generic_ballot_uses_approval_and_the_midterm_penalty():
    day, parameters = get_election_day(2026), load_race_parameters(2026).environment
    forecast = EnvironmentForecast(2026, make_indicators(day, np.nan, net_approval=-20), parameters)
    regression, environment = parameters.without_generic_ballot[0], forecast.predict_environment(day)
    assert environment.mean == pytest.approx(
        regression.intercept - regression.midterm + 0.2 * regression.approval
    )
    assert (environment.mean > 0.05, environment.bias_weight) == (True, 0)


def test_stale_indicators_keep_the_uncertainty_of_their_date():
    eve, parameters = get_election_day(2028), load_race_parameters(2028).environment
    stale, fresh = (
        EnvironmentForecast(2028, make_indicators(day, 0.54), parameters).predict_environment(eve)
        for day in (dt.date(2026, 8, 1), eve)
    )
    assert (stale.sd, fresh.sd) == (
        parameters.with_generic_ballot[-1].sd,
        parameters.with_generic_ballot[0].sd,
    )
