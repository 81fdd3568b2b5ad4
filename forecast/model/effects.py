"""The effects that polls share: house, mode, population and sponsor effects, and the national trend."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from forecast.arrays import Floats
from forecast.model.parameters import CampaignParameters
from forecast.model.specification import TREND, Effects, Polls, Walk

HOUSE = "house"


def build_effect_families(polls: pd.DataFrame, campaign: CampaignParameters) -> Mapping[str, Effects]:
    """Return each family of effects under the name of its scale. Likely voters are the baseline population."""
    return {
        "house_sd": build_level_effects(HOUSE, polls["pollster_group"], campaign.house_sd),
        "mode_sd": build_level_effects("mode", polls["mode"], campaign.mode_sd),
        "population_sd": build_level_effects(
            "population", polls["population"].replace("lv", ""), campaign.population_sd
        ),
        "sponsor_sd": build_level_effects("sponsor", polls["partisan"], campaign.sponsor_sd),
    }


def build_level_effects(kind: str, levels: pd.Series, sd: float) -> Effects:
    """Return an effect for each level that is not blank, or none at all if `sd` is zero."""
    rows = np.flatnonzero((levels != "").to_numpy(bool) & (sd > 0))
    columns, names = pd.factorize(levels.iloc[rows], sort=True)
    design = csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(levels), len(names)))
    return Effects(tuple((kind, name) for name in names.tolist()), design, np.full(len(names), sd))


def build_trend_effects(walk: Walk, loadings: Floats, polls: Polls) -> Effects:
    """Return the steps of the national trend, each named for the days out at which it ends."""
    knots = walk.trend_knots
    weights = (loadings * walk.trend_loadings).sum(axis=1)[polls.place, None]
    design = csr_array(weights * walk.compute_trend_basis(polls.days_out))
    return Effects(
        tuple((TREND, str(day)) for day in knots[:-1]),
        design,
        np.sqrt(np.diff(walk.compute_elapsed_time(knots))),
    )
