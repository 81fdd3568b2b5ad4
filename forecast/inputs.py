"""`ForecastInputs`: all that a fit depends on."""

import datetime as dt
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from forecast.config.election import Nominee
from forecast.config.settings import FitSettings
from forecast.elections.calendar import get_election_day
from forecast.elections.contests import Ballot
from forecast.elections.geography import Geography, load_geography
from forecast.elections.nominees import Matchup, get_matchup, resolve_nominees
from forecast.elections.races import NO_RACES, RaceIndex, build_presidential_races
from forecast.indicators.bundled import load_bundled_indicators
from forecast.model.parameters import RACE_TABLE, Parameters, apply_overrides
lazy from forecast.priors.races import RaceParameters


@dataclass(frozen=True)
class ForecastInputs:
    """All that a forecast depends on, beside the bundled facts of earlier elections."""

    settings: FitSettings
    """With `as_of` filled in."""
    observations: pd.DataFrame
    """The questions that count on that day, from the ledger."""
    economy: pd.DataFrame
    parameters: Parameters
    """As fitted, before the overrides in the settings."""
    indicators: pd.DataFrame = field(default_factory=load_bundled_indicators)
    """Approval and the generic ballot, by day."""
    ballot: Ballot = field(default_factory=Ballot)
    race_parameters: RaceParameters | None = None
    """Required if the ballot has contests."""

    @property
    def as_of(self) -> dt.date:
        return self.settings.as_of or self.election_day

    @property
    def election_day(self) -> dt.date:
        return get_election_day(self.settings.cycle)

    @cached_property
    def races(self) -> RaceIndex:
        presidential = build_presidential_races() if self.settings.has_presidency else NO_RACES
        return presidential.add_contests({contest.key: contest.name for contest in self.ballot.contests})

    @property
    def nominees(self) -> tuple[Nominee, ...]:
        """The presidential nominees, past and future."""
        return (
            resolve_nominees(self.settings.cycle, self.settings.nominees)
            if self.settings.has_presidency
            else ()
        )

    @property
    def matchup(self) -> Matchup:
        return get_matchup(self.nominees, self.as_of)

    @cached_property
    def geography(self) -> Geography:
        return load_geography(self.settings.cycle)

    @cached_property
    def applied_parameters(self) -> Parameters:
        return apply_overrides(self.parameters, self.settings.parameters)

    @cached_property
    def applied_race_parameters(self) -> RaceParameters:
        assert self.race_parameters
        overrides: Any = self.settings.parameters.get(RACE_TABLE, {})
        return apply_overrides(self.race_parameters, overrides, f"parameters.{RACE_TABLE}")

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=self.settings.model_copy(update=changes))

    def select_public(self) -> Self:
        """Return these inputs without the private polls; the same object if there are none."""
        is_private = self.observations["private"]
        return replace(self, observations=self.observations[~is_private]) if is_private.any() else self
