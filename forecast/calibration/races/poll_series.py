"""Reads the Senate and governor polls of past elections into one layout."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecast.config.polls import PollSettings
from forecast.config.races import CONTEST_OFFICES
from forecast.elections.ballot import build_ballot
from forecast.elections.calendar import get_election_day
from forecast.elections.race_tables import list_ballot_cycles, load_race_table
from forecast.elections.states import PLACE_NAMES
from forecast.io.archives import fetch_archive
from forecast.model.measures import compute_midpoint_days_out, encode_sponsor
from forecast.polls.loading import load_polls
from forecast.polls.selection import select_polls

RATED_ARCHIVE = "polls/538_raw_polls_1998_2022.csv"
SERIES_ARCHIVE = "downballot/rcp_senate_polls_2006_2024.csv"
RATED_RACE_TYPES = frozendict(
    {"Sen-G": "senate", "Sen-GS": "senate", "Gov-G": "governor", "Gov-GS": "governor"}
)
MAX_DAYS_OUT = 365
COLUMNS = ["cycle", "office", "race", "pollster", "days_out", "sample_size", "dem", "rep", "partisan"]
"""`dem` and `rep` are percentages; `partisan` is +1 for a Democratic sponsor and -1 for a Republican one."""


@dataclass(frozen=True)
class PastPolls:
    """Two tables with `COLUMNS`, which may overlap. Jungle primaries, whose vote is split, are left out."""

    final: pd.DataFrame
    """The fullest list that reaches election day, to compare with the result."""
    series: pd.DataFrame
    """The longest series, to compare with one another."""


def load_past_polls(before: int, offline: bool) -> PastPolls:
    """Load the polls of the even-year elections before `before`.

    A cycle that the product can forecast is read as a run reads it. For earlier ones, FiveThirtyEight's rated
    polls cover the last three weeks and RealClearPolitics has the Senate's longer series.
    """
    first_ballot = list_ballot_cycles()[0]
    last_result = load_race_table("results")["cycle"].max()
    ledgers = [_load_ledger(cycle, offline) for cycle in range(first_ballot, min(before, last_result + 1), 2)]
    rated, series = (
        polls[polls["cycle"] < min(first_ballot, before)]
        for polls in (_read_rated(offline), _read_series(offline))
    )
    has_series = (rated["office"] == "senate") & rated["cycle"].isin(series["cycle"])
    return PastPolls(
        _combine_tables([rated, *ledgers]), _combine_tables([rated[~has_series], series, *ledgers])
    )


def _combine_tables(tables: list[pd.DataFrame]) -> pd.DataFrame:
    races = load_race_table("races").query("rule != 'jungle' and cycle % 2 == 0")[["cycle", "office", "race"]]
    polls = pd.concat([table[COLUMNS] for table in tables]).dropna().merge(races)
    return polls[polls["days_out"].between(0, MAX_DAYS_OUT) & (polls[["dem", "rep"]].min(axis=1) > 0)]


def _load_ledger(cycle: int, offline: bool) -> pd.DataFrame:
    """Return the polls of the final match-ups that count on election day, without overlapping tracker waves."""
    day = get_election_day(cycle)
    contests = build_ballot(cycle, CONTEST_OFFICES, day).contests
    poll_data = load_polls(cycle, PollSettings(), offline, offices=CONTEST_OFFICES)
    polls = select_polls(poll_data, (), "full", day, contests).observations.drop_duplicates(["key", "race"])
    return polls.assign(
        cycle=cycle,
        race=polls["race"].map({contest.key: contest.id for contest in contests}),
        pollster=polls["pollster_group"],
        days_out=compute_midpoint_days_out(polls, day),
        partisan=encode_sponsor(polls),
    )[polls["weight"] > 0.5]


def _read_rated(offline: bool) -> pd.DataFrame:
    polls = pd.read_csv(fetch_archive(RATED_ARCHIVE, offline))
    polls = polls[(polls["cand1_party"] == "DEM") & (polls["cand2_party"] == "REP")]
    polls = polls.assign(
        cycle=polls["year"],
        office=polls["type_detail"].map(dict(RATED_RACE_TYPES)),
        state=polls["location"],
        special=polls["type_detail"].str.endswith("S"),
        sample_size=polls["samplesize"],
        dem=polls["cand1_pct"],
        rep=polls["cand2_pct"],
        partisan=polls["partisan"].map({"D": 1, "R": -1}).fillna(0),
        days_out=_count_days_out(polls["year"], pd.to_datetime(polls["polldate"], format="%m/%d/%Y")),
    )
    return polls.drop(columns="race").merge(_list_races(), on=["cycle", "office", "state", "special"])


def _read_series(offline: bool) -> pd.DataFrame:
    polls = pd.read_csv(fetch_archive(SERIES_ARCHIVE, offline), parse_dates=["start_date", "end_date"])
    codes = {name.lower().replace(" ", "-"): code for code, name in PLACE_NAMES.items()}
    polls = polls.assign(
        cycle=polls["year"],
        office="senate",
        state=polls["state"].map(codes),
        sample_size=pd.to_numeric(polls["sample_size"], errors="coerce"),
        pollster=polls["pollster"].str.rstrip("*"),
        partisan=np.select(
            [polls["pollster"].str.contains(tag, regex=False) for tag in ("(D)", "(R)")], [1, -1]
        ),
        days_out=_count_days_out(
            polls["year"], polls["start_date"] + (polls["end_date"] - polls["start_date"]) / 2
        ),
    )
    # The file has no race ID, so it cannot tell a state's two races apart.
    key = ["cycle", "office", "state"]
    return polls.merge(_list_races().drop_duplicates(key, keep=False), on=key)


def _list_races() -> pd.DataFrame:
    races = load_race_table("races")
    return races[["cycle", "office", "race", "special"]].assign(state=races["race"].str[:2])


def _count_days_out(cycles: pd.Series, dates: pd.Series) -> pd.Series:
    return (pd.to_datetime(cycles.map(get_election_day)) - dates).dt.days
