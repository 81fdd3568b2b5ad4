"""Statistics of the presidential draws."""

import numpy as np

from forecast.arrays import Floats
from forecast.elections.geography import Geography
from forecast.elections.states import ELECTORAL_MAJORITY, NATION, TOTAL_ELECTORAL_VOTES, get_state
from forecast.simulation.draws import Draws

TIED_ELECTORAL_VOTES = TOTAL_ELECTORAL_VOTES // 2
INDEX_BITS = 6
"""Enough for the index of each of the 56 units."""


def compute_ev_histogram(draws: Draws) -> Floats:
    """Return the probability of 0 to 538 Democratic electoral votes."""
    return np.bincount(draws.dem_ev, minlength=TOTAL_ELECTORAL_VOTES + 1) / len(draws.dem_ev)


def compute_vote_split_chances(draws: Draws) -> dict[str, float]:
    """Return the probability that the Democrat wins the popular vote, and that either side wins it but loses."""
    dem_wins_vote = draws.get_shares(NATION) > 0.5
    return {
        "p_dem_vote": float(dem_wins_vote.mean()),
        "p_dem_vote_only": float(np.mean(dem_wins_vote & (draws.dem_ev < TIED_ELECTORAL_VOTES))),
        "p_rep_vote_only": float(np.mean(~dem_wins_vote & (draws.dem_ev > TIED_ELECTORAL_VOTES))),
    }


def compute_tipping_points(draws: Draws) -> Floats:
    """Return each unit's probability of giving the winner the 270th vote, counting from the winner's best unit."""
    unit_count = len(draws.electors)
    # Sorting integers that end in the unit's index is several times as fast as an argsort.
    keys = (draws.shares[:unit_count].T * 2**24).astype(np.int32, order="C") << INDEX_BITS | np.arange(
        unit_count, dtype=np.int32
    )
    keys.sort(axis=1)
    order = keys & (2**INDEX_BITS - 1)
    # Counted from the Republican's best unit, the Democrat's 270th vote is the 269th.
    needed = np.where(draws.dem_ev > TIED_ELECTORAL_VOTES, TIED_ELECTORAL_VOTES, ELECTORAL_MAJORITY).astype(
        np.int16
    )
    is_reached = draws.electors.astype(np.int16).take(order).cumsum(axis=1, dtype=np.int16) >= needed[:, None]
    tipping_units = order[np.arange(len(order)), is_reached.argmax(axis=1)]
    return np.bincount(tipping_units[draws.dem_ev != TIED_ELECTORAL_VOTES], minlength=unit_count) / len(order)


def compute_voter_power(tipping: Floats, geography: Geography) -> Floats:
    """Return each unit's tipping-point probability per voter, relative to the nation's.

    A voter in Maine or Nebraska votes in both a district and the state.
    """
    races, per_voter = geography.races, tipping / geography.place_votes[:-1]
    by_state = per_voter[races.get_indices([get_state(unit) for unit in races.units])]
    is_split = np.array([get_state(unit) in races.aggregates for unit in races.units])
    power = geography.weights[:-1] @ per_voter[races.get_indices(races.free_units)] + is_split * by_state
    return power * geography.place_votes[-1] / max(tipping.sum(), 1e-12)


def find_similar_units(draws: Draws, count: int = 5) -> list[list[str]]:
    """Return, for each unit, those outside its state that are most correlated with it, given the nation."""
    units = draws.races.units
    cov = np.cov(draws.shares[: len(units) + 1], dtype=np.float32)
    partial_cov = cov[:-1, :-1] - np.outer(cov[-1, :-1], cov[-1, :-1]) / cov[-1, -1]
    ranked = np.argsort(-partial_cov / np.sqrt(np.diag(partial_cov)), axis=1, kind="stable")
    return [
        [units[other] for other in row if get_state(units[other]) != get_state(unit)][:count]
        for unit, row in zip(units, ranked, strict=True)
    ]
