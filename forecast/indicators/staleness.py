"""Series that have stopped updating, which the nightly job reports to the publisher."""

import datetime as dt
from dataclasses import dataclass

MAX_DELAY = dt.timedelta(weeks=4)
"""A series is stale once its next value is this long overdue."""


@dataclass(frozen=True)
class StaleSeries:
    """An input series with no new value for over `MAX_DELAY`."""

    key: str
    """`gdp_per_head`, `deflator`, `approval` or `generic_ballot`."""
    label: str
    """Its name in a sentence, such as `the GDP deflator`."""
    section: str
    """The settings section that configures its source."""
    last_date: dt.date | None
    """The end of its last quarter, or the publication date of its last poll. None if it has no value."""
