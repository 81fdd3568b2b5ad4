"""Builds the Senate's and the governors' documents from a fit."""

import datetime as dt
from collections.abc import Mapping
from typing import Any

import pandas as pd

from forecast.arrays import Floats
from forecast.config.races import CONTEST_OFFICES, ContestOffice
from forecast.core import ForecastFit
from forecast.elections.contests import SIDES, Contest, get_contest_key
from forecast.elections.race_tables import list_race_rows
from forecast.reports import schema
from forecast.reports.schema.offices import OFFICE_MODELS, GovernorFile, RaceFile, RaceLabel, SenateFile
from forecast.reports.serialization import round_floats
from forecast.simulation.senate import (
    SeatDraws,
    compute_joint_odds,
    compute_seat_histogram,
    compute_tipping_seats,
    simulate_seats,
)
from forecast.simulation.summaries import summarize_values

MIN_PATH_SPAN = dt.timedelta(days=180)

type Fields = dict[str, Any]


def build_office_files(
    fit: ForecastFit,
    blends: Mapping[str, Fields],
    movements: Mapping[str, schema.Movement | None],
    live: bool = True,
) -> dict[str, SenateFile | GovernorFile]:
    """Return the document of each office on the ballot. `blends` is by race key. A `live` one has no results."""
    cycle = fit.inputs.settings.cycle
    files: dict[str, SenateFile | GovernorFile] = {}
    results = {} if live else {row["race"]: _convert_result(row) for row in list_race_rows("results", cycle)}
    for office, seats in simulate_offices(fit).items():
        tipping = (
            compute_tipping_seats(seats).tolist() if office == "senate" else [None] * len(seats.contests)
        )
        races = {
            contest.id: _build_race(contest, shares, blends[contest.key], seats.day)
            | {"tipping_point": tipping_point, "result": results.get(contest.id)}
            for contest, shares, tipping_point in zip(seats.contests, seats.shares, tipping, strict=True)
        }
        fields = {
            "schema_version": schema.SCHEMA_VERSION,
            "cycle": cycle,
            "as_of": seats.day,
            "races": races,
            "movement": _omit_presidential_candidates(movements.get(office)),
            **(_build_senate_totals(fit, seats) if office == "senate" else _build_governor_totals(seats)),
        }
        files[office] = OFFICE_MODELS[office].model_validate(round_floats(fields))
    return files


def build_race_files(
    offices: Mapping[str, SenateFile | GovernorFile], place_details: Mapping[str, Fields]
) -> dict[str, RaceFile]:
    """Return each race's document by key. `place_details` holds each key's path, polls, average and movement."""
    return {
        get_contest_key(race_id): RaceFile(
            schema_version=schema.SCHEMA_VERSION,
            office=office,
            code=race_id,
            as_of=document.as_of,
            forecast=race,
            **(
                {}
                if "uncontested" in race.labels
                else _adapt_details(place_details[get_contest_key(race_id)], document.as_of)
            ),
        )
        for office, document in offices.items()
        for race_id, race in document.races.items()
    }


def simulate_offices(fit: ForecastFit) -> dict[ContestOffice, SeatDraws]:
    """Return the seats of each office that has a race on the ballot."""
    ballot = fit.inputs.ballot
    return {
        office: simulate_seats(fit.draws, ballot, office, fit.inputs.as_of)
        for office in CONTEST_OFFICES
        if ballot.get_contests(office)
    }


def build_draws_table(seats: SeatDraws) -> pd.DataFrame:
    """Return the Democrat's share, with a row per simulation and a column per race ID."""
    rows = zip(seats.contests, seats.shares, strict=True)
    return pd.DataFrame({contest.id: _select_caucus(contest, shares, seats.day) for contest, shares in rows})


def _adapt_details(details: Fields, as_of: dt.date) -> Fields:
    """Return a race's details, with the path starting at its own first poll or `MIN_PATH_SPAN` before `as_of`."""
    path: schema.OpinionPath = details["path"]
    start = max(path.start, min([as_of - MIN_PATH_SPAN, *(poll.start_date for poll in details["polls"])]))
    bands = {name: getattr(path, name)[(start - path.start).days :] for name in ("q025", "q50", "q975")}
    return details | {
        "path": path.model_copy(update={"start": start, **bands}),
        "movement": _omit_presidential_candidates(details["movement"]),
    }


def _omit_presidential_candidates(movement: schema.Movement | None) -> schema.Movement | None:
    return movement and movement.model_copy(update={"candidates_before": None})


def _select_caucus[T: (float, Floats)](contest: Contest, dem_side: T, day: dt.date, caucus: str = "dem") -> T:
    """Convert a share or probability of the dem side to that of the candidates who would join `caucus`."""
    caucuses = contest.get_caucuses(day)
    return (caucuses["dem"] == caucus) * dem_side + (caucuses["rep"] == caucus) * (1 - dem_side)


def _build_race(contest: Contest, shares: Floats, blend: Fields, day: dt.date) -> Fields:
    """Return the fields of `Race`, but for `tipping_point` and `result`. `shares` is of the dem side."""
    is_fixed = contest.get_fixed_winner(day) is not None
    nominees, p_dem_side = contest.get_nominees(day), float((shares > 0.5).mean())
    two_way_share = summarize_values(shares)
    has_party_sides = all(s == c for s, c in contest.get_caucuses(day).items())
    polls_used = 0 if is_fixed else blend["polls_used"]
    labels: dict[RaceLabel, bool] = {
        "uncontested": is_fixed,
        "fundamentals_only": not is_fixed and not polls_used,
        "nominees_unknown": not is_fixed and len(nominees) < len(SIDES),
        "independent": not has_party_sides,
        "publisher_prior": bool(contest.prior_share or contest.prior_sd),
    }
    return {
        **{name: getattr(contest, name) for name in ("name", "state", "special", "rule", "other_candidates")},
        **_describe_holder(contest, day),
        "candidates": [
            nominee.model_dump(include={"name", "caucus", "incumbent", "date"})
            | {"side": side, "party": nominee.affiliation}
            for side, nominee in nominees.items()
        ],
        **{f"p_{party}": _select_caucus(contest, p_dem_side, day, party) for party in (*SIDES, "other")},
        "dem_share": two_way_share
        if has_party_sides
        else summarize_values(_select_caucus(contest, shares, day)),
        "p_dem_side": p_dem_side,
        "two_way_share": two_way_share,
        "prior_share": _select_caucus(contest, p_dem_side if is_fixed else blend["prior_share"], day),
        "polls_used": polls_used,
        "blend": None if is_fixed else blend,
        "labels": [label for label, applies in labels.items() if applies],
    }


def _describe_holder(contest: Contest, day: dt.date) -> Fields:
    if not contest.holder:
        return dict.fromkeys(("holder", "holder_party", "holder_status"))
    nominees = contest.get_nominees(day)
    has_lost_nomination = contest.holder_caucus in nominees and not any(
        n.incumbent for n in nominees.values()
    )
    is_retiring = contest.retirement or has_lost_nomination
    status = "term_limited" if contest.term_limited else "retiring" if is_retiring else contest.holder_status
    return {"holder": contest.holder, "holder_party": contest.holder_party, "holder_status": status}


def _build_senate_totals(fit: ForecastFit, seats: SeatDraws) -> Fields:
    ballot_fields = {"held_seats", "vice_president", "roster_date", "roster_is_official"}
    return fit.inputs.ballot.model_dump(include=ballot_fields) | {
        "control": {"p_dem": seats.p_dem, "p_rep": seats.p_rep},
        "dem_seats": summarize_values(seats.dem_seats),
        "rep_seats": summarize_values(seats.rep_seats),
        "seat_histogram": compute_seat_histogram(seats).tolist(),
        "p_tie": (seats.dem_seats == seats.rep_seats).mean(),
        "joint_odds": compute_joint_odds(fit.draws, seats) if fit.inputs.races.units else None,
    }


def _build_governor_totals(seats: SeatDraws) -> Fields:
    return {
        "most_wins": {"p_dem": seats.p_dem, "p_rep": seats.p_rep},
        "dem_wins": summarize_values(seats.dem_seats),
        "rep_wins": summarize_values(seats.rep_seats),
        "win_histogram": compute_seat_histogram(seats).tolist(),
    }


def _convert_result(row: Fields) -> Fields:
    """Return the fields of `RaceResult` from a row of data/races/results.csv."""
    has_both_parties = row["dem"] and row["rep"]
    return {
        "winner": row["winner"],
        "dem_share": row["dem"] / (row["dem"] + row["rep"]) if has_both_parties else None,
    }
