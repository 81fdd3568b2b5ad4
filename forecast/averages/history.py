"""Recomputes the bundled averages from the pinned archives: `python -m forecast.averages.history DIRECTORY`."""

import datetime as dt
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pandas as pd

from forecast.averages.model import compute_average
from forecast.averages.questions import APPROVAL, GENERIC_BALLOT, QUESTIONS
from forecast.averages.reading import read_question_rows
from forecast.averages.results import convert_to_indicator, join_step_series
from forecast.averages.selection import build_ledger
from forecast.elections.calendar import get_cycle_start
from forecast.indicators.bundled import INDICATORS_FILE, WEEKLY_AVERAGES_FILE
from forecast.io.archives import fetch_archive

APPROVAL_ARCHIVES = ("economy/approval_polls_1937_2025.csv", "feeds/nyt_approval_president_2026-08-22.csv")
GENERIC_BALLOT_ARCHIVES = (
    "downballot/538_generic_ballot_polls_2018_2024.csv",
    "downballot/nyt_house_polls_asof_2026-05-20.csv",
)
PRESIDENCY_STARTS = (
    "1945-04-12", "1953-01-20", "1961-01-20", "1963-11-22", "1969-01-20", "1974-08-09", "1977-01-20", "1981-01-20",
    "1989-01-20", "1993-01-20", "2001-01-20", "2009-01-20", "2017-01-20", "2021-01-20", "2025-01-20",
)  # fmt: skip
ASSUMED_PUBLICATION_LAG = pd.Timedelta(days=3)
"""For the approval archive, which has no publication dates."""
STEADY_APPROVAL_FROM, EARLY_APPROVAL_WALK_SD = 1993, 0.8
"""In points a day: the changes between polls of 1945-1992, net of sampling error."""
DAILY_FROM = pd.Timestamp("2004-11-03")
"""Earlier indicators are monthly, and there are no earlier weekly averages."""


def write_bundled_averages(directory: Path) -> None:
    """Write `INDICATORS_FILE` and `WEEKLY_AVERAGES_FILE` into `directory`."""
    presidency_starts = [dt.date.fromisoformat(day) for day in PRESIDENCY_STARTS]
    cycle_starts = [get_cycle_start(cycle) for cycle in range(1952, 2029, 4)]
    approval = pd.concat(compute_periods(load_approval_rows(), APPROVAL, presidency_starts, warm_up_days=0))
    generic_ballot = pd.concat(compute_periods(load_generic_ballot_rows(), GENERIC_BALLOT, cycle_starts, 365))
    indicators = join_step_series(
        _thin_indicator(convert_to_indicator(approval, APPROVAL)),
        _thin_indicator(convert_to_indicator(generic_ballot, GENERIC_BALLOT)),
    )
    indicators.to_csv(directory / INDICATORS_FILE, lineterminator="\n")
    weekly = _tabulate_weekly(approval).join(_tabulate_weekly(generic_ballot), how="outer")
    weekly.to_csv(directory / WEEKLY_AVERAGES_FILE, lineterminator="\n")


def load_approval_rows() -> pd.DataFrame:
    undated, dated = _read_archives(APPROVAL_ARCHIVES)
    return pd.concat([undated.assign(published=undated["end_date"] + ASSUMED_PUBLICATION_LAG), dated])


def load_generic_ballot_rows() -> pd.DataFrame:
    """Return the polls since 1950. From April 2014 to November 2016 the archives hold only a published average."""
    early = pd.read_csv(fetch_archive("downballot/upshot_generic_ballot_polls.csv"), dtype="str")
    early = pd.DataFrame(
        {
            "pollster": early["Poll"].str.partition("!!")[0],
            "start_date": early["startdate"],
            "end_date": early["enddate"],
            "published": early["knownDate"],
            "sample_size": early["Sample"].str.strip("-& "),
            "dem": early["Democrats"],
            "rep": early["Republicans"],
        }
    )
    topline = pd.read_csv(fetch_archive("downballot/538_generic_topline_1995_2016.csv"))
    topline = topline.assign(day=pd.to_datetime(topline["modeldate"]).dt.strftime("%Y-%m-%d"))
    topline = topline[topline["day"] > early["published"].max()].iloc[::7]
    gap = topline.rename(columns={"dem_estimate": "dem", "rep_estimate": "rep"}).assign(
        pollster="FiveThirtyEight's average",
        start_date=topline["day"],
        end_date=topline["day"],
        sample_size=3000,
    )
    table = pd.concat([early, gap], ignore_index=True).assign(office_type="U.S. House", state="US")
    return pd.concat([read_question_rows(table, "before 2017"), *_read_archives(GENERIC_BALLOT_ARCHIVES)])


def compute_periods(
    rows: pd.DataFrame, question: str, starts: Iterable[dt.date], warm_up_days: int
) -> Iterator[pd.DataFrame]:
    """Yield the average from each of `starts` to the next, using polls from `warm_up_days` before it."""
    rows = rows[rows["question"] == question]
    end = rows["published"].max().date() + dt.timedelta(days=1)
    for start, next_start in pairwise([*starts, end]):
        last_day = next_start - dt.timedelta(days=1)
        ledger = build_ledger(rows, {question: start - dt.timedelta(days=warm_up_days)}, last_day)
        scales = QUESTIONS[question]
        if question == APPROVAL and start.year < STEADY_APPROVAL_FROM:
            scales = replace(scales, walk_sd=EARLY_APPROVAL_WALK_SD)
        series = compute_average(ledger[ledger["status"] == "used"], scales, last_day)
        yield series[series["date"] >= pd.Timestamp(start)]


def _read_archives(names: Iterable[str]) -> list[pd.DataFrame]:
    return [read_question_rows(fetch_archive(name).read_bytes(), name) for name in names]


def _thin_indicator(indicator: pd.Series) -> pd.Series:
    """Mark gaps as NaN. Before `DAILY_FROM`, keep only the first day of each month, gap and run of values."""
    daily = indicator.asfreq("D")
    dates = pd.DatetimeIndex(daily.index)
    return daily[(dates >= DAILY_FROM) | (dates.day == 1) | (daily.isna() != daily.shift().isna())]


def _tabulate_weekly(series: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of each Monday and of the last day, in percent."""
    dates = series["date"]
    series = series[(dates >= DAILY_FROM) & ((dates.dt.day_of_week == 0) | (dates == dates.max()))]
    table = series.assign(range=(series["q90"] - series["q10"]) / 2).pivot(index="date", columns="answer")
    return (
        (100 * table["mean"].join(table["range"].add_suffix("_range")).astype(float))
        .round(1)
        .sort_index(axis=1)
    )


if __name__ == "__main__":
    write_bundled_averages(Path(sys.argv[1]))
