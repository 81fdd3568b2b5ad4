"""Seat counts and control of the Senate, from the joint draws. Governorships are counted by the same code."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forecast.arrays import Booleans, Floats, Integers
from forecast.config.races import ContestOffice, Party
from forecast.elections.contests import PARTY_SIGNS, SIDES, Ballot, Contest
from forecast.elections.states import TOTAL_ELECTORAL_VOTES
from forecast.simulation.draws import Draws


@dataclass(frozen=True)
class SeatDraws:
    """One office's seats in each draw.

    The caucus with more seats has control, and an independent outside both caucuses counts for neither.
    For governors, only the races on the ballot are counted, and equal counts are a tie.
    """

    contests: tuple[Contest, ...]
    day: dt.date
    """The date of the nominees and fixed winners."""
    shares: Floats
    """(contests, draws): the two-way share of the dem slot; 0 or 1 where the winner is fixed."""
    held_seats: Mapping[Party, int]
    tiebreak: Integers
    """(draws,): the vice president's entry in `PARTY_SIGNS`; 0 for governors."""

    @cached_property
    def slot_signs(self) -> Integers:
        """(contests, 2): the entries in `PARTY_SIGNS` of the dem slot and the rep slot."""
        caucuses = [contest.get_caucuses(self.day) for contest in self.contests]
        signs = [[PARTY_SIGNS[caucus[side]] for side in SIDES] for caucus in caucuses]
        return np.array(signs, dtype=np.int16).reshape(-1, 2)

    @cached_property
    def slot_wins(self) -> Booleans:
        """(contests, draws): whether the dem slot wins."""
        return self.shares > 0.5

    @cached_property
    def dem_seats(self) -> Integers:
        """(draws,)"""
        return self._count_seats("dem")

    @cached_property
    def rep_seats(self) -> Integers:
        """(draws,)"""
        return self._count_seats("rep")

    @cached_property
    def control(self) -> Integers:
        """(draws,): 1 for Democratic control, -1 for Republican control, 0 for an unbroken tie."""
        return np.sign(2 * (self.dem_seats - self.rep_seats) + self.tiebreak)

    @property
    def p_dem(self) -> float:
        return float(np.mean(self.control > 0))

    @property
    def p_rep(self) -> float:
        return float(np.mean(self.control < 0))

    @property
    def seat_count(self) -> int:
        return sum(self.held_seats.values()) + len(self.contests)

    def _count_seats(self, caucus: Party) -> Integers:
        dem_slot, rep_slot = (self.slot_signs == PARTY_SIGNS[caucus]).T.astype(np.int16)
        baseline = self.held_seats.get(caucus, 0) + int(rep_slot.sum())
        return baseline + np.einsum("c,cd->d", dem_slot - rep_slot, self.slot_wins).astype(np.int32)


def simulate_seats(draws: Draws, ballot: Ballot, office: ContestOffice, day: dt.date) -> SeatDraws:
    """Return the seats of `office` in each of `draws`, given the nominees known on `day`."""
    contests = ballot.get_contests(office)
    shares = select_contest_shares(draws, contests, day)
    if office == "senate":
        return SeatDraws(contests, day, shares, ballot.held_seats, _compute_tiebreak(draws, ballot))
    return SeatDraws(contests, day, shares, {}, np.zeros(shares.shape[1], dtype=np.int16))


def select_contest_shares(draws: Draws, contests: Sequence[Contest], day: dt.date) -> Floats:
    """Return (contests, draws) two-way shares, set to 0 or 1 where the winner is fixed on `day`."""
    shares = draws.shares[draws.races.get_indices([contest.key for contest in contests])]
    for row, contest in zip(shares, contests, strict=True):
        if winner := contest.get_fixed_winner(day):
            row[:] = winner == "dem"
    return shares


def compute_seat_histogram(seats: SeatDraws) -> Floats:
    """Return the probability of each Democratic seat count, from 0 to `seats.seat_count`."""
    return np.bincount(seats.dem_seats, minlength=seats.seat_count + 1) / len(seats.dem_seats)


def compute_tipping_seats(seats: SeatDraws) -> Floats:
    """Return (contests,) probabilities of being the race at which a uniform swing would change control.

    They sum to less than 1 if the held seats and the fixed winners can decide control by themselves.
    """
    dem_slot, rep_slot = seats.slot_signs.T
    held_lead = sum(PARTY_SIGNS[caucus] * count for caucus, count in seats.held_seats.items())
    initial_lead = 2 * (held_lead + int(rep_slot.sum())) + seats.tiebreak
    order = np.argsort(-seats.shares.T, axis=1)
    has_control = (2 * (dem_slot - rep_slot))[order].cumsum(axis=1, dtype=np.int16) > -initial_lead[:, None]
    tipping_indices = order[np.arange(len(order)), has_control.argmax(axis=1)]
    can_change = (initial_lead <= 0) & has_control[:, -1]
    counts = np.bincount(tipping_indices[can_change], minlength=len(seats.contests))
    is_open = [contest.get_fixed_winner(seats.day) is None for contest in seats.contests]
    return counts * is_open / len(order)


def compute_joint_odds(draws: Draws, senate: SeatDraws) -> dict[str, float]:
    """Return the probability of each pair of winners, keyed as in `dem_president_rep_senate`.

    The four values sum to 1 less the probability of a tie in the electoral college.
    """
    presidency = np.sign(2 * draws.dem_ev - TOTAL_ELECTORAL_VOTES)
    return {
        f"{president}_president_{majority}_senate": float(
            np.mean((presidency == PARTY_SIGNS[president]) & (senate.control == PARTY_SIGNS[majority]))
        )
        for president in SIDES
        for majority in SIDES
    }


def _compute_tiebreak(draws: Draws, ballot: Ballot) -> Integers:
    """Return (draws,) signs of the elected vice president, or the sitting one in a midterm or a 269-269 tie."""
    sitting = PARTY_SIGNS[ballot.vice_president]
    if not draws.races.units:
        return np.full(draws.shares.shape[1], sitting, dtype=np.int16)
    elected = np.sign(2 * draws.dem_ev - TOTAL_ELECTORAL_VOTES).astype(np.int16)
    return np.where(elected == 0, sitting, elected)
