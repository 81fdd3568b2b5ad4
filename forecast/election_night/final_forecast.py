"""The distribution behind a site's forecast. Every site has it, so that results can update it without a fit."""

import datetime as dt
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from forecast.config.settings import MODEL_SETTING_NAMES, FitSettings
from forecast.elections.contests import Ballot
from forecast.elections.geography import Geography
from forecast.elections.races import NO_RACES, build_presidential_races
from forecast.elections.results import load_results_before
from forecast.reports.schema import Day, Document, RunDay
from forecast.simulation.draws import Simulator
from forecast.storage.record import StoredPosterior
lazy from forecast.reports.report import ForecastReport
lazy from forecast.storage.capture import encode_posterior

FINAL_FORECAST_PATH = "assets/posterior.json"


class FinalForecast(Document):
    """The file at `FINAL_FORECAST_PATH`."""

    cycle: int
    as_of: dt.date
    settings: dict[str, Any]
    """The model settings, as JSON."""
    electors: list[int]
    """By unit; empty in a midterm."""
    ballot: Ballot
    posterior: StoredPosterior
    day: Annotated[Day | RunDay, Field(union_mode="left_to_right")]
    """Its entry in history.json."""

    @classmethod
    def from_report(cls, report: ForecastReport) -> Self:
        fit, inputs = report.fit, report.fit.inputs
        return cls(
            cycle=inputs.settings.cycle,
            as_of=inputs.as_of,
            settings=inputs.settings.model_dump(mode="json", include=set(MODEL_SETTING_NAMES)),
            electors=fit.simulator.electors.tolist(),
            ballot=inputs.ballot,
            posterior=encode_posterior(fit),
            day=report.history.days[-1],
        )

    def build_simulator(self) -> Simulator:
        """Return the simulator that made the published draws."""
        races = build_presidential_races() if self.electors else NO_RACES
        return Simulator(
            races.add_contests({contest.key: contest.name for contest in self.ballot.contests}),
            Geography.from_latest(load_results_before(self.cycle)),
            np.array(self.electors, dtype=np.int64),
            self.settings["seed"],
            self.settings["simulations"],
            self.posterior.tail_df,
        )

    def matches_settings(self, settings: FitSettings) -> bool:
        """Return whether it has the cycle, date and model settings that were set explicitly in `settings`."""
        own = self.settings | {"cycle": self.cycle, "as_of": str(self.as_of)}
        given = settings.model_dump(mode="json", include=settings.model_fields_set & own.keys())
        return given.items() <= own.items()
