"""The ensemble national prior: Fair's equation, approval and recent results, shrunk toward an even vote.

All shares are Democratic shares of the two-party vote, from 0 to 1.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from forecast.priors.fitted import FittedValues

TERM_DAYS = 1461
RECENT_LEAD_WEIGHT = 0.5
"""The fraction of the last two elections' mean lead that is expected to persist."""

ShareSd = Annotated[float, Field(ge=0.001, le=0.25)]
ShareEffect = Annotated[float, Field(ge=-0.1, le=0.1)]
ApprovalSlope = Annotated[float, Field(ge=0, le=0.003)]
"""With these bounds, the approval member's share stays from 0 to 1."""


@dataclass(frozen=True)
class Member:
    """One predictor of the national share."""

    name: str
    share: float
    sd: float
    """The root mean square error of this member at the same horizon in earlier elections."""
    weight: float


class MemberCoefficients(FittedValues):
    """The fitted parts of the members. Each tuple has one value per entry of `days_out`."""

    days_out: tuple[int, ...]
    """The horizons, ascending. Values between them are interpolated linearly."""
    fair_bias: ShareEffect
    """The expected error of Fair's equation, in share."""
    party_effect: tuple[ShareEffect, ...]
    """The share above one half for the president's party, at zero net approval and with an open seat."""
    approval_slope: tuple[ApprovalSlope, ...]
    """That party's gain in share per point of net approval."""
    running_effect: tuple[ShareEffect, ...]
    """That party's gain in share if the president is running."""

    @model_validator(mode="after")
    def _validate_horizons(self) -> Self:
        if not self.days_out or any(first >= second for first, second in pairwise(self.days_out)):
            raise ValueError("days_out must be an ascending list")
        for name, values in self:
            if isinstance(values, tuple) and len(values) != len(self.days_out):
                raise ValueError(f"{name} needs {len(self.days_out)} values, one for each of days_out")
        return self

    def interpolate_horizon(self, values: tuple[float, ...], days_out: int) -> float:
        earlier, later, fraction = _locate_horizon(self.days_out, days_out)
        return values[earlier] + fraction * (values[later] - values[earlier])


class EnsembleParameters(MemberCoefficients):
    """The coefficients, and the out-of-sample error of the blend and of each member by horizon, in share."""

    blend_sd: tuple[ShareSd, ...]
    fair_sd: tuple[ShareSd, ...]
    approval_sd: tuple[ShareSd, ...]
    recent_results_sd: tuple[ShareSd, ...]
    even_sd: tuple[ShareSd, ...]

    def get_sd(self, name: str, days_out: int) -> float:
        """Return the error of the member `name`, or of `blend`."""
        return self.interpolate_horizon(getattr(self, f"{name}_sd"), days_out)


@lru_cache(maxsize=1)
def _locate_horizon(horizons: tuple[int, ...], days_out: int) -> tuple[int, int, float]:
    """Return the indices of the horizons on either side of `days_out`, and the fraction of the way between them."""
    index, fraction = divmod(float(np.interp(days_out, horizons, range(len(horizons)))), 1)
    return int(index), min(int(index) + 1, len(horizons) - 1), fraction


def predict_from_recent_results(cycle: int, fair_table: pd.DataFrame) -> float:
    """Return one half plus `RECENT_LEAD_WEIGHT` of the mean lead in the two elections before `cycle`."""
    lead = fair_table.loc[[cycle - 8, cycle - 4], "VP"].mean() / 100 - 0.5
    return float(0.5 + RECENT_LEAD_WEIGHT * lead)


def predict_member_shares(
    coefficients: MemberCoefficients,
    days_out: int,
    *,
    fair_share: float,
    recent_results_share: float,
    net_approval: float | None,
    party_sign: int,
    running_probability: float,
) -> dict[str, float]:
    """Return each member's share by name. An unknown `net_approval` counts as zero."""
    party_lead = (
        coefficients.interpolate_horizon(coefficients.party_effect, days_out)
        + coefficients.interpolate_horizon(coefficients.approval_slope, days_out) * (net_approval or 0)
        + coefficients.interpolate_horizon(coefficients.running_effect, days_out) * running_probability
    )
    return {
        "fair": fair_share - coefficients.fair_bias,
        "approval": 0.5 + party_sign * party_lead,
        "recent_results": recent_results_share,
        "even": 0.5,
    }


def compute_member_weights(days_out: int) -> dict[str, float]:
    """Return the weights by name. The three predictors share the elapsed fraction of the term equally.

    Voters judge a whole term, so the part that has not happened yet is expected to favour neither party.
    Nothing here is fitted: there are too few elections to estimate weights.
    """
    remaining = min(days_out / TERM_DAYS, 1)
    return dict.fromkeys(("fair", "approval", "recent_results"), (1 - remaining) / 3) | {"even": remaining}


def blend_member_shares(shares: dict[str, float], days_out: int) -> float:
    return sum(weight * shares[name] for name, weight in compute_member_weights(days_out).items())
