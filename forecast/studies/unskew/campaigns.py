"""The polls of two consecutive elections, in the form that the models take."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecast.config.polls import PollSettings, Source
from forecast.config.settings import Settings
from forecast.elections.calendar import get_election_day
from forecast.elections.nominees import resolve_nominees
from forecast.elections.results import compute_dem_shares, load_results
from forecast.elections.states import STATES
from forecast.errors import InputError
from forecast.io.archives import fetch_archive
from forecast.model.measures import combine_questions
from forecast.polls.loading import PollData, load_polls
from forecast.polls.parsing.labels import parse_place
from forecast.polls.pollsters import resolve_pollster
from forecast.polls.selection import select_polls

FIRST_CYCLE = 2012
"""The first whose previous election has a poll archive."""
WINDOW = pd.Timedelta(days=92)
"""The paper takes the last three months of each campaign."""
BATTLEGROUND_COUNT = 12
LETTER_GRADE_EDITIONS = (2016, 2020, 2023)
"""The editions of FiveThirtyEight's ratings that give letters. Each appeared before that November."""


@dataclass(frozen=True)
class CampaignPair:
    """A finished election and the next, `cycle`. The tables of polls are described in `models`."""

    cycle: int
    past: pd.DataFrame
    upcoming: pd.DataFrame
    """Also `end_date`, and the pollster's `grade` (a letter, or "")."""
    selection: str
    """A sentence that describes how the polls were selected."""
    credits: tuple[str, ...] = ()
    """The compilers of the polls."""


def list_supported_cycles() -> range:
    return range(FIRST_CYCLE, load_results()["year"].max() + 5, 4)


def select_state_polls(poll_data: PollData, settings: Settings, as_of: dt.date | None = None) -> pd.DataFrame:
    """Return the public, direct state polls used in `settings.cycle`, by default on election day."""
    day = as_of or get_election_day(settings.cycle)
    used = select_polls(
        poll_data, resolve_nominees(settings.cycle, settings.nominees), settings.preset, day
    ).observations
    direct = used[used["unit"].isin(STATES) & (used["truth_probability"] == 1) & ~used["private"]]
    direct = combine_questions(direct)[0]  # the models treat rows as independent polls
    return direct.assign(pollster=direct["pollster_group"]).rename(columns={"unit": "state"})


def build_campaign_pair(
    past: pd.DataFrame, upcoming: pd.DataFrame, cycle: int, selection: str
) -> CampaignPair:
    """Build the pair from tables with `state`, `pollster`, `end_date`, `dem`, `rep` and `sample_size`.

    As in the paper, a past poll samples the two-party vote, and an upcoming one all of the previous election's voters.
    """
    votes = load_results().query("year == @cycle - 4").set_index("unit")
    two_party = votes["dem"] + votes["rep"]

    def select_common_columns(table: pd.DataFrame) -> pd.DataFrame:
        return table[["state", "pollster", "end_date"]].assign(
            share=table["rep"] / (table["dem"] + table["rep"]),
            result=table["state"].map(votes["rep"] / two_party),
        )

    past_rows = select_common_columns(past).assign(
        respondents=np.ceil((past["sample_size"] * (past["dem"] + past["rep"]) / 100).round(6)),
        voters=past["state"].map(two_party),
        sigma=lambda table: np.sqrt(table["result"] * (1 - table["result"])),
    )
    upcoming_rows = select_common_columns(upcoming).assign(
        respondents=upcoming["sample_size"],
        voters=upcoming["state"].map(votes["total"]),
        sigma=0.5,
        grade=upcoming["grade"],
    )
    return CampaignPair(
        cycle, past_rows.reset_index(drop=True), upcoming_rows.reset_index(drop=True), selection
    )


def check_cycle(cycle: int) -> None:
    """Raise `InputError` if the election before `cycle` has no poll archive, or no result yet."""
    if cycle not in list_supported_cycles():
        listed = ", ".join(map(str, list_supported_cycles()))
        raise InputError(
            f"Unskewing needs the previous election's polls and results. --cycle must be one of {listed}."
        )


def build_cycle_settings(cycle: int, base_settings: Settings, sources: Sequence[str] = ()) -> Settings:
    """Return the settings for one election. A publisher's sources and nominees apply only to their own cycle."""
    check_cycle(cycle)
    settings = (
        base_settings.model_copy(update={"preset": "full"})
        if base_settings.cycle == cycle
        else _build_other_cycle_settings(cycle, base_settings)
    )
    if sources:
        poll_settings = settings.polls.model_copy(
            update={"sources": tuple(Source(location=s) for s in sources)}
        )
        return settings.model_copy(update={"polls": poll_settings})
    return settings


def _build_other_cycle_settings(cycle: int, base_settings: Settings) -> Settings:
    poll_settings = PollSettings(aliases=base_settings.polls.aliases, layouts=base_settings.polls.layouts)
    return Settings(
        cycle=cycle,
        offline=base_settings.offline,
        seed=base_settings.seed,
        site=base_settings.site,
        polls=poll_settings,
    )


def load_campaign_pair(settings: Settings, as_of: dt.date, states: Sequence[str] = ()) -> CampaignPair:
    """Load the polls of `settings.cycle` known on `as_of`, and the default sources' of the election before."""
    cycle, codes = settings.cycle, sorted({_parse_state(name) for name in states})
    earlier = _build_other_cycle_settings(cycle - 4, settings)
    upcoming_data, past_data = (
        load_polls(each.cycle, each.polls, each.offline) for each in (settings, earlier)
    )
    upcoming = select_state_polls(upcoming_data, settings, as_of)
    past = select_state_polls(past_data, earlier)
    grades = load_letter_grades(cycle, settings.offline)
    graded = upcoming.assign(grade=[grades.get(name, "") for name in upcoming["pollster"]])
    credits = {
        source.credit or source.name
        for source in (*past_data.sources, *upcoming_data.sources)
        if not source.private
    }
    return replace(select_campaign_pair(past, graded, cycle, as_of, codes), credits=tuple(sorted(credits)))


def _parse_state(name: str) -> str:
    if parse_place(name) not in STATES:
        raise InputError(f"--state '{name}' is not a state. Give a name or a postal code, such as WI.")
    return parse_place(name)


def select_campaign_pair(
    past: pd.DataFrame, upcoming: pd.DataFrame, cycle: int, as_of: dt.date, states: Sequence[str] = ()
) -> CampaignPair:
    """Apply the paper's filters: three months of polls of close states, by pollsters active in both cycles."""
    selected_states = list(states) or find_closest_states(cycle - 4)

    def select_recent(table: pd.DataFrame, day: dt.date) -> pd.DataFrame:
        return table[table["state"].isin(selected_states) & (table["end_date"] >= pd.Timestamp(day) - WINDOW)]

    past = select_recent(past, get_election_day(cycle - 4))
    upcoming = select_recent(upcoming, as_of)
    common_pollsters = set(past["pollster"]) & set(upcoming["pollster"])
    if not common_pollsters:
        raise InputError(
            f"No pollster has polled {', '.join(selected_states)} both in the three months to {as_of} ({len(upcoming)} "
            f"polls) and in the last three of {cycle - 4} ({len(past)}). Give other --polls, --state or --as-of."
        )
    scope = (
        ", ".join(selected_states) if states else f"the {BATTLEGROUND_COUNT} closest states of {cycle - 4}"
    )
    selection = (
        f"Polls of {scope}, from the last three months of {cycle - 4} and the three months to {as_of}, "
        "by pollsters active in both."
    )
    return build_campaign_pair(
        past[past["pollster"].isin(common_pollsters)],
        upcoming[upcoming["pollster"].isin(common_pollsters)],
        cycle,
        selection,
    )


def find_closest_states(year: int) -> list[str]:
    """Return the states with the smallest margins in `year`."""
    shares = compute_dem_shares(load_results()).T[year].loc[list(STATES)]
    return sorted((shares - 0.5).abs().nsmallest(BATTLEGROUND_COUNT).index)


def load_letter_grades(cycle: int, offline: bool) -> dict[str, str]:
    """Load each pollster's grade from the last ratings before `cycle`. There are none before 2016."""
    editions = [year for year in LETTER_GRADE_EDITIONS if year <= cycle]
    if not editions:
        return {}
    rated = pd.read_csv(fetch_archive(f"polls/538_pollster_ratings_{editions[-1]}.csv", offline))
    # Where several entries resolve to one name, the first listed (the best ranked) is used.
    rated = rated.dropna(subset="538 Grade").iloc[::-1]
    return dict(zip(rated["Pollster"].map(resolve_pollster), rated["538 Grade"].str[0], strict=True))
