"""The live page's context: a view of each office, and the sentences that describe it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from forecast.election_night.final_forecast import FinalForecast
from forecast.election_night.schema import LiveFile, LiveRace, LiveTally, NightScore
from forecast.elections.calendar import EASTERN
from forecast.elections.contests import Contest
from forecast.reports import schema
from forecast.reports.formatting import (
    PARTY_NAMES,
    CandidateName,
    build_candidate_names,
    capitalize_first,
    format_chance,
    format_claim,
    format_contest_label,
    format_count,
    format_date,
    format_eastern_time,
    format_margin,
    get_favourite,
    is_toss_up,
    select_names,
)
from forecast.website.charts import serialize_names
from forecast.website.context import DISPLAY_NAMES
from forecast.website.pages import Page

LIVE_PAGE_PATH = "live/index.html"
OFFICE_TITLES = frozendict(president="President", senate="Senate", governor="Governors")


@dataclass(frozen=True)
class RaceRow:
    key: str
    name: str
    label: str
    """Its text on the map."""
    electors: int | None
    live: LiveRace
    p_dem_before: float
    """In the final forecast."""


@dataclass(frozen=True)
class OfficeView:
    office: str
    title: str
    sentence: str
    """Who has won, or is favoured."""
    noun: str
    """What `tally` counts."""
    names: Mapping[str, CandidateName]
    tally: LiveTally
    before: schema.Day | schema.Seats
    """The final forecast."""
    open_races: list[RaceRow]
    """Closest first."""
    called_races: list[RaceRow]
    scores: list[NightScore]
    """Newest first."""


def build_office_views(live: LiveFile, forecast: FinalForecast) -> list[OfficeView]:
    """Return a view of each office in `live`."""
    views, final_day = [], forecast.day
    if live.national and isinstance(final_day, schema.Day):
        names = build_candidate_names(final_day.candidates)
        rows = [
            RaceRow(unit, DISPLAY_NAMES[unit], unit, electors, race, final_day.units[unit].p_dem)
            for (unit, race), electors in zip(live.units.items(), forecast.electors, strict=True)
        ]
        sentence = _describe_presidency(live.national, names)
        views.append(_build_view("president", sentence, names, live.national, final_day, rows, live))
    for office, result in (("senate", live.senate), ("governor", live.governor)):
        if result:
            rows = [
                RaceRow(
                    c.key,
                    _format_contest_name(c, forecast),
                    format_contest_label(c.state, c.special),
                    None,
                    result.races[c.id],
                    final_day.races[c.key].p_dem,
                )
                for c in forecast.ballot.get_contests(office)
            ]
            sentence = _describe_seats(result.control, office)
            views.append(
                _build_view(
                    office, sentence, PARTY_NAMES, result.control, final_day.offices[office], rows, live
                )
            )
    return views


def build_live_page(live: LiveFile, views: list[OfficeView], race_paths: Mapping[str, str]) -> Page:
    maps = {
        view.office: [
            _build_map_unit(row, view, race_paths) for row in (*view.open_races, *view.called_races)
        ]
        for view in views
    }
    updated = (
        f"{format_eastern_time(live.updated_at)}, {format_date(live.updated_at.astimezone(EASTERN).date())}"
    )
    context = {
        "live": live,
        "updated": updated,
        "views": views,
        "chart_data": {"maps": maps, "as_of": str(live.as_of), "who": serialize_names(views[0].names)},
    }
    return Page(LIVE_PAGE_PATH, "live/index.html", context, styles=("live/live.css",))


def _format_contest_name(contest: Contest, forecast: FinalForecast) -> str:
    """Return the race's name, and that of any independent whom the table shows under a party's letter."""
    nominees = contest.get_nominees(forecast.as_of).items()
    notes = [
        f" ({side[0].upper()} is {n.name}, an independent)"
        for side, n in nominees
        if n.affiliation == "other"
    ]
    return contest.name + "".join(notes)


def _build_view(
    office: str,
    sentence: str,
    names: Mapping[str, CandidateName],
    tally: LiveTally,
    before: schema.Day | schema.Seats,
    rows: list[RaceRow],
    live: LiveFile,
) -> OfficeView:
    return OfficeView(
        office=office,
        title=OFFICE_TITLES[office],
        sentence=capitalize_first(sentence),
        noun={"president": "electoral vote", "senate": "seat"}.get(office, "race"),
        names=names,
        tally=tally,
        before=before,
        open_races=sorted(
            (r for r in rows if not r.live.winner), key=lambda r: max(r.live.p_dem, r.live.p_rep)
        ),
        called_races=sorted((r for r in rows if r.live.winner), key=lambda r: r.name),
        scores=[score for score in reversed(live.scores) if score.office == office],
    )


def _describe_presidency(tally: LiveTally, names: Mapping[str, CandidateName]) -> str:
    if tally.winner:
        votes = format_count(tally.secured[tally.winner], "electoral vote")
        return f"{names[tally.winner].short} won the presidency, with {_qualify_count(votes, tally)}"
    if not tally.remaining:
        return "Neither candidate won 270 electoral votes, so the House of Representatives chooses"
    return format_claim(tally, select_names(names, "short"), verb="now wins")


def _qualify_count(count: str, tally: LiveTally) -> str:
    return f"at least {count}" if tally.remaining else count


def _describe_seats(tally: LiveTally, office: str) -> str:
    prize = "the Senate" if office == "senate" else "more of the governors’ races"
    if tally.winner:
        count = format_count(tally.secured[tally.winner], "seat" if office == "senate" else "win")
        return f"{PARTY_NAMES[tally.winner].full} won {prize}, with {_qualify_count(count, tally)}"
    if office == "governor" and not tally.remaining:
        return f"The parties won {tally.secured['dem']} of the governors’ races each"
    if office == "governor":
        race_count = sum(tally.secured.values()) + tally.remaining
        return f"Democrats are now expected to win {tally.dem_total.q50:.0f} of the {race_count} governors’ races"
    return format_claim(tally, select_names(PARTY_NAMES, "full"), subject="The Senate", verb="now win")


def _build_map_unit(row: RaceRow, view: OfficeView, race_paths: Mapping[str, str]) -> dict[str, Any]:
    """Only a called race gets the darkest shade."""
    race, side = row.live, get_favourite(row.live)
    if race.winner:
        rating = "even" if race.winner == "other" else f"{race.winner}3"
        winner = view.names[race.winner].label if race.winner != "other" else "another candidate"
        details = [f"Called for {winner}", format_margin(race.dem_share) if race.counted else ""]
    else:
        rating = "even" if is_toss_up(race) else f"{side}1"
        details = [f"Not called. {view.names[side].label}: {format_chance(max(race.p_dem, race.p_rep))}", ""]
    return {
        "code": row.key,
        "name": row.name,
        "ev": row.electors,
        "p_dem": race.p_dem,
        "rating": rating,
        "details": details,
        "url": race_paths.get(row.key),
        "label": row.label,
    }
