"""Builds the ballot of an as-of date from the bundled tables, the roster and the settings."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from forecast.config.races import CONTEST_OFFICES, RaceSettings, Side
from forecast.elections.calendar import get_election_day
from forecast.elections.contests import SIDES, Ballot, Candidate, Contest
from forecast.elections.results import count_dem_electoral_votes, load_results_before
from forecast.elections.states import ELECTORAL_MAJORITY
from forecast.errors import InputError
lazy from forecast.elections.race_settings import apply_race_settings
lazy from forecast.elections.race_tables import list_ballot_cycles, list_race_rows
lazy from forecast.elections.roster import Roster, Senator

FIRST_UNOFFICIAL_CYCLE = 2028
"""From this cycle on, the bundled senators include called winners, who were not yet certified or sworn in."""


def build_ballot(
    cycle: int,
    offices: Collection[str],
    as_of: dt.date,
    race_settings: Sequence[RaceSettings] = (),
    roster: Roster | None = None,
) -> Ballot:
    """Return the Senate and governor races among `offices`, with no fact dated after `as_of`.

    `roster` replaces the bundled senators. Raise `InputError` if the ballot is not known on `as_of`, or if
    `race_settings` contradict it.
    """
    if not set(offices) & set(CONTEST_OFFICES):
        return Ballot()
    start = _validate_start(cycle, as_of)
    senators, roster_date = _load_bundled_senators(cycle, as_of)
    contests = load_contests(cycle)
    caucus_changes = _list_caucus_changes(cycle, as_of)
    if roster:
        if any(senator.caucus != senators[seat].caucus for seat, senator in roster.senators.items()):
            caucus_changes.append(roster.date)  # the roster does not date a change of party
        senators, roster_date = senators | roster.senators, roster.date
        contests = _apply_roster(contests, roster)
    race_settings = [
        settings.model_copy(update={"holder": None})
        if settings.holder and settings.holder.date > as_of
        else settings
        for settings in race_settings
    ]
    contests = apply_race_settings(contests, race_settings, senators, start, get_election_day(cycle))
    configured_holders = {s.race: s.holder for s in race_settings if s.holder}
    known = [
        _restrict_to_date(
            contest, as_of, None if contest.id in configured_holders else senators.get(contest.id)
        )
        for contest in contests.values()
        if contest.office in offices and (contest.scheduled or as_of) <= as_of
    ]
    caucuses = {seat: senator.caucus for seat, senator in senators.items()}
    caucus_changes += [
        holder.date
        for seat, holder in configured_holders.items()
        if seat in senators and (holder.caucus or holder.party) != caucuses[seat]
    ]
    caucuses |= {seat: h.caucus or h.party for seat, h in configured_holders.items() if seat in senators}
    held_seats = Counter(
        caucuses[seat] for seat in sorted(caucuses.keys() - {contest.id for contest in known})
    )
    return Ballot(
        contests=tuple(
            sorted(known, key=lambda contest: (CONTEST_OFFICES.index(contest.office), contest.id))
        ),
        start=start,
        last_caucus_change=max(caucus_changes, default=None),
        held_seats={"dem": 0, "rep": 0, "other": 0, **held_seats} if "senate" in offices else {},
        vice_president=get_president_party(cycle),
        roster_date=roster_date,
        roster_is_official=roster is not None or cycle < FIRST_UNOFFICIAL_CYCLE,
    )


def get_president_party(year: int) -> Side:
    """Return the party that won the last presidential election before `year`."""
    return (
        "dem"
        if count_dem_electoral_votes(load_results_before(year)).iloc[-1] >= ELECTORAL_MAJORITY
        else "rep"
    )


def load_contests(cycle: int) -> dict[str, Contest]:
    """Return the bundled races of `cycle` by ID, with all their facts, whatever the date."""
    candidates = defaultdict(list)
    for row in list_race_rows("candidates", cycle):
        candidates[row["race"]].append({"date": get_election_day(cycle).isoformat()} | row)
    retirements = {row["race"]: row["date"] for row in list_race_rows("retirements", cycle)}
    field_names = Contest.model_fields
    return {
        row["race"]: Contest(
            id=row["race"],
            retirement=retirements.get(row["race"]),
            **{name: value for name, value in row.items() if name in field_names},
            **_assign_slots(candidates[row["race"]]),
        )
        for row in list_race_rows("races", cycle)
    }


def _assign_slots(rows: list[dict]) -> dict[str, Any]:
    """Return the `Contest` fields for one race's rows of candidates.csv.

    A candidate of side "other" takes a slot that no party fills, and is otherwise left out. Two candidates of
    one side and date make the race uncontested.
    """
    empty_sides = [side for side in SIDES if all(row["side"] != side for row in rows)]
    nominees: dict[tuple[str, str], Candidate] = {}
    fields: dict[str, Any] = {}
    for row in sorted(rows, key=lambda row: (row["date"], not row.get("incumbent"))):
        if row["side"] == "other" and not empty_sides:
            continue
        side = empty_sides.pop() if row["side"] == "other" else row["side"]
        if (side, row["date"]) in nominees:
            fields = {"uncontested": row["date"], "other_candidates": (row["name"],)}
        else:
            nominees[side, row["date"]] = Candidate(
                party=side,
                name=row["name"],
                date=row["date"],
                incumbent=row.get("incumbent", False),
                affiliation=row["party"],
                caucus=row["caucus"],
            )
    return fields | {"nominees": tuple(nominees.values())}


def _validate_start(cycle: int, as_of: dt.date) -> dt.date:
    """Return the first day on which the ballot of `cycle` is known; raise `InputError` if `as_of` is earlier."""
    cycles = list_ballot_cycles()
    if cycle not in cycles:
        raise InputError(
            f"Senate and governor forecasts cover the even years from {cycles[0]} to {cycles[-1]}, not {cycle}. "
            "Choose one of those with --cycle, or use --office president."
        )
    start = get_election_day(cycle - 2) + dt.timedelta(days=1)
    start = max(start, dt.date.fromisoformat(min(row["date"] for row in list_race_rows("senators", cycle))))
    if as_of < start:
        raise InputError(
            f"The Senate and governor races of {cycle} are known from {start}, after the elections of "
            f"{cycle - 2}, but the as-of date is {as_of}. Give a later --as-of, or use --office president."
        )
    return start


def _load_bundled_senators(cycle: int, as_of: dt.date) -> tuple[dict[str, Senator], dt.date]:
    """Return each seat's senator on `as_of`, and the date of the latest row used."""
    rows = [row for row in list_race_rows("senators", cycle) if row["date"] <= as_of.isoformat()]
    rows.sort(key=lambda row: row["date"])
    senators = {row["race"]: Senator(row["name"], row["party"], row["caucus"]) for row in rows}
    return senators, dt.date.fromisoformat(rows[-1]["date"])


def _list_caucus_changes(cycle: int, as_of: dt.date) -> list[dt.date]:
    """Return the days up to `as_of` on which a bundled senator's caucus differs from the seat's previous one."""
    caucuses: dict[str, str] = {}
    changes = []
    for row in sorted(list_race_rows("senators", cycle), key=lambda row: row["date"]):
        if row["date"] <= as_of.isoformat() and caucuses.get(row["race"], row["caucus"]) != row["caucus"]:
            changes.append(dt.date.fromisoformat(row["date"]))
        caucuses[row["race"]] = row["caucus"]
    return changes


def _apply_roster(contests: Mapping[str, Contest], roster: Roster) -> dict[str, Contest]:
    """Record the roster's appointees, and add the special elections that end their terms."""
    updated = dict(contests)
    for seat, senator in roster.senators.items():
        if senator.faces_special_election and seat not in updated:
            updated[seat] = Contest(id=seat, special=True, scheduled=senator.since)
        if seat in updated and senator.appointed and updated[seat].holder_status != "appointed":
            changes = {"holder_status": "appointed", "holder_since": senator.since, "retirement": None}
            updated[seat] = updated[seat].model_copy(update=changes)
    return updated


def _restrict_to_date(contest: Contest, as_of: dt.date, senator: Senator | None) -> Contest:
    """Remove the facts dated after `as_of`. `senator` is the holder on that day, if the roster has one."""
    changes: dict[str, Any] = {"nominees": tuple(n for n in contest.nominees if n.date <= as_of)}
    if contest.retirement and contest.retirement > as_of:
        changes["retirement"] = None
    if contest.uncontested and contest.uncontested > as_of:
        changes |= {"uncontested": None, "other_candidates": ()}
    if contest.holder_since and contest.holder_since > as_of:
        changes |= {"holder": "", "holder_status": "elected", "holder_since": None, "term_limited": False}
    if senator:
        changes |= {"holder": senator.name, "holder_party": senator.party, "holder_caucus": senator.caucus}
    return contest.model_copy(update=changes)
