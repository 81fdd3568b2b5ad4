"""The national environment: the logit of the Democratic share of the two-party House vote."""

import datetime as dt
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from forecast.arrays import Floats
from forecast.elections.ballot import get_president_party
from forecast.elections.calendar import get_election_day, get_previous_presidential_year, is_midterm
from forecast.priors.race_parameters import EnvironmentParameters, EnvironmentRegression

ENVIRONMENT_FEATURES = ("intercept", "generic_ballot", "midterm", "approval")


class Environment(NamedTuple):
    """One day's prediction, in logits."""

    mean: float
    sd: float
    """Apart from the national polling bias."""
    bias_weight: float
    """The loading of `mean` on the national polling bias."""
    correlation: float
    """Of the error that `sd` describes with that of the presidency's national prior."""
    min_presidential_slope: float
    """The least loading on that error. It applies a year or more out, and fades as polls become informative."""


def encode_environment(cycle: int, indicators: pd.DataFrame) -> Floats:
    """Return `ENVIRONMENT_FEATURES` for each row of `indicators`, shape (rows, 4).

    The generic ballot is NaN where unknown. Approval is 0 where unknown or of an earlier president.
    """
    sign = 1 if get_president_party(cycle) == "dem" else -1
    inauguration = pd.Timestamp(get_previous_presidential_year(cycle) + 1, 1, 20)
    approval = np.nan_to_num(indicators["net_approval"].to_numpy(float)) * (indicators.index >= inauguration)
    ones = np.ones(len(indicators))
    generic_ballot = logit(indicators["generic_ballot"].to_numpy(float))
    return np.column_stack([ones, generic_ballot, sign * is_midterm(cycle) * ones, sign * approval / 100])


class EnvironmentForecast:
    """The predicted environment on each day of a cycle."""

    def __init__(self, cycle: int, indicators: pd.DataFrame, parameters: EnvironmentParameters) -> None:
        """Predict from every row of `indicators` at that row's own horizon, so that a stale row counts less."""
        empty_row = pd.DataFrame(np.nan, pd.DatetimeIndex(["1900-01-01"]), ["net_approval", "generic_ballot"])
        rows = pd.concat([empty_row, indicators.loc[str(cycle - 4) : str(cycle), empty_row.columns]])
        self._dates = rows.index.to_numpy("datetime64[D]")
        days_out = (np.datetime64(get_election_day(cycle)) - self._dates).astype(int)
        features = encode_environment(cycle, rows)
        mean, sd, bias_weight = np.where(
            np.isnan(features).any(axis=1),
            _evaluate_regressions(parameters.without_generic_ballot, np.nan_to_num(features), days_out),
            _evaluate_regressions(parameters.with_generic_ballot, features, days_out),
        )
        # Only the movement still to come is correlated with the presidency's prior. On election day the rest of
        # the environment is already in the generic ballot, and presidential polls must not add it again.
        movement_fraction = np.sqrt((1 - (parameters.with_generic_ballot[0].sd / sd) ** 2).clip(0))
        slope = parameters.presidential_slope * (days_out / 365).clip(0, 1) ** 2
        self._predictions = np.column_stack(
            [mean, sd, bias_weight, parameters.correlation * movement_fraction, slope]
        )

    def predict_environment(self, day: dt.date) -> Environment:
        """Return the prediction from the last row of indicators on or before `day`."""
        return Environment(*self._predictions[self._dates.searchsorted(np.datetime64(day), side="right") - 1])


def _evaluate_regressions(
    regressions: tuple[EnvironmentRegression, ...], features: Floats, days_out: Floats
) -> Floats:
    """Return the mean, the sd and the generic ballot's weight for each row of `features`, shape (3, rows)."""
    horizons = [regression.days_out for regression in regressions]
    values = {
        name: np.interp(days_out, horizons, [getattr(regression, name) for regression in regressions])
        for name in (*ENVIRONMENT_FEATURES, "sd")
    }
    mean = (features.T * [values[name] for name in ENVIRONMENT_FEATURES]).sum(axis=0)
    return np.array([mean, values["sd"], values["generic_ballot"]])
