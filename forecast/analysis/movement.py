"""Why the forecast moved: the earlier inputs become today's one cause at a time, with a refit after each.

The refits use public polls only. Whatever private polls add is one further cause.
"""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from forecast.analysis.causes import Cause
from forecast.analysis.influence import PollEffect, compute_share_effects, find_largest_poll_effect
from forecast.analysis.poll_changes import has_key, list_changed_polls
from forecast.analysis.stages import iterate_stages, select_comparable_polls
from forecast.arrays import Floats
from forecast.config.races import CONTEST_OFFICES
from forecast.core import ForecastFit, compute_forecast, refit_prior
from forecast.elections.nominees import Matchup
from forecast.inputs import ForecastInputs
from forecast.simulation.summaries import ForecastSummary

NAMED_POLL_COUNT = 8

LISTED_POLL_COUNT = 50
"""Of revised polls, and of removed ones."""

OFFICES = ("president", *CONTEST_OFFICES)


@dataclass(frozen=True)
class HeadlineValues:
    """The figures that a record stores to measure movement from. Those of an office not in the run are None."""

    p_dem: float | None = None
    dem_ev: float | None = None
    dem_share: float | None = None
    p_senate: float | None = None
    senate_seats: float | None = None
    p_governor: float | None = None
    governor_seats: float | None = None

    @classmethod
    def from_summary(cls, summary: ForecastSummary) -> HeadlineValues:
        values = {}
        if summary.races.units:
            values = {
                "p_dem": summary.p_dem,
                "dem_ev": summary.dem_ev["mean"],
                "dem_share": summary.dem_share["mean"],
            }
        for office, seats in summary.offices.items():
            values |= {f"p_{office}": seats.p_dem, f"{office}_seats": seats.dem_seats["mean"]}
        return cls(**values)

    @classmethod
    def from_fit(cls, fit: ForecastFit, kalman: bool = False) -> HeadlineValues:
        return cls.from_summary(fit.kalman_summary if kalman else fit.summary)

    def to_array(self) -> Floats:
        """Return a row per office with the fields of `Change`, and NaN for an office not in the run."""
        president = [self.p_dem, self.dem_ev, self.dem_share, 0]
        return np.array(
            [
                president,
                [self.p_senate, 0, 0, self.senate_seats],
                [self.p_governor, 0, 0, self.governor_seats],
            ],
            float,
        )


@dataclass(frozen=True)
class Change:
    """A change in an office's or a place's Democratic probability, and in its mean figures."""

    p_dem: float
    dem_ev: float
    dem_share: float
    dem_seats: float


@dataclass(frozen=True)
class PreviousForecast:
    """The forecast to compare with. Without stored figures, it is a refit of `inputs`."""

    inputs: ForecastInputs
    published: HeadlineValues | None = None
    kalman: HeadlineValues | None = None
    """The same as `published` unless Stan ran."""
    reconstructed: bool = True
    public: HeadlineValues | None = None
    """The same as `kalman` unless private polls counted."""


@dataclass(frozen=True)
class Movement:
    """The change in every office and place. `steps`, `total` and `polls` describe `target`."""

    fit: ForecastFit
    since: dt.date
    reconstructed: bool
    previous_matchup: Matchup
    changes: dict[Cause, Floats]
    """A row for each of `OFFICES` and then each place, with the fields of `Change`."""
    changed_polls: Mapping[str, list[dict[Any, Any]]]
    """The first question of each `new`, `revised` and `removed` public poll."""
    share_effects: Mapping[str, Floats]
    """By target, the effect of each new poll on its share."""
    target: str

    def select_target(self, target: str) -> Movement:
        """Return the movement of an office, or of a place by its key."""
        return replace(self, target=target)

    @property
    def steps(self) -> dict[Cause, Change]:
        row = (*OFFICES, *self.fit.inputs.races.places).index(self.target)
        return {cause: Change(*values[row].tolist()) for cause, values in self.changes.items()}

    @property
    def total(self) -> Change:
        return Change(*np.sum([list(vars(step).values()) for step in self.steps.values()], axis=0).tolist())

    @property
    def polls(self) -> list[dict[Any, Any]]:
        """The most influential new polls with their `effect`, then the first revised and removed ones."""
        effects, changed = self.share_effects[self.target], self.changed_polls
        named = np.argsort(-np.abs(effects), kind="stable")[:NAMED_POLL_COUNT]
        return [changed["new"][index] | {"change": "new", "effect": effects[index]} for index in named] + [
            poll | {"change": change, "effect": None}
            for change in ("revised", "removed")
            for poll in changed[change][:LISTED_POLL_COUNT]
        ]

    @cached_property
    def largest_poll_effect(self) -> PollEffect | None:
        """Among the new polls, private ones included."""
        polls = self.fit.raw_model.polls
        is_new = has_key(polls, [poll["key"] for poll in self.changed_polls["new"]])
        is_new = is_new | (polls["private"] & (polls["published"] > pd.Timestamp(self.since))).to_numpy()
        effects = [find_largest_poll_effect(self.fit, is_new)]
        # No record lists private polls, so any may be new. Its effect counts up to the change in all of theirs.
        if private := find_largest_poll_effect(self.fit, polls["private"].to_numpy(bool)):
            step = self.select_target(private.office).steps["private_polls"].p_dem
            effects.append(replace(private, p_dem=min(private.p_dem, step, key=abs)))
        return max(filter(None, effects), key=lambda effect: abs(effect.p_dem), default=None)


def explain_movement(previous: PreviousForecast, fit: ForecastFit, target: str | None = None) -> Movement:
    """Split the change since `previous` by cause. The default `target` is the run's first office."""
    now, then = fit.public, previous.inputs.select_public()
    old_polls = select_comparable_polls(then, now.inputs)
    changes: dict[Cause, Floats] = {}
    stage: ForecastFit | None = None
    stage_values: Floats = np.empty(0)
    for cause, inputs in iterate_stages(then, now.inputs, old_polls):
        if stage and inputs is stage.inputs:
            changes[cause] = 0 * stage_values
            continue
        stage = (
            refit_prior(stage, inputs) if stage and cause in ("time", "prior") else compute_forecast(inputs)
        )
        values = _tabulate_summary(stage.summary)
        if cause == "model":
            public = stage_values = _insert_stored(values, previous.public or previous.kalman)
        changes[cause], stage_values = values - stage_values, values

    kalman = _insert_stored(public, previous.kalman)
    if not previous.kalman and then is not previous.inputs:
        kalman = _tabulate_summary(compute_forecast(previous.inputs.with_settings(engine="kalman")).summary)
    public_now = _tabulate_summary(now.kalman_summary)
    kalman_now = _tabulate_summary(fit.kalman_summary)
    changes["new_polls"] = public_now - stage_values
    if (private := (kalman_now - public_now) - (kalman - public)).any():
        changes["private_polls"] = private
    changes["engine"] = (_tabulate_summary(fit.summary) - kalman_now) - (
        _insert_stored(kalman, previous.published) - kalman
    )

    effects = compute_share_effects(now, np.flatnonzero(~has_key(now.raw_model.polls, old_polls["key"])))
    changed_polls = list_changed_polls(old_polls, now.inputs.observations)
    target = target or fit.inputs.settings.offices[0]
    return Movement(
        fit, then.as_of, previous.reconstructed, then.matchup, changes, changed_polls, effects, target
    )


def _tabulate_summary(summary: ForecastSummary) -> Floats:
    zeros = np.zeros_like(summary.place_share)
    places = np.column_stack([summary.place_p_dem, zeros, summary.place_share, zeros])
    return np.vstack([np.nan_to_num(HeadlineValues.from_summary(summary).to_array()), places])


def _insert_stored(values: Floats, stored: HeadlineValues | None) -> Floats:
    """Return `values` with the stored figures of each office that both forecasts have."""
    offices, result = (stored or HeadlineValues()).to_array(), values.copy()
    is_shared = ~np.isnan(offices[:, 0]) & values[: len(OFFICES)].any(axis=1)
    result[: len(OFFICES)][is_shared] = offices[is_shared]
    return result
