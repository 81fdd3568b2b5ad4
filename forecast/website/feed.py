"""The Atom feed: the published forecasts and the editor's notes."""

import datetime as dt
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from forecast.config.site import SiteSettings
from forecast.elections.calendar import EASTERN
from forecast.reports import schema
from forecast.reports.formatting import (
    CandidateName,
    build_candidate_names,
    capitalize_first,
    describe_revision,
    format_chance,
    format_headline,
    format_margin,
)
from forecast.website.context import SiteIndex
from forecast.website.notes import VisibleNote, select_visible_notes
from forecast.website.office_views import format_office_headline
from forecast.website.pages import Page

MAX_ENTRIES = 30


@dataclass(frozen=True)
class FeedEntry:
    """One day's forecast."""

    id: str
    date: dt.date
    updated: str
    """An RFC 3339 timestamp."""
    title: str
    summary: str
    outcome: schema.Day | schema.Seats
    who: dict[str, CandidateName]
    labels: Sequence[str]
    """The names of that day's labels."""
    revisions: Sequence[str]
    """A sentence for each forecast of that day that a later one replaced."""


@dataclass(frozen=True)
class NoteEntry:
    id: str
    updated: str
    note: VisibleNote


def build_feed_page(
    forecast: schema.RunFile,
    history: schema.HistoryFile,
    settings: SiteSettings,
    index: SiteIndex,
    today: dt.date,
) -> Page:
    """The ids derive from the history's `feed_id`, so a new address or title does not change them."""
    feed_id = (
        uuid.UUID(history.feed_id)
        if history.feed_id
        else uuid.uuid5(uuid.NAMESPACE_URL, f"{settings.url or settings.title}#{forecast.cycle}")
    )
    days = [day for day in history.days if not day.reconstructed or day.date == forecast.as_of]
    entries = [_build_entry(day, history.marks, feed_id) for day in reversed(days[-MAX_ENTRIES:])]
    notes = [
        NoteEntry(uuid.uuid5(feed_id, note.key).urn, _format_timestamp(note.date), note)
        for note in select_visible_notes(settings.notes, index.race_paths, today)[:MAX_ENTRIES]
    ]
    timestamps = [entry.updated for entry in entries] + [note.updated for note in notes]
    updated = max(timestamps, default=_format_timestamp(forecast.as_of))
    context = {"feed_id": feed_id.urn, "updated": updated, "entries": entries, "note_entries": notes}
    return Page("feed.xml", "feed.xml", context)


def _build_entry(day: schema.RunDay, marks: Sequence[schema.Mark], feed_id: uuid.UUID) -> FeedEntry:
    names = build_candidate_names(day.candidates if isinstance(day, schema.Day) else None)
    sentences = [format_office_headline(office, seats) for office, seats in day.offices.items()]
    outcome: schema.Day | schema.Seats
    if isinstance(day, schema.Day):
        outcome, title = day, format_headline(day, names, polled="Prior only" not in day.labels)
        sentences[:0] = [
            f"{capitalize_first(names['dem'].short)} wins {format_chance(day.p_dem)} and "
            f"{names['rep'].short} {format_chance(day.p_rep)}",
            f"The popular vote is forecast at {format_margin(day.dem_share.mean)}",
        ]
    else:
        outcome, title = next(iter(day.offices.values())), sentences[0]
    sentences += [mark.text for mark in marks if mark.kind == "model" and mark.date == day.date]
    return FeedEntry(
        id=uuid.uuid5(feed_id, str(day.date)).urn,
        date=day.date,
        updated=_format_timestamp(day.date, day.made_at),
        title=title,
        summary=" ".join(f"{sentence}." for sentence in sentences),
        outcome=outcome,
        who=names,
        labels=day.labels,
        revisions=[describe_revision(revision) for revision in day.revisions],
    )


def _format_timestamp(date: dt.date, moment: dt.datetime | None = None) -> str:
    """Return `moment`, or else the start of `date` in US Eastern time, in UTC so that the strings sort."""
    moment = moment or dt.datetime.combine(date, dt.time(), EASTERN)
    return f"{moment.astimezone(dt.UTC):%Y-%m-%dT%H:%M:%SZ}"
