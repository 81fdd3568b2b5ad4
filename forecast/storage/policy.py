"""Decides whether a run may store a record."""

import datetime as dt
from collections.abc import Collection

from forecast.config.settings import FitSettings
from forecast.elections.calendar import resolve_as_of
from forecast.errors import InputError
from forecast.log import logger
from forecast.storage.history import History
from forecast.storage.invocation import Invocation, is_github_workflow
from forecast.storage.provenance import query_git
from forecast.storage.record import Record


def find_closed_record(history: History, settings: FitSettings, today: dt.date) -> Record | None:
    """Return the record that a run must rebuild and not revise: that of a past as-of date, or the final one."""
    day = resolve_as_of(settings.cycle, settings.as_of, today)
    if today <= day:
        return None
    record = None if settings.as_of else history.load_last_published()
    if not record:
        if day not in history.revisions:
            return None
        record = history.load_record(day)
        if differences := record.list_setting_changes(settings):
            raise InputError(
                f"The record of {day} is closed, and was made with another {' and '.join(differences)}. "
                "To forecast that day again, run with --no-history."
            )
    logger.warning(
        "The record of %s is closed, so no polls are fetched and no new settings fitted.", record.date
    )
    return record


def validate_record_date(history: History, as_of: dt.date | None, today: dt.date) -> None:
    """Raise `InputError` if `as_of` is in the future or before the first published record."""
    first = next(iter(history.index.entries.values()), None)
    if as_of and (as_of > today or (first and not first.day.reconstructed and as_of < first.day.date)):
        reason = "is still to come" if as_of > today else "is before the first published night"
        raise InputError(
            f"{as_of} {reason}, so it can have no record. To forecast it, run with --no-history."
        )


def find_trial_reason(
    history: History, settings: FitSettings, source_names: Collection[str], invocation: Invocation
) -> str | None:
    """Return why a run is a trial, which stores nothing, or None if it is the history's next record."""
    if invocation.record or is_github_workflow() or not (last := history.load_latest()):
        return None
    if last.made_by_workflow:
        return "the nightly workflow writes this history"
    differences = last.list_setting_changes(settings)
    is_accidental_revision = (
        differences and settings.as_of in history.revisions and not invocation.flags.get("history")
    )
    differences += ["polls"] * (last.source_row_counts.keys() != set(source_names))
    if (
        differences
        and invocation.has_overrides()
        and (is_accidental_revision or query_git(history.root, "rev-parse", "--verify", "@{upstream}"))
    ):
        return f"it overrides the {' and '.join(differences)} of the record of {last.date}"
    return None
