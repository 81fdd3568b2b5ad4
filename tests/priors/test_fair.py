import datetime as dt

import pandas as pd
import pytest

from forecast.errors import InputError
from forecast.indicators.economy import load_bundled_economy, project_economy
from forecast.priors.fair import build_fair_regressors, fit_fair_coefficients, load_fair_table
from forecast.priors.incumbency import load_incumbency
from tests.support.priors import build_test_prior


def predict_fair(cycle, day=None, **options):
    return build_test_prior(cycle, day, model="fair", **options).fundamentals


def test_fit_through_2020_reproduces_fairs_2022_coefficients():
    expected = [48.22, 0.708, -0.606, 0.865, 2.11, -3.45, -0.85, 3.90]
    assert fit_fair_coefficients(2024) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("cycle", [2000, 2004, 2008, 2012, 2024])
def test_quarterly_series_reproduce_fairs_variables_and_prediction(cycle):
    national, row = predict_fair(cycle), load_fair_table().loc[[cycle]]
    variables = [national.growth, national.inflation, national.good_quarters]
    assert variables == pytest.approx(row[["G", "P", "Z"]].iloc[0].tolist(), abs=0.05)
    expected_percent = (build_fair_regressors(row) @ fit_fair_coefficients(cycle))[0]
    assert 100 * national.share == pytest.approx(expected_percent, abs=0.05)
    assert (national.projected_quarters, national.bounded) == (0, False)


def test_incumbency_reproduces_fairs_political_variables_and_the_term_limits():
    table = load_fair_table()
    by_cycle = {cycle: load_incumbency(cycle, table) for cycle in range(1980, 2029, 4)}
    for cycle, row in table.loc[1980:].iterrows():
        assert (by_cycle[cycle].party_sign, by_cycle[cycle].duration) == (row["I"], row["DUR"])
    assert [cycle for cycle in by_cycle if by_cycle[cycle].term_limited] == [1988, 2000, 2008, 2016, 2028]


@pytest.mark.parametrize(
    ("day", "quarter"), [("2016-10-29", "2016Q2"), ("2016-10-30", "2016Q3"), ("2016-01-30", "2015Q4")]
)
def test_quarter_is_public_30_days_after_its_end(day, quarter):
    assert predict_fair(2016, dt.date.fromisoformat(day)).last_quarter == quarter


def test_later_quarters_are_projected_and_widen_the_prior():
    day, scrambled = dt.date(2015, 6, 1), load_bundled_economy().copy()
    scrambled.loc["2015Q2":] *= 3
    early = predict_fair(2016, day)
    assert early == predict_fair(2016, day, economy=scrambled)
    assert early.projected_quarters == 6
    assert early.sd > 1.05 * predict_fair(2016).sd


def test_gdp_collapse_gives_a_bounded_and_flagged_prior():
    before, after = (predict_fair(2020, dt.date(2020, month, 1)) for month in (3, 8))
    assert after.growth < -10
    assert after.bounded and not before.bounded
    assert 0 < after.share - before.share < 0.05
    assert after.sd > before.sd


def test_series_with_a_gap_is_rejected():
    with pytest.raises(InputError, match="no gaps"):
        project_economy(load_bundled_economy().drop(pd.Period("2010Q1")), 2016, dt.date(2016, 6, 1))


def test_running_effect_ends_when_the_president_withdraws():
    biden, harris = (predict_fair(2024, dt.date(2024, 7, day)) for day in (21, 22))
    assert biden.share - harris.share == pytest.approx(biden.coefficients["DPER"] / 100)


def test_linzer_preset_defaults_to_fair():
    national = build_test_prior(2016, preset="linzer").fundamentals
    assert [(member.name, member.weight) for member in national.members] == [("fair", 1)]
    assert national.share == predict_fair(2016).share
    assert build_test_prior(2016, preset="linzer", model="ensemble").fundamentals.model == "ensemble"
