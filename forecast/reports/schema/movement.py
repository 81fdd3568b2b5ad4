"""Why a forecast moved."""

import datetime as dt
from typing import Literal

from forecast.analysis.causes import Cause
from forecast.config.races import Office
from forecast.reports.schema.base import (
    Candidates,
    Document,
)


class Change(Document):
    """A change in the headline."""

    p_dem: float
    dem_ev: float
    dem_share: float
    dem_seats: float = 0.0
    """For the Senate and the governors."""


class Step(Change):
    """The part of the change that has one cause."""

    cause: Cause
    polls: int
    """How many public polls this cause covers; 0 for the causes that are not polls."""


class ChangedPoll(Document):
    """A poll that is new, revised or removed."""

    change: Literal["new", "revised", "removed"]
    pollster: str
    unit: str
    end_date: dt.date
    dem: float
    """Percent, as published."""
    rep: float
    effect: float | None
    """For a new poll, how far the Democratic share is from where it would be without it."""
    office: Office = "president"
    race: str | None = None
    """The race's key, such as `PA`, `GA-S3` or `GA-G`."""
    dem_candidate: str | None = None
    rep_candidate: str | None = None


class Movement(Document):
    """Why the forecast moved. The steps add up to the total."""

    since: dt.date
    reconstructed: bool
    """True where the earlier forecast was recomputed, not published at the time."""
    total: Change
    steps: list[Step]
    polls: list[ChangedPoll]
    """The most influential new polls, then revised and removed ones. Private polls are left out."""
    candidates_before: Candidates | None = None
    """The presidential nominees on the day `since`."""
