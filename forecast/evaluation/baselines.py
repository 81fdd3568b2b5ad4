"""The poll average that backtests use as a baseline."""

import numpy as np
import pandas as pd
from scipy.special import logit

from forecast.arrays import Floats
from forecast.core import ForecastFit
from forecast.elections.geography import Geography
from forecast.elections.states import NATION, STATES
from forecast.model.measures import compute_dem_share
from forecast.simulation.draws import Draws

AVERAGE_DAYS = 21


def simulate_poll_average(fit: ForecastFit) -> Draws:
    """Return draws around the mean of each race's last three weeks of polls.

    An unpolled state has its previous result plus the national swing, and an unpolled contest its prior mean.
    An average has no uncertainty of its own, so the draws use the shared bias and the remaining walk of `fit`.
    """
    inputs, spec, polls = fit.inputs, fit.spec, fit.raw_model.polls
    window_start = polls.groupby("race")["end_date"].transform("max") - pd.Timedelta(days=AVERAGE_DAYS)
    recent = polls[polls["end_date"] > window_start]
    shares = pd.Series(compute_dem_share(recent), recent["race"]).groupby(level=0).mean()
    average_logits = shares.clip(0.01, 0.99).astype(float).map(logit)
    mean = average_logits.reindex(inputs.races.free_units).to_numpy()
    mean = np.where(np.isnan(mean), spec.prior_mean, mean)
    if inputs.settings.has_presidency:
        mean[: len(inputs.geography.votes)] = _apply_swings(average_logits, inputs.geography)
    remaining_days = spec.walk.compute_elapsed_time(np.array((inputs.election_day - inputs.as_of).days))
    return fit.simulator.draw_elections(mean, spec.bias_cov + remaining_days * spec.walk.cov)


def _apply_swings(average_logits: pd.Series, geography: Geography) -> Floats:
    """Return the previous result, with each polled place's free units shifted to its average, largest first."""
    logits = geography.logit_share
    for place in [NATION, *STATES, *(unit for unit in geography.races.units if unit not in STATES)]:
        if place in average_logits:
            index = geography.races.get_index(place)
            swing = average_logits[place] - logit(geography.compute_shares(logits)[index])
            logits = logits + (geography.weights[index] > 0) * swing
    return logits
