"""Formats figures for readers. site/words.js formats them identically in the browser.

Pages give shares as *margins*: points of the two-party vote between the candidates. A share of 0.52 is D +4.0.
"""

import datetime as dt
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from forecast.elections.calendar import EASTERN
from forecast.elections.states import TOTAL_ELECTORAL_VOTES
from forecast.reports.schema import Candidates, Revision, Summary
lazy from forecast.polls.candidates import parse_person

type Party = Literal["dem", "rep"]

_COMPOUND_SURNAMES = ("Cortez Masto", "Blunt Rochester", "Lujan Grisham")
"""Surnames of two words, which no pattern can tell from a middle name and a surname."""
_SURNAME = re.compile(
    rf"(?:^| )({'|'.join(_COMPOUND_SURNAMES)}|(?:(?<= )(?:van|von|de|del|la|st\.) )*\S{{2,}}?)"
    r"(?:,? (jr\.?|sr\.?|(?:ii|iii|iv)\.?))?$",
    re.IGNORECASE,
)
_PARTY_NAMES = {"dem": "Democrat", "rep": "Republican"}
_MAX_LABEL_LENGTH = 16
RATING_THRESHOLDS = (60, 75, 95)
"""The favourite's chance in 100 at which a place becomes lean, likely and very likely."""


class WinChances(Protocol):
    @property
    def p_dem(self) -> float: ...
    @property
    def p_rep(self) -> float: ...


@dataclass(frozen=True)
class CandidateName:
    """The display names of a party's candidate."""

    full: str
    """`Hillary Clinton`, or `the Democrat`."""
    short: str
    """`Clinton`, or `the Democrat`."""
    label: str
    """`Clinton`, or `Democrat`: brief enough for a heading."""


PARTY_NAMES = frozendict({side: CandidateName(*[f"{name}s"] * 3) for side, name in _PARTY_NAMES.items()})
"""The names of the two sides where whole parties compete, as for the Senate."""


def build_candidate_names(candidates: Candidates | None) -> dict[str, CandidateName]:
    """Return the names by party. The short name is the surname, unless both candidates have the same one."""
    full_names = {"dem": candidates.dem, "rep": candidates.rep} if candidates else dict.fromkeys(_PARTY_NAMES)
    short = {party: extract_surname(name) for party, name in full_names.items() if name}
    if len(set(short.values())) < len(short):
        short = {}
    return {party: _build_name(party, name, short.get(party, name)) for party, name in full_names.items()}


def _build_name(party: str, full: str | None, short: str | None) -> CandidateName:
    generic = _PARTY_NAMES[party]
    if not full or not short:
        return CandidateName(f"the {generic}", f"the {generic}", generic)
    return CandidateName(full, short, short if len(short) <= _MAX_LABEL_LENGTH else generic)


def extract_surname(name: str) -> str:
    """Return the surname. It keeps a suffix such as Jr. if data/candidates.csv gives the bare one to the parent."""
    if not (match := _SURNAME.search(name)):
        return name
    surname, suffix = match.groups()
    if suffix and parse_person(surname) == parse_person(name, keep_suffix=False) != parse_person(name):
        return f"{surname} {suffix}"
    return surname


def capitalize_first(text: str) -> str:
    """Return `text` with its first letter in upper case, and the rest unchanged."""
    return text[:1].upper() + text[1:]


def format_contest_label(state: str, is_special: bool) -> str:
    """Return a contest's text on a map: the state's code, with an asterisk for a special election."""
    return f"{state}*" if is_special else state


def format_possessive(name: str) -> str:
    """Append an apostrophe and, unless `name` is that of a party, an s."""
    return f"{name}’" if name.endswith(("Democrats", "Republicans")) else f"{name}’s"


def round_to_percent(probability: float) -> int:
    return math.floor(probability * 100 + 0.5)


def format_chance(probability: float) -> str:
    """Return `71 in 100`, but never 0 or 100 in 100."""
    count = round_to_percent(probability)
    return f"{'less than 1' if count < 1 else 'more than 99' if count > 99 else count} in 100"


def format_odds(probability: float) -> str:
    """Return `71`, `>99` or `<1`, for use under a heading that says "in 100"."""
    count = round_to_percent(probability)
    return "<1" if count < 1 else ">99" if count > 99 else str(count)


def convert_to_margin(share: float) -> float:
    """Return the Democratic margin in points, given the Democratic two-party share from 0 to 1."""
    return (share - 0.5) * 200


def format_lead(margin_points: float, digits: int = 1) -> str:
    """Return `D +3.2`, `R +0.4` or `Even`."""
    size = f"{abs(margin_points):.{digits}f}"
    return f"{'D' if margin_points > 0 else 'R'}\u00a0+{size}" if float(size) else "Even"


def format_margin(share: float, digits: int = 1) -> str:
    return format_lead(convert_to_margin(share), digits)


def format_margin_range(low: float, high: float) -> str:
    """Format two shares as margins: the Democratic end first or, if one party leads at both, the smaller lead."""
    return (
        f"{format_margin(low)} to {format_margin(high)}"
        if low > 0.5
        else f"{format_margin(high)} to {format_margin(low)}"
    )


def get_party_votes(dem_ev: Summary, party: Party) -> Summary:
    """Return the summary of `party`'s electoral votes, given the Democrat's."""
    if party == "dem":
        return dem_ev
    mirror = {"mean": "mean", "q025": "q975", "q10": "q90", "q50": "q50", "q90": "q10", "q975": "q025"}
    return Summary(**{name: TOTAL_ELECTORAL_VOTES - getattr(dem_ev, other) for name, other in mirror.items()})


def format_voter_power(ratio: float) -> str:
    """Format a voter's power, given as a ratio to the national average."""
    return f"{ratio:.1f}" if ratio >= 0.05 else "<0.1"


def format_poll_weight(poll_weight: float) -> str:
    """Format as a percentage, clipped to 0-100: polls of safe states can lift a close state's weight above 1."""
    return f"{min(max(poll_weight, 0), 1):.0%}"


def format_signed(value: float, digits: int = 1) -> str:
    size = f"{abs(value):.{digits}f}"
    return f"{'+' if value > 0 else '−'}{size}" if float(size) else size


def get_leading_party(dem_fraction: float) -> Party:
    """Return the party that a Democratic chance or share favours."""
    return "dem" if dem_fraction >= 0.5 else "rep"


def classify_rating(p_dem: float) -> str:
    """Return the CSS class of a race's shade: `even`, `dem1` to `dem3`, or `rep1` to `rep3`."""
    strength = sum(round_to_percent(max(p_dem, 1 - p_dem)) >= threshold for threshold in RATING_THRESHOLDS)
    return f"{get_leading_party(p_dem)}{strength}" if strength else "even"


def format_date(date: dt.date) -> str:
    return f"{date:%B} {date.day}, {date.year}"


def format_short_date(date: dt.date) -> str:
    return f"{date:%b} {date.day}, {date.year}"


def format_eastern_time(moment: dt.datetime) -> str:
    """Return `5:17 a.m. ET` for a timezone-aware `moment`."""
    local = moment.astimezone(EASTERN)
    return f"{local.hour % 12 or 12}:{local:%M} {'a.m.' if local.hour < 12 else 'p.m.'} ET"


def format_count(number: float, noun: str = "") -> str:
    """Return `1,204`, `1 poll` or `1,204 polls`."""
    return f"{number:,.0f} {noun}{'s' if noun and number != 1 else ''}".strip()


def get_favourite(outcome: WinChances) -> Party:
    return "dem" if outcome.p_dem >= outcome.p_rep else "rep"


@dataclass(frozen=True)
class Odds:
    """The simplest `WinChances`."""

    p_dem: float
    p_rep: float


def is_toss_up(outcome: WinChances) -> bool:
    """Return whether neither side reaches the lowest rating, as on the maps."""
    return round_to_percent(max(outcome.p_dem, outcome.p_rep)) < RATING_THRESHOLDS[0]


def format_claim(
    outcome: WinChances,
    names: Mapping[str, str],
    *,
    subject: str = "",
    verb: str = "wins",
    ending: str = " simulations",
) -> str:
    """Return a clause such as `Clinton wins 71 in 100 simulations`, which says so if the race is a toss-up.

    `names` are by party. A `subject` opens the clause, as in `Ohio: ...` or `Ohio is a toss-up: ...`.
    """
    chance = format_chance(max(outcome.p_dem, outcome.p_rep))
    if format_chance(outcome.p_dem) == format_chance(outcome.p_rep):
        claim = f"{names['dem']} and {names['rep']} each win {chance}{ending}"
    else:
        claim = f"{names[get_favourite(outcome)]} {verb} {chance}{ending}"
    opening = " is ".join(filter(None, (subject, "a toss-up" if is_toss_up(outcome) else "")))
    return f"{opening}: {claim}" if opening else claim


def select_names(who: Mapping[str, CandidateName], form: Literal["full", "short"]) -> dict[str, str]:
    return {party: getattr(name, form) for party, name in who.items()}


def format_headline(outcome: WinChances, who: Mapping[str, CandidateName], *, polled: bool = True) -> str:
    """Return a sentence such as `Hillary Clinton wins 71 in 100 simulations`."""
    claim = format_claim(outcome, select_names(who, "full"))
    return capitalize_first(claim) if polled else f"Before any polls, {claim}"


def describe_revision(revision: Revision) -> str:
    """Return sentences that give a replaced forecast's time and chances, and the cause of its replacement."""
    time = f"At {format_eastern_time(revision.made_at)}" if revision.made_at else "Earlier that day"
    chances = [
        f"{side} had {format_chance(chance)}{suffix}"
        for side, chance, suffix in (
            ("the Democrat", revision.p_dem, ""),
            ("the Republican", revision.p_rep, ""),
            ("Democrats", revision.p_dem_senate, " for the Senate"),
        )
        if chance is not None
    ]
    summary = ", ".join(chances) or "there was another forecast"
    return f"{time}, {summary}. Why it was replaced: {revision.cause.rstrip('.')}."


def allocate_dots(outcome: WinChances) -> list[str]:
    """Return 100 outcomes (`dem`, `tie`, `rep`) in proportion to the chances, with at least one for each party."""
    dem = min(max(round_to_percent(outcome.p_dem), 1), 99)
    rep = min(max(round_to_percent(outcome.p_rep), 1), 100 - dem)
    return ["dem"] * dem + ["tie"] * (100 - dem - rep) + ["rep"] * rep


def sanitize_url(url: object) -> str:
    """Return `url` if it is an HTTP or HTTPS address, else an empty string."""
    return url if isinstance(url, str) and re.match(r"https?://[^\s/]", url, re.IGNORECASE) else ""
