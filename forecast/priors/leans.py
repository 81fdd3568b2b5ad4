"""Leans: each unit's logit share minus the nation's."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import logit

from forecast.arrays import Floats
from forecast.elections.nominees import Matchup, get_final_matchup
from forecast.elections.results import compute_dem_shares, load_results_before
from forecast.elections.states import NATION, get_state
from forecast.priors.fitted import FittedValues


class LeanModel(FittedValues):
    """A lean is a weighted sum of the last two, net of their home-state effects, plus this year's effects."""

    last: float = Field(ge=-2, le=2)
    """The weight on the last election."""
    before_last: float = Field(ge=-2, le=2)
    home: float = Field(ge=-1, le=1)
    """A nominee's home-state effect, in logits."""
    running_mate_home: float = Field(ge=-1, le=1)


def compute_expected_leans(coefficients: Floats, earlier_leans: Floats, home_indicators: Floats) -> Floats:
    """Evaluate `LeanModel`, whose fields are `coefficients` in order.

    `earlier_leans` is (..., 2, units) and `home_indicators` is (..., 3, units, 2), both oldest election first.
    """
    home_effects = home_indicators @ coefficients[2:]
    return coefficients[1::-1] @ (earlier_leans - home_effects[..., :2, :]) + home_effects[..., 2, :]


def compute_past_leans(results: pd.DataFrame, units: Sequence[str]) -> pd.DataFrame:
    """Return the leans with a row per year and a column per unit. A missing district takes its state's."""
    logits = pd.DataFrame(logit(compute_dem_shares(results)))
    state_logits = logits[list(map(get_state, units))].set_axis(list(units), axis=1)
    return logits[list(units)].fillna(state_logits).sub(logits[NATION], axis=0)


def encode_home_states(matchup: Matchup, units: Sequence[str]) -> Floats:
    """Return (units, 2): +1 at a Democrat's home and -1 at a Republican's, for nominee and running mate."""
    indicators = np.zeros((len(units), 2))
    states = np.array([get_state(unit) for unit in units])
    for nominee, sign in ((matchup.dem, 1), (matchup.rep, -1)):
        if nominee:
            indicators[nominee.home == states, 0] += sign
            indicators[nominee.running_mate_home == states, 1] += sign
    return indicators


def encode_past_home_states(year: int, units: Sequence[str]) -> Floats:
    """Return `encode_home_states` for the tickets of a past election."""
    return encode_home_states(get_final_matchup(year), units)


@cache
def _load_recent_leans(cycle: int, units: tuple[str, ...]) -> tuple[Floats, list[Floats]]:
    """Return the (2, units) leans and the home states of the two elections before `cycle`."""
    leans = compute_past_leans(load_results_before(cycle), units).iloc[-2:]
    return leans.to_numpy(), [encode_past_home_states(year, units) for year in leans.index]


def predict_leans(cycle: int, matchup: Matchup, model: LeanModel, units: tuple[str, ...]) -> Floats:
    """Return the (units,) expected leans in `cycle`."""
    recent_leans, past_homes = _load_recent_leans(cycle, units)
    homes = np.stack([*past_homes, encode_home_states(matchup, units)])
    return compute_expected_leans(np.array(list(model.model_dump().values())), recent_leans, homes)
