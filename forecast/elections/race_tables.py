"""Loaders for the bundled facts of Senate and governor races, in data/races/."""

from functools import cache

import pandas as pd

from forecast.resources import get_resource_directory


@cache
def load_race_table(name: str) -> pd.DataFrame:
    """Load data/races/`name`.csv. Callers must not modify the cached frame."""
    return pd.read_csv(get_resource_directory("data") / "races" / f"{name}.csv")


def list_race_rows(name: str, cycle: int) -> list[dict]:
    """Return a table's rows for `cycle` as dicts, without their empty cells."""
    table = load_race_table(name)
    rows = table[table["cycle"] == cycle].to_numpy(object).tolist()
    columns = table.columns.tolist()
    return [{name: cell for name, cell in zip(columns, row, strict=True) if pd.notna(cell)} for row in rows]


def list_senate_seats() -> frozenset[str]:
    """Return the IDs of the 100 Senate seats."""
    return frozenset(load_race_table("senators")["race"])


def list_ballot_cycles() -> list[int]:
    """Return the cycles for which the tables hold a dated ballot and roster, in ascending order."""
    return sorted(load_race_table("senators")["cycle"].unique().tolist())
