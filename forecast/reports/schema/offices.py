"""The published JSON for the Senate and the governors. Probabilities and shares run from 0 to 1."""

import datetime as dt
from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field

from forecast.config.races import ContestOffice, Party, Side
from forecast.reports.schema.base import Document, Fraction, Summary
from forecast.reports.schema.forecast import Blend
from forecast.reports.schema.movement import Movement
from forecast.reports.schema.places import OpinionPath, Poll, PollingAverage

RaceLabel = Literal["fundamentals_only", "nominees_unknown", "uncontested", "independent", "publisher_prior"]


class RaceCandidate(Document):
    """A side's nominee."""

    name: str
    side: Side
    """The side of the two-way share. An independent takes that of the party that has no candidate."""
    party: Party
    caucus: Party
    incumbent: bool
    date: dt.date
    """The first day on which the forecast treats this person as the nominee."""


class RaceResult(Document):
    """What happened, for an election that is past."""

    winner: Party
    dem_share: Fraction | None
    """Of the first round's two-party vote; null unless both parties had a candidate."""


class Race(Document):
    """The forecast of one race. An independent who caucuses with a party counts as that party's candidate."""

    name: str
    state: str
    special: bool
    rule: str
    """How the winner is chosen: plurality, runoff, jungle, ranked_choice or top_two."""
    holder: str | None
    """Who holds the office; null if unknown."""
    holder_party: Party | None
    holder_status: Literal["elected", "appointed", "retiring", "term_limited"] | None
    """Retiring also covers a holder who lost the nomination."""
    candidates: list[RaceCandidate]
    """The nominees known so far."""
    other_candidates: list[str]
    """The opponents in an uncontested race: of the same party, or of a minor one."""
    p_dem: Fraction
    """The chance that the Democrat wins."""
    p_rep: Fraction
    """The chance that the Republican wins."""
    p_other: Fraction
    """The chance that an independent who caucuses with neither party wins."""
    dem_share: Summary
    """The Democrat's share of the two sides' vote: 0 where no Democrat runs, and 0 or 1 if uncontested."""
    p_dem_side: Fraction
    """The chance that the candidate on the dem side wins, who is an independent where no Democrat runs."""
    two_way_share: Summary
    """The share of the candidate on the dem side. It differs from dem_share only where no Democrat runs."""
    prior_share: Fraction
    """The dem_share expected before any poll."""
    polls_used: int
    """How many polls of this race count."""
    blend: Blend | None
    """What two_way_share is made from; null if uncontested."""
    tipping_point: Fraction | None
    """The chance that this seat decides control of the Senate; null for a governor."""
    labels: list[RaceLabel]
    """What a reader must know. A race with no polls of its own is fundamentals_only."""
    result: RaceResult | None


class Control(Document):
    """Each party's chance of having more seats than the other."""

    p_dem: Fraction
    p_rep: Fraction


class JointOdds(Document):
    """The chances of each pair of winners. They sum to 1 less the chance of a 269-269 tie."""

    dem_president_dem_senate: Fraction
    dem_president_rep_senate: Fraction
    rep_president_dem_senate: Fraction
    rep_president_rep_senate: Fraction


class OfficeFile(Document):
    """What the files of both offices hold."""

    schema_version: int
    cycle: int
    as_of: dt.date
    races: dict[str, Race]
    """By ID: the state and class of a Senate seat, such as GA-S3, or the state of a governorship."""
    movement: Movement | None


class SenateFile(OfficeFile):
    """data/senate.json"""

    control: Control
    """The larger caucus has control. The vice president of the same simulation breaks a tie."""
    dem_seats: Summary
    """The size of the Democratic caucus, the seats that are not up included."""
    rep_seats: Summary
    seat_histogram: Annotated[list[Fraction], Field(min_length=101, max_length=101)]
    """The chance of each size of the Democratic caucus, from 0 to 100."""
    p_tie: Fraction
    """The chance that the caucuses are the same size, so that the vice president decides."""
    held_seats: dict[Party, int]
    """The seats that are not up, by caucus."""
    vice_president: Side | None
    """The sitting vice president's party, which breaks a tie in a midterm or after a 269-269 election."""
    joint_odds: JointOdds | None
    """Null in a midterm."""
    roster_date: dt.date | None
    """The date of the list of sitting senators."""
    roster_is_official: bool
    """False while that list rests on news organisations' calls."""


class GovernorFile(OfficeFile):
    """data/governor.json"""

    most_wins: Control
    """Each party's chance of winning more of these races than the other. The rest is the chance of a tie."""
    dem_wins: Summary
    """The number of these races that Democrats win."""
    rep_wins: Summary
    win_histogram: list[Fraction]
    """The chance of each number of Democratic wins, from 0 to the number of races."""


class RaceFile(Document):
    """data/senate/GA-S3.json or data/governor/GA.json. All but `forecast` give the two-way share."""

    schema_version: int
    office: ContestOffice
    code: str
    as_of: dt.date
    forecast: Race
    path: OpinionPath | None = None
    """Null for an uncontested race."""
    polls: list[Poll] = []
    """Newest first. Private polls are left out."""
    polling_average: PollingAverage | None = None
    movement: Movement | None = None
    """Over the last week, from refits of the public polls."""


OFFICE_MODELS: Mapping[str, type[SenateFile | GovernorFile]] = frozendict(
    senate=SenateFile, governor=GovernorFile
)
