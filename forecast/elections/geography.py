"""Aggregates the presidential free units into Maine, Nebraska and the nation."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from forecast.arrays import Floats
from forecast.elections.races import RaceIndex, build_presidential_races
from forecast.elections.results import load_results_before


@dataclass(frozen=True, eq=False)
class Geography:
    """The previous election's votes, which weight every average over units."""

    races: RaceIndex
    votes: Floats
    """(free units,) two-party votes."""
    logit_share: Floats
    """(free units,) the Democratic share of them."""

    @classmethod
    def from_latest(cls, results: pd.DataFrame) -> Geography:
        """Return the geography of the last election in `results`."""
        races = build_presidential_races()
        latest = (
            results[results["year"] == results["year"].max()].set_index("unit").loc[list(races.free_units)]
        )
        dem, rep = latest["dem"].to_numpy(float), latest["rep"].to_numpy(float)
        return cls(races, votes=dem + rep, logit_share=np.log(dem / rep))

    @cached_property
    def place_votes(self) -> Floats:
        """(places,) two-party votes."""
        return self.races.membership @ self.votes

    @cached_property
    def weights(self) -> Floats:
        """(places, free units); each row sums to 1, and the last is the nation's."""
        return self.races.membership * self.votes / self.place_votes[:, None]

    def compute_shares(self, logit_share: Floats) -> Floats:
        """Return each place's share. It averages shares: a mean of logits would be a point off in Nebraska."""
        return self.weights @ expit(logit_share)

    @property
    def previous_shares(self) -> Floats:
        """(places,) the previous result."""
        return self.compute_shares(self.logit_share)

    @cached_property
    def loadings(self) -> Floats:
        """(places, free units): the slope of each place's logit, at the previous result.

        That point is fixed for a whole cycle, so a poll's loadings do not depend on the as-of date.
        """
        unit_shares, place_shares = expit(self.logit_share), self.previous_shares
        return self.weights * unit_shares * (1 - unit_shares) / (place_shares * (1 - place_shares))[:, None]

    @cached_property
    def offsets(self) -> Floats:
        """(places,): a place's logit is about `offsets + loadings @ logit_share`."""
        return logit(self.previous_shares) - self.loadings @ self.logit_share

    @property
    def national_weights(self) -> Floats:
        """(free units,) the nation's loadings, normalised to sum to 1."""
        return self.loadings[-1] / self.loadings[-1].sum()

    @property
    def leans(self) -> Floats:
        """(free units,) the previous result, net of the nation."""
        return self.logit_share - self.national_weights @ self.logit_share


@cache
def load_geography(cycle: int) -> Geography:
    """Return the geography of the last presidential election before `cycle`. Callers must not modify it."""
    return Geography.from_latest(load_results_before(cycle))
