"""Reads the averages that a run with the given settings would publish, or those of given files."""

import datetime as dt

from forecast.averages.questions import APPROVAL, GENERIC_BALLOT
from forecast.averages.results import PollingAverages
from forecast.averages.sources import fetch_averages, read_source_rows
from forecast.config.indicators import PollFeedSettings
from forecast.config.settings import Settings
from forecast.elections.calendar import get_election_day, resolve_as_of
from forecast.log import logger
from forecast.polls.loading import load_polls


def list_feeds(settings: Settings, today: dt.date) -> dict[str, PollFeedSettings]:
    """Return the feed of each question, or none if the election is past."""
    feeds: dict[str, PollFeedSettings] = {
        APPROVAL: settings.approval,
        GENERIC_BALLOT: settings.generic_ballot,
    }
    return feeds if today <= get_election_day(settings.cycle) else {}


def load_averages(settings: Settings, has_given_sources: bool, today: dt.date) -> PollingAverages:
    """With `has_given_sources`, read `settings.polls.sources` alone; an unset cycle is then that of the polls."""
    cycle, polls = settings.cycle, settings.polls
    if not has_given_sources:
        as_of = resolve_as_of(cycle, settings.as_of, today)
        poll_data = load_polls(cycle, polls, settings.offline)
        fetched = fetch_averages(
            cycle, as_of, poll_data, list_feeds(settings, today), polls, settings.offline
        )
        for note in fetched.notes:
            logger.warning("%s", note)
        return fetched.averages

    tables = read_source_rows(polls, settings.offline)
    if "cycle" not in settings.model_fields_set:
        end_dates = [day.date() for rows in tables for day in rows.loc[rows["reason"] == "", "end_date"]]
        cycle = _find_cycle(settings.as_of or min(max(end_dates, default=today), today))
    as_of = resolve_as_of(cycle, settings.as_of, today)
    return PollingAverages.from_rows(tables, cycle, as_of, has_bundled_fallback=False)


def _find_cycle(day: dt.date) -> int:
    """Return the year of the first presidential election on or after `day`."""
    year = day.year + -day.year % 4
    return year if day <= get_election_day(year) else year + 4
