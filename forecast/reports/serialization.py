"""Conversions from tables and arrays to the values of published documents."""

from typing import Any

import numpy as np
import pandas as pd

from forecast.reports.schema import Document

DIGITS = 6


def convert_to_records(table: pd.DataFrame, model: type[Document]) -> list[dict[Any, Any]]:
    """Return the rows as dicts of the model's fields that the table has, with None for each blank."""
    columns = {name: _list_values(table[name]) for name in model.model_fields if name in table}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def round_floats(value: Any) -> Any:
    """Return nested dicts and sequences with every float rounded to `DIGITS` places."""
    match value:
        case float() | np.floating():
            return round(float(value), DIGITS) + 0.0
        case dict():
            return {key: round_floats(item) for key, item in value.items()}
        case list() | tuple():
            return [round_floats(item) for item in value]
    return value


def _list_values(column: pd.Series) -> list[Any]:
    if column.dtype.kind == "M":
        return column.to_numpy("datetime64[D]").tolist()
    return np.where(column.isna() | (column == ""), None, column.to_numpy(object)).tolist()  # type: ignore[call-overload]
