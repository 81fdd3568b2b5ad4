"""Scores of forecasts of single races, their means by election, and the uncertainty of a difference."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from forecast.arrays import Booleans, Floats
from forecast.simulation.summaries import QUANTILES

MAX_PROBABILITY = 0.999
"""Log loss clips probabilities to this and to one minus this."""
SCORE_NAMES = ("brier", "brier_ev", "log_loss", "rmse", "crps", "coverage_80", "coverage_95")
FORECAST_KEY = ["forecaster", "office", "cycle", "days_out"]
"""The columns that identify one row of the table of scores."""


def score_races(
    races: Sequence[str], draws: Floats, result_shares: Floats, dem_won: Booleans | None = None
) -> pd.DataFrame:
    """Return a row per race with its forecast, result and scores.

    `draws` (races, draws) and `result_shares` (races,) are Democratic two-party shares, from 0 to 1.
    `dem_won` gives the winners where a run-off may have reversed those shares.
    The columns `error` (mean minus result) and `crps` are in points.
    """
    ordered, draw_count = np.sort(draws, axis=1), draws.shape[1]
    results = result_shares.astype(ordered.dtype)
    below_counts = np.array([row.searchsorted(result) for row, result in zip(ordered, results, strict=True)])
    sum_below, sum_above = np.transpose(
        [(row[:count].sum(), row[count:].sum()) for row, count in zip(ordered, below_counts, strict=True)]
    ).astype(float)
    mean, result_rank = (sum_below + sum_above) / draw_count, below_counts / draw_count
    mean_distance = (sum_above - sum_below) / draw_count + results * (2 * result_rank - 1)
    p_dem = (
        np.array([draw_count - row.searchsorted(row.dtype.type(0.5), "right") for row in ordered])
        / draw_count
    )
    dem_won = result_shares > 0.5 if dem_won is None else dem_won
    half_spread = ordered @ ((2 * np.arange(draw_count) + 1 - draw_count) / draw_count**2).astype(
        ordered.dtype
    )
    return pd.DataFrame(
        {"race": list(races), "p_dem": p_dem, "mean": mean}
        | {name: ordered[:, int(level * draw_count)].astype(float) for name, level in QUANTILES.items()}
        | {
            "result": result_shares,
            "dem_won": dem_won,
            "error": 100 * (mean - result_shares),
            "brier": (p_dem - dem_won) ** 2,
            "log_loss": -np.log(
                np.where(dem_won, p_dem, 1 - p_dem).clip(1 - MAX_PROBABILITY, MAX_PROBABILITY)
            ),
            "crps": 100 * (mean_distance - half_spread),
            "in_80": np.abs(result_rank - 0.5) <= 0.4,
            "in_95": np.abs(result_rank - 0.5) <= 0.475,
        }
    )


def average_race_scores(races: pd.DataFrame) -> dict[str, float]:
    """Return `SCORE_NAMES` for rows of `score_races`, skipping missing values.

    `brier_ev` is weighted by the column `electors`, and is NaN without it.
    """
    electors = races.get("electors", np.nan)
    return {
        "brier": float(races["brier"].mean()),
        "brier_ev": float(
            np.sum(races["brier"].to_numpy() * np.asarray(electors)) / np.sum(np.asarray(electors))
        ),
        "log_loss": float(races["log_loss"].mean()),
        "rmse": float((races["error"] ** 2).mean() ** 0.5),
        "crps": float(races["crps"].mean()),
        "coverage_80": float(races["in_80"].mean()),
        "coverage_95": float(races["in_95"].mean()),
    }


def compare_scores(scores: pd.DataFrame, forecaster: str, reference: str) -> pd.DataFrame:
    """Return `forecaster`'s scores minus `reference`'s, with a row per office, horizon and score.

    Races of one election share their errors, so each election that both forecast is one observation.
    `margin_95` is the half-width of the 95% Student-t interval of `difference`; it is NaN for one election.
    """
    by_forecaster = scores.set_index(FORECAST_KEY)[list(SCORE_NAMES)].astype(float)
    differences = by_forecaster.loc[forecaster] - by_forecaster.loc[reference]
    stacked = differences.reset_index().melt(FORECAST_KEY[1:], var_name="score").dropna()
    table = stacked.groupby(["office", "days_out", "score"], as_index=False).agg(
        election_count=("value", "count"), difference=("value", "mean"), standard_error=("value", "sem")
    )
    margin = table["standard_error"] * stdtrit(table["election_count"].to_numpy() - 1, 0.975)
    return table.assign(margin_95=margin, forecaster=forecaster, reference=reference)[
        ["forecaster", "reference", *table.columns, "margin_95"]
    ]
