"""Carries forward part of each state's and pollster's previous polling error."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forecast.elections.geography import Geography
from forecast.model.parameters import Carryover
from forecast.model.specification import Specification


def apply_carryover(
    spec: Specification, polls: pd.DataFrame, geography: Geography, carryover: Carryover, carry_national: bool
) -> Specification:
    """Add the carried error to each poll's offset. The shared bias keeps its full size, as new error."""
    by_unit = np.array([carryover.units.get(unit, 0) for unit in geography.races.free_units])
    by_pollster = np.array([carryover.pollsters.get(group, 0) for group in polls["pollster_group"].tolist()])
    error = carryover.fraction * (geography.loadings @ by_unit)[geography.races.get_indices(polls["unit"])]
    error += (
        carryover.pollster_fraction * by_pollster
        + carry_national * carryover.national_fraction * carryover.national
    )
    return replace(spec, polls=replace(spec.polls, offset=spec.polls.offset + error))
