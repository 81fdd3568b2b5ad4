"""The current senators, from the @unitedstates project's list of legislators."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from forecast.config.races import Party, RosterSettings
from forecast.elections.calendar import get_election_day
from forecast.elections.race_tables import list_senate_seats
from forecast.errors import SourceError
from forecast.log import logger
lazy from forecast.io.http import fetch_url

MAX_MISSING_SEATS = 5
"""A roster with more vacant or expired seats than this is incomplete or out of date."""
PARTY_CODES: Mapping[str, Party] = frozendict({"Democrat": "dem", "Republican": "rep"})


@dataclass(frozen=True)
class Senator:
    name: str
    party: Party
    caucus: Party
    since: dt.date | None = None
    """The start of the current term."""
    appointed: bool = False
    faces_special_election: bool = False
    """Whether the term ends with a special election on the cycle's election day."""


@dataclass(frozen=True)
class Roster:
    date: dt.date
    senators: frozendict[str, Senator]
    """By Senate ID. A vacant seat has no entry."""


class _Term(BaseModel):
    type: Literal["sen", "rep"]
    start: dt.date
    end: dt.date
    state: str
    seat_class: int | None = Field(None, alias="class")
    party: str = ""
    caucus: str = ""
    how: str = ""
    end_type: str = Field("", alias="end-type")


class _Name(BaseModel):
    first: str
    last: str
    nickname: str = ""


class _Legislator(BaseModel):
    name: _Name
    terms: list[_Term] = Field(min_length=1)


def fetch_roster(
    settings: RosterSettings, cycle: int, today: dt.date, offline: bool
) -> tuple[Roster | None, list[str]]:
    """Return today's roster, or None and a note for readers if the request or its validation fails.

    The source has no history, so call this only for a forecast whose as-of date is not before `today`.
    """
    if offline or not settings.fetch:
        return None, []
    try:
        return parse_roster(fetch_url(settings.url, deadline=settings.deadline).body, cycle, today), []
    except (SourceError, ValueError) as error:
        logger.warning("Cannot use the roster of senators; falling back to the bundled table: %s", error)
        return None, ["The current list of senators could not be read, so an earlier one stands in."]


def parse_roster(content: bytes, cycle: int, today: dt.date) -> Roster:
    """Parse `legislators-current.json`, keeping the senators whose terms last until the cycle's election.

    Raise `ValueError` if the JSON has another schema, or a seat is unknown or duplicated, or too few remain.
    """
    try:
        legislators = TypeAdapter(list[_Legislator]).validate_json(content)
    except ValidationError as error:
        raise ValueError(f"the response is not a list of legislators: {error.errors()[0]['msg']}") from None
    election_day, seats = get_election_day(cycle), list_senate_seats()
    senators: dict[str, Senator] = {}
    for legislator in legislators:
        term, name = legislator.terms[-1], legislator.name
        if term.type != "sen" or term.start > today or term.end < election_day:
            continue
        seat = f"{term.state}-S{term.seat_class}"
        if seat not in seats or seat in senators:
            raise ValueError(f"seat {seat} is {'listed twice' if seat in senators else 'unknown'}")
        senators[seat] = Senator(
            name=f"{name.nickname or name.first} {name.last}",
            party=PARTY_CODES.get(term.party, "other"),
            caucus=PARTY_CODES.get(term.caucus or term.party, "other"),
            since=term.start,
            appointed=term.how == "appointment",
            faces_special_election=term.end_type == "special-election" and term.end.year == cycle,
        )
    if len(senators) < len(seats) - MAX_MISSING_SEATS:
        raise ValueError(
            f"only {len(senators)} of {len(seats)} senators have terms that reach {election_day}"
        )
    return Roster(today, frozendict(senators))
