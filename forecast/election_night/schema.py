"""data/live.json. Probabilities, and Democratic shares of the two-party vote, run from 0 to 1."""

import datetime as dt

from pydantic import AwareDatetime

from forecast.config.races import Office, Party
from forecast.reports.schema import Document, Fraction, Summary


class LiveRace(Document):
    """One race, given the results so far."""

    p_dem: Fraction
    p_rep: Fraction
    dem_share: Fraction
    """The final count's if `counted`, else the expected share. An independent takes an absent party's side."""
    winner: Party | None
    """Null until the race is called."""
    counted: bool
    """Whether the results give its final count."""


class LiveTally(Document):
    """The electoral college, or the seats of an office, given the results so far."""

    p_dem: Fraction
    """The chance of 270 electoral votes, of control of the Senate, or of more of the governors' races."""
    p_rep: Fraction
    p_tie: Fraction
    """The chance that neither party has that."""
    dem_total: Summary
    """The final number of Democratic electoral votes or seats."""
    secured: dict[Party, int]
    """The electoral votes or seats that are called, with the Senate seats that are not up."""
    remaining: int
    """The electoral votes or seats that are not called."""
    needed: dict[Party, int]
    """How many more each party needs to be certain. While the presidency is open, a tied Senate is not enough."""
    winner: Party | None
    """Null until the calls decide it."""


class LiveOffice(Document):
    """The Senate or the governors."""

    control: LiveTally
    races: dict[str, LiveRace]


class NightScore(Document):
    """How one day's forecast of an office did. The presidency is scored on the 50 states and DC."""

    office: Office
    date: dt.date
    reconstructed: bool
    """True where the forecast was recomputed, not published at the time."""
    p_winner: Fraction | None
    """The chance given to the party that won the presidency or the Senate."""
    brier: float
    races_right: int
    """The number of races that the favourite won."""
    race_count: int
    rmse: float | None
    """In points of two-party share, over the races with a final count; null if there are none."""


class LiveFile(Document):
    """data/live.json"""

    schema_version: int
    cycle: int
    as_of: dt.date
    """The date of the final forecast, which the results update."""
    updated_at: AwareDatetime
    rehearsal: bool
    """True before election day."""
    complete: bool
    """Whether every race is called."""
    national: LiveTally | None
    """Null in a midterm."""
    units: dict[str, LiveRace]
    senate: LiveOffice | None
    governor: LiveOffice | None
    scores: list[NightScore]
    """Each day of history.json, for each office whose races are all called."""
