"""Reported margins of error, and randomized response."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecast.core import compute_forecast
from forecast.model.measures import compute_effective_size
from tests.support.inputs import build_inputs, make_plain_table

GROUPS = np.array([0.97, 0.90, 0.10, 0.03])
NOVEMBER = dt.date(2016, 11, 5)


@pytest.mark.parametrize(
    ("moe", "size"),
    [
        (np.nan, 900 / 1.5),
        (3.1, 900 / 1.5),
        (3.0, 900 / 1.5),
        (2, 9604 / 4 * 0.9),
        (4, 9604 / 16 * 0.9),
        (0.1, 900 / 1.5),
    ],
)
def test_effective_size(moe, size):
    poll = pd.DataFrame({"sample_size": [1000], "dem": 50, "rep": 40, "moe": moe, "truth_probability": 1.0})
    assert compute_effective_size(poll, design_effect=1.5) == pytest.approx([size])


def simulate_weighted_poll(random, strata, lean):
    """The estimate and margin from 950 respondents, weighted to equal `strata` of the four groups."""
    group = random.integers(0, 4, 950)
    votes = random.random(950) < GROUPS[group] + lean
    parts = [votes[np.isin(group, stratum)] for stratum in strata]
    variance = sum(part.var() / len(part) for part in parts) / len(parts) ** 2
    return np.mean([part.mean() for part in parts]), 196 * variance**0.5


def fit_house_effects(table):
    inputs = build_inputs(table)
    campaign = inputs.parameters.campaign.model_copy(update={"design_effect": 1, "excess_sd": 0})
    forecast = compute_forecast(
        replace(inputs, parameters=inputs.parameters.model_copy(update={"campaign": campaign}))
    )
    return forecast.posterior.effect_mean / 4, forecast.posterior.effect_sd / 4


def test_margins_narrow_the_house_effects_of_firms_that_weight_well():
    random, rows = np.random.default_rng(7), []
    leans = random.normal(0, 0.008, 20)
    for firm, lean in enumerate(leans):
        for wave in range(8):
            dem, moe = simulate_weighted_poll(
                random, [[0], [1], [2], [3]] if firm < 10 else [[0, 3], [1, 2]], lean
            )
            day = NOVEMBER - dt.timedelta(5 * wave + firm % 5)
            rows.append(
                ("US", f"Firm {firm:02}", day, 100 * dem, 100 - 100 * dem, {"moe": moe, "sample_size": 950})
            )
    table = make_plain_table(rows)
    assert [table["moe"][:80].mean(), table["moe"][80:].mean()] == pytest.approx([1.6, 3.2], abs=0.1)

    (mean, sd), (_, blind_sd) = fit_house_effects(table), fit_house_effects(table.drop(columns="moe"))
    assert (sd / blind_sd)[:10].max() < 0.8
    assert (sd / blind_sd)[10:] == pytest.approx(1, abs=0.08)
    assert (np.abs(mean - leans) < 1.96 * sd).sum() >= 18


@pytest.mark.parametrize("moe", [0.01, 0.5, 1.45])
def test_a_tiny_margin_does_not_let_one_poll_dominate(moe):
    others = [("OH", f"Firm {n}", NOVEMBER - dt.timedelta(n), 47, 47) for n in range(10)]
    table = make_plain_table([*others, ("OH", "Bold Claims", NOVEMBER, 57, 37, {"moe": moe})])
    with_it, without = (
        compute_forecast(build_inputs(rows)).draws.get_shares("OH").mean()
        for rows in (table, make_plain_table(others))
    )
    assert 0 < with_it - without < 0.025


def test_randomized_response_is_read_as_the_share_net_of_random_answers():
    def simulate_ohio(dem, **columns):
        table = make_plain_table(("OH", f"Firm {n}", NOVEMBER, dem, 100 - dem, columns) for n in range(6))
        return compute_forecast(build_inputs(table)).draws.get_shares("OH")

    hidden = simulate_ohio(55, truth_probability=0.5, sample_size=4000)
    direct = simulate_ohio(60, sample_size=1000)
    assert np.array_equal(simulate_ohio(55, truth_probability=0.5, sample_size=4000, moe=3.1), hidden)
    assert hidden.mean() == pytest.approx(direct.mean(), abs=0.002)
    assert hidden.std() == pytest.approx(direct.std(), rel=0.03)
    assert (
        simulate_ohio(55, truth_probability=0.5, sample_size=100).std()
        > 1.1 * simulate_ohio(60, sample_size=100).std()
    )
