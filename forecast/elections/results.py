"""Certified results from 1976 on, and electoral votes."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd

from forecast.elections.races import build_presidential_races
from forecast.elections.states import NATION, PLACE_NAMES, STATES, TOTAL_ELECTORAL_VOTES
from forecast.errors import InputError
from forecast.resources import get_resource_directory


@cache
def load_results() -> pd.DataFrame:
    """Return one row per year and unit: `dem`, `rep` and `total` votes, and `ev`. Districts start in 1992."""
    return pd.read_csv(get_resource_directory("data") / "results.csv")


def load_results_before(cycle: int) -> pd.DataFrame:
    """Return the rows that a forecast of `cycle` may use."""
    return load_results()[load_results()["year"] < cycle]


def compute_dem_shares(results: pd.DataFrame) -> pd.DataFrame:
    """Return the Democratic two-party share: a row per year, a column per place."""
    years, rows = np.unique(results["year"].to_numpy(), return_inverse=True)
    places = pd.Index(list(PLACE_NAMES), name="unit")
    votes = np.full((len(years), len(places), 2), np.nan)
    votes[rows, places.get_indexer(pd.Index(results["unit"]))] = results[["dem", "rep"]].to_numpy()
    votes[:, places.get_loc(NATION)] = votes[:, places.isin(STATES)].sum(axis=1)
    return pd.DataFrame(votes[..., 0] / votes.sum(axis=2), pd.Index(years, name="year"), places)


def get_electoral_votes(cycle: int, changes: Mapping[str, int] | None = None) -> pd.Series:
    """Return the electors by unit, with `changes` applied. Maine and Nebraska hold their at-large electors.

    An election with no row yet keeps the latest apportionment.
    """
    votes = _load_apportionment(cycle).copy()
    for unit, electors in (changes or {}).items():
        if unit not in votes.index or electors < 0:
            raise InputError(
                f"electoral_votes: {unit} = {electors} needs a unit code and 0 or more electors."
            )
        votes[unit] = electors
    if votes.sum() != TOTAL_ELECTORAL_VOTES:
        raise InputError(
            f"electoral_votes: the changes make {votes.sum()} electors, not {TOTAL_ELECTORAL_VOTES}. "
            "Take from one unit what you give to another."
        )
    return votes


@cache
def _load_apportionment(cycle: int) -> pd.Series:
    results = load_results()
    rows = results[results["year"] == min(cycle, results["year"].max())]
    return rows.set_index("unit")["ev"].reindex(list(build_presidential_races().units))


def count_dem_electoral_votes(results: pd.DataFrame) -> pd.Series:
    """Return the electors that the Democrat won in each year, ignoring faithless ones."""
    return (results["ev"] * (results["dem"] > results["rep"])).groupby(results["year"]).sum()
