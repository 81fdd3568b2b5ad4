"""The published documents as flat tables, for CSV files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd
from pydantic import BaseModel

from forecast.elections.states import NATION
from forecast.reports import schema

_LEADING_FIELDS = ("name", "cause", "dem", "rep", "ev", "p_dem", "p_rep", "p_tie", "dem_ev", "dem_share")
"""Moved ahead of the other fields, because a model lists inherited fields first."""


def flatten_documents(
    model: type[BaseModel], documents: Iterable[BaseModel], **leading_columns: list[Any]
) -> pd.DataFrame:
    """Return a row per document: `leading_columns`, then the fields of `model`.

    A `Summary` becomes a column per statistic, and a list of strings is joined with spaces. A field that holds
    any other model is omitted.
    """
    columns = dict(leading_columns)
    rows = list(documents)
    fields = model.model_fields
    for name in dict.fromkeys([*(name for name in _LEADING_FIELDS if name in fields), *fields]):
        values = [getattr(row, name) for row in rows]
        if fields[name].annotation in (schema.Summary, schema.Summary | None):
            for statistic in schema.Summary.model_fields:
                columns[f"{name}_{statistic}"] = [value and getattr(value, statistic) for value in values]
        elif not _contains_model(fields[name].annotation):
            columns[name] = [" ".join(value) if isinstance(value, list) else value for value in values]
    return pd.DataFrame(columns)


def build_unit_history_table(days: Sequence[schema.Day]) -> pd.DataFrame:
    """Return a row per day and unit."""
    units = [unit for day in days for unit in day.units.values()]
    return pd.DataFrame(
        {
            "date": np.repeat([str(day.date) for day in days], [len(day.units) for day in days]),
            "unit": [code for day in days for code in day.units],
            "p_dem": [unit.p_dem for unit in units],
            "dem_share_mean": [unit.dem_share for unit in units],
        }
    )


def build_path_table(places: Mapping[str, schema.PlaceFile]) -> pd.DataFrame:
    """Return a row per place and day, through election day."""
    national_path = places[NATION].path
    dates = pd.date_range(national_path.start, periods=len(national_path.q50)).strftime("%Y-%m-%d")
    quantiles = {
        f"dem_share_{quantile}": np.concatenate([getattr(place.path, quantile) for place in places.values()])
        for quantile in ("q025", "q50", "q975")
    }
    index = {"unit": np.repeat(list(places), len(dates)), "date": np.tile(dates, len(places))}
    return pd.DataFrame(index | quantiles)


def _contains_model(annotation: Any) -> bool:
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return is_model or any(map(_contains_model, get_args(annotation)))
