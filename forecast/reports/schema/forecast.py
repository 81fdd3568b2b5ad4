"""data/forecast.json"""

import datetime as dt
from typing import Annotated, Any, Literal

from pydantic import Field

from forecast.config.races import Office
from forecast.config.settings import Engine, Preset, Unskew
from forecast.reports.schema.base import (
    Candidates,
    Document,
    Fraction,
    Headline,
    Scenario,
    Summary,
    UnitBrief,
)
from forecast.reports.schema.movement import Movement


class Blend(Document):
    """What the forecast of a place is made from."""

    prior_share: Fraction
    """The share expected before any poll."""
    poll_weight: float
    """How many points the forecast moves when every poll moves by one point."""
    prior: Summary
    """The share, from the prior alone."""
    polls_alone: Summary | None
    """The share, from the polls with a very wide prior; null where the place has no polls of its own."""
    polls_used: int
    """How many polls of this place count."""


class National(Headline, Blend):
    """The national forecast."""

    p_dem_vote: Fraction
    """The chance that the Democrat wins the popular vote."""
    p_dem_vote_only: Fraction
    """The chance that the Democrat wins the popular vote and the Republican the electoral college."""
    p_rep_vote_only: Fraction
    """The chance of the reverse."""


class Unit(Blend):
    """The forecast for a state, DC or a district."""

    name: str
    ev: int
    """Electoral votes. Maine and Nebraska hold their at-large electors only."""
    p_dem: Fraction
    """The chance that the Democrat wins here."""
    dem_share: Summary
    """The Democratic share of the two-party vote."""
    tipping_point: Fraction
    """The chance that this unit gives the winner the 270th vote. These sum to 1 less the chance of a tie."""
    voter_power: float
    """The tipping-point chance per voter, where the national average is 1."""
    similar: list[str]
    """The units whose results move most closely with this one's beyond the national swing, closest first."""


class PollCounts(Document):
    """The polls that count, and the rows of the ledger that do not."""

    used: int
    dropped: int


class Pollster(Document):
    """A pollster's house effect, in share at an even race; above zero favours the Democrat."""

    name: str
    polls: int
    house_effect: float | None
    """Null where the model has no house effects."""
    house_effect_sd: float | None


class Diagnostics(Document):
    """How Stan's sampler did: the worst value over the units' election-day opinion."""

    chains: int
    draws: int
    r_hat: float
    ess_bulk: float
    ess_tail: float
    divergences: int
    tree_depth_hits: int
    """Draws at the greatest tree depth. The sampler stops there by design, so this is no warning."""


class PriorMember(Document):
    """One of the predictions that the national prior blends."""

    name: str
    share: Fraction
    sd: float
    weight: Fraction


class Fundamentals(Document):
    """The national prior and the economy behind it."""

    share: Fraction
    sd: float
    overridden: bool
    """Whether the publisher's settings replace the national share."""
    bounded: bool
    """Whether an economic figure was outside the range of past elections, and was held at its edge."""
    growth: float
    """Fair's G: growth of real GDP per head in the election year, percent a year."""
    inflation: float
    """Fair's P: inflation over the term, percent a year."""
    good_quarters: float
    """Fair's Z: quarters of the term with growth above 3.2 percent a year."""
    last_quarter: str
    """The latest quarter of GDP used, such as 2016Q2."""
    projected_quarters: int
    """How many of the term's 15 quarters are projected."""
    coefficients: dict[str, float]
    model: Literal["ensemble", "fair"] = "fair"
    net_approval: float | None = None
    """The president's approval less disapproval, in points."""
    members: list[PriorMember] = []


class Source(Document):
    """Where some of the inputs came from."""

    name: str
    credit: str
    licence: str
    url: str | None
    rows: int | None
    private: bool


class Result(Document):
    """What happened, for an election that is past."""

    dem_ev: int
    dem_share: Fraction
    units: dict[str, Fraction]


class Matchup(Document):
    """The forecast if two candidates are nominated."""

    dem: str
    rep: str
    polls_used: int
    """The public polls that name the pair."""
    p_dem: Fraction
    p_rep: Fraction
    dem_share: Summary
    dem_ev: Summary


class MatchupMap(Matchup):
    """A match-up with the forecast of each unit."""

    units: dict[str, UnitBrief]


class RunFile(Document):
    """What every run publishes about itself. In a midterm, this is all of data/forecast.json."""

    schema_version: int
    version: str
    """The version of Two Seventy that made it."""
    cycle: int
    offices: list[Office] = ["president"]
    as_of: dt.date
    election_day: dt.date
    live: bool
    """True for a forecast of a coming election that is meant to be updated nightly; false for a replay."""
    engine: Engine
    preset: Preset
    unskew: Unskew
    seed: int
    simulations: int
    polls: PollCounts
    movement: Movement | None
    """Of the presidency or, in a midterm, of the first office."""
    pollsters: list[Pollster]
    parameters: dict[str, Any]
    """The fitted scales that this run used."""
    overrides: list[str] = []
    """A sentence for each parameter or prior that the publisher's settings replace."""
    diagnostics: Diagnostics | None
    """Null for the Kalman engine, which does not sample."""
    sources: list[Source]
    notes: list[str]
    """What a reader must know about this run, in whole sentences."""


class ForecastFile(RunFile):
    """data/forecast.json"""

    candidates: Candidates
    national: National
    ev_histogram: Annotated[list[Fraction], Field(min_length=539, max_length=539)]
    """The chance of each number of Democratic electoral votes, from 0 to 538."""
    units: dict[str, Unit]
    scenarios: dict[Unskew, Scenario]
    """The forecast under each way of unskewing the polls, and under none, from the Kalman engine."""
    matchups: list[Matchup] = []
    """Most polled first."""
    fundamentals: Fundamentals
    result: Result | None
