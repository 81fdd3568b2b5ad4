"""The latest state of each polling average, as the pages state it."""

import datetime as dt
import math
from dataclasses import dataclass

import pandas as pd

from forecast.indicators.staleness import MAX_DELAY
lazy from forecast.averages.results import PollingAverages

CHANGE_DAYS = 30
STATISTICS = ("mean", "q10", "q90")


@dataclass(frozen=True)
class Standing:
    """One answer on the average's last day. Shares run from 0 to 1."""

    answer: str
    mean: float
    q10: float
    q90: float
    change: float | None
    """Since `CHANGE_DAYS` earlier. None if the answer was not in the field then."""


@dataclass(frozen=True, eq=False)
class AverageSummary:
    """One question's average."""

    question: str
    tables: dict[str, pd.DataFrame]
    """For each of `STATISTICS`, a row per date and a column per answer; NaN while it is out of the field."""
    standings: list[Standing]
    """Largest first. Empty if there is no average."""
    poll_count: int
    """Zero for the bundled average."""
    last_update: dt.date | None
    age_days: int
    """From `last_update` to the as-of date; 0 if there is no average."""
    is_stale: bool

    def get_standing(self, answer: str) -> Standing:
        return next(standing for standing in self.standings if standing.answer == answer)


def summarize_average(averages: PollingAverages, question: str) -> AverageSummary:
    """Summarize the average on the as-of date or, if it is stale, on the date of its last poll."""
    series = averages.get_series(question)
    last_update = averages.get_last_update(question)
    poll_count = len(averages.get_polls(question))
    if last_update is None or series.empty:
        return AverageSummary(question, {}, [], poll_count, None, age_days=0, is_stale=False)
    age = averages.as_of - last_update
    if is_stale := age > MAX_DELAY:
        series = series[series["date"] <= pd.Timestamp(last_update)]
    wide = series.pivot(index="date", columns="answer", values=list(STATISTICS))
    tables = {name: pd.DataFrame(wide[name]) for name in STATISTICS}
    # The change is measured to the last poll, since the average is constant after it.
    earlier = tables["mean"].loc[: pd.Timestamp(last_update) - pd.Timedelta(days=CHANGE_DAYS)]
    previous = earlier.iloc[-1].dropna().to_dict() if len(earlier) else {}
    latest = zip(
        tables["mean"].columns, *(table.to_numpy()[-1].tolist() for table in tables.values()), strict=True
    )
    standings = [
        Standing(answer, mean, q10, q90, mean - previous[answer] if answer in previous else None)
        for answer, mean, q10, q90 in latest
        if not math.isnan(mean)
    ]
    standings.sort(key=lambda standing: -standing.mean)
    return AverageSummary(question, tables, standings, poll_count, last_update, age.days, is_stale)
