"""A run's races, the order of its arrays, and its aggregates."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from forecast.arrays import Booleans, Integers
from forecast.elections.states import NATION, PLACE_NAMES, STATES, get_state


@dataclass(frozen=True)
class RaceIndex:
    """Maps race IDs to array indices.

    A *unit* chooses presidential electors, and a *contest* is a Senate or governor race. An *aggregate* (Maine,
    Nebraska, the nation) is the vote-weighted mean of its members. The *free units* are the units and contests
    that are no aggregates, so the model has a variable for each. A *place* is anything that can be polled.
    """

    units: tuple[str, ...]
    aggregates: frozendict[str, tuple[str, ...]]
    """The free units that make up each aggregate."""
    names: frozendict[str, str]
    """The display name of each place."""
    contests: tuple[str, ...] = ()
    """Their keys, such as `GA-S3` and `GA-G`."""

    @cached_property
    def free_units(self) -> tuple[str, ...]:
        return (*(unit for unit in self.units if unit not in self.aggregates), *self.contests)

    @cached_property
    def places(self) -> tuple[str, ...]:
        """The units, then the aggregates that are not units, then the contests."""
        return (*self.units, *(name for name in self.aggregates if name not in self.units), *self.contests)

    @cached_property
    def membership(self) -> Booleans:
        """(places, free units): whether the free unit's votes count in the place."""
        members = [self.aggregates.get(place, (place,)) for place in self.places]
        return np.array([np.isin(self.free_units, units) for units in members])

    def get_indices(self, places: Iterable[str]) -> Integers:
        """Return the index of each ID in `self.places`, or -1 for an unknown ID."""
        names = places.tolist() if isinstance(places, pd.Series) else places
        return np.array([self._index_of_place.get(name, -1) for name in names], dtype=np.intp)

    def get_index(self, place: str) -> int:
        return self._index_of_place[place]

    def add_contests(self, names: Mapping[str, str]) -> RaceIndex:
        """Return this index followed by the contests in `names`, which maps each key to its display name."""
        return RaceIndex(
            self.units, self.aggregates, self.names | frozendict(names), (*self.contests, *names)
        )

    @cached_property
    def _index_of_place(self) -> dict[str, int]:
        return {place: index for index, place in enumerate(self.places)}


NO_RACES = RaceIndex((), frozendict(), frozendict())


@cache
def build_presidential_races() -> RaceIndex:
    """Return the 56 units of the electoral college, of which 54 are free, and the nation."""
    units = tuple(place for place in PLACE_NAMES if place != NATION)
    districts = {state: tuple(u for u in units if u != state and get_state(u) == state) for state in STATES}
    split_states = {state: members for state, members in districts.items() if members}
    free_units = tuple(unit for unit in units if unit not in split_states)
    return RaceIndex(units, frozendict(split_states | {NATION: free_units}), PLACE_NAMES)
