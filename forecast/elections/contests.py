"""Senate and governor races, and the ballot that lists them. History records store these models as JSON."""

import datetime as dt
from typing import Literal

from pydantic import BaseModel, ConfigDict

from forecast.config.election import Nominee
from forecast.config.races import ContestOffice, Party, Side, get_office
from forecast.elections.nominees import get_matchup
from forecast.elections.states import PLACE_NAMES, get_state

SIDES: tuple[Side, Side] = ("dem", "rep")
NAME_SUFFIXES = frozenset({"jr", "sr", "ii", "iii", "iv"})
PARTY_SIGNS: frozendict[str | None, int] = frozendict({"dem": 1, "rep": -1, "other": 0, None: 0})


class Candidate(Nominee):
    """A nominee. The inherited `party` is the slot in the two-way share; `incumbent` refers to this seat."""

    affiliation: Party
    """The candidate's own party: "other" for an independent."""
    caucus: Party


class Contest(BaseModel):
    """One race, with the facts known on the ballot's as-of date. Methods answer for that or an earlier day."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    """The public ID: `GA-S3` for a Senate seat, `GA` for a governorship."""
    special: bool = False
    scheduled: dt.date | None = None
    """The day on which a special election became known."""
    rule: str = "plurality"
    """How the winner is determined, as in data/races/races.csv."""
    holder: str = ""
    """The name of the person in office; empty if unknown."""
    holder_party: Party = "other"
    holder_caucus: Party = "other"
    holder_status: Literal["elected", "appointed"] = "elected"
    """A governor by succession counts as appointed."""
    holder_since: dt.date | None = None
    term_limited: bool = False
    retirement: dt.date | None = None
    """The day on which the holder's retirement or primary defeat became known."""
    nominees: tuple[Candidate, ...] = ()
    """Sorted by date."""
    uncontested: dt.date | None = None
    """The day from which only one side has a candidate."""
    other_candidates: tuple[str, ...] = ()
    """The names of the opponents in an uncontested race: of the same party, or of a minor one."""
    prior_share: float | None = None
    prior_sd: float | None = None
    """With `prior_share`, the overrides from the settings, as shares."""

    @property
    def office(self) -> ContestOffice:
        return get_office(self.id)

    @property
    def key(self) -> str:
        return get_contest_key(self.id)

    @property
    def state(self) -> str:
        return get_state(self.id)

    @property
    def name(self) -> str:
        return PLACE_NAMES[self.state] + (" (special)" if self.special else "")

    def get_nominees(self, day: dt.date) -> dict[Side, Candidate]:
        """Return the nominee of each side that has one on `day`."""
        matchup = get_matchup(self.nominees, day)
        return {n.party: n for n in (matchup.dem, matchup.rep) if isinstance(n, Candidate)}

    def get_fixed_winner(self, day: dt.date) -> Side | None:
        """Return the side that is certain to hold the seat, given the facts of `day`, or None.

        That is the only side with a candidate or, before a special election is scheduled, the holder's side.
        """
        if self.scheduled and day < self.scheduled and self.holder_caucus != "other":
            return self.holder_caucus
        if self.uncontested and self.uncontested <= day and len(nominees := self.get_nominees(day)) == 1:
            return next(iter(nominees))
        return None

    def get_caucuses(self, day: dt.date) -> dict[Side, Party]:
        """Return the caucus that each side's winner would join. A side with no nominee joins its party's."""
        nominees = self.get_nominees(day)
        return {side: nominees[side].caucus if side in nominees else side for side in SIDES}


class Ballot(BaseModel):
    """The Senate and governor races of a run. `Ballot()` has none."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    contests: tuple[Contest, ...] = ()
    """Senate races, then governors', each sorted by ID."""
    start: dt.date | None = None
    """The first day on which the ballot is known: the day after the previous general election."""
    last_caucus_change: dt.date | None = None
    """The last day on which a Senate seat changed caucus. The seats and holders do not describe earlier days."""
    held_seats: dict[Party, int] = {}
    """The number of Senate seats that are not up, by caucus. Empty if the Senate is not in the run."""
    vice_president: Side | None = None
    """The party of the sitting vice president."""
    roster_date: dt.date | None = None
    roster_is_official: bool = True

    def get_contests(self, office: str) -> tuple[Contest, ...]:
        return tuple(contest for contest in self.contests if contest.office == office)


def get_contest_key(race_id: str) -> str:
    """Return the internal key of a public race ID: `GA-S3` is unchanged, and `GA` becomes `GA-G`."""
    return race_id if get_office(race_id) == "senate" else f"{race_id}-G"
