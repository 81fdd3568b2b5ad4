"""Ray Fair's equation for the Democratic share of the national two-party vote, in percent.

VP = a + b1 G I + b2 P I + b3 Z I + b4 DPER + b5 DUR + b6 I + b7 WAR
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from forecast.arrays import Floats
from forecast.indicators.economy import EconomicProjection
from forecast.priors.incumbency import Incumbency
from forecast.resources import get_resource_directory

FAIR_TERMS = ("constant", "G*I", "P*I", "Z*I", "DPER", "DUR", "I", "WAR")
FIRST_MODERN_ELECTION = 1952
"""Growth and inflation are clipped to their range at the elections from this one on."""
CLIPPING_TOLERANCE = 1e-9


@cache
def load_fair_table() -> pd.DataFrame:
    """Return Fair's variables for each election from 1916, indexed by year."""
    return pd.read_csv(get_resource_directory("data") / "fair.csv", index_col="year")


def build_fair_regressors(elections: pd.DataFrame) -> Floats:
    """Return the design matrix: (elections, `FAIR_TERMS`)."""
    economy = elections[["G", "P", "Z"]].to_numpy() * elections[["I"]].to_numpy()
    return np.column_stack([np.ones(len(elections)), economy, elections[["DPER", "DUR", "I", "WAR"]]])


def fit_fair_coefficients(before: int) -> Floats:
    """Fit the equation by least squares on the elections before the year `before`."""
    elections = load_fair_table().loc[: before - 1]
    return np.linalg.lstsq(build_fair_regressors(elections), elections["VP"].to_numpy())[0]


@dataclass(frozen=True)
class FairPrediction:
    """The equation's prediction for one economic projection. Shares run from 0 to 1."""

    open_seat_share: float
    """The mean prediction if the president is not running."""
    running_effect: float
    """The change in the Democratic share if the president is running."""
    projection_variance: float
    """The variance of the prediction over the projected quarters."""
    clipped_share: float
    """The part of the prediction that clipping growth and inflation removed."""
    summary: frozendict[str, Any]
    """The mean inputs and the coefficients, by their names in `Fundamentals`."""

    def get_share(self, running_probability: float) -> float:
        return self.open_seat_share + running_probability * self.running_effect


@dataclass(frozen=True)
class FairEquation:
    """The equation for one cycle, fitted on earlier elections."""

    incumbency: Incumbency
    coefficients: frozendict[str, float]
    growth_range: tuple[float, float]
    max_inflation: float

    @classmethod
    def from_cycle(cls, cycle: int, incumbency: Incumbency) -> FairEquation:
        modern = load_fair_table().loc[FIRST_MODERN_ELECTION : cycle - 1]
        coefficients = frozendict(zip(FAIR_TERMS, fit_fair_coefficients(cycle).tolist(), strict=True))
        return cls(incumbency, coefficients, (modern["G"].min(), modern["G"].max()), modern["P"].max())

    def predict_share(self, projection: EconomicProjection) -> FairPrediction:
        """Evaluate the equation on each projected economy, without extrapolating beyond the modern range."""
        growth, inflation, good_quarters = projection.growth, projection.inflation, projection.good_quarters
        shares = self._compute_shares(
            growth.clip(*self.growth_range), inflation.clip(max=self.max_inflation), good_quarters
        )
        clipped_share = float(np.median(self._compute_shares(growth, inflation, good_quarters) - shares))
        return FairPrediction(
            open_seat_share=float(shares.mean()),
            running_effect=self.coefficients["DPER"] * self.incumbency.party_sign / 100,
            projection_variance=float(shares.var()),
            clipped_share=clipped_share,
            summary=frozendict(
                bounded=abs(clipped_share) > CLIPPING_TOLERANCE,
                growth=float(growth.mean()),
                inflation=float(inflation.mean()),
                good_quarters=float(good_quarters.mean()),
                last_quarter=projection.last_quarter,
                projected_quarters=projection.projected_quarters,
                coefficients=dict(self.coefficients),
            ),
        )

    def _compute_shares(self, growth: Floats, inflation: Floats, good_quarters: Floats) -> Floats:
        slopes, incumbency = self.coefficients, self.incumbency
        economy = slopes["G*I"] * growth + slopes["P*I"] * inflation + slopes["Z*I"] * good_quarters
        constant = slopes["constant"] + slopes["DUR"] * incumbency.duration
        return (constant + incumbency.party_sign * (slopes["I"] + economy)) / 100
