"""The Senate and governor documents in one form, with the display text that their templates share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from forecast.config.races import ContestOffice, Party, Side
from forecast.elections.contests import SIDES, get_contest_key
from forecast.reports import schema
from forecast.reports.formatting import (
    PARTY_NAMES,
    CandidateName,
    Odds,
    build_candidate_names,
    capitalize_first,
    classify_rating,
    format_claim,
    format_contest_label,
    format_count,
    format_margin,
    get_leading_party,
    select_names,
)
from forecast.website.pages import ShareCard
lazy from forecast.reports.schema.offices import GovernorFile, Race, RaceCandidate, SenateFile

PARTY_LETTERS = frozendict(dem="D", rep="R", other="I")
OFFICE_NAMES = frozendict(senate="Senate", governor="governor")


class OfficeOutcome(Protocol):
    """An office's headline figures, on the as-of date or on a day of the history."""

    @property
    def p_dem(self) -> float: ...
    @property
    def p_rep(self) -> float: ...
    @property
    def dem_seats(self) -> schema.Summary: ...
    @property
    def rep_seats(self) -> schema.Summary: ...


@dataclass(frozen=True)
class RaceView:
    """One race. `dem` and `rep` are the two sides, either of which an independent can take."""

    office: ContestOffice
    id: str
    forecast: Race

    @property
    def key(self) -> str:
        return get_contest_key(self.id)

    @property
    def path(self) -> str:
        return f"{self.office}/{self.id}/index.html"

    @property
    def title(self) -> str:
        """Such as `Georgia Senate (special)`."""
        state_name = self.forecast.name.removesuffix(" (special)")
        return f"{state_name} {OFFICE_NAMES[self.office]}" + (" (special)" if self.forecast.special else "")

    @property
    def label(self) -> str:
        return format_contest_label(self.forecast.state, self.forecast.special)

    @property
    def is_uncontested(self) -> bool:
        return "uncontested" in self.forecast.labels

    @cached_property
    def candidates(self) -> dict[Side, RaceCandidate]:
        return {candidate.side: candidate for candidate in self.forecast.candidates}

    @cached_property
    def names(self) -> dict[str, CandidateName]:
        names = {side: self.candidates[side].name if side in self.candidates else None for side in SIDES}
        return build_candidate_names(schema.Candidates(**names))

    @cached_property
    def caucuses(self) -> dict[Side, Party]:
        return {side: self.candidates[side].caucus if side in self.candidates else side for side in SIDES}

    @cached_property
    def letters(self) -> dict[Side, str]:
        """D, R or I, by each side's own party."""
        parties = {side: self.candidates[side].party if side in self.candidates else side for side in SIDES}
        return {side: PARTY_LETTERS[party] for side, party in parties.items()}

    @property
    def leader(self) -> Side:
        return get_leading_party(self.forecast.p_dem_side)

    @property
    def leader_chance(self) -> float:
        return max(self.forecast.p_dem_side, 1 - self.forecast.p_dem_side)

    @property
    def rating(self) -> str:
        """The CSS class of the race's shade; `other` if a candidate outside the side's caucus is favoured."""
        rating = classify_rating(self.forecast.p_dem_side)
        return rating if rating == "even" or self.caucuses[self.leader] == self.leader else "other"

    @property
    def odds(self) -> Odds:
        return Odds(self.forecast.p_dem_side, 1 - self.forecast.p_dem_side)

    @property
    def claim(self) -> str:
        """Such as `Warnock wins 62 in 100`."""
        return self._format_claim("")

    @property
    def headline(self) -> str:
        """Such as `Georgia: Warnock wins 62 in 100`."""
        return self._format_claim(self.forecast.name)

    @property
    def result_text(self) -> str:
        """The first round's margin and, if that does not tell, the winner; empty without a result."""
        if not (result := self.forecast.result):
            return ""
        winner = f"{PARTY_LETTERS[result.winner]} won"
        if result.dem_share is None:
            return winner
        margin = self.format_margin(result.dem_share)
        return margin if get_leading_party(result.dem_share) == result.winner else f"{margin}, but {winner}"

    def format_margin(self, two_way_share: float) -> str:
        """Return a margin such as `I +3.2`, with the letter of the leading side's own party."""
        side = get_leading_party(two_way_share)
        return format_margin(two_way_share).replace(PARTY_LETTERS[side], self.letters[side])

    def _format_claim(self, subject: str) -> str:
        if self.is_uncontested:
            return f"{subject and f'{subject}: '}only {PARTY_NAMES[self.leader].short} can win"
        return format_claim(self.odds, select_names(self.names, "short"), subject=subject, ending="")


@dataclass(frozen=True)
class OfficeView:
    """One office. For governors, a *seat* is a race on the ballot, and `p_dem` is the chance of winning more."""

    office: ContestOffice
    document: SenateFile | GovernorFile
    p_dem: float
    p_rep: float
    dem_seats: schema.Summary
    rep_seats: schema.Summary
    histogram: list[float]
    held_seats: dict[Party, int]

    @cached_property
    def races(self) -> list[RaceView]:
        """The likeliest tipping point first; among equals, the closest race."""
        races = [RaceView(self.office, race_id, race) for race_id, race in self.document.races.items()]
        return sorted(
            races, key=lambda race: (-round(race.forecast.tipping_point or 0, 2), race.leader_chance)
        )

    @property
    def races_by_share(self) -> list[RaceView]:
        """From the dem side's safest race to the rep side's."""
        return sorted(
            self.races, key=lambda race: (-race.forecast.p_dem_side, -race.forecast.two_way_share.mean)
        )

    @property
    def path(self) -> str:
        return f"{self.office}/index.html"

    @property
    def subject(self) -> str:
        return f"{self.document.cycle} {OFFICE_NAMES[self.office]} forecast"

    @property
    def headline(self) -> str:
        return format_office_headline(self.office, self)

    @property
    def card(self) -> ShareCard:
        labels = (name.label for name in PARTY_NAMES.values())
        return ShareCard(self.subject, self.headline, self.p_dem, self.p_rep, *labels)

    @property
    def finding(self) -> str:
        """The headline without the office's name."""
        return format_office_headline(self.office, self, with_subject=False)

    @property
    def result(self) -> dict[Party, int] | None:
        """The actual seats by caucus, or None unless every race has a result."""
        winners = [race.forecast.result.winner for race in self.races if race.forecast.result]
        if not winners or len(winners) < len(self.races):
            return None
        return {side: self.held_seats.get(side, 0) + winners.count(side) for side in SIDES}


def build_office_view(document: SenateFile | GovernorFile) -> OfficeView:
    if isinstance(document, SenateFile):
        seats = (document.dem_seats, document.rep_seats, document.seat_histogram, document.held_seats)
        return OfficeView("senate", document, document.control.p_dem, document.control.p_rep, *seats)
    wins = (document.dem_wins, document.rep_wins, document.win_histogram)
    return OfficeView("governor", document, document.most_wins.p_dem, document.most_wins.p_rep, *wins, {})


def format_office_headline(office: str, outcome: OfficeOutcome, *, with_subject: bool = True) -> str:
    """Return a sentence such as `The Senate: Republicans win 71 in 100 simulations`."""
    names = select_names(PARTY_NAMES, "full")
    if office == "senate":
        subject = "The Senate" if with_subject else ""
        return capitalize_first(format_claim(outcome, names, subject=subject, verb="win"))
    sides = [(names["dem"], outcome.dem_seats.q50), (names["rep"], outcome.rep_seats.q50)]
    (leader, wins), (trailer, losses) = sides if outcome.p_dem >= outcome.p_rep else reversed(sides)
    claim = f"{leader} are forecast to win {format_count(wins, 'race')}, and {trailer} {losses:.0f}"
    return f"Governors: {claim}" if with_subject else claim
