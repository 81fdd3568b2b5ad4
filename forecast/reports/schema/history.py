"""data/history.json"""

import datetime as dt
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from forecast.reports.schema.base import (
    Candidates,
    Document,
    Fraction,
    Scenario,
    Summary,
    UnitBrief,
)


class Seats(Document):
    """The chances of control of an office, and its seats."""

    p_dem: Fraction
    p_rep: Fraction
    dem_seats: Summary
    rep_seats: Summary


class Revision(Document):
    """A forecast that a later run on the same day replaced."""

    made_at: AwareDatetime | None
    p_dem: Fraction | None
    p_rep: Fraction | None
    dem_ev: float | None
    dem_share: Fraction | None
    p_dem_senate: Fraction | None = None
    cause: str
    """Why the next run replaced it."""


class RunDay(Document):
    """The forecast on one day, apart from the presidency."""

    date: dt.date
    reconstructed: bool
    """True where it was recomputed from the polls public that day, not published at the time."""
    made_at: AwareDatetime | None = None
    labels: list[str] = []
    """The names of the labels that it was published with."""
    revisions: list[Revision] = []
    """That day's earlier forecasts, oldest first."""
    offices: dict[str, Seats] = {}
    races: dict[str, UnitBrief] = {}
    """By key, such as `GA-S3` or `GA-G`: the figures of the Democrat, or of an independent in that slot."""


class Day(Scenario, RunDay):
    """The forecast on one day of a presidential cycle."""

    candidates: Candidates | None = None


class Mark(Document):
    """An event to show on the forecast over time."""

    date: dt.date
    kind: Literal["nominee", "model", "correction"]
    text: str


class HistoryFile(Document):
    """data/history.json"""

    schema_version: int
    cycle: int
    days: list[Annotated[Day | RunDay, Field(union_mode="left_to_right")]]
    """Oldest first. A night that was missed has no entry."""
    marks: list[Mark]
    feed_id: str | None = None

    @property
    def presidential_days(self) -> list[Day]:
        return [day for day in self.days if isinstance(day, Day)]
