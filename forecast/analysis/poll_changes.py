"""Compares two days' observations."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from forecast.arrays import Booleans

REVISABLE_COLUMNS = [
    "unit",
    "pollster_group",
    "start_date",
    "end_date",
    "dem",
    "rep",
    "sample_size",
    "moe",
    "population",
]

MODELLED_COLUMNS = [
    *REVISABLE_COLUMNS,
    "published",
    "mode",
    "partisan",
    "truth_probability",
    "weight",
    "dem_candidate",
    "rep_candidate",
]

LISTED_COLUMNS = [
    "key",
    "pollster",
    "office",
    "race",
    "unit",
    "end_date",
    "dem",
    "rep",
    "dem_candidate",
    "rep_candidate",
]


def list_changed_polls(old: pd.DataFrame, new: pd.DataFrame) -> dict[str, list[dict[Any, Any]]]:
    """Return the first question of each `new`, `revised` and `removed` poll."""
    is_old, is_kept = has_key(new, old["key"]), has_key(old, new["key"])
    both = pd.concat([old[is_kept], new[is_old]])[["key", *REVISABLE_COLUMNS]]
    is_revised = has_key(new, both.drop_duplicates(keep=False)["key"])
    tables = {"new": new[~is_old], "revised": new[is_revised], "removed": old[~is_kept]}
    return {
        change: table.drop_duplicates("key")[LISTED_COLUMNS].to_dict("records")
        for change, table in tables.items()
    }


def have_equal_values(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Return whether the model would read the same values from both tables, row by row."""
    return (
        first[MODELLED_COLUMNS].reset_index(drop=True).equals(second[MODELLED_COLUMNS].reset_index(drop=True))
    )


def has_key(table: pd.DataFrame, keys: Iterable[str]) -> Booleans:
    """Return `table["key"].isin(keys)`, which pandas is slow at for many Arrow strings."""
    known = set(np.asarray(keys, dtype=object).tolist())
    return np.array([key in known for key in table["key"].tolist()], dtype=bool)
