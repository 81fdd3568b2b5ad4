"""Checks of each question's candidates against the nominees of the day."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from forecast.config.election import Nominee
from forecast.elections.nominees import Matchup
from forecast.errors import InputError
from forecast.polls.candidates import (
    Person,
    is_likely_misspelling,
    is_same_person,
    parse_person,
    unify_spellings,
)
from forecast.polls.columns import (
    EncodedColumn,
    Table,
)

LISTED_IN_SETTINGS = "listed in the settings"
OTHER_MATCHUP = "another match-up"
MISSPELT_NOMINEE = "a likely misspelling of the nominee"
SWAPPED_CANDIDATES = "a candidate is in the other party's column"

PAIRING_COLUMNS = ("office", "contest", "dem_candidate", "rep_candidate")
type Pairing = tuple[str, str, str, str]
"""A question's office, contest (the race's key, or "president"), Democrat and Republican."""


def find_matchup_violation(pairing: Pairing, matchup: Matchup, ineligible: Mapping[Person, str]) -> str:
    """Return why a question with these candidates does not count, or "". A blank name matches anyone."""
    office, _, dem_name, rep_name = pairing
    sides = ((dem_name, matchup.dem, matchup.rep), (rep_name, matchup.rep, matchup.dem))
    for name, nominee, opponent in sides:
        if not name or (nominee and is_same_person(name, nominee.name, office)):
            continue
        if opponent and is_same_person(name, opponent.name, office):
            return f"{SWAPPED_CANDIDATES}: {name}"
        if nominee and is_likely_misspelling(name, nominee.name):
            return f"{MISSPELT_NOMINEE}: {name} for {nominee.name}"
        if nominee:
            return f"{OTHER_MATCHUP}: {name} is not the nominee"
        if reason := _find_ineligibility(parse_person(name), office, ineligible):
            return f"ineligible candidate: {name} ({reason})"
    return ""


def _find_ineligibility(person: Person, office: str, ineligible: Mapping[Person, str]) -> str:
    for other, reason in ineligible.items():
        # A bare surname may be anyone's, so it matches only a bare surname in the list.
        is_match = person.may_be(other) and (person.first or not other.first)
        if is_match and (office == "president" or reason == LISTED_IN_SETTINGS):
            return reason
    return ""


def unify_candidate_names(pairings: EncodedColumn, known_pairings: Iterable[Pairing]) -> Table:
    """Return the two name columns of `pairings`, with one spelling per person, taken from `known_pairings`."""
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    for pairing in known_pairings:
        names[pairing[:2]] += pairing[2:]
    spellings = {key: unify_spellings(contest_names, key[0]) for key, contest_names in names.items()}

    def get_spelling(index: int, pairing: Pairing) -> str:
        return spellings.get(pairing[:2], {}).get(pairing[index], pairing[index])

    return {
        "dem_candidate": pairings.map_values(partial(get_spelling, 2)),
        "rep_candidate": pairings.map_values(partial(get_spelling, 3)),
    }


def get_predecessor_period(
    nominee: Nominee | None, nominees: Sequence[Nominee]
) -> tuple[dt.date, dt.date] | None:
    """Return the half-open interval in which another person was the nominee of that party, if any."""
    if nominee is None:
        return None
    dates = [
        other.date
        for other in nominees
        if other.party == nominee.party
        and other.date < nominee.date
        and not is_same_person(other.name, nominee.name, "president")
    ]
    return (min(dates), nominee.date) if dates else None


def check_nominee_spelling(rows: Table, matchup: Matchup) -> tuple[str, ...]:
    """Return a note for each presidential nominee whom no row names. Raise for a likely misspelling."""
    notes = []
    names = {side: sorted(filter(None, rows[f"{side}_candidate"].list_unique())) for side in ("dem", "rep")}
    for nominee in filter(None, (matchup.dem, matchup.rep)):
        spellings, other_party = names[nominee.party], "rep" if nominee.party == "dem" else "dem"
        matching = [name for name in spellings if is_same_person(name, nominee.name, "president")]
        public_names = rows[f"{nominee.party}_candidate"][rows["is_public"]]
        # A log may be public, so an error quotes no name that only private rows have.
        labels = defaultdict(
            lambda: "a name in a private row", {name: name for name in public_names.list_unique()}
        )
        _check_namesakes(nominee, matching, labels)
        if matching or not spellings:
            continue
        if similar := [name for name in spellings if is_likely_misspelling(name, nominee.name)]:
            raise InputError(
                f"nominees: no question names '{nominee.name}', but some name '{labels[similar[0]]}'. "
                "Spell the nominee as the polls do."
            )
        if any(is_same_person(name, nominee.name, "president") for name in names[other_party]):
            raise InputError(
                f'nominees: the polls have {nominee.name} in the other party. Set party = "{other_party}".'
            )
        most_polled = [name for name, _ in Counter(filter(None, public_names.tolist())).most_common(3)]
        detail = f"; the polls ask about {', '.join(most_polled)}" if most_polled else ""
        notes.append(f"No question names the nominee {nominee.name}{detail}.")
    return tuple(notes)


def _check_namesakes(nominee: Nominee, matching: Sequence[str], labels: Mapping[str, str]) -> None:
    longest = max(matching, key=lambda name: len(parse_person(name).first), default="")
    if others := [name for name in matching if not is_same_person(name, longest, "president")]:
        first, second = labels[longest], labels[others[0]]
        raise InputError(f"nominees: '{nominee.name}' could be {first} or {second}. Give the full name.")
