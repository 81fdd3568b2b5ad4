"""Each place's file under data/states/."""

import datetime as dt

from forecast.reports.schema.base import (
    Document,
    Fraction,
)
from forecast.reports.schema.forecast import (
    National,
    Unit,
)
from forecast.reports.schema.movement import Movement


class OpinionPath(Document):
    """Estimated opinion by day, net of polling bias, through to election day. One entry a day."""

    start: dt.date
    q025: list[Fraction]
    q50: list[Fraction]
    q975: list[Fraction]


class Poll(Document):
    """A question that counts. A poll has one for each match-up."""

    pollster: str
    start_date: dt.date
    end_date: dt.date
    dem: float
    """Percent, as published."""
    rep: float
    dem_share: Fraction
    sample_size: float | None
    population: str | None
    partisan: str | None
    weight: float
    """Below 1 where it overlaps an earlier wave."""
    url: str | None
    dem_candidate: str | None = None
    rep_candidate: str | None = None
    pollster_group: str | None = None
    """The pollsters that share its house effect."""
    outlier: bool = False
    """Whether it is far from what the other polls imply."""


class PollingAverage(Document):
    """The plain mean of a place's latest polls, with no adjustment."""

    dem: float
    """Percent."""
    rep: float
    dem_share: Fraction
    poll_count: int
    first_date: dt.date
    last_date: dt.date


class PlaceFile(Document):
    """data/states/PA.json, and US.json for the nation."""

    schema_version: int
    code: str
    name: str
    as_of: dt.date
    forecast: Unit | National
    path: OpinionPath
    polls: list[Poll]
    """Newest first. Private polls are left out."""
    polling_average: PollingAverage | None = None
    movement: Movement | None = None
    """Over the last week, or since the last nomination, from refits of the public polls."""
