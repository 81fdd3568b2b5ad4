"""Builds each place's path, polls, average and movement, and the presidential places' files."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from forecast.analysis.movement import Movement
from forecast.averages.plain import PlainAverage, compute_plain_averages
from forecast.core import ForecastFit
from forecast.elections.states import NATION, PLACE_NAMES
from forecast.model.measures import compute_true_share
from forecast.reports import schema
from forecast.reports.documents import build_movement
from forecast.reports.serialization import convert_to_records, round_floats

LEDGER_MATCH_COLUMNS = ["key", "dem", "rep"]
RESIDUAL_COLUMNS = ["adjusted", "residual"]


def build_place_details(
    fit: ForecastFit, residuals: pd.DataFrame, movement: Movement | None
) -> dict[str, dict[str, Any]]:
    """Return the `path`, `polls`, `polling_average` and `movement` of every place and contest, by key."""
    paths, places = fit.compute_paths().round(4), fit.inputs.races.places
    bands = {name: paths[name].to_numpy().T.tolist() for name in ("q025", "q50", "q975")}
    averages = compute_plain_averages(fit.inputs.observations)
    polls = _group_polls(residuals)
    return {
        place: {
            "path": schema.OpinionPath(
                start=paths.index[0].date(), **{name: band[index] for name, band in bands.items()}
            ),
            "polls": polls.get(place, []),
            "polling_average": _build_polling_average(averages[place]) if place in averages else None,
            "movement": movement and build_movement(movement.select_target(place)),
        }
        for index, place in enumerate(places)
    }


def build_place_files(
    document: schema.ForecastFile, details: Mapping[str, Mapping[str, Any]]
) -> dict[str, schema.PlaceFile]:
    figures: dict[str, schema.Unit | schema.National] = {**document.units, NATION: document.national}
    return {
        place: schema.PlaceFile(
            schema_version=schema.SCHEMA_VERSION,
            code=place,
            name=PLACE_NAMES[place],
            as_of=document.as_of,
            forecast=forecast,
            **details[place],
        )
        for place, forecast in figures.items()
    }


def annotate_ledger(ledger: pd.DataFrame, residuals: pd.DataFrame) -> pd.DataFrame:
    """Return the public ledger with `adjusted`, `residual` and `outlier` for its used rows."""
    by_question = residuals.drop_duplicates(LEDGER_MATCH_COLUMNS)[
        [*LEDGER_MATCH_COLUMNS, *RESIDUAL_COLUMNS, "outlier"]
    ]
    matched = ledger[LEDGER_MATCH_COLUMNS].merge(by_question, how="left").set_axis(ledger.index)
    is_used = ledger["status"] == "used"
    values = {name: matched[name].where(is_used).round(4) + 0.0 for name in RESIDUAL_COLUMNS}
    return ledger.assign(**values, outlier=matched["outlier"].eq(True) & is_used)


def describe_outliers(ledger: pd.DataFrame) -> list[str]:
    """Return a sentence for each outlying poll in an annotated ledger, latest published first."""
    rows = (
        ledger[ledger["outlier"]]
        .drop_duplicates("key")
        .sort_values("published", ascending=False, kind="stable")
    )
    return [
        f"Row {row['line']} of {row['source']}, {row['pollster']}'s {row['state']} poll of "
        f"{row['dem']:g}-{row['rep']:g} that ended on {row['end_date']:%Y-%m-%d}, "
        "is far from what the other polls imply, so it counts for less."
        for row in rows.to_dict("records")
    ]


def _build_polling_average(average: PlainAverage) -> schema.PollingAverage:
    percents = {"dem": round(100 * average.dem, 2), "rep": round(100 * average.rep, 2)}
    return schema.PollingAverage(**round_floats(asdict(average)) | percents)


def _group_polls(residuals: pd.DataFrame) -> dict[str, list[schema.Poll]]:
    table = residuals.sort_values("end_date", ascending=False, kind="stable")
    question_counts = table.groupby(["key", "race"])["key"].transform("size")
    table = table.assign(dem_share=compute_true_share(table), weight=table["weight"] / question_counts).round(
        {"dem_share": 4, "weight": 4}
    )
    polls: dict[str, list[schema.Poll]] = {}
    for place, fields in zip(table["race"].tolist(), convert_to_records(table, schema.Poll), strict=True):
        polls.setdefault(place, []).append(schema.Poll.model_validate(fields))
    return polls
