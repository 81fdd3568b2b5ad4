"""Codes and names of the states, the districts that choose electors, and the nation.

These are reference data for parsing and display. The order of a run's arrays comes from its `RaceIndex`.
"""

import pandas as pd

from forecast.resources import get_resource_directory

NATION = "US"
TOTAL_ELECTORAL_VOTES = 538
ELECTORAL_MAJORITY = 270

UNIT_TABLE = pd.read_csv(get_resource_directory("data") / "units.csv", index_col="unit")
"""The name, Census division and demographics of each state, DC and district."""
PLACE_NAMES = frozendict[str, str](zip(UNIT_TABLE.index, UNIT_TABLE["name"], strict=True)) | {
    NATION: "United States"
}
STATES: tuple[str, ...] = tuple(unit for unit in UNIT_TABLE.index if "-" not in unit)
"""The 50 states and DC."""


def get_state(unit: str) -> str:
    """Return the postal code of a unit's state: `ME` for `ME-2`."""
    return unit[:2]
