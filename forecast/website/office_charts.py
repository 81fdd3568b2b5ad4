"""The data that the Senate and governor pages' scripts draw."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from forecast.arrays import Floats
from forecast.elections.contests import PARTY_SIGNS
from forecast.elections.states import ELECTORAL_MAJORITY
from forecast.reports import schema
from forecast.reports.downloads import MAX_PUBLISHED_DRAWS
from forecast.reports.formatting import PARTY_NAMES, build_candidate_names, capitalize_first
from forecast.website.charts import build_common_chart_data, pack_draws, serialize_names
from forecast.website.office_views import OfficeView, RaceView
lazy from forecast.reports.schema.offices import RaceFile, SenateFile
lazy from forecast.simulation.draws import Draws
lazy from forecast.simulation.senate import SeatDraws

VICE_PRESIDENT_COLUMN = "VP"


def build_office_chart_data(
    forecast: schema.RunFile, view: OfficeView, history: schema.HistoryFile
) -> dict[str, Any]:
    days = list_office_days(history, view.office)
    outcomes = [day.offices[view.office] for day in days]
    held_lead = view.held_seats.get("dem", 0) - view.held_seats.get("rep", 0)
    return build_common_chart_data(forecast) | {
        "office": view.office,
        "who": serialize_names(PARTY_NAMES),
        "outcome": {"p_dem": view.p_dem, "p_rep": view.p_rep},
        "seat_histogram": view.histogram,
        "baseline_lead": held_lead + sum(PARTY_SIGNS[race.caucuses["rep"]] for race in view.races),
        "tiebreak": view.document.vice_president if isinstance(view.document, SenateFile) else "tie",
        "units": [_build_unit(race) for race in sorted(view.races, key=lambda race: race.forecast.special)],
        "days": _build_date_columns(days)
        | {
            "p_dem": [round(outcome.p_dem, 4) for outcome in outcomes],
            "p_rep": [round(outcome.p_rep, 4) for outcome in outcomes],
            "dem_seats": [_list_count_quantiles(outcome.dem_seats) for outcome in outcomes],
            "rep_seats": [_list_count_quantiles(outcome.rep_seats) for outcome in outcomes],
        },
        "marks": [mark.model_dump(mode="json") for mark in list_office_marks(history, view.office)],
        "result": view.result,
    }


def list_office_days(history: schema.HistoryFile, office: str) -> list[schema.RunDay]:
    return [day for day in history.days if office in day.offices]


def list_race_days(history: schema.HistoryFile, key: str) -> list[schema.RunDay]:
    return [day for day in history.days if key in day.races]


def list_office_marks(history: schema.HistoryFile, office: str) -> list[schema.Mark]:
    """Return the corrections, and the model changes after the office's first day."""
    first_date = next((day.date for day in list_office_days(history, office)), dt.date.max)
    return [
        mark
        for mark in history.marks
        if mark.kind == "correction" or (mark.kind == "model" and mark.date > first_date)
    ]


def build_race_chart_data(
    forecast: schema.RunFile, race: RaceView, file: RaceFile, history: schema.HistoryFile
) -> dict[str, Any]:
    """The polls are omitted: the opinion chart reads them from the page's table."""
    days = list_race_days(history, race.key)
    estimates = [day.races[race.key] for day in days]
    return build_common_chart_data(forecast) | {
        "who": serialize_names(race.names),
        "path": file.path and file.path.model_dump(mode="json"),
        "dem_share": race.forecast.two_way_share.mean,
        "result": race.forecast.result and race.forecast.result.dem_share,
        "periods": _build_matchup_periods(race),
        "days": _build_date_columns(days)
        | {
            "p_dem": [round(estimate.p_dem, 4) for estimate in estimates],
            "dem_share": [round(estimate.dem_share, 4) for estimate in estimates],
        },
    }


def pack_seat_draws(seats: SeatDraws, draws: Draws, vice_president: str | None) -> dict[str, Any]:
    """Pack the two-way shares by race ID and, given a sitting `vice_president` and a presidency, the tiebreak."""
    columns = dict(zip((c.id for c in seats.contests), seats.shares[:, :MAX_PUBLISHED_DRAWS], strict=True))
    if vice_president and draws.races.units:
        required_votes = ELECTORAL_MAJORITY - (vice_president == "dem")
        columns[VICE_PRESIDENT_COLUMN] = _compute_pivotal_shares(draws, required_votes)
    return pack_draws(pd.DataFrame(columns))


def _compute_pivotal_shares(draws: Draws, required_votes: int) -> Floats:
    """Return, per published draw, the share in the unit that gives the Democrat `required_votes` electors.

    It exceeds 0.5 after a uniform shift exactly when the Democrat then has at least that many.
    """
    shares = draws.shares[: len(draws.electors), :MAX_PUBLISHED_DRAWS].T
    order = np.argsort(-shares, axis=1)
    is_reached = draws.electors.astype(np.int16)[order].cumsum(axis=1, dtype=np.int16) >= required_votes
    rows = np.arange(len(shares))
    return shares[rows, order[rows, is_reached.argmax(axis=1)]]


def _build_unit(race: RaceView) -> dict[str, Any]:
    """`swing` is the change in the Democratic seat lead if the dem side wins instead of the rep side."""
    margin = "" if race.is_uncontested else race.format_margin(race.forecast.two_way_share.mean)
    basis = "Fundamentals only" if "fundamentals_only" in race.forecast.labels else ""
    return {
        "code": race.id,
        "name": race.forecast.name,
        "label": race.label,
        "url": race.path,
        "p_dem": race.forecast.p_dem_side,
        "rating": race.rating,
        "letters": race.letters,
        "who": serialize_names(race.names),
        "details": [capitalize_first(race.claim), " · ".join(filter(None, (margin, basis)))],
        "swing": PARTY_SIGNS[race.caucuses["dem"]] - PARTY_SIGNS[race.caucuses["rep"]],
    }


def _build_matchup_periods(race: RaceView) -> list[dict[str, str]]:
    """Return the sides' labels from each nomination on. Before its nomination, a side has its party's name."""
    labels = {side: name.label for side, name in build_candidate_names(None).items()}
    periods = [{"start": "1970-01-01", **labels}]
    for candidate in sorted(race.forecast.candidates, key=lambda candidate: candidate.date):
        periods.append(
            periods[-1] | {"start": str(candidate.date), candidate.side: race.names[candidate.side].label}
        )
    return periods


def _build_date_columns(days: Sequence[schema.RunDay]) -> dict[str, list[Any]]:
    return {
        "date": [str(day.date) for day in days],
        "reconstructed": [int(day.reconstructed) for day in days],
    }


def _list_count_quantiles(summary: schema.Summary) -> list[int]:
    return [int(summary.q10), int(summary.q50), int(summary.q90)]
