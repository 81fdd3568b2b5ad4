"""The presidential nominees on a given day."""

import csv
import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

from forecast.config.election import Nominee
from forecast.elections.calendar import get_cycle_start, get_election_day
from forecast.elections.states import STATES
from forecast.errors import InputError
from forecast.resources import get_resource_directory


@dataclass(frozen=True)
class Matchup:
    """The nominees known on some day; None for a party that has none yet."""

    dem: Nominee | None = None
    rep: Nominee | None = None

    @property
    def start_date(self) -> dt.date | None:
        """The day from which both were nominees. Polls that ended before it are hypothetical."""
        return max(self.dem.date, self.rep.date) if self.dem and self.rep else None

    @property
    def selection_key(self) -> tuple[tuple[str, dt.date] | None, ...]:
        """The fields that affect poll selection: each nominee's name and date."""
        return tuple((nominee.name, nominee.date) if nominee else None for nominee in (self.dem, self.rep))


@cache
def load_bundled_nominees(cycle: int) -> tuple[Nominee, ...]:
    """Return the nominees of a past election."""
    with (get_resource_directory("data") / "nominees.csv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file)
        return tuple(Nominee.model_validate(row) for row in rows if int(row.pop("cycle")) == cycle)


def resolve_nominees(cycle: int, configured: tuple[Nominee, ...] | None) -> tuple[Nominee, ...]:
    """Validate and return `configured`, or the bundled nominees if it is None."""
    nominees = load_bundled_nominees(cycle) if configured is None else configured
    for nominee in nominees:
        if not get_cycle_start(cycle) <= nominee.date <= get_election_day(cycle):
            raise InputError(
                f"nominees: {nominee.name}'s date, {nominee.date}, is not in the campaign of {cycle}. "
                "Correct it, or give that election a settings file of its own with --config."
            )
        for home in (nominee.home, nominee.running_mate_home):
            if home and home not in STATES:
                raise InputError(f"nominees: {nominee.name}'s '{home}' must be a postal code, such as OH.")
    if len({(nominee.party, nominee.date) for nominee in nominees}) < len(nominees):
        raise InputError(
            "nominees: a party has two nominees from the same date. Remove one or change its date."
        )
    return nominees


def get_matchup(nominees: Sequence[Nominee], day: dt.date) -> Matchup:
    """Return each party's latest nominee by `day`, without a running mate who was named later."""
    latest = {
        nominee.party: nominee for nominee in sorted(nominees, key=attrgetter("date")) if nominee.date <= day
    }
    for party, nominee in latest.items():
        if nominee.running_mate_date and nominee.running_mate_date > day:
            latest[party] = nominee.model_copy(update={"running_mate_home": None, "running_mate_date": None})
    return Matchup(dem=latest.get("dem"), rep=latest.get("rep"))


def get_final_matchup(cycle: int) -> Matchup:
    """Return the match-up of a past election day."""
    return get_matchup(load_bundled_nominees(cycle), get_election_day(cycle))
