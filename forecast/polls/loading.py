"""The loading of all of a run's sources into one table."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from forecast.config.polls import FrameSource, PollSettings, Source, coerce_source
from forecast.elections.calendar import get_today
from forecast.errors import ForecastError, InputError, SourceError
from forecast.log import logger
from forecast.polls.candidates import Person, load_ineligible_candidates, parse_person
from forecast.polls.columns import EncodedColumn, Table, build_frame, concatenate_tables, encode_frame
from forecast.polls.corrections import load_corrections
from forecast.polls.deduplication import group_rows_into_surveys
from forecast.polls.diagnostics import describe_vanished_polls, log_invalid_rows
from forecast.polls.feeds import FeedSnapshot, fetch_feed, load_snapshot, save_snapshot
from forecast.polls.matchups import LISTED_IN_SETTINGS
from forecast.polls.parsing.layouts import MappedTable, load_bundled_layouts
from forecast.polls.parsing.text import ParseError
from forecast.polls.pollsters import build_pollster_aliases
from forecast.polls.reader import ParsedSource, SourceReader
from forecast.polls.sources import (
    SourceReport,
    describe_sources,
    is_default_source,
    list_sources,
    read_local_source,
)
from forecast.polls.validation import RunScope


@dataclass(frozen=True, eq=False)
class PollData:
    """Everything that was read, before any day's selection."""

    rows: pd.DataFrame
    """Every input row or question. Text is categorical. `fault` says why a row can never count, or is ""."""
    sources: tuple[SourceReport, ...]
    ineligible: Mapping[Person, str]
    """The candidates whose match-ups do not count before there is a nominee, each with the reason."""
    vanished: tuple[str, ...] = ()
    """For each feed that lost polls since its last snapshot, a sentence that names the public ones."""
    pending_snapshots: tuple[tuple[Source, FeedSnapshot], ...] = ()
    primary_tables: tuple[tuple[str, MappedTable], ...] = ()
    """The name and the primary answer rows of each public source that has any."""

    @cached_property
    def table(self) -> Table:
        """`rows`, in the form that selection works on."""
        return encode_frame(self.rows)

    def save_snapshots(self) -> None:
        """Make the fetched feeds the last good copies. Call it only once the run has been accepted."""
        for source, snapshot in self.pending_snapshots:
            save_snapshot(source, snapshot)


@dataclass(frozen=True, eq=False)
class _LoadedSource:
    parsed: ParsedSource | None = None
    content: bytes | None = None
    note: str = ""
    vanished: str = ""
    new_snapshot: FeedSnapshot | None = None


def load_polls(
    cycle: int,
    settings: PollSettings,
    offline: bool,
    frames: Sequence[pd.DataFrame | Mapping[str, Any]] = (),
    offices: Collection[str] = ("president",),
) -> PollData:
    """Read the sources of `offices` in `cycle`. Nothing is written to the cache of feeds.

    `frames` replace the default sources. Each is a DataFrame, or a source's table with one as its `location`.
    """
    sources = list_sources(cycle, settings, offices, [coerce_source(frame) for frame in frames])
    reader = _build_reader(RunScope(cycle, offices), settings, len(sources))
    reports, results, tables = describe_sources(sources), [], []
    for order, (source, report) in enumerate(zip(sources, reports, strict=True)):
        location = (
            report.name if source.is_remote or isinstance(source, FrameSource) else source.redacted_location
        )
        results.append(
            result := _load_source(source, report.name, location, reader, settings.deadline, offline)
        )
        reports[order] = _complete_report(report, result)
        if parsed := result.parsed:
            _log_source_warnings(parsed, location)
            tables.append(_label_rows(parsed.rows, report.name, location, order))
    _check_corrections(reader, [result.parsed for result in results if result.parsed])
    if not tables:
        empty = reader.read_source(pd.DataFrame(), Source(location="none")).rows
        tables.append(_label_rows(empty, "", "", 0))
    return PollData(
        rows=build_frame(group_rows_into_surveys(concatenate_tables(tables)), is_categorical=True),
        sources=tuple(reports),
        ineligible=load_ineligible_candidates(cycle)
        | {parse_person(name): LISTED_IN_SETTINGS for name in settings.ineligible},
        vanished=tuple(result.vanished for result in results if result.vanished),
        pending_snapshots=tuple(
            (source, result.new_snapshot)
            for source, result in zip(sources, results, strict=True)
            if result.new_snapshot
        ),
        primary_tables=tuple(
            (report.name, result.parsed.primary_table)
            for report, result in zip(reports, results, strict=True)
            if result.parsed and result.parsed.primary_table
        ),
    )


def _build_reader(scope: RunScope, settings: PollSettings, source_count: int) -> SourceReader:
    aliases = build_pollster_aliases(settings.aliases)
    layouts = (*settings.layouts, *load_bundled_layouts())
    corrections = load_corrections(settings.corrections, aliases)
    return SourceReader(scope, layouts, aliases, source_count > 1, corrections)


def _label_rows(rows: Table, name: str, location: str, order: int) -> Table:
    """Add the columns that identify the rows' source."""
    row_count = len(rows["line"])
    return rows | {
        "source": EncodedColumn.from_constant(name, row_count),
        "location": EncodedColumn.from_constant(location, row_count),
        "order": np.full(row_count, order),
        "id_namespace": rows["id_namespace"].map_values(lambda namespace: namespace or name),
    }


def _load_source(
    source: Source, name: str, location: str, reader: SourceReader, deadline: float, offline: bool
) -> _LoadedSource:
    # An error in the settings must stop the run even if the source is optional.
    reader.select_layouts(source)
    if source.is_remote and offline:
        result = _load_fallback(source, reader, f"{name} was not contacted because the run was offline")
        if not (result.parsed or source.optional or is_default_source(source, reader.scope.cycle)):
            raise SourceError(f"There is no usable copy of {name} in the cache. Run once without --offline.")
        return result
    try:
        if source.is_remote:
            return _load_feed(source, name, reader, deadline)
        return _load_local_source(source, location, reader, offline)
    except ForecastError as error:
        if not source.optional:
            raise
        logger.warning("%s", error)
    return _load_fallback(source, reader, f"{name} could not be read")


def _load_local_source(source: Source, location: str, reader: SourceReader, offline: bool) -> _LoadedSource:
    try:
        if isinstance(source, FrameSource):
            return _LoadedSource(reader.read_source(source.frame.table, source))
        content = read_local_source(source, offline)
        return _LoadedSource(reader.read_source(content, source), content)
    except ParseError as error:
        raise InputError(f"Cannot use {location}: {error}") from None


def _load_feed(source: Source, name: str, reader: SourceReader, deadline: float) -> _LoadedSource:
    host = source.redacted_location
    label = host if host.endswith(name) else f"{name} ({host})"
    logger.info("Fetching polls from %s", label)
    previous = load_snapshot(source)
    try:
        snapshot = fetch_feed(source, label, deadline, previous)
        parsed = reader.read_source(snapshot.content, source, snapshot.is_truncated)
    except ParseError as error:
        raise SourceError(f"Cannot use {label}: {error}") from None
    vanished = ""
    if (
        previous
        and previous.content != snapshot.content
        and (earlier := _read_snapshot(previous, source, reader))
    ):
        vanished = describe_vanished_polls(earlier.rows, parsed.rows, name, previous.day)
    if vanished:
        logger.warning("%s", vanished)
    note = ""
    if snapshot.is_truncated:
        note = f"The last row of {name} may have been cut short, so it does not count."
    is_saved = parsed.has_valid_rows or not vanished
    return _LoadedSource(parsed, snapshot.content, note, vanished, snapshot if is_saved else None)


def _read_snapshot(snapshot: FeedSnapshot, source: Source, reader: SourceReader) -> ParsedSource | None:
    try:
        return reader.read_source(snapshot.content, source, snapshot.is_truncated)
    except ParseError as error:
        logger.warning("The last copy cannot be used: %s", error)
        return None


def _load_fallback(source: Source, reader: SourceReader, cause: str) -> _LoadedSource:
    """Load the last snapshot of a feed, or else nothing."""
    snapshot = load_snapshot(source) if source.is_remote else None
    if snapshot and (parsed := _read_snapshot(snapshot, source, reader)):
        note = f"{cause}, so its polls are from a copy made on {snapshot.day}."
        return _LoadedSource(parsed, snapshot.content, note)
    return _LoadedSource(note=f"{cause}, and there is no earlier copy, so none of its polls are included.")


def _complete_report(report: SourceReport, result: _LoadedSource) -> SourceReport:
    parsed = result.parsed
    note = result.note or (
        f"{report.name} lists no usable polls." if parsed and not parsed.has_valid_rows else ""
    )
    if note:
        logger.warning("%s", note)
    if not parsed:
        return replace(report, note=note)
    rows = parsed.rows
    is_embargoed = rows["published"] > np.datetime64(get_today())
    is_secret = report.private or (is_embargoed | rows["private"] | rows["has_invalid_publication"]).any()
    sha256 = "" if is_secret or result.content is None else hashlib.sha256(result.content).hexdigest()
    return replace(report, rows=int((~is_embargoed).sum()), sha256=sha256, note=note, was_read=True)


def _log_source_warnings(parsed: ParsedSource, location: str) -> None:
    for warning in parsed.warnings:
        logger.warning("In %s, %s", location, warning)
    if parsed.rows["is_own"].any():
        log_invalid_rows(parsed.rows, location)


def _check_corrections(reader: SourceReader, sources: Sequence[ParsedSource]) -> None:
    matches = [item for source in sources for item in source.correction_matches.items()]
    if ambiguous := [label for label, share_count in matches if share_count > 1]:
        raise InputError(
            f"Row {ambiguous[0]} of the corrections file would give one share to questions that have different "
            "ones. Say which it is for, with the office, question_id or population that `forecast polls` shows."
        )
    matched = dict(matches)
    if unmatched := [
        correction.label for correction in reader.corrections if correction.label not in matched
    ]:
        logger.warning("These rows of the corrections file match no poll: %s.", ", ".join(unmatched))
