"""Fits the national House vote to the generic ballot, approval and the midterm penalty, at several horizons."""

import numpy as np
import pandas as pd
from scipy.special import logit

from forecast.arrays import Floats
from forecast.elections.calendar import get_election_day
from forecast.elections.results import compute_dem_shares, load_results_before
from forecast.elections.states import NATION
from forecast.priors.environment import ENVIRONMENT_FEATURES, encode_environment
from forecast.priors.race_features import compute_house_logits
from forecast.priors.race_parameters import EnvironmentParameters, EnvironmentRegression

HORIZONS = (0, 60, 170, 365, 640)
"""In days out. The last falls after a midterm's president is inaugurated."""
WALK_HORIZON = 170
FIRST_YEAR = 1994
"""Before it, generic-ballot polls were sparse, and the South voted Democratic for the House whatever the year."""
HALF_LIFE_YEARS = 16
"""Twice that of the race regressions, since each election is a single observation here."""
PRIOR_MEANS, PRIOR_SDS = np.array([(0.0, 0.1), (0.7, 0.3), (-0.05, 0.1), (0.2, 0.3)]).T
"""The normal priors of the coefficients, in the order of `ENVIRONMENT_FEATURES`."""
PRIOR_RESIDUAL_SD = 0.07
MIN_SD = 0.02


def fit_environment(before: int, indicators: pd.DataFrame, national_bias_sd: float) -> EnvironmentParameters:
    """Fit the regressions and the walk to the House elections before `before`.

    The joint model adds the generic ballot's share of the national polling bias, whose sd is `national_bias_sd`
    logits, so each regression's sd excludes that share.
    """
    votes = compute_house_logits().loc[FIRST_YEAR : before - 1]
    weights = 0.5 ** ((before - 2 - votes.index.to_numpy()) / HALF_LIFE_YEARS)
    features = np.stack([_encode_horizons(year, indicators) for year in votes.index], axis=1)
    generic_column = ENVIRONMENT_FEATURES.index("generic_ballot")
    with_generic, without_generic = [], []
    for days_out, design in zip(HORIZONS, features, strict=True):
        known = ~np.isnan(design[:, generic_column])
        regression = _fit_regression(days_out, design[known], votes.to_numpy()[known], weights[known])
        variance = regression.sd**2 - (regression.generic_ballot * national_bias_sd) ** 2
        with_generic.append(regression.model_copy(update={"sd": max(variance, MIN_SD**2) ** 0.5}))
        masked = np.where(np.arange(len(ENVIRONMENT_FEATURES)) == generic_column, 0, design)
        regression = _fit_regression(days_out, masked, votes.to_numpy(), weights)
        without_generic.append(regression.model_copy(update={"generic_ballot": 0.0}))

    changes = features[0, :, generic_column] - features[HORIZONS.index(WALK_HORIZON), :, generic_column]
    known = ~np.isnan(changes)
    correlation, slope = _regress_on_presidency(before, votes, weights)
    return EnvironmentParameters(
        with_generic_ballot=tuple(with_generic),
        without_generic_ballot=tuple(without_generic),
        correlation=correlation,
        presidential_slope=slope,
        walk_sd=np.sqrt(np.average(changes[known] ** 2, weights=weights[known]) / WALK_HORIZON),
    )


def _encode_horizons(year: int, indicators: pd.DataFrame) -> Floats:
    """Return the features known at each of `HORIZONS` before the election of `year`, shape (horizons, 4)."""
    days = pd.Timestamp(get_election_day(year)) - pd.to_timedelta(HORIZONS, unit="D")
    return encode_environment(year, indicators.iloc[indicators.index.searchsorted(days, side="right") - 1])


def _fit_regression(days_out: int, design: Floats, values: Floats, weights: Floats) -> EnvironmentRegression:
    """Fit a weighted ridge regression. Its sd is that of the leave-one-out errors, with the prior as one more."""
    weighted_design = design.T * weights / PRIOR_RESIDUAL_SD**2
    gain = np.linalg.solve(weighted_design @ design + np.diag(PRIOR_SDS**-2), weighted_design)
    coefficients = PRIOR_MEANS + gain @ (values - design @ PRIOR_MEANS)
    errors = (values - design @ coefficients) / (1 - np.diag(design @ gain))
    sd = np.sqrt((weights @ errors**2 + PRIOR_RESIDUAL_SD**2) / (weights.sum() + 1))
    return EnvironmentRegression(
        days_out=days_out, sd=sd, **dict(zip(ENVIRONMENT_FEATURES, coefficients, strict=True))
    )


def _regress_on_presidency(before: int, votes: pd.Series, weights: Floats) -> tuple[float, float]:
    """Return the correlation and slope of four-year changes in the House vote on those in the presidential vote.

    Changes remove the House majority's incumbency advantage, which persists for decades.
    """
    presidential = compute_dem_shares(load_results_before(before))[NATION].apply(logit)
    changes = pd.DataFrame({"house": votes, "president": presidential}).dropna().diff().dropna()
    moments = changes.T * pd.Series(weights, votes.index)[changes.index] @ changes
    (house_variance, covariance), (_, presidential_variance) = moments.to_numpy()
    return covariance / np.sqrt(house_variance * presidential_variance), covariance / presidential_variance
