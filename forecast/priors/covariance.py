"""Covariances between units. Each is the sum of a national, a similarity and an independent component."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from forecast.arrays import Floats
from forecast.elections.geography import Geography
from forecast.elections.states import UNIT_TABLE
from forecast.priors.fitted import FittedValues

DEMOGRAPHICS = ["white", "black", "hispanic", "college", "evangelical", "log_density"]
REGION_WEIGHT = 0.25
"""The part of similarity that comes from sharing a Census division."""
MAX_Z_SCORE = 2.5
"""In standard deviations; without this limit DC would be similar to no other unit."""
MIN_OWN_SD = 0.001

LogitSd = Annotated[float, Field(ge=0, le=2)]


class Scales(FittedValues):
    """Standard deviations of a covariance's three components, on the logit scale."""

    national: LogitSd
    similar: LogitSd
    own: LogitSd


def require_own_scale(scales: Scales) -> Scales:
    """Validate that `scales` gives a positive definite covariance."""
    if scales.own < MIN_OWN_SD:
        raise ValueError(f"own must be at least {MIN_OWN_SD}")
    return scales


@dataclass(frozen=True)
class CovarianceComponents:
    """The three components at a scale of 1, each (free units, free units).

    `similar` and `own` are net of the nation, so `national` alone sets the national variance.
    """

    national: Floats
    similar: Floats
    own: Floats

    @classmethod
    @lru_cache(maxsize=16)
    def from_geography(cls, geography: Geography, size_exponent: float = 0.0) -> CovarianceComponents:
        """Return the components, with each unit's deviations scaled by `compute_size_factors`."""
        centering = (np.eye(len(geography.votes)) - geography.national_weights) * compute_size_factors(
            geography, size_exponent
        )
        similar = centering @ compute_similarity(geography) @ centering.T
        return cls(np.ones_like(centering), similar, centering @ centering.T)

    def compute_cov(self, scales: Scales) -> Floats:
        return (
            scales.national**2 * self.national + scales.similar**2 * self.similar + scales.own**2 * self.own
        )


def compute_size_factors(geography: Geography, size_exponent: float) -> Floats:
    """Return each free unit's votes to the power of minus `size_exponent`, with a geometric mean of 1."""
    log_votes = np.log(geography.votes)
    return np.exp(-size_exponent * (log_votes - log_votes.mean()))


def compute_similarity(geography: Geography) -> Floats:
    """Return (free units, free units) similarities from 0 to 1, by demographics, previous vote and region."""
    units = UNIT_TABLE.loc[list(geography.races.free_units)]
    features = np.column_stack([units[DEMOGRAPHICS], geography.logit_share])
    scores = ((features - features.mean(axis=0)) / features.std(axis=0)).clip(-MAX_Z_SCORE, MAX_Z_SCORE)
    distances = ((scores[:, None] - scores) ** 2).sum(axis=2)
    division = pd.factorize(units["division"])[0]
    kernel = np.exp(-distances / np.median(distances[distances > 0]))
    return (1 - REGION_WEIGHT) * kernel + REGION_WEIGHT * np.equal.outer(division, division)
