"""The effects that `--unskew wdc` and `--unskew ddc` carry from one election to the next.

They come from the paper's normal multilevel model, refitted to every state and pollster with each poll's
size factor in place of N / n. (Its beta model cannot serve: outside the battlegrounds, polls exceed its bound.)
"""

import numpy as np
import pandas as pd

from forecast.config.settings import Settings
from forecast.elections.calendar import get_election_day
from forecast.elections.results import compute_dem_shares, load_results, load_results_before
from forecast.elections.states import NATION, STATES
from forecast.model.measures import (
    compute_days_out,
    compute_dem_share,
    compute_midpoint_days_out,
    compute_two_party_size,
)
from forecast.model.unskew.defect import DEFAULT_LEVEL, SIZE_EXPONENTS, compute_size_factor
from forecast.polls.loading import load_polls
from forecast.studies.sampling import Sampler, StudyFit
from forecast.studies.unskew.campaigns import check_cycle, select_state_polls
from forecast.studies.unskew.models import Levels, fit_defects

WINDOW_DAYS = 21
UNIT_POINTS = 10
"""Points. In this unit, the paper's prior expects states, and pollsters, to differ by 1 to 5 points."""


def refit_defect_effects(cycle: int, sampler: Sampler) -> pd.DataFrame:
    """Fit the effects for `cycle`, from the default sources of the election before."""
    check_cycle(cycle)
    previous = Settings(cycle=cycle - 4, offline=sampler.offline)
    return fit_defect_effects(
        select_state_polls(load_polls(previous.cycle, previous.polls, previous.offline), previous),
        cycle,
        sampler,
    )


def compute_final_errors(observations: pd.DataFrame, year: int) -> pd.DataFrame:
    """Return the last three weeks' state polls, with their `size` and their `error` in points, net of late movement.

    Opinion that moved after a poll is no defect of it. The movement is the trend within each pollster's
    series of a state, so that changes in who polls where do not count as one.
    """
    day = get_election_day(year)
    polls = observations[compute_days_out(observations["end_date"], day) <= WINDOW_DAYS]
    result = compute_dem_shares(load_results_before(year + 4)).iloc[-1]
    polls = polls[["state", "pollster", "weight"]].assign(
        size=compute_two_party_size(polls),
        days_out=compute_midpoint_days_out(polls, day),
        error=100 * (compute_dem_share(polls) - polls["state"].map(result)),
    )
    series = polls.groupby(["state", "pollster"])[["days_out", "error"]]
    within = polls[["days_out", "error"]] - series.transform("mean")
    weighted = polls["weight"] * within["days_out"]
    trend = (weighted @ within["error"]) / max(weighted @ within["days_out"], 1)
    return polls.assign(error=polls["error"] - trend * polls["days_out"])


def fit_defect_effects(observations: pd.DataFrame, cycle: int, sampler: Sampler) -> pd.DataFrame:
    """Fit the table that `load_defect_effects(cycle)` reads, to the state polls of the election before."""
    polls = compute_final_errors(observations, cycle - 4)
    median_size = polls.groupby("state")["size"].median()
    # A level with no polls is a draw from its family, which is the distribution for a new pollster.
    levels = Levels(STATES, [DEFAULT_LEVEL, *sorted(polls["pollster"].unique())])
    tables = {}
    for method in SIZE_EXPONENTS:
        size_factor = compute_size_factor(
            polls["size"].to_numpy(), polls["state"].map(median_size).to_numpy(), method
        )
        name = f"{method} effects for {cycle}"
        fitted = fit_defects(name, polls, polls["error"] / size_factor / UNIT_POINTS, levels, sampler)
        tables[method] = _summarize_fit(fitted, levels, cycle)
    table = pd.concat(tables, names=["method"]).reset_index()
    sizes = table["level"].map(median_size).where(table["kind"] == "place")
    return table.assign(median_size=sizes.round().astype("Int64")).round(2)


def _summarize_fit(fitted: StudyFit, levels: Levels, cycle: int) -> pd.DataFrame:
    """Return posterior means in points, with the nation as the states' vote-weighted mean."""
    index = pd.MultiIndex.from_tuples(
        [("place" if kind == "state" else kind, level) for kind, level in levels.index],
        names=levels.index.names,
    )
    votes = load_results().query("year == @cycle - 4").set_index("unit").loc[list(STATES), ["dem", "rep"]]
    weights = votes.sum(axis=1) / votes.to_numpy().sum()
    bias, noise = (pd.DataFrame(fitted.draws[name].T, index) for name in ("location", "spread"))
    for draws in (bias, noise):
        draws.loc[("place", NATION), :] = weights @ draws.loc["place"]
    table = pd.DataFrame(
        {
            "bias": UNIT_POINTS * bias.mean(axis=1),
            "bias_sd": UNIT_POINTS * bias.std(axis=1),
            "log_noise": noise.mean(axis=1),
        }
    )
    table.loc[["intercept"], "log_noise"] += np.log(UNIT_POINTS)
    # A new pollster's expected effect is exactly zero, without Monte Carlo error.
    table.loc[("pollster", DEFAULT_LEVEL), ["bias", "log_noise"]] = 0.0
    return table
