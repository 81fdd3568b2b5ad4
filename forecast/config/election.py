"""Settings for the nominees, the prior and the model."""

import datetime as dt
from typing import Annotated, Literal

from pydantic import Field, JsonValue, StringConstraints

from forecast.config.section import Section

UnitCode = Annotated[str, StringConstraints(to_upper=True, strip_whitespace=True)]
PriorModel = Literal["ensemble", "fair"]
ParameterOverrides = dict[str, JsonValue]
"""The `[parameters]` table: fitted values to replace, nested as under `parameters` in `forecast.json`."""


class Nominee(Section):
    """A party's candidate from `date` on, until a later entry for the same party."""

    party: Literal["dem", "rep"]
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    date: dt.date
    """The first day on which the forecast treats this person as the nominee."""
    home: UnitCode | None = None
    running_mate_home: UnitCode | None = None
    running_mate_date: dt.date | None = None
    """When the running mate was named, if later than `date`."""
    incumbent: bool = False
    """Whether this is the sitting president (Fair's DPER)."""


class UnitPrior(Section):
    """Overrides of one unit's prior."""

    share: float | None = Field(None, ge=0.01, le=0.99)
    """The Democratic share of the two-party vote, from 0 to 1."""
    sd: float | None = Field(None, ge=0.001, le=0.25)
    """Its standard deviation on the same scale, national uncertainty included."""


class PriorSettings(Section):
    """The choice of national prior, and overrides of it and of any unit's."""

    model: PriorModel | None = None
    """Default: `ensemble`, or `fair` under the `linzer` preset."""
    national_share: float | None = Field(None, ge=0.2, le=0.8)
    """The Democratic share of the two-party vote, from 0 to 1."""
    national_sd: float | None = Field(None, ge=0.001, le=0.25)
    """Its standard deviation on the same scale: 0.05 is five points."""
    units: dict[UnitCode, UnitPrior] = {}
    """By unit code."""

    def resolve_model(self, preset: str) -> PriorModel:
        return self.model or ("fair" if preset == "linzer" else "ensemble")


class ModelSettings(Section):
    """Choices within the model."""

    carry_national: bool = False
    """Whether `carryover` also carries the previous election's national polling error."""
