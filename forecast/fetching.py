"""Reads everything that a forecast depends on: the ballot, polls, indicators and fitted parameters."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from forecast.analysis.poll_history import PollHistory
from forecast.averages.loading import list_feeds
from forecast.averages.sources import FetchedAverages, fetch_averages
from forecast.config.settings import Settings
from forecast.elections.ballot import build_ballot
from forecast.elections.calendar import get_election_day, resolve_as_of
from forecast.elections.nominees import resolve_nominees
from forecast.elections.results import get_electoral_votes
from forecast.indicators.economy import load_bundled_economy
from forecast.indicators.staleness import StaleSeries
from forecast.inputs import ForecastInputs
from forecast.log import logger
from forecast.model.parameters import load_parameters
from forecast.polls.diagnostics import log_ledger
from forecast.polls.feeds import save_snapshot
from forecast.polls.ledger import Ledger
from forecast.polls.loading import PollData, load_polls
from forecast.polls.selection import select_polls
from forecast.polls.sources import SourceReport
from forecast.reports.report import RunContext
lazy from forecast.elections.roster import Roster, fetch_roster
lazy from forecast.indicators.fred import fetch_economy, find_stale_economy
lazy from forecast.model.unskew.defect import describe_missing_defect_effects
lazy from forecast.priors.race_parameters import load_race_parameters
lazy from forecast.storage.history import History
lazy from forecast.storage.record import Record
lazy from forecast.storage.restore import load_economy, load_roster

ECONOMY_SOURCE = SourceReport(
    name="Real GDP per head and the GDP deflator",
    credit="US Bureau of Economic Analysis, through FRED",
    licence="Public domain",
    url="https://fred.stlouisfed.org/",
    rows=None,
)

type PollFrames = Sequence[pd.DataFrame | Mapping[str, Any]]
"""Polls in memory, as `load_polls` takes them."""


@dataclass(frozen=True)
class FetchedData:
    """The inputs of a fit, and the rest of what was read with them."""

    inputs: ForecastInputs
    ledger: Ledger
    context: RunContext
    poll_data: PollData
    averages: FetchedAverages
    roster: Roster | None
    stale_series: Sequence[StaleSeries]

    def save_snapshots(self) -> None:
        """Cache each feed's response as its last good copy. Call it only after the publish checks."""
        self.poll_data.save_snapshots()
        for source, snapshot in self.averages.snapshots:
            save_snapshot(source, snapshot)


def fetch_inputs(
    settings: Settings, frames: PollFrames, history: History | None, today: dt.date
) -> FetchedData:
    """Validate the settings, then read every source. One that fails, except for polls, uses the last record's."""
    cycle, offline = settings.cycle, settings.offline
    as_of = resolve_as_of(cycle, settings.as_of, today)
    fit_settings = settings.extract_fit_settings().model_copy(update={"as_of": as_of})
    parameters = load_parameters(cycle)
    nominees = resolve_nominees(cycle, settings.nominees) if settings.has_presidency else ()
    if settings.has_presidency:
        get_electoral_votes(cycle, settings.electoral_votes)
    last = history.load_latest(as_of) if history else None

    roster, notes = _fetch_roster(settings, history, last, as_of, today)
    ballot = build_ballot(cycle, settings.offices, as_of, settings.races, roster)
    race_parameters = load_race_parameters(cycle) if ballot.contests else None

    logger.info("Reading the polls of %d, as of %s", cycle, as_of)
    poll_data = load_polls(cycle, settings.polls, offline, frames, settings.offices)
    ledger = select_polls(poll_data, nominees, settings.preset, as_of, ballot.contests)
    log_ledger(poll_data, ledger)
    notes += [source.note for source in poll_data.sources if source.note]
    if settings.unskew in ("wdc", "ddc") and (note := describe_missing_defect_effects(cycle)):
        notes.append(note)

    economy, economy_notes, stale_series = _fetch_economy(settings, history, last, as_of, today)
    notes += economy_notes
    stored_ledger = (
        last.averages.load_table(history.read_blob) if history and last and last.averages else None
    )
    feeds = list_feeds(settings, today)
    averages = fetch_averages(cycle, as_of, poll_data, feeds, settings.polls, offline, stored_ledger)
    notes += averages.notes
    if as_of > today:
        notes.append(f"This forecast is dated {as_of}, but was made on {today}, from what was known then.")
        logger.warning("%s", notes[-1])

    indicators = averages.averages.build_indicators()
    inputs = ForecastInputs(
        fit_settings, ledger.observations, economy, parameters, indicators, ballot, race_parameters
    )
    is_disclosed = ledger.is_public | ledger.table["private"]  # Embargoed rows are not even counted.
    context = RunContext(
        today=today,
        poll_history=PollHistory.from_poll_data(poll_data, fit_settings, ballot),
        dropped_row_count=int((is_disclosed & (ledger.table["status"] != "used")).sum()),
        sources=[
            *poll_data.sources,
            *averages.sources,
            *([ECONOMY_SOURCE] if settings.has_presidency else []),
        ],
        notes=notes + (history.index.describe_errors() if history else []),
        unpolled_nominees=ledger.notes,
    )
    return FetchedData(inputs, ledger, context, poll_data, averages, roster, [*stale_series, *averages.stale])


def _fetch_roster(
    settings: Settings, history: History | None, last: Record | None, as_of: dt.date, today: dt.date
) -> tuple[Roster | None, list[str]]:
    """Return today's senators, else the last record's, else None for the bundled ones; and any notes."""
    if "senate" not in settings.offices or today > get_election_day(settings.cycle):
        return None, []
    roster, notes = None, list[str]()
    if as_of >= today:
        roster, notes = fetch_roster(settings.roster, settings.cycle, today, settings.offline)
    if not roster and history and last and settings.roster.fetch:
        roster = load_roster(history, last)
    return roster, notes


def _fetch_economy(
    settings: Settings, history: History | None, last: Record | None, as_of: dt.date, today: dt.date
) -> tuple[pd.DataFrame, list[str], list[StaleSeries]]:
    """Return the economy, any notes on it, and its stale series. A past election has the bundled one."""
    bundled = load_bundled_economy()
    if not settings.has_presidency or today > get_election_day(settings.cycle):
        return bundled, [], []
    fallbacks = [load_economy(history, last), bundled] if history and last else [bundled]
    economy, notes = fetch_economy(settings.economy, fallbacks, as_of, settings.offline)
    was_fetched = settings.economy.fetch and not settings.offline
    return economy, notes, find_stale_economy(economy, as_of) if was_fetched else []
