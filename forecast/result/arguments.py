"""Converts the races and dates that a caller names into internal keys and values."""

import datetime as dt
import re
from collections.abc import Mapping

from forecast.config.races import CONTEST_OFFICES
from forecast.elections.contests import Ballot, get_contest_key
from forecast.elections.races import RaceIndex
from forecast.errors import InputError
from forecast.polls.parsing.labels import parse_place


def resolve_race(name: str, races: RaceIndex) -> str:
    """Return the key of the race `name`, in any letter case, or raise `InputError`.

    A place's code or name means its presidential race or, in a midterm, its governor's. `GA-S3` is a Senate
    seat, and `GA-G` is a governor's race in any cycle.
    """
    text = str(name).strip().upper()
    key = text if re.fullmatch(r"[A-Z]{2}-(S\d|G)", text) else parse_place(text) if text else ""
    if key and not races.units and "-" not in key:
        key = get_contest_key(key)
    if key not in races.places:
        same_state = [place for place in races.places if key and place[:2] == key[:2]]
        examples = same_state or [*races.units[:1], *races.contests[:1], *races.contests[-1:]]
        raise InputError(f"{name!r} is not a race of this forecast. Give one such as {', '.join(examples)}.")
    return key


def resolve_target(name: str | None, races: RaceIndex, offices: tuple[str, ...]) -> str | None:
    """Return the race key or the office that `name` gives, or None for the headline."""
    office = str(name).strip().lower()
    if name is None or (office == "president" and office in offices):
        return None
    if office in ("president", *CONTEST_OFFICES):
        if office not in offices:
            raise InputError(
                f"This forecast does not cover the office {office!r}, only {', '.join(offices)}."
            )
        return office
    return resolve_race(name, races)


def merge_conditions[T](
    known: Mapping[str, T], added: Mapping[str, T] | None, races: RaceIndex
) -> dict[str, T]:
    """Return `known`, which is by race key, with `added`, which is by any name that `resolve_race` takes."""
    if added is not None and not hasattr(added, "items"):
        raise InputError(f"Give conditions as a dict by race, such as {{'PA': 'dem'}}, not {added!r}.")
    merged = dict(known)
    for name, value in () if added is None else added.items():
        key = resolve_race(name, races)
        normalized = value.strip().lower() if isinstance(value, str) else value
        if key in merged and merged[key] != normalized:
            raise InputError(f"{key} is given as both {merged[key]!r} and {value!r}.")
        merged[key] = normalized  # type: ignore[assignment]
    return merged


def convert_winners_to_sides(
    winners: Mapping[str, str], shares: Mapping[str, float], ballot: Ballot, day: dt.date
) -> dict[str, str]:
    """Return the winning side of each two-way share, without the races whose winner is fixed on `day`.

    Raise `InputError` for a winner that the race cannot have, and for the share of an uncontested race.
    """
    sides = dict(winners)
    for contest in ballot.contests:
        fixed_winner = contest.get_fixed_winner(day)
        if fixed_winner and contest.key in shares:
            raise InputError(f"{contest.key} is uncontested, so it has no two-party share.")
        if (winner := sides.pop(contest.key, None)) is None:
            continue
        caucuses = contest.get_caucuses(day)
        possible = {caucuses[side]: side for side in caucuses if fixed_winner in (None, side)}
        for side, nominee in contest.get_nominees(day).items():
            if nominee.affiliation == "other" and fixed_winner in (None, side):
                possible["other"] = side
        if not isinstance(winner, str) or winner not in possible:
            raise InputError(
                f"The winner of {contest.key} must be {' or '.join(map(repr, possible))}, not {winner!r}."
            )
        if not fixed_winner:
            sides[contest.key] = possible[winner]
    return sides


def parse_date_argument(value: dt.date | str, parameter: str) -> dt.date:
    """Return the date of a date, a timestamp or "YYYY-MM-DD". `parameter` names it in the error."""
    if isinstance(value, dt.date):
        return value.date() if isinstance(value, dt.datetime) else value
    try:
        return dt.date.fromisoformat(value)
    except TypeError, ValueError:
        raise InputError(f"{parameter} must be a date or 'YYYY-MM-DD', not {value!r}.") from None
