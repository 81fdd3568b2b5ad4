"""Estimates the fractions of one election's polling errors that recur in the next."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from forecast.arrays import Floats
from forecast.calibration.defaults import DEFAULT_CAMPAIGN
from forecast.calibration.polling_errors import PollingError
from forecast.calibration.scales import SlopeEvidence
from forecast.model.parameters import Carryover
from forecast.priors.covariance import Scales

FRACTION_PRIOR_SD = 0.5
"""The prior sd of each fraction, whose prior mean is zero."""


def estimate_carryover(elections: Sequence[PollingError], bias: Scales) -> Carryover:
    """Return the last election's errors and the fractions that recurred. `elections` is in order of year."""
    if not elections:
        return Carryover()
    national_evidence, unit_evidence, pollster_evidence = [], [], []
    for earlier, later in pairwise(elections):
        national, by_unit = _decompose_bias(earlier, bias)
        national_evidence.append(later.errors.regress_on(np.full_like(by_unit, national), bias))
        unit_evidence.append(later.errors.regress_on(by_unit, bias))
        pollster_evidence.append(_regress_pollster_errors(later.pollster_errors, earlier.pollster_errors))
    latest = elections[-1]
    national, by_unit = _decompose_bias(latest, bias)
    return Carryover(
        national=national,
        national_fraction=_estimate_fraction(national_evidence),
        units=dict(zip(latest.geography.races.free_units, by_unit, strict=True)),
        fraction=_estimate_fraction(unit_evidence),
        pollsters=latest.pollster_errors["mean"].to_dict(),
        pollster_fraction=_estimate_fraction(pollster_evidence),
    )


def _decompose_bias(election: PollingError, scales: Scales) -> tuple[float, Floats]:
    """Return the national bias, and each free unit's net of it."""
    bias = election.estimate_bias(scales)
    national = float(election.geography.national_weights @ bias)
    return national, bias - national


def _regress_pollster_errors(later: pd.DataFrame, earlier: pd.DataFrame) -> SlopeEvidence:
    """Regress the `later` errors on the `earlier` ones, weighting each pollster by its reliability."""
    predictor = earlier["mean"].reindex(later.index, fill_value=0) / DEFAULT_CAMPAIGN.house_sd
    return SlopeEvidence(
        float(predictor @ later["mean"] / DEFAULT_CAMPAIGN.house_sd),
        float(predictor**2 @ later["reliability"]),
    )


def _estimate_fraction(evidence: Sequence[SlopeEvidence]) -> float:
    """Return the pooled slope, clipped to the range 0 to 1."""
    precision = FRACTION_PRIOR_SD**-2 + sum(election.precision for election in evidence)
    return float(np.clip(sum(election.weighted_slope for election in evidence) / precision, 0, 1))
