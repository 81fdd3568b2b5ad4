"""The types that every published document is built from."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

SCHEMA_VERSION = 1

Fraction = Annotated[float, Field(ge=0, le=1)]


class Document(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


class Summary(Document):
    """The mean and quantiles of a quantity over the simulations."""

    mean: float
    q025: float
    q10: float
    q50: float
    q90: float
    q975: float


class Headline(Document):
    """The national result."""

    p_dem: Fraction
    """The chance that the Democrat wins 270 or more electoral votes."""
    p_rep: Fraction
    """The chance that the Republican does."""
    p_tie: Fraction
    """The chance of 269 each."""
    dem_ev: Summary
    """Democratic electoral votes."""
    dem_share: Summary
    """The Democratic share of the national two-party vote."""


class UnitBrief(Document):
    """A unit's two main figures."""

    p_dem: Fraction
    dem_share: Fraction
    """The mean share."""


class Scenario(Headline):
    """A whole forecast in brief."""

    units: dict[str, UnitBrief]


class Candidates(Document):
    """The nominees' names; null for a party that has none yet."""

    dem: str | None
    rep: str | None
