"""Settings for Senate and governor races, and for the roster of senators."""

import datetime as dt
import re
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from forecast.config.section import Section

Office = Literal["president", "senate", "governor"]
ContestOffice = Literal["senate", "governor"]
Side = Literal["dem", "rep"]
"""A slot in the two-way share."""
Party = Literal["dem", "rep", "other"]
PersonName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

OFFICES: tuple[Office, ...] = ("president", "senate", "governor")
CONTEST_OFFICES: tuple[ContestOffice, ...] = ("senate", "governor")


class CandidateSettings(Section):
    """A side's nominee from `date` on, until a later entry for the same side."""

    name: PersonName
    party: Party
    date: dt.date
    """The first day on which the forecast treats this person as the nominee."""
    side: Side | None = None
    """The slot in the two-way share. Default: `party`. Required if `party` is "other"."""
    caucus: Party | None = None
    """The caucus that the candidate would join. Default: `party`."""
    incumbent: bool | None = None
    """Default: whether the candidate has the holder's surname and side."""

    @model_validator(mode="after")
    def _validate_side(self) -> Self:
        if self.party == "other" and self.side is None:
            raise ValueError(
                f"{self.name} has party 'other', so set side to the party whose slot they take: 'dem' or 'rep'"
            )
        return self


class HolderSettings(Section):
    """The person in office, where the bundled tables and the roster are out of date."""

    name: PersonName
    party: Party
    date: dt.date
    """The first day in office."""
    caucus: Party | None = None
    """Default: `party`."""
    appointed: bool = True
    """True for an appointed senator or a governor by succession; false for an elected holder."""


class RaceSettings(Section):
    """One `[[races]]` table: additions and corrections to the bundled facts of a race."""

    race: Annotated[str, StringConstraints(to_upper=True, strip_whitespace=True)]
    """The state and class of a Senate seat, such as "GA-S3", or the state of a governorship, such as "GA"."""
    office: ContestOffice | None = None
    """Optional, since the form of `race` determines it."""
    candidates: tuple[CandidateSettings, ...] = ()
    """Added to the bundled nominees. An entry replaces those of its side that have the same or a later date."""
    retirement: dt.date | None = None
    """The day on which the holder announced a retirement."""
    special: dt.date | None = None
    """The day on which a special election for this race was scheduled for election day."""
    holder: HolderSettings | None = None
    uncontested: dt.date | None = None
    """The day from which only one side has a candidate, and so wins."""
    prior_share: float | None = Field(None, ge=0.05, le=0.95)
    """Replaces the expected Democratic share of the two-way vote before polls, from 0 to 1."""
    prior_sd: float | None = Field(None, ge=0.001, le=0.25)
    """Replaces the race's own standard deviation on the same scale: 0.05 is five points."""

    @field_validator("race")
    @classmethod
    def _validate_race_id(cls, race: str) -> str:
        if not re.fullmatch(r"[A-Z]{2}(-S[123])?", race):
            raise ValueError(f"'{race}' is neither a Senate ID such as 'GA-S3' nor a state such as 'GA'")
        return race

    @model_validator(mode="after")
    def _validate_office(self) -> Self:
        if self.office not in (None, get_office(self.race)):
            raise ValueError(
                f"race '{self.race}' does not match office '{self.office}'; "
                "a Senate ID has the form 'GA-S3' and a governor's 'GA'"
            )
        return self


class RosterSettings(Section):
    """The source of the current senators, for a forecast of a coming election."""

    fetch: bool = True
    """Whether to fetch the roster. If false, the bundled table is used."""
    url: str = "https://unitedstates.github.io/congress-legislators/legislators-current.json"
    """The URL of the @unitedstates project's list of current legislators, as JSON."""
    deadline: float = Field(30, gt=0, le=600)
    """The timeout in seconds, retries included."""

    @field_validator("url")
    @classmethod
    def _validate_url(cls, url: str) -> str:
        if not url.startswith(("http://", "https://")):
            raise ValueError("give a URL that starts with http:// or https://")
        return url


def get_office(race_id: str) -> ContestOffice:
    """Return the office of a public race ID: "senate" for `GA-S3`, "governor" for `GA`."""
    return "senate" if "-S" in race_id else "governor"
