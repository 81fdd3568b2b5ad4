"""`PollingAverages`: every question's ledger and daily average as of one day."""

import datetime as dt
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from forecast.averages.model import build_series, compute_average
from forecast.averages.questions import APPROVAL, GENERIC_BALLOT, QUESTIONS, get_window_start
from forecast.averages.selection import build_ledger, create_empty_ledger
from forecast.indicators.bundled import load_bundled_indicators, load_weekly_averages
from forecast.polls.candidates import Person, load_ineligible_candidates


@dataclass(frozen=True, eq=False)
class PollingAverages:
    """The averages are a function of these fields, and each is computed on first use."""

    cycle: int
    as_of: dt.date
    ledger: pd.DataFrame = field(default_factory=create_empty_ledger)
    """The public rows published by `as_of`, with `LEDGER_COLUMNS`."""
    has_bundled_fallback: bool = True
    """Whether a question with no polls takes the bundled weekly average."""
    _series: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_rows(
        cls, tables: Sequence[pd.DataFrame], cycle: int, as_of: dt.date, has_bundled_fallback: bool = True
    ) -> Self:
        """Select among `tables` of question rows. Of two copies of a poll, the earlier table's counts."""
        if not any(map(len, tables)):
            return cls(cycle, as_of, has_bundled_fallback=has_bundled_fallback)
        rows = pd.concat(tables, ignore_index=True)
        window_starts = {name: get_window_start(name, cycle, as_of) for name in QUESTIONS}
        ledger = build_ledger(rows, window_starts, as_of, load_ineligible_candidates(cycle))
        return cls(cycle, as_of, ledger, has_bundled_fallback)

    @property
    def ineligible(self) -> Collection[Person]:
        return load_ineligible_candidates(self.cycle)

    def get_rows(self, question: str) -> pd.DataFrame:
        return self.ledger[self.ledger["question"] == question] if len(self.ledger) else self.ledger

    def get_polls(self, question: str) -> pd.DataFrame:
        """Return the used rows of `question`, in order of publication."""
        rows = self.get_rows(question)
        return rows[rows["status"] == "used"] if len(rows) else rows

    def get_series(self, question: str) -> pd.DataFrame:
        """Return the average of `question`, in date order, as `build_series` gives it."""
        if question not in self._series:
            polls = self.get_polls(question)
            if polls.empty and self.has_bundled_fallback and QUESTIONS[question].answers:
                self._series[question] = self._load_bundled_series(question)
            else:
                self._series[question] = compute_average(
                    polls, QUESTIONS[question], self.as_of, self.ineligible
                )
        return self._series[question]

    def get_last_update(self, question: str) -> dt.date | None:
        """Return the publication date of the last poll, else the last date of the bundled average, else None."""
        polls = self.get_polls(question)
        dates = polls["published"] if len(polls) else self.get_series(question)["date"]
        return dates.max().date() if len(dates) else None

    def build_table(self) -> pd.DataFrame:
        """Return the content of data/averages.csv."""
        return pd.concat(map(self.get_series, QUESTIONS), ignore_index=True)

    def build_indicators(self) -> pd.DataFrame:
        """Return `load_bundled_indicators()` through `as_of`, with live values from each question's first poll."""
        bundled = load_bundled_indicators()
        inauguration = pd.Timestamp(get_window_start(APPROVAL, self.cycle, dt.date.max))
        if inauguration > bundled.index[-1]:
            bundled.loc[inauguration] = bundled.iloc[-1].mask(bundled.columns == "net_approval")
        columns = []
        for question, name in ((APPROVAL, "net_approval"), (GENERIC_BALLOT, "generic_ballot")):
            column = bundled[name]
            if len(self.get_polls(question)):
                live = convert_to_indicator(self.get_series(question), question)
                column = pd.concat([column[column.index < live.index[0]], live])
            columns.append(column)
        return join_step_series(*columns).loc[: pd.Timestamp(self.as_of)]

    def _load_bundled_series(self, question: str) -> pd.DataFrame:
        answers = QUESTIONS[question].answers
        window_start = get_window_start(question, self.cycle, self.as_of)
        weekly = load_weekly_averages().loc[pd.Timestamp(window_start) : pd.Timestamp(self.as_of)]
        weekly = weekly[weekly[answers[0]].notna()]
        mean, half_range = (
            np.column_stack([weekly[answer + suffix] for answer in answers]).ravel() / 100
            for suffix in ("", "_range")
        )
        dates = weekly.index.to_numpy().repeat(len(answers))
        return build_series(
            question, dates, np.tile(answers, len(weekly)), mean, mean - half_range, mean + half_range
        )


def convert_to_indicator(series: pd.DataFrame, question: str) -> pd.Series:
    """Return, by date, net approval in points or the generic ballot's Democratic two-party share."""
    means = series.pivot(index="date", columns="answer", values="mean")
    if question == APPROVAL:
        # Adding zero turns -0.0 into 0.0.
        return ((100 * (means["approve"] - means["disapprove"])).round(1) + 0.0).rename("net_approval")
    return (means["dem"] / (means["dem"] + means["rep"])).round(3).rename("generic_ballot")


def join_step_series(*columns: pd.Series) -> pd.DataFrame:
    """Join series in which each value, NaN included, holds until the next. Rows that change nothing are omitted."""
    dates = pd.DatetimeIndex(pd.concat(columns).index.unique().sort_values(), name="date")
    table = pd.DataFrame({column.name: column.reindex(dates, method="ffill") for column in columns})
    comparable = table.fillna(float("inf"))
    return table[(comparable != comparable.shift()).any(axis=1)]
