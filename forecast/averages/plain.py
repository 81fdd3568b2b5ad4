"""The plain polling average of a race, which pages show beside the forecast. It adjusts nothing."""

import datetime as dt
from dataclasses import dataclass

import pandas as pd

WINDOW_DAYS = 21
"""A poll counts if it ended under this many days before the race's latest poll did."""


@dataclass(frozen=True)
class PlainAverage:
    """The mean of a race's recent polls, in which each pollster counts once."""

    dem: float
    rep: float
    """Shares of all respondents, from 0 to 1."""
    dem_share: float
    """The Democratic share of the two."""
    poll_count: int
    first_date: dt.date
    last_date: dt.date
    """The earliest and the latest end of fieldwork."""


def compute_plain_averages(observations: pd.DataFrame) -> dict[str, PlainAverage]:
    """Return the average of each race with a public poll in `observations`, by race key.

    Randomized-response polls are left out, because their figures include random answers.
    """
    is_counted = ~observations["private"] & (observations["truth_probability"] == 1)
    polls = observations.loc[is_counted, ["race", "pollster_group", "key", "end_date", "dem", "rep"]]
    latest_end = polls.groupby("race")["end_date"].transform("max")
    polls = polls[polls["end_date"] > latest_end - pd.Timedelta(days=WINDOW_DAYS)]
    # Match-ups are averaged within a poll, then polls within a pollster, then pollsters within a race.
    by_poll = polls.groupby(["race", "pollster_group", "key"])[["dem", "rep"]].mean()
    means = by_poll.groupby(level=[0, 1]).mean().groupby(level=0).mean() / 100
    spans = polls.groupby("race").agg(
        count=("key", "nunique"), first=("end_date", "min"), last=("end_date", "max")
    )
    return {
        race: PlainAverage(dem, rep, dem / (dem + rep), count, first.date(), last.date())
        for race, dem, rep, count, first, last in means.join(spans).itertuples()
    }
