"""The presidential polls of past elections, as calibration and backtests read them."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from forecast.config.polls import PollSettings
from forecast.config.settings import FitSettings
from forecast.elections.nominees import resolve_nominees
from forecast.indicators.economy import load_bundled_economy
from forecast.inputs import ForecastInputs
from forecast.model.parameters import Parameters
from forecast.polls.loading import PollData, load_polls
from forecast.polls.selection import select_polls

FIRST_ARCHIVED_CYCLE = 2000
RATED_POLLS = "archive:polls/538_raw_polls_1998_2022.csv"
ARCHIVE_SOURCES = frozendict(
    {
        2000: (RATED_POLLS,),
        2004: (RATED_POLLS,),
        2016: ("archive:polls/2016_538_president_general_polls.csv",),  # has publication dates
    }
)
"""Other cycles use their default sources."""


@dataclass(frozen=True)
class PollArchive:
    """One election's polls, read once and selected for any day."""

    cycle: int
    poll_data: PollData

    @classmethod
    def from_cycle(
        cls,
        cycle: int,
        offline: bool,
        settings: PollSettings | None = None,
        frames: Sequence[pd.DataFrame] = (),
    ) -> PollArchive:
        """Read `frames` and the sources in `settings`, or the cycle's archive if there are neither."""
        settings = settings or PollSettings()
        if settings.sources is None and not frames and cycle in ARCHIVE_SOURCES:
            settings = PollSettings.model_validate(dict(settings) | {"sources": ARCHIVE_SOURCES[cycle]})
        return cls(cycle, load_polls(cycle, settings, offline, frames))

    def build_inputs(
        self, as_of: dt.date, parameters: Parameters, settings: FitSettings | None = None
    ) -> ForecastInputs:
        """Return the inputs that a run with `settings` would have had on `as_of`."""
        settings = (settings or FitSettings(cycle=self.cycle)).model_copy(update={"as_of": as_of})
        nominees = resolve_nominees(self.cycle, settings.nominees)
        ledger = select_polls(self.poll_data, nominees, settings.preset, as_of)
        return ForecastInputs(settings, ledger.observations, load_bundled_economy(), parameters)
