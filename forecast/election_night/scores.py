"""Scores each day's forecast against complete results."""

from collections.abc import Iterator, Mapping

import numpy as np

from forecast.config.races import CONTEST_OFFICES, Office, Party
from forecast.election_night.final_forecast import FinalForecast
from forecast.election_night.outcome import find_winning_side
from forecast.election_night.results_file import RaceCall
from forecast.election_night.schema import LiveFile, NightScore
from forecast.elections.states import STATES
from forecast.reports import schema


def score_days(
    history: schema.HistoryFile, forecast: FinalForecast, calls: Mapping[str, RaceCall], live: LiveFile
) -> Iterator[NightScore]:
    """Yield a score for each day of `history`, for each office whose scored races are all called."""
    if live.national and calls.keys() >= set(STATES):
        results = {state: calls[state] for state in STATES}
        for night in history.presidential_days:
            yield _score_day(
                "president", night, night.units, results, _get_chance(night, live.national.winner)
            )
    for office in CONTEST_OFFICES:
        contests = forecast.ballot.get_contests(office)
        if not contests or any(contest.key not in calls for contest in contests):
            continue
        results = {
            c.key: RaceCall(find_winning_side(c, calls[c.key], forecast.as_of), calls[c.key].dem_share)
            for c in contests
            if not c.get_fixed_winner(forecast.as_of)
        }
        winner = getattr(live, office).control.winner
        for day in (day for day in history.days if office in day.offices):
            yield _score_day(office, day, day.races, results, _get_chance(day.offices[office], winner))


def _get_chance(odds: schema.Day | schema.Seats, winner: Party | None) -> float | None:
    return getattr(odds, f"p_{winner}") if winner else None


def _score_day(
    office: Office,
    day: schema.RunDay,
    forecasts: Mapping[str, schema.UnitBrief],
    results: Mapping[str, RaceCall],
    p_winner: float | None,
) -> NightScore:
    pairs = [(forecasts[key], call) for key, call in results.items() if key in forecasts]
    p_dem = np.array([race.p_dem for race, _ in pairs])
    dem_won, rep_won = (np.array([call.winner == side for _, call in pairs]) for side in ("dem", "rep"))
    errors = [race.dem_share - call.dem_share for race, call in pairs if call.dem_share]
    return NightScore(
        office=office,
        date=day.date,
        reconstructed=day.reconstructed,
        p_winner=p_winner,
        brier=round(float(np.mean((p_dem - dem_won) ** 2)), 6),
        races_right=int(np.where(p_dem >= 0.5, dem_won, rep_won).sum()),
        race_count=len(pairs),
        rmse=round(100 * float(np.sqrt(np.mean(np.square(errors)))), 4) if errors else None,
    )
