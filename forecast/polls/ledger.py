"""The ledger: the status of every input row on one day, and the observations that the model fits."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forecast.arrays import Booleans
from forecast.polls.columns import EncodedColumn

LEDGER_COLUMNS = [
    "source", "line", "status", "reason", "weight", "state", "pollster", "start_date", "end_date",
    "published", "published_known", "dem_candidate", "rep_candidate", "dem", "rep", "sample_size", "moe",
    "population", "mode", "partisan", "truth_probability", "url", "poll_id", "question_id", "key",
    "correction", "office", "race", "pollster_group", "private",
]  # fmt: skip

OBSERVATION_COLUMNS = [
    "key", "source", "unit", "pollster", "start_date", "end_date", "published", "published_known", "dem",
    "rep", "sample_size", "moe", "population", "mode", "partisan", "truth_probability", "hypothetical",
    "weight", "url", "private", "office", "race", "dem_candidate", "rep_candidate", "pollster_group", "row",
]  # fmt: skip

OBSERVATION_ORDER = ["published", "end_date", "start_date", "key"]
"""The sort order of polls. The match-ups of one poll are adjacent, sorted by the candidates' names."""
MOE_TO_SIZE = 9604
"""(1.96 x 50)^2. Divided by a squared margin of error in points, it is the size of a simple random sample."""


def get_reason_category(reason: str) -> str:
    """Return the part of a reason before its colon, which quotes no cell."""
    return reason.partition(":")[0]


def build_statuses(is_used: Booleans) -> EncodedColumn:
    return EncodedColumn(is_used.astype(int), ["dropped", "used"])


def count_drops(reasons: pd.Series) -> dict[str, int]:
    """Return the number of dropped rows in each category of reason, in descending order."""
    counts: Counter[str] = Counter()
    for reason, count in reasons.value_counts().items():
        counts[get_reason_category(str(reason))] += count
    del counts[""]
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def format_drop_counts(counts: Mapping[str, int]) -> list[str]:
    return [f"{count:>8,}  {category}" for category, count in counts.items()]


@dataclass(frozen=True, eq=False)
class Ledger:
    """The result of selecting the polls of one day."""

    as_of: dt.date
    build_table: Callable[[], pd.DataFrame]
    """Deferred, because a past day's forecast needs only the observations."""
    observations: pd.DataFrame
    """One row per poll, race and match-up, with `OBSERVATION_COLUMNS`, in order of publication.

    Shares are in percent. The rows of one poll and race have the same `key` and its whole `weight`. `race` is
    the internal key, and `row` the index in `table`.
    """
    superseded: pd.DataFrame
    """Like `observations`, for private polls that counted until a public copy appeared on `superseded_on`."""
    is_public: np.ndarray
    """(rows of `table`,) False for a row that is private, or is or may be embargoed on `as_of`."""
    is_suspect: np.ndarray
    """(rows of `table`,) whether selection dropped the row for what is likely its author's mistake."""
    notes: tuple[str, ...] = ()
    """A sentence for each presidential nominee whom no question names."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every input row or question, in input order, with `LEDGER_COLUMNS`. A poll's used rows split its weight."""
        return self.build_table()

    @property
    def public(self) -> pd.DataFrame:
        """The rows of `table` that may be published and stored."""
        return self.table[self.is_public].drop(columns="private").reset_index(drop=True)

    @property
    def used_count(self) -> int:
        """The number of used rows, private ones included."""
        return int((self.table["status"] == "used").sum())

    @property
    def dropped_count(self) -> int:
        """The number of dropped rows, private and embargoed ones included."""
        return len(self.table) - self.used_count

    @property
    def drop_counts(self) -> dict[str, int]:
        return count_drops(self.table["reason"])

    def format_summary(self) -> str:
        """Format the totals, the count of each category of drop, and the notes, for the log."""
        totals = (
            f"Polls that count: {self.observations['key'].nunique():,}. "
            f"Rows or questions: {self.used_count:,} used, {self.dropped_count:,} dropped."
        )
        return "\n".join([totals, *format_drop_counts(self.drop_counts), *self.notes])
