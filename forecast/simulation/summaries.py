"""The figures that stand for a whole set of draws."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from forecast.arrays import Floats, Integers
from forecast.config.races import CONTEST_OFFICES
from forecast.elections.contests import Ballot
from forecast.elections.races import RaceIndex
from forecast.elections.states import NATION
from forecast.simulation.draws import Draws
from forecast.simulation.electoral_college import TIED_ELECTORAL_VOTES
from forecast.simulation.senate import simulate_seats

QUANTILES = frozendict(q025=0.025, q10=0.1, q50=0.5, q90=0.9, q975=0.975)

type Summary = dict[str, float]
"""The `mean` and the `QUANTILES`."""


@dataclass(frozen=True)
class SeatSummary:
    """The probabilities of control of an office, and its seats."""

    p_dem: float
    p_rep: float
    dem_seats: Summary
    rep_seats: Summary


@dataclass(frozen=True)
class ForecastSummary:
    """In a midterm, the presidency's probabilities are 0 and its summaries are empty."""

    races: RaceIndex
    p_dem: float
    p_rep: float
    p_tie: float
    dem_ev: Summary
    dem_share: Summary
    place_p_dem: Floats
    """(places,); for a contest, of the `dem` slot."""
    place_share: Floats
    """(places,) means."""
    offices: Mapping[str, SeatSummary]


def summarize_draws(
    draws: Draws, ballot: Ballot | None = None, day: dt.date = dt.date.max
) -> ForecastSummary:
    """Summarize the presidency, and the offices on `ballot` under the nominees known on `day`."""
    count, races = draws.shares.shape[1], draws.races
    p_dem = draws.compute_p_dem()
    share = draws.shares.mean(axis=1).astype(float)
    offices: dict[str, SeatSummary] = {}
    for office in CONTEST_OFFICES:
        if ballot and (contests := ballot.get_contests(office)):
            seats = simulate_seats(draws, ballot, office, day)
            offices[office] = SeatSummary(
                seats.p_dem, seats.p_rep, summarize_values(seats.dem_seats), summarize_values(seats.rep_seats)
            )
            for contest in contests:
                if winner := contest.get_fixed_winner(day):
                    index = races.get_index(contest.key)
                    p_dem[index] = share[index] = winner == "dem"
    if not races.units:
        return ForecastSummary(races, 0, 0, 0, {}, {}, p_dem, share, offices)
    rep_count, tie_count, dem_count = np.bincount(
        np.sign(draws.dem_ev - TIED_ELECTORAL_VOTES) + 1, minlength=3
    ).tolist()
    dem_ev = summarize_values(draws.dem_ev)
    dem_share = summarize_values(draws.get_shares(NATION))
    return ForecastSummary(
        races,
        dem_count / count,
        rep_count / count,
        tie_count / count,
        dem_ev,
        dem_share,
        p_dem,
        share,
        offices,
    )


def summarize_values(values: Floats | Integers) -> Summary:
    """Return the mean and quantiles. Each quantile is one of the values, so counts stay whole."""
    ordered = np.sort(values)
    quantiles = {name: float(ordered[int(level * len(ordered))]) for name, level in QUANTILES.items()}
    return {"mean": float(values.mean(dtype=float))} | quantiles


def summarize_shares(draws: Draws) -> dict[str, Summary]:
    """Return the summary of each place's share."""
    return dict(zip(draws.races.places, map(summarize_values, draws.shares), strict=True))
