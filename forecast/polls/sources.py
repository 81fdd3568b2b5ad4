"""The list of a run's sources, their descriptions, and the reading of local ones."""

import tomllib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from forecast.config.polls import ARCHIVE_PREFIX, BUNDLED_PREFIX, FrameSource, PollSettings, Source
from forecast.errors import InputError
from forecast.io.limits import MAX_SOURCE_BYTES, TOO_LARGE_MESSAGE
from forecast.polls.parsing.text import ParseError
from forecast.resources import get_resource_directory
lazy from forecast.io.archives import fetch_archive, get_archive


@dataclass(frozen=True)
class SourceReport:
    """A description of a source that is safe to publish: no field holds a secret or a local directory."""

    name: str
    credit: str = ""
    licence: str = ""
    url: str = ""
    rows: int | None = 0
    """The number of its rows or questions, without those under embargo today."""
    sha256: str = ""
    """The hash of its content. It is "" if that has private or embargoed rows, which a hash would let one guess."""
    private: bool = False
    note: str = ""
    """A sentence for readers if the source was replaced by its last snapshot, or by nothing."""
    was_read: bool = False
    """Whether the source or its last snapshot was read."""


@cache
def _load_default_sources(cycle: int) -> tuple[Source, ...]:
    cycles = tomllib.loads((get_resource_directory("data") / "poll_sources.toml").read_text(encoding="utf-8"))
    return PollSettings.model_validate(cycles.get(str(cycle), {})).sources or ()


def is_default_source(source: Source, cycle: int) -> bool:
    """Return whether `source` has the location of one of the cycle's default sources."""
    return any(source.location == default.location for default in _load_default_sources(cycle))


def is_own_source(source: Source, cycle: int) -> bool:
    """Return whether the publisher supplied `source`, and so should be warned of its mistyped rows."""
    return not (
        source.location.startswith((ARCHIVE_PREFIX, BUNDLED_PREFIX)) or is_default_source(source, cycle)
    )


def list_sources(
    cycle: int, settings: PollSettings, offices: Collection[str], frames: Sequence[Source] = ()
) -> tuple[Source, ...]:
    """Return the sources that apply to `offices`, in order of precedence. `frames` replace the defaults."""
    sources = settings.sources
    if sources is None and not frames:
        sources = _load_default_sources(cycle)
        if not any(source.office in offices for source in sources):
            raise InputError(
                f"There is no default source of polls for {cycle}. Give one with --polls, or set "
                "`sources = []` under [polls] for a forecast from the prior alone."
            )
    return tuple(
        source for source in (*frames, *(sources or ()), *settings.extra) if source.office in (None, *offices)
    )


def describe_sources(sources: Sequence[Source]) -> list[SourceReport]:
    """Return each source's credit and a unique name, before anything is read."""
    reports = []
    name_counts: Counter[str] = Counter()
    for source in sources:
        report = _describe_source(source)
        name_counts[report.name] += 1
        count = name_counts[report.name]
        if isinstance(source, FrameSource) and report.name == source.location:
            report = replace(report, name=f"{report.name} {count}")
        elif count > 1:
            report = replace(report, name=f"{report.name} ({count})")
        reports.append(report)
    return reports


def _describe_source(source: Source) -> SourceReport:
    location = source.redacted_location
    name = Path(location.removeprefix(BUNDLED_PREFIX)).name
    credit = ""
    licence = ""
    url = ""
    if source.is_remote:
        name = location.rpartition("://")[2]
        url = "" if "${" in location or "…" in location else location
    elif location.startswith(ARCHIVE_PREFIX):
        archive = get_archive(location.removeprefix(ARCHIVE_PREFIX))
        credit, licence, url = archive.credit, archive.licence, archive.url
    if source.private:
        name, url = "A private source", ""
    return SourceReport(
        source.name or name, source.credit or credit, source.licence or licence, url, private=source.private
    )


def read_local_source(source: Source, offline: bool) -> bytes:
    """Read a file, a bundled file or an archive."""
    if source.location.startswith(ARCHIVE_PREFIX):
        return fetch_archive(source.location.removeprefix(ARCHIVE_PREFIX), offline).read_bytes()
    if source.location.startswith(BUNDLED_PREFIX):
        return read_file(get_resource_directory("data") / source.location.removeprefix(BUNDLED_PREFIX))
    return read_file(Path(source.location))


def read_file(path: Path) -> bytes:
    """Read a file of at most `MAX_SOURCE_BYTES`, or raise ParseError."""
    try:
        with path.open("rb") as file:
            # A pipe reports no size, so the read is bounded too.
            content = None if path.stat().st_size > MAX_SOURCE_BYTES else file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise ParseError(f"{error.strerror}. Check the path.") from error
    if content is None or len(content) > MAX_SOURCE_BYTES:
        raise ParseError(TOO_LARGE_MESSAGE)
    return content
