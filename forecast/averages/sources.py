"""Fetches the polls behind the averages, and substitutes the newest stored copy for a feed that fails."""

import contextlib
import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from forecast.averages.questions import APPROVAL, GENERIC_BALLOT, PRIMARY_BY_PARTY
from forecast.averages.reading import (
    ROW_DTYPES,
    ReadingRules,
    create_empty_rows,
    parse_question_rows,
    read_question_rows,
)
from forecast.averages.results import PollingAverages
from forecast.averages.validation import OTHER_QUESTION_REASONS
from forecast.config.indicators import APPROVAL_URL, GENERIC_BALLOT_URL, PollFeedSettings
from forecast.config.polls import PollSettings, Source
from forecast.errors import InputError, SourceError
from forecast.indicators.staleness import MAX_DELAY, StaleSeries
from forecast.log import logger
from forecast.polls.feeds import FeedSnapshot, fetch_feed, load_snapshot
from forecast.polls.loading import PollData
from forecast.polls.parsing.text import ParseError
from forecast.polls.sources import SourceReport, describe_sources, read_local_source

COMPARED_ROW_COUNT = 20
"""A feed must still hold half of this many latest rows of the stored copy, unchanged."""
MAX_WARNED_ROWS = 5
_LABELS = frozendict({APPROVAL: "approval", GENERIC_BALLOT: "generic-ballot"})


@dataclass(frozen=True)
class FetchedAverages:
    """The averages of one run, and what the run reports about their sources."""

    averages: PollingAverages
    notes: list[str] = field(default_factory=list)
    """A sentence for readers on each feed that was not read, or has stopped updating."""
    sources: list[SourceReport] = field(default_factory=list)
    stale: list[StaleSeries] = field(default_factory=list)
    """Only feeds that the run tried to fetch."""
    snapshots: list[tuple[Source, FeedSnapshot]] = field(default_factory=list)
    """The accepted responses, to be saved once the run has passed the publish checks."""


def fetch_averages(
    cycle: int,
    as_of: dt.date,
    poll_data: PollData,
    feeds: Mapping[str, PollFeedSettings],
    poll_settings: PollSettings,
    offline: bool,
    stored_ledger: pd.DataFrame | None = None,
) -> FetchedAverages:
    """Average the primary questions in `poll_data` and the polls of `feeds`, which are keyed by question.

    `feeds` is empty for a past election. `stored_ledger` is the ledger of the averages in the last record.
    """
    rules = ReadingRules.from_settings(poll_settings)
    tables, notes = _parse_primary_rows(poll_data, rules)
    reports, snapshots, failures = [], [], {}
    for question, settings in feeds.items():
        source = _build_source(question, settings.url)
        last_snapshot = load_snapshot(source)
        rows = _select_stored_rows(question, source, last_snapshot, stored_ledger, rules)
        if offline or not settings.fetch:
            failures[question] = "were not collected"
        else:
            try:
                logger.info("Fetching %s", source.name)
                snapshot = fetch_feed(source, source.name, settings.deadline, last_snapshot)
                fetched = _read_feed_rows(snapshot, question, source, rules)
                _validate_feed_rows(fetched, rows)
                rows = fetched
                snapshots.append((source, snapshot))
            except (ParseError, SourceError) as error:
                logger.warning(
                    "Cannot use the feed under [%s], so stored figures are used: %s", question, error
                )
                failures[question] = "could not be read"
        tables.append(rows)
        if len(rows):
            url = describe_sources([source])[0].url
            reports.append(SourceReport(source.name, source.credit, source.licence, url, rows=None))

    averages, stale = PollingAverages.from_rows(tables, cycle, as_of), []
    for question, settings in feeds.items():
        last_date = averages.get_last_update(question)
        is_stale = last_date is None or as_of - last_date > MAX_DELAY
        if is_stale and settings.fetch and not offline:
            stale.append(StaleSeries(question, f"the {_LABELS[question]} average", question, last_date))
        if is_stale or question in failures:
            notes.append(
                _describe_age(question, failures.get(question, "have stopped coming"), last_date, as_of)
            )
    return FetchedAverages(averages, notes, reports, stale, snapshots)


def read_source_rows(settings: PollSettings, offline: bool) -> list[pd.DataFrame]:
    """Return the question rows of each public source in `settings.sources`. Any failure is an error."""
    tables = []
    sources = settings.sources or ()
    rules = ReadingRules.from_settings(settings)
    for source, report in zip(sources, describe_sources(sources), strict=True):
        if source.private:
            logger.warning("%s is private, so it is left out of the averages.", source.redacted_location)
            continue
        try:
            content, is_truncated = _read_content(source, report.name, settings.deadline, offline)
            tables.append(read_question_rows(content, report.name, rules, is_truncated))
        except ParseError as error:
            error_type = SourceError if source.is_remote else InputError
            raise error_type(f"Cannot use {source.redacted_location}: {error}") from None
        if tables[-1].empty:
            logger.warning("%s has no approval, generic-ballot or primary question.", report.name)
        _warn_of_mistyped_rows(tables[-1], report.name)
    return tables


def _warn_of_mistyped_rows(rows: pd.DataFrame, source_name: str) -> None:
    mistyped = rows[(rows["reason"] != "") & ~rows["reason"].str.startswith(OTHER_QUESTION_REASONS)]
    for line, reason in mistyped[["line", "reason"]].head(MAX_WARNED_ROWS).itertuples(index=False):
        logger.warning("Row %d of %s does not count: %s", line, source_name, reason)
    if len(mistyped) > MAX_WARNED_ROWS:
        logger.warning("Nor do %d more of its rows, which --ledger lists.", len(mistyped) - MAX_WARNED_ROWS)


def _read_content(source: Source, name: str, deadline: float, offline: bool) -> tuple[bytes, bool]:
    """Return the content of `source`, and whether its last row may be truncated."""
    if not source.is_remote:
        return read_local_source(source, offline), False
    snapshot = load_snapshot(source) if offline else fetch_feed(source, name, deadline, None)
    if snapshot is None:
        raise SourceError(f"There is no copy of {name} in the cache. Run without --offline.")
    return snapshot.content, snapshot.is_truncated


def _parse_primary_rows(poll_data: PollData, rules: ReadingRules) -> tuple[list[pd.DataFrame], list[str]]:
    """Return the primary questions of each public source, and a note on each source in which they are unreadable."""
    tables, notes = [], []
    for name, table in poll_data.primary_tables:
        try:
            rows = parse_question_rows(table, name, rules)
            tables.append(rows[rows["question"].isin(list(PRIMARY_BY_PARTY.values()))])
        except ParseError as error:
            logger.warning("Cannot use the primary polls of %s: %s", name, error)
            notes.append(f"The primary polls from {name} could not be read.")
    return tables, notes


def _build_source(question: str, url: str) -> Source:
    is_default = url in (APPROVAL_URL, GENERIC_BALLOT_URL)
    credit, licence = ("The New York Times", "CC BY 4.0") if is_default else ("", "")
    return Source(
        location=url, name=f"{_LABELS[question].capitalize()} polls", credit=credit, licence=licence
    )


def _read_feed_rows(
    snapshot: FeedSnapshot, question: str, source: Source, rules: ReadingRules
) -> pd.DataFrame:
    rows = read_question_rows(snapshot.content, source.name, rules, snapshot.is_truncated)
    return rows[rows["question"] == question]


def _select_stored_rows(
    question: str,
    source: Source,
    snapshot: FeedSnapshot | None,
    stored_ledger: pd.DataFrame | None,
    rules: ReadingRules,
) -> pd.DataFrame:
    """Return the rows of the cached copy or of the last record, whichever has the later poll."""
    copies = []
    if snapshot:
        with contextlib.suppress(ParseError):
            copies.append(_read_feed_rows(snapshot, question, source, rules))
    if stored_ledger is not None:
        copies.append(stored_ledger.loc[stored_ledger["question"] == question, list(ROW_DTYPES)])
    return max(copies, key=_get_last_end_date, default=create_empty_rows())


def _get_last_end_date(rows: pd.DataFrame) -> dt.date:
    dates = rows.loc[rows["reason"] == "", "end_date"]
    return dates.max().date() if len(dates) else dt.date.min


def _validate_feed_rows(fetched: pd.DataFrame, stored: pd.DataFrame) -> None:
    """Raise ParseError if most of `fetched` is unusable, or it contradicts the latest rows of `stored`.

    A feed with polls `MAX_DELAY` newer than any stored is not compared, so a deliberate reset is accepted in time.
    """
    is_valid = fetched.loc[~fetched["reason"].str.startswith(OTHER_QUESTION_REASONS), "reason"] == ""
    if is_valid.sum() <= len(is_valid) / 2:
        raise ParseError(
            f"only {is_valid.sum()} of its {len(is_valid)} questions on this subject are usable."
        )
    if _get_last_end_date(fetched) - _get_last_end_date(stored) > MAX_DELAY:
        return
    identity = ["start_date", "end_date", "answers"]
    latest = stored[stored["reason"] == ""].nlargest(COMPARED_ROW_COUNT, "end_date")
    kept_count = len(latest[identity].merge(fetched[identity].drop_duplicates()))
    if kept_count < len(latest) / 2:
        raise ParseError(
            f"it has lost or changed {len(latest) - kept_count} of the latest {len(latest)} polls."
        )


def _describe_age(question: str, cause: str, last_date: dt.date | None, as_of: dt.date) -> str:
    opening = f"New {_LABELS[question]} polls {cause}"
    if last_date is None:
        return f"{opening}, and there is no earlier average."
    age_days = (as_of - last_date).days
    age = f"{age_days} day{'' if age_days == 1 else 's'} old"
    return (
        f"{opening}, so that average is {age}: it is from {last_date:%B} {last_date.day}, {last_date.year}."
    )
