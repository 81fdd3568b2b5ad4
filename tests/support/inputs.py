"""Inputs for tests of the model, read by the product's own poll reader."""

import datetime as dt
from functools import cache

import pandas as pd

from forecast.analysis.poll_history import PollHistory
from forecast.config.settings import Settings
from forecast.core import compute_forecast
from forecast.elections.ballot import build_ballot
from forecast.elections.calendar import get_election_day
from forecast.indicators.economy import load_bundled_economy
from forecast.inputs import ForecastInputs
from forecast.model.parameters import load_parameters
from forecast.polls.loading import load_polls
from forecast.priors.races import load_race_parameters

PLAIN_COLUMNS = [
    "state",
    "pollster",
    "start_date",
    "end_date",
    "dem",
    "rep",
    "sample_size",
    "population",
    "published",
]


def load_history(frame=None, **options):
    """Return the inputs and the poll history of a table in the plain layout, or of the cycle's default polls."""
    settings = Settings(**{"as_of": get_election_day(options.get("cycle", 2016))} | options)
    cycle, fit_settings = settings.cycle, settings.extract_fit_settings()
    poll_data = load_polls(cycle, settings.polls, True, [] if frame is None else [frame], settings.offices)
    ballot = build_ballot(cycle, settings.offices, settings.as_of, settings.races)
    history = PollHistory.from_poll_data(poll_data, fit_settings, ballot)
    inputs = ForecastInputs(
        fit_settings,
        history.select_observations(settings.as_of),
        load_bundled_economy(),
        load_parameters(cycle),
        ballot=ballot,
        race_parameters=load_race_parameters(cycle) if ballot.contests else None,
    )
    return inputs, history


def build_inputs(frame=None, **options):
    return load_history(frame, **options)[0]


def build_inputs_without_polls(**options):
    return build_inputs(polls={"sources": []}, **options)


@cache
def load_2016_eve_inputs():
    return compute_forecast(build_inputs())


def make_plain_table(rows):
    """Return a plain poll table from (state, pollster, last field day, dem, rep, other columns) tuples."""
    return pd.DataFrame(
        {"state": state, "pollster": pollster, "start_date": end - dt.timedelta(1), "end_date": end}
        | {"dem": dem, "rep": rep, "sample_size": 800, "population": "lv"}
        | (extra[0] if extra else {})
        for state, pollster, end, dem, rep, *extra in rows
    )


def convert_to_plain_table(observations):
    return observations.rename(columns={"unit": "state"})[PLAIN_COLUMNS]
