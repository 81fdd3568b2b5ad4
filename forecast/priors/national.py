"""The national prior on any day of a presidential cycle."""

import datetime as dt
import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from forecast.config.election import PriorModel
from forecast.elections.calendar import get_election_day
from forecast.elections.nominees import Matchup
from forecast.indicators.economy import HISTORY_QUARTERS, get_last_public_quarter, project_economy
from forecast.priors.ensemble import (
    EnsembleParameters,
    Member,
    MemberCoefficients,
    blend_member_shares,
    compute_member_weights,
    predict_from_recent_results,
    predict_member_shares,
)
from forecast.priors.fair import FairEquation, FairPrediction, load_fair_table
from forecast.priors.incumbency import load_incumbency


@dataclass(frozen=True)
class Fundamentals:
    """The national prior and its inputs. `share` and `sd` run from 0 to 1."""

    share: float
    sd: float
    model: PriorModel
    members: tuple[Member, ...]
    net_approval: float | None
    """In points; None if unknown or unused."""
    bounded: bool
    """Whether growth or inflation was clipped."""
    growth: float
    """Fair's G."""
    inflation: float
    """Fair's P."""
    good_quarters: float
    """Fair's Z."""
    last_quarter: str
    projected_quarters: int
    coefficients: dict[str, float]
    """Of Fair's equation."""
    overridden: bool = False
    """Whether `[prior] national_share` replaced the model's share."""


class ApprovalSeries:
    """Net approval by day, for fast repeated lookups."""

    def __init__(self, indicators: pd.DataFrame) -> None:
        days = indicators.index.to_numpy("datetime64[D]")
        order = np.argsort(days, kind="stable")
        self._days, self._values = days[order], indicators["net_approval"].to_numpy(float)[order]

    def get_value(self, day: dt.date) -> float | None:
        """Return the last value on or before `day`, in points, or None if it is missing."""
        row_count = self._days.searchsorted(np.datetime64(day), side="right")
        value = float(self._values[row_count - 1]) if row_count else math.nan
        return None if math.isnan(value) else value


@cache
def _load_cycle_constants(cycle: int) -> tuple[FairEquation, float]:
    """Return Fair's equation for `cycle`, and the share that recent results predict."""
    fair_table = load_fair_table()
    return FairEquation.from_cycle(cycle, load_incumbency(cycle, fair_table)), predict_from_recent_results(
        cycle, fair_table
    )


class NationalPredictor:
    """Predicts one cycle's national share from what was public on a day. It caches by economic quarter."""

    def __init__(
        self,
        cycle: int,
        economy: pd.DataFrame,
        indicators: pd.DataFrame,
        history_quarters: int = HISTORY_QUARTERS,
    ) -> None:
        self._equation, self._recent_results_share = _load_cycle_constants(cycle)
        self.incumbency, self.approval = self._equation.incumbency, ApprovalSeries(indicators)
        self._cycle, self._election_day = cycle, get_election_day(cycle)
        self._economy, self._history_quarters = economy, history_quarters
        self._fair_by_quarter: dict[pd.Period, FairPrediction] = {}

    def predict_fair(self, day: dt.date, matchup: Matchup, equation_sd: float) -> Fundamentals:
        """Return Fair's equation alone. Its variance adds the projection's and the clipped share's square."""
        fair = self._evaluate_equation(day)
        share = fair.get_share(self.incumbency.is_president_named(matchup))
        sd = math.sqrt(equation_sd**2 + fair.projection_variance + fair.clipped_share**2)
        members = (Member("fair", share, sd, 1.0),)
        return Fundamentals(share, sd, "fair", members, None, **fair.summary)

    def predict_ensemble(
        self, day: dt.date, matchup: Matchup, parameters: EnsembleParameters
    ) -> Fundamentals:
        """Return the blend. Its sd is its earlier error at this horizon, widened if the economy is clipped."""
        days_out, fair = (self._election_day - day).days, self._evaluate_equation(day)
        shares = self.predict_members(day, matchup, parameters)
        weights = compute_member_weights(days_out)
        members = tuple(
            Member(name, share, parameters.get_sd(name, days_out), weights[name])
            for name, share in shares.items()
        )
        share = blend_member_shares(shares, days_out)
        sd = math.hypot(parameters.get_sd("blend", days_out), weights["fair"] * fair.clipped_share)
        return Fundamentals(share, sd, "ensemble", members, self.approval.get_value(day), **fair.summary)

    def predict_members(
        self, day: dt.date, matchup: Matchup, coefficients: MemberCoefficients
    ) -> dict[str, float]:
        """Return the share that each member of the ensemble predicts, by name."""
        running_probability = self.incumbency.get_running_probability(matchup)
        return predict_member_shares(
            coefficients,
            (self._election_day - day).days,
            fair_share=self._evaluate_equation(day).get_share(running_probability),
            recent_results_share=self._recent_results_share,
            net_approval=self.approval.get_value(day),
            party_sign=self.incumbency.party_sign,
            running_probability=running_probability,
        )

    def _evaluate_equation(self, day: dt.date) -> FairPrediction:
        quarter = get_last_public_quarter(day)
        if quarter not in self._fair_by_quarter:
            projection = project_economy(self._economy, self._cycle, day, self._history_quarters)
            self._fair_by_quarter[quarter] = self._equation.predict_share(projection)
        return self._fair_by_quarter[quarter]
