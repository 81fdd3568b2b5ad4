"""Forecasts past Senate and governor races again with the joint model, and scores them."""

import datetime as dt
from collections.abc import Iterator, Sequence

import pandas as pd

from forecast.config.settings import Settings
from forecast.core import ForecastFit, compute_forecast
from forecast.elections.ballot import build_ballot
from forecast.elections.calendar import get_election_day
from forecast.elections.nominees import resolve_nominees
from forecast.elections.race_tables import list_ballot_cycles, load_race_table
from forecast.evaluation.baselines import simulate_poll_average
from forecast.evaluation.names import MODEL_NAME, POLL_AVERAGE_NAME, PRIOR_ALONE_NAME
from forecast.evaluation.scoring import score_races
from forecast.indicators.economy import load_bundled_economy
from forecast.inputs import ForecastInputs
from forecast.model.parameters import load_parameters
from forecast.polls.loading import load_polls
from forecast.polls.selection import select_polls
from forecast.priors.races import load_race_parameters
from forecast.simulation.draws import Draws

RACE_CYCLES = tuple(
    cycle for cycle in list_ballot_cycles() if cycle <= load_race_table("results")["cycle"].max()
)


def backtest_races(
    settings: Settings,
    frames: Sequence[pd.DataFrame],
    days_out: Sequence[int],
    name: str = MODEL_NAME,
    with_baselines: bool = False,
) -> pd.DataFrame:
    """Return the rows of `score_contests` for each horizon, labelled with the forecaster `name` or a baseline's."""
    tables = []
    for days, fit in zip(days_out, fit_past_days(settings, frames, days_out), strict=True):
        forecasts = {name: fit.draws}
        if with_baselines:
            forecasts |= {
                POLL_AVERAGE_NAME: simulate_poll_average(fit),
                PRIOR_ALONE_NAME: fit.simulate_prior(),
            }
        is_optimistic = not fit.inputs.observations["published_known"].all()
        tables += [
            score_contests(draws, fit.inputs).assign(
                forecaster=label, days_out=days, optimistic=is_optimistic and label != PRIOR_ALONE_NAME
            )
            for label, draws in forecasts.items()
        ]
    return pd.concat(tables, ignore_index=True)


def fit_past_days(
    settings: Settings, frames: Sequence[pd.DataFrame], days_out: Sequence[int]
) -> Iterator[ForecastFit]:
    """Yield the joint fit of `settings.offices` that a run would have made at each horizon."""
    cycle = settings.cycle
    poll_data = load_polls(cycle, settings.polls, settings.offline, frames, settings.offices)
    nominees = resolve_nominees(cycle, settings.nominees) if settings.has_presidency else ()
    for days in days_out:
        as_of = get_election_day(cycle) - dt.timedelta(days)
        ballot = build_ballot(cycle, settings.offices, as_of, settings.races)
        inputs = ForecastInputs(
            settings=settings.extract_fit_settings().model_copy(update={"as_of": as_of}),
            observations=select_polls(
                poll_data, nominees, settings.preset, as_of, ballot.contests
            ).observations,
            economy=load_bundled_economy(),
            parameters=load_parameters(cycle),
            ballot=ballot,
            race_parameters=load_race_parameters(cycle),
        )
        yield compute_forecast(inputs, settings.offline)


def score_contests(draws: Draws, inputs: ForecastInputs) -> pd.DataFrame:
    """Return the rows of `score_races`, with `office`, for each contest in which both parties had votes.

    Shares are scored against November's first round, and probabilities against the final winner.
    """
    results = load_race_table("results").query("dem > 0 and rep > 0")
    keys = {contest.id: contest.key for contest in inputs.ballot.contests}
    results = results[(results["cycle"] == inputs.settings.cycle) & results["race"].isin(keys)]
    scores = score_races(
        results["race"].tolist(),
        draws.shares[draws.races.get_indices(results["race"].map(keys))],
        (results["dem"] / (results["dem"] + results["rep"])).to_numpy(),
        dem_won=(results["winner"] == "dem").to_numpy(),
    )
    return scores.assign(office=results["office"].to_numpy())


def load_published_race_scores() -> pd.DataFrame:
    """Return the scores of others' forecasts, with a row per forecaster, office, cycle and horizon."""
    return load_race_table("published_scores").assign(verified=True)
