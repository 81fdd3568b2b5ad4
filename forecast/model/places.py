"""How a poll of each place relates to the free units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from forecast.arrays import Floats, Integers
from forecast.elections.geography import Geography
from forecast.elections.races import RaceIndex
from forecast.elections.states import get_state

SHARE_PER_LOGIT = 0.25
"""At an even race."""


@dataclass(frozen=True)
class Places:
    """The presidential places, if the run has them, and then the contests. Each array has a row per place."""

    races: RaceIndex
    loadings: Floats
    """(places, free units): a place's logit share is about `offsets + loadings @ logit shares`."""
    offsets: Floats
    previous_shares: Floats
    """The previous presidential result; for a contest, its state's."""
    share_per_logit: Floats
    """p(1 - p) at a share fixed for the cycle, so that a poll's sampling error does not depend on its result."""

    @classmethod
    def from_geography(cls, geography: Geography, races: RaceIndex) -> Places:
        count, previous = len(races.contests), geography.previous_shares
        rows = slice(len(previous) * bool(races.units))
        columns = slice(len(geography.votes) * bool(races.units))
        return cls(
            races,
            block_diag(geography.loadings[rows, columns], np.eye(count)),
            np.append(geography.offsets[rows], np.zeros(count)),
            np.append(previous[rows], previous[find_state_rows(geography, races.contests)]),
            # A contest can be close in any state.
            np.append(compute_share_per_logit(geography)[rows], np.full(count, SHARE_PER_LOGIT)),
        )

    def extend_to_contests(self, presidential: Floats | float, contests: Floats | float) -> Floats:
        """Return a value for each place, from those of all presidential places and those of the contests."""
        count = len(self.offsets) - len(self.races.contests)
        return np.append(np.resize(presidential, count), np.resize(contests, len(self.races.contests)))


def find_state_rows(geography: Geography, contests: Sequence[str]) -> Integers:
    """Return the presidential place of each contest's state."""
    return geography.races.get_indices([get_state(key) for key in contests])


def compute_share_per_logit(geography: Geography) -> Floats:
    """Return p(1 - p) at each presidential place's previous result."""
    return geography.previous_shares * (1 - geography.previous_shares)


def compute_logit_scale(geography: Geography) -> Floats:
    """Return how many times more logits a point of share is in each presidential place than at an even race."""
    return SHARE_PER_LOGIT / compute_share_per_logit(geography)
