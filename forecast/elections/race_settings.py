"""Applies the `[[races]]` settings to the bundled contests."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence
from typing import Any

from forecast.config.races import CandidateSettings, RaceSettings, get_office
from forecast.elections.contests import NAME_SUFFIXES, Candidate, Contest
from forecast.elections.roster import Senator
from forecast.elections.states import STATES, get_state
from forecast.errors import InputError


def apply_race_settings(
    contests: Mapping[str, Contest],
    race_settings: Sequence[RaceSettings],
    senators: Mapping[str, Senator],
    start: dt.date,
    election_day: dt.date,
) -> dict[str, Contest]:
    """Return `contests` with the settings applied. Raise `InputError` for a setting that cannot hold.

    `start` is the first day of the cycle. Several tables for one race are applied in order.
    """
    updated = dict(contests)
    for settings in race_settings:
        _validate_dates(settings, start, election_day)
        contest = updated.get(settings.race) or _create_special(
            settings, contests, senators, election_day.year
        )
        if contest:
            updated[settings.race] = _update_contest(contest, settings, senators.get(settings.race))
    return updated


def _validate_dates(settings: RaceSettings, start: dt.date, election_day: dt.date) -> None:
    dates = [
        settings.retirement,
        settings.special,
        settings.uncontested,
        settings.holder and settings.holder.date,
    ]
    if late := [date for date in dates if date and date > election_day]:
        raise InputError(
            f"races: {settings.race} has the date {late[0]}, after the election of {election_day}."
        )
    for candidate in settings.candidates:
        if not start <= candidate.date <= election_day:
            raise InputError(
                f"races: in {settings.race}, {candidate.name}'s date, {candidate.date}, is not from {start} to "
                f"{election_day}. Correct it, or give that election its own settings file with --config."
            )


def _create_special(
    settings: RaceSettings, contests: Mapping[str, Contest], senators: Mapping[str, Senator], cycle: int
) -> Contest | None:
    """Return the new special election for a race that is not on the ballot.

    Return None if the table only names the holder of a Senate seat that is not up.
    """
    race, state = settings.race, get_state(settings.race)
    is_senate = get_office(race) == "senate"
    if state not in STATES or state == "DC":
        raise InputError(f"races: '{state}' in '{race}' is not the postal code of a state.")
    if is_senate and race not in senators:
        seats = " and ".join(sorted(seat for seat in senators if get_state(seat) == state))
        raise InputError(f"races: there is no Senate seat {race}. The seats of {state} are {seats}.")
    if settings.special:
        return Contest(id=race, special=True)
    if is_senate and settings.model_dump(exclude_defaults=True).keys() <= {"race", "office", "holder"}:
        return None
    alternatives = [other for other in contests if get_state(other) == state]
    raise InputError(
        f"races: {race} is not on the ballot of {cycle}. "
        + (f"Did you mean {' or '.join(alternatives)}? " if alternatives else "")
        + "For a new special election, set `special` to the date on which it was scheduled."
    )


def _update_contest(contest: Contest, settings: RaceSettings, senator: Senator | None) -> Contest:
    changes: dict[str, Any] = settings.model_dump(
        include={"retirement", "uncontested", "prior_share", "prior_sd"}, exclude_none=True
    )
    if settings.special:
        if not contest.special:
            raise InputError(f"races: {contest.id} is a regular election in this cycle. Remove `special`.")
        changes["scheduled"] = settings.special
    if senator:
        changes |= {"holder": senator.name, "holder_party": senator.party, "holder_caucus": senator.caucus}
    if holder := settings.holder:
        changes |= {
            "holder": holder.name,
            "holder_party": holder.party,
            "holder_caucus": holder.caucus or holder.party,
            "holder_status": "appointed" if holder.appointed else "elected",
            "holder_since": holder.date,
            "term_limited": False,
            "retirement": settings.retirement,
        }
    contest = contest.model_copy(update=changes)
    added = [_create_candidate(candidate, contest) for candidate in settings.candidates]
    kept = [n for n in contest.nominees if not any(a.party == n.party and a.date <= n.date for a in added)]
    if len({(candidate.party, candidate.date) for candidate in added}) < len(added):
        raise InputError(
            f"races: {contest.id} has two candidates of one side from the same date. For a race between them, "
            "keep one and set `uncontested` to that date."
        )
    contest = contest.model_copy(update={"nominees": tuple(sorted(kept + added, key=lambda n: n.date))})
    if settings.uncontested and len(contest.get_nominees(settings.uncontested)) != 1:
        raise InputError(
            f"races: {contest.id} is uncontested from {settings.uncontested}, so exactly one side must have a "
            "candidate by that date."
        )
    return contest


def _create_candidate(settings: CandidateSettings, contest: Contest) -> Candidate:
    side = settings.side or settings.party
    is_holder = extract_surname(settings.name) == extract_surname(contest.holder)
    is_holder &= contest.holder_caucus in (side, "other")
    return Candidate.model_validate(
        {
            "party": side,
            "name": settings.name,
            "date": settings.date,
            "incumbent": is_holder if settings.incumbent is None else settings.incumbent,
            "affiliation": settings.party,
            "caucus": settings.caucus or settings.party,
        }
    )


def extract_surname(name: str) -> str:
    """Return the last word of `name` in lower case, ignoring suffixes such as "Jr."; empty if there is none."""
    words = [word for word in re.findall(r"[\w'-]+", name.casefold()) if word not in NAME_SUFFIXES]
    return words[-1] if words else ""
