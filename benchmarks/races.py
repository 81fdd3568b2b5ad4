"""Prints the accuracy tables of docs/races.md: `python -m benchmarks.races`."""

import pandas as pd

from forecast import run_backtest
from forecast.config.settings import Settings
from forecast.elections.race_tables import load_race_table
from forecast.evaluation.presidency import score_states
from forecast.evaluation.races import fit_past_days
from forecast.evaluation.scoring import average_race_scores

HORIZONS = [0, 60, 170]
OFFICES = ["senate", "governor"]


def score_published_races(races: pd.DataFrame) -> pd.Series:
    """Return the Senate RMSE on the eve without the races that FiveThirtyEight's 2020 and 2022 shares omit."""
    senate = races.query("office == 'senate' and days_out == 0").merge(load_race_table("races"))
    is_omitted = senate["cycle"].isin([2020, 2022]) & (
        (senate["rule"] == "jungle") | ((senate["race"] == "AK-S3") & (senate["cycle"] == 2022))
    )
    errors = senate[~is_omitted].groupby(["forecaster", "cycle"])["error"]
    return errors.agg(lambda error: (error**2).mean() ** 0.5).unstack()


def score_presidency() -> pd.DataFrame:
    """Return the presidential scores with and without the other offices in the fit."""
    rows = []
    for cycle in (2020, 2024):
        for offices in ("president", "all"):
            fits = fit_past_days(Settings(cycle=cycle, offices=[offices]), (), HORIZONS)
            for days_out, fit in zip(HORIZONS, fits, strict=True):
                scores = average_race_scores(score_states(fit.draws, cycle))
                rows.append({"days_out": days_out, "offices": offices} | scores)
    return pd.DataFrame(rows).groupby(["days_out", "offices"])[["brier", "rmse"]].mean()


def print_tables() -> None:
    backtest = run_backtest(offices=OFFICES, days_out=[*HORIZONS, 4])
    scores = backtest.scores.pivot(
        index=["office", "days_out", "forecaster"], columns="cycle", values=["rmse", "brier"]
    )
    coverage = backtest.races.groupby(["forecaster", "office", "days_out"])["in_80"].mean().unstack()
    for table in (scores, score_published_races(backtest.races), coverage, score_presidency()):
        print(table.round(4).to_string(), end="\n\n")


if __name__ == "__main__":
    print_tables()
