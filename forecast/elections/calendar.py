"""Election dates. Model time is *days out*: on 2016-11-01, a week before election day, it is 7."""

import datetime as dt
from zoneinfo import ZoneInfo

from forecast.errors import InputError

EASTERN = ZoneInfo("America/New_York")


def get_election_day(cycle: int) -> dt.date:
    """Return the Tuesday that falls on 2 to 8 November of `cycle`."""
    earliest = dt.date(cycle, 11, 2)
    return earliest + dt.timedelta(days=(1 - earliest.weekday()) % 7)


def is_midterm(cycle: int) -> bool:
    return cycle % 4 == 2


def get_previous_presidential_year(cycle: int) -> int:
    """Return the last presidential election year before `cycle`: 2024 for both 2026 and 2028."""
    return (cycle - 1) // 4 * 4


def get_cycle_start(cycle: int) -> dt.date:
    """Return the first day of a presidential or midterm cycle: the day after the last presidential election."""
    return get_election_day(get_previous_presidential_year(cycle)) + dt.timedelta(days=1)


def get_today() -> dt.date:
    """Return the date in US Eastern time. No other function reads the system date."""
    return dt.datetime.now(EASTERN).date()


def resolve_as_of(cycle: int, as_of: dt.date | None, now: dt.date) -> dt.date:
    """Return `as_of`, or by default the earlier of `now` and election day. It must lie within the cycle."""
    first_day, last_day = get_cycle_start(cycle), get_election_day(cycle)
    day = as_of or min(now, last_day)
    if not first_day <= day <= last_day:
        raise InputError(
            f"A forecast of {cycle} needs an as-of date from {first_day} to {last_day}, not {day}."
        )
    return day
