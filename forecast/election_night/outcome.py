"""The odds of every office, given the races that are called."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from forecast.arrays import Floats, Integers
from forecast.config.races import CONTEST_OFFICES, ContestOffice, Party
from forecast.election_night.final_forecast import FinalForecast
from forecast.election_night.results_file import CallableRace, RaceCall
from forecast.elections.contests import SIDES, Contest
from forecast.elections.states import ELECTORAL_MAJORITY
from forecast.simulation.conditioning import condition_draws
from forecast.simulation.draws import Draws
from forecast.simulation.senate import simulate_seats
from forecast.simulation.summaries import summarize_values

PARTIES: tuple[Party, ...] = ("dem", "rep", "other")
MIN_TURNOUT_RATIOS = frozendict(president=0.75, presidential_year=0.6, midterm=0.4)
"""The least ratio of a final two-party count to that of the previous presidential election in the same place."""


def list_callable_races(forecast: FinalForecast) -> list[CallableRace]:
    simulator = forecast.build_simulator()
    units, geography = simulator.races.units, simulator.geography
    votes = dict(zip(geography.races.places, geography.place_votes.tolist(), strict=True))
    unit_ratio = MIN_TURNOUT_RATIOS["president"]
    contest_ratio = MIN_TURNOUT_RATIOS["presidential_year" if units else "midterm"]
    return [
        *(CallableRace(unit, "president", unit, unit_ratio * votes[unit]) for unit in units),
        *(
            CallableRace(c.key, c.office, c.id, contest_ratio * votes[c.state])
            for c in forecast.ballot.contests
        ),
    ]


def compute_outcome(forecast: FinalForecast, calls: Mapping[str, RaceCall]) -> dict[str, Any]:
    """Return the `national`, `units`, `senate` and `governor` fields of `LiveFile`."""
    draws = _condition_on_calls(forecast, calls)
    national, units = _summarize_presidency(draws, calls) if draws.races.units else (None, {})
    vice_president = national["winner"] if national else forecast.ballot.vice_president
    offices: dict[str, Any] = {
        office: _summarize_office(
            forecast, office, draws, calls, vice_president if office == "senate" else None
        )
        if forecast.ballot.get_contests(office)
        else None
        for office in CONTEST_OFFICES
    }
    return {"national": national, "units": units, **offices}


def find_winning_side(contest: Contest, call: RaceCall, day: dt.date) -> Party:
    """Return the side of the two-way share that won, or "other" for a winner whom the forecast left out."""
    independents = (side for side, c in contest.get_nominees(day).items() if c.affiliation == "other")
    return next(independents, "other") if call.winner == "other" else call.winner


def _condition_on_calls(forecast: FinalForecast, calls: Mapping[str, RaceCall]) -> Draws:
    """Simulate given the calls. An uncontested race, or one that neither side won, carries no information."""
    informative = dict(calls)
    for contest in forecast.ballot.contests:
        if (call := informative.pop(contest.key, None)) and not contest.get_fixed_winner(forecast.as_of):
            side = find_winning_side(contest, call, forecast.as_of)
            informative[contest.key] = call if side == call.winner else RaceCall(side)
    winners = {key: call.winner for key, call in informative.items() if call.winner != "other"}
    shares = {key: share for key in winners if (share := informative[key].dem_share)}
    return condition_draws(forecast.build_simulator(), *forecast.posterior.decode_moments(), winners, shares)


def _summarize_presidency(draws: Draws, calls: Mapping[str, RaceCall]) -> tuple[dict, dict]:
    units = draws.races.units
    is_two_party = np.array([unit not in calls or calls[unit].winner != "other" for unit in units])
    electors, dem_wins = draws.electors * is_two_party, draws.dem_wins[: len(units)]
    dem_ev = np.einsum("u,ud->d", electors.astype(np.int16), dem_wins)
    secured = dict.fromkeys(PARTIES, 0)
    for unit, count in zip(units, draws.electors.tolist(), strict=True):
        if unit in calls:
            secured[calls[unit].winner] += count
    control = (dem_ev >= ELECTORAL_MAJORITY).astype(int) - (electors.sum() - dem_ev >= ELECTORAL_MAJORITY)
    needed = {side: ELECTORAL_MAJORITY - secured[side] for side in SIDES}
    tally = _build_tally(control, dem_ev, secured, int(draws.electors.sum()) - sum(secured.values()), needed)
    two_parties: dict[str, Party] = {side: side for side in SIDES}
    return tally, {u: _summarize_race(draws.get_shares(u), two_parties, calls.get(u)) for u in units}


def _summarize_office(
    forecast: FinalForecast,
    office: ContestOffice,
    draws: Draws,
    calls: Mapping[str, RaceCall],
    vice_president: Party | None,
) -> dict[str, Any]:
    """`vice_president` is the party that is certain to break a tie, if any is."""
    seats, day = simulate_seats(draws, forecast.ballot, office, forecast.as_of), forecast.as_of
    secured, races = dict.fromkeys(PARTIES, 0) | dict(seats.held_seats), {}
    for contest, shares in zip(seats.contests, seats.shares, strict=True):
        caucuses: dict[Any, Party] = contest.get_caucuses(day)
        if call := calls.get(contest.key):
            call = replace(call, winner=caucuses.get(find_winning_side(contest, call, day), "other"))
            secured[call.winner] += 1
        races[contest.id] = _summarize_race(shares, caucuses, call)

    is_open = np.array([contest.key not in calls for contest in seats.contests])
    open_contests = tuple(contest for contest in seats.contests if contest.key not in calls)
    seats = replace(seats, contests=open_contests, shares=seats.shares[is_open], held_seats=secured)
    partisan_seats = secured["dem"] + secured["rep"] + len(open_contests)
    needed = {side: (partisan_seats + 2 - (side == vice_president)) // 2 - secured[side] for side in SIDES}
    tally = _build_tally(seats.control, seats.dem_seats, secured, len(open_contests), needed)
    return {"control": tally, "races": races}


def _summarize_race(shares: Floats, caucuses: Mapping[Any, Party], call: RaceCall | None) -> dict[str, Any]:
    """`shares` is (draws,), for the dem side; `caucuses` gives the party of each side."""
    dem_side_chance = float(np.mean(shares > 0.5))
    chances = dict.fromkeys(PARTIES, 0.0)
    if call:
        chances[call.winner] = 1
    else:
        chances[caucuses["dem"]] += dem_side_chance
        chances[caucuses["rep"]] += 1 - dem_side_chance
    return {
        "p_dem": chances["dem"],
        "p_rep": chances["rep"],
        "dem_share": (call and call.dem_share) or float(shares.mean(dtype=float)),
        "winner": call and call.winner,
        "counted": bool(call and call.dem_share),
    }


def _build_tally(
    control: Integers, dem_total: Integers, secured: Mapping, remaining: int, needed: Mapping[Any, int]
) -> dict[str, Any]:
    """`control` is (draws,): 1 where the Democrats win, -1 where the Republicans do, and 0 otherwise."""
    return {
        "p_dem": float(np.mean(control > 0)),
        "p_rep": float(np.mean(control < 0)),
        "p_tie": float(np.mean(control == 0)),
        "dem_total": summarize_values(dem_total),
        "secured": secured,
        "remaining": remaining,
        "needed": {side: max(count, 0) for side, count in needed.items()},
        "winner": next((side for side, count in needed.items() if count <= 0), None),
    }
