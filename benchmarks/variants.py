"""Variants of the model: one part removed at a time, further members of the prior, and no reported margins."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd

from forecast.calibration.archive import PollArchive
from forecast.calibration.national import APPROVAL_ERROR_SD, hindcast_national_prior
from forecast.config.polls import PollSettings
from forecast.core import compute_forecast
from forecast.elections.calendar import get_election_day
from forecast.elections.race_tables import load_race_table
from forecast.evaluation.backtest import run_backtest
from forecast.indicators.bundled import load_bundled_indicators
from forecast.indicators.economy import load_bundled_economy
from forecast.model.parameters import load_parameters
from forecast.priors.ensemble import TERM_DAYS
from forecast.priors.fair import load_fair_table

ABLATIONS = {
    "No understatement": {"parameters": {"understatement": 0, "understatement_sd": 0}},
    "No discount for repeated polls": {"parameters": {"campaign": {"repeat_sd": 0}}},
}
MEMBER_PRIOR_SDS = np.array([0.02, 0.5])
"""Of a further member's intercept and slope."""
BATTLEGROUNDS = ["arizona", "georgia", "michigan", "nevada", "north_carolina", "pennsylvania", "wisconsin"]


def hindcast_member(predictor: pd.Series, cycles: pd.Index) -> pd.Series:
    """Return each cycle's national share from a ridge regression on `predictor`, fitted on earlier cycles."""
    leads, predictor, shares = load_fair_table()["VP"] / 100 - 0.5, predictor.dropna() - 0.5, {}
    for cycle in cycles:
        earlier = predictor[predictor.index < cycle]
        design = np.column_stack([np.ones(len(earlier)), earlier])
        penalty = np.diag((APPROVAL_ERROR_SD / MEMBER_PRIOR_SDS) ** 2)
        intercept, slope = np.linalg.solve(design.T @ design + penalty, design.T @ leads[earlier.index])
        shares[cycle] = 0.5 + intercept + max(slope, 0) * predictor.get(cycle, 0)
    return pd.Series(shares)


def score_further_members() -> pd.DataFrame:
    """Return the blend's RMSE in points by horizon, alone and with the generic ballot or the midterm vote."""
    indicators, house = load_bundled_indicators(), load_race_table("house_vote").set_index("year")
    midterm_vote = (house["dem"] / (house["dem"] + house["rep"])).rename(lambda year: year + 2)
    hindcasts, scores = hindcast_national_prior(2028, load_bundled_economy(), indicators, (0, 300, 670)), {}
    for days_out, rows in hindcasts.reset_index("days_out").groupby("days_out"):
        days = {year: str(get_election_day(year) - dt.timedelta(days_out)) for year in range(1952, 2025, 4)}
        generic_ballot = pd.Series(
            {year: indicators["generic_ballot"][:day].iloc[-1] for year, day in days.items()}
        )
        blends = {"default": rows["blend"]}
        for name, predictor in {
            "generic ballot": generic_ballot,
            "midterm vote": midterm_vote[midterm_vote.index % 4 == 0],
        }.items():
            total = rows[["fair", "approval", "recent_results"]].sum(axis=1) + hindcast_member(
                predictor, rows.index
            )
            blends[name] = 0.5 + (1 - days_out / TERM_DAYS) * (total / 4 - 0.5)
        scores[days_out] = 100 * (pd.DataFrame(blends).sub(rows["result"], axis=0) ** 2).mean() ** 0.5
    return pd.DataFrame(scores).rename_axis(columns="days out")


def measure_margin_effect() -> str:
    """Describe how far the reported margins of error in RealClearPolitics' 2024 polls move the forecast."""
    sources = [f"archive:polls/2024_rcp_with_moe/{name}.csv" for name in ["general", *BATTLEGROUNDS]]
    archive = PollArchive.from_cycle(2024, offline=False, settings=PollSettings(sources=sources))
    inputs = archive.build_inputs(get_election_day(2024), load_parameters(2024))
    polls = inputs.observations
    without_margins = replace(inputs, observations=polls.assign(moe=np.nan))
    change = (
        compute_forecast(inputs).summary.place_share - compute_forecast(without_margins).summary.place_share
    )
    return (
        f"2024: {polls['moe'].count()} of {len(polls)} polls report a margin of error. "
        f"Using them moves no place more than {100 * np.abs(change).max():.2f} points."
    )


def main() -> None:
    differences = run_backtest(ABLATIONS, baselines=False).differences
    print(differences[differences["forecaster"].isin(ABLATIONS)].round(4).to_string(index=False))
    print(score_further_members().round(2))
    print(measure_margin_effect())


if __name__ == "__main__":
    main()
