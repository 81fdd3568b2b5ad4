import datetime as dt

import numpy as np
import pandas as pd
import pytest

from forecast.elections.calendar import get_cycle_start, get_election_day
from forecast.indicators.bundled import load_bundled_indicators
from forecast.model.parameters import load_parameters
from tests.support.priors import build_test_prior, create_prior_builder


def create_constant_approval(net_approval):
    return pd.DataFrame({"net_approval": [net_approval]}, pd.DatetimeIndex(["1990-01-01"]))


def test_members_match_a_calculation_by_hand():
    day, parameters = get_election_day(2028) - dt.timedelta(670), load_parameters(2028).ensemble
    national = build_test_prior(2028, day, indicators=create_constant_approval(-20.0)).fundamentals
    index = parameters.days_out.index(670)
    expected = {
        "fair": build_test_prior(2028, day, model="fair").fundamentals.share - parameters.fair_bias,
        "approval": 0.5 - parameters.party_effect[index] + 20 * parameters.approval_slope[index],
        "recent_results": 0.5 + (0.02249 - 0.0075) / 4,
        "even": 0.5,
    }
    assert {member.name: member.share for member in national.members} == pytest.approx(expected)
    assert [member.weight for member in national.members] == pytest.approx(
        [791 / 1461 / 3] * 3 + [670 / 1461]
    )
    assert national.share == pytest.approx(sum(member.weight * member.share for member in national.members))
    assert (national.sd, national.net_approval) == (parameters.blend_sd[index], -20)


@pytest.mark.parametrize(("cycle", "party_sign"), [(2024, 1), (2028, -1)])
def test_approval_helps_the_presidents_party(cycle, party_sign):
    low, high = (
        build_test_prior(cycle, indicators=create_constant_approval(value)).fundamentals.share
        for value in (-10.0, 10.0)
    )
    expected = party_sign * 20 * load_parameters(cycle).ensemble.approval_slope[0] / 3
    assert high - low == pytest.approx(expected) and abs(expected) > 0.005


def test_later_approval_is_not_read():
    day, scrambled = dt.date(2016, 3, 1), load_bundled_indicators().copy()
    scrambled.loc["2016-03-02":, "net_approval"] = 90
    assert (
        build_test_prior(2016, day, indicators=scrambled).fundamentals
        == build_test_prior(2016, day).fundamentals
    )


def test_outgoing_presidents_approval_has_no_effect():
    low, high = (
        build_test_prior(2028, dt.date(2025, 1, 20), indicators=create_constant_approval(value))
        for value in (-50.0, 50.0)
    )
    assert low.fundamentals.share == high.fundamentals.share


@pytest.mark.parametrize(
    "indicators", [create_constant_approval(np.nan), create_constant_approval(0.0).iloc[:0]]
)
def test_missing_approval_counts_as_zero(indicators):
    national = build_test_prior(2028, indicators=indicators).fundamentals
    assert national.net_approval is None
    assert (
        national.share == build_test_prior(2028, indicators=create_constant_approval(0.0)).fundamentals.share
    )


@pytest.mark.parametrize("cycle", [2004, 2012, 2024, 2028])
def test_prior_is_smooth_and_narrows_on_days_without_news(cycle):
    builder = create_prior_builder(cycle, nominees=[], indicators=create_constant_approval(-15.0))
    days = pd.date_range(get_cycle_start(cycle), get_election_day(cycle)).date
    table = pd.DataFrame(vars(builder.build_prior(day).fundamentals) for day in days)
    changes = table.groupby("last_quarter")[["share", "sd"]].diff().dropna()
    assert changes["share"].abs().max() < 0.0002
    assert changes["sd"][~table["bounded"]].max() < 1e-12


@pytest.mark.parametrize("day", ["2011-04-04", "2019-11-01", "2023-04-25", "2024-03-06"])
def test_naming_a_nominee_moves_the_share_little(day):
    day = dt.date.fromisoformat(day)
    builder = create_prior_builder(day.year + -day.year % 4)
    before, after = (builder.build_prior(day - dt.timedelta(lag)).fundamentals.share for lag in (1, 0))
    assert abs(after - before) < 0.003


def test_gdp_collapse_is_bounded_flagged_and_widens_the_blend():
    day = get_election_day(2020) - dt.timedelta(60)
    national = build_test_prior(2020, day).fundamentals
    assert national.bounded and 0.45 < national.share < 0.56
    assert national.sd > 1.1 * load_parameters(2020).ensemble.get_sd("blend", 60)
