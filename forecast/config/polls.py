"""Settings for poll sources, layouts and corrections."""

import datetime as dt
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    InstanceOf,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from forecast.config.races import Office
from forecast.config.section import LocalPath, Section, resolve_settings_path

ARCHIVE_PREFIX, BUNDLED_PREFIX = "archive:", "bundled:"
_REMOTE = re.compile(r"[a-z][a-z0-9+]+://|\$\{", re.IGNORECASE)
_HOST = re.compile(r"(?:[^/?#]*@)?((?:[^/?#@:]+|\[[\w:.]+\])(?::(?:\d+|\$\{\w+\}))?)(?:/[^?#@]*)?(?:[?#]|$)")

PollField = Literal[
    "state", "office", "race", "pollster", "pollster_group", "start_date", "end_date", "sample_size", "dem",
    "rep", "population", "moe", "mode", "partisan", "published", "published_known", "url", "truth_probability",
    "dem_candidate", "rep_candidate", "poll_id", "question_id", "candidate", "party", "pct", "private",
    "cycle", "stage", "subpopulation", "seat", "tracking", "reallocated", "round", "notes",
]  # fmt: skip
_REQUIRED_FIELDS: tuple[PollField, ...] = ("state", "pollster", "start_date", "end_date", "sample_size")


def redact_url(url: str) -> str:
    """Return the scheme and host of `url`. Any other part may hold a key."""
    scheme, separator, remainder = url.partition("://")
    if not separator or "?" in scheme:
        return re.split("[/?#]", url)[0]
    # If a password has an unescaped / ? or #, the host cannot be located.
    host = _HOST.match(remainder)
    return f"{scheme}://{host[1] if host else '…'}"


def _is_dataframe(value: Any) -> bool:
    """Test by attribute, since loading the settings must not import pandas."""
    return hasattr(value, "to_csv")


def _wrap_in_list(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike | dict) or _is_dataframe(value) else value


class Layout(Section):
    """How a file's columns map to the fields of a poll."""

    name: str
    """The name used in messages and in a source's `layout`."""
    columns: dict[PollField, Annotated[tuple[str, ...], BeforeValidator(_wrap_in_list), Field(min_length=1)]]
    """Each field's heading, or several: the first that is filled in counts. With `pct`, a row is an answer."""
    constants: dict[PollField, str] = Field(default_factory=dict)
    """Fields that have one value throughout, in place of a column."""
    keep: dict[str, str] = Field(default_factory=dict)
    """Headings, each with the value that a row must have there to count."""
    marks: tuple[str, ...] = ()
    """Further headings that a file must have to be in this layout."""
    parties: dict[str, str] = Field(default_factory=dict)
    """Each candidate's party, for a file of answers that has no such column."""
    ids: str = ""
    """The namespace of the poll ids. Sources whose layouts agree on this are merged by id."""
    day_first: bool | None = None
    """Whether 3/4/2028 is 3 April, unless the file's other dates clearly show otherwise."""
    release_lag: int | None = Field(None, ge=0, le=30)
    """For a file that starts state polls on their day of release: fieldwork began this many days earlier."""

    @property
    def required_fields(self) -> tuple[PollField, ...]:
        """The fields that a file in this layout must have a column for."""
        share_fields: tuple[PollField, ...] = ("dem", "rep")
        if "pct" in self.columns:
            share_fields = ("question_id", "candidate", "pct", *(() if self.parties else ("party",)))
        return tuple(field for field in (*_REQUIRED_FIELDS, *share_fields) if field not in self.constants)

    @model_validator(mode="after")
    def _validate_required_columns(self) -> Self:
        if missing := [field for field in self.required_fields if field not in self.columns]:
            raise ValueError(f"the layout '{self.name}' needs a column for {', '.join(missing)}")
        return self


class Source(Section):
    """A file, feed or archive of polls. A plain string stands for its `location`."""

    location: str = Field(min_length=1, repr=False)
    """A path, an http(s) URL, `archive:NAME` or a DataFrame. In a URL, `${NAME}` is an environment variable."""
    name: str = ""
    """The name shown in the ledger and on the site. Default: the file's name, the URL's host, or "A private source"."""
    credit: str = ""
    """The compiler of the polls."""
    licence: str = ""
    """The terms under which they are used."""
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """Request headers, in which `${NAME}` is read from the environment."""
    optional: bool = False
    """Whether the run goes on when the source fails, with its last good copy if there is one."""
    private: bool = False
    """Whether its rows count in the fit without being published or stored. Default: if it uses `${NAME}`."""
    office: Office | None = None
    """The office of rows that name none. The source is then read only in runs that include that office."""
    layout: str | None = None
    """The name of its layout. Default: recognised from the header."""
    day_first: bool | None = None
    """Whether 3/4/2028 is 3 April, where nothing in the file shows it."""
    fractions: bool = False
    """Whether shares run from 0 to 1 instead of 0 to 100."""
    not_before: dt.date | None = None
    """The first day on which a poll can count if no source gives its publication date."""

    @property
    def is_remote(self) -> bool:
        """Whether the location is a URL."""
        return bool(_REMOTE.match(self.location))

    @property
    def redacted_location(self) -> str:
        """The location without any secret. A path loses its query, in case it is a URL that lacks a scheme."""
        return redact_url(self.location) if self.is_remote else self.location.partition("?")[0]

    @field_serializer("location", when_used="json")
    def _serialize_location(self, _: str) -> str:
        return self.redacted_location

    @field_serializer("headers", when_used="json")
    def _serialize_headers(self, headers: dict[str, str]) -> dict[str, str]:
        return dict.fromkeys(headers, "")

    @model_validator(mode="before")
    @classmethod
    def _default_to_private(cls, values: Any) -> Any:
        """The terms of a feed that needs a key seldom allow its rows to be redistributed."""
        has_key = isinstance(values, dict) and "${" in f"{values.get('location')} {values.get('headers')}"
        return {"private": True} | values if has_key else values

    @field_validator("location")
    @classmethod
    def _resolve_location(cls, location: str, info: ValidationInfo) -> str:
        location = location.strip()
        if _REMOTE.match(location) or location.startswith((ARCHIVE_PREFIX, BUNDLED_PREFIX)):
            return location
        return str(resolve_settings_path(Path(location), info))


@dataclass(frozen=True, eq=False)
class FrameReference:
    """Holds a DataFrame by identity, so that settings stay comparable."""

    table: Any


class FrameSource(Source):
    """A source whose `location` was given as a DataFrame."""

    frame: InstanceOf[FrameReference] = Field(exclude=True, repr=False)


def coerce_source(value: Any) -> Any:
    """Expand a bare location into a table, and turn a table whose location is a DataFrame into a FrameSource."""
    if isinstance(value, str | os.PathLike) or _is_dataframe(value):
        value = {"location": value}
    location = value.get("location") if isinstance(value, dict) else None
    if _is_dataframe(location):
        return FrameSource(**value | {"location": "DataFrame", "frame": FrameReference(location)})
    return value | {"location": os.fspath(location)} if isinstance(location, os.PathLike) else value


Sources = Annotated[
    tuple[Annotated[Source, BeforeValidator(coerce_source)], ...], BeforeValidator(_wrap_in_list)
]


class PollSettings(Section):
    """Settings for poll sources, layouts and corrections."""

    sources: Sources | None = None
    """Replaces the cycle's default sources. An empty list gives a forecast from the prior alone."""
    extra: Sources = ()
    """Further sources, such as the publisher's own polls, read after the others."""
    corrections: LocalPath | None = None
    """A file of corrections and exclusions."""
    layouts: tuple[Layout, ...] = ()
    """Further layouts, tried before the bundled ones."""
    aliases: dict[str, str] = Field(default_factory=dict)
    """Further spellings of pollsters, each with the name to use."""
    ineligible: tuple[str, ...] = ()
    """Further people whose match-ups are left out while their party has no nominee."""
    deadline: float = Field(300, gt=0, le=3600)
    """The time limit of one feed in seconds, over all its pages and retries."""
