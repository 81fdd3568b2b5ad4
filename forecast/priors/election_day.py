"""The prior for election day: the national prior distributed over the presidential units."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field
from scipy.special import expit, logit

from forecast.arrays import Floats
from forecast.config.election import Nominee, PriorSettings, UnitPrior
from forecast.elections.geography import Geography
from forecast.elections.nominees import Matchup, get_matchup
from forecast.elections.states import NATION
from forecast.errors import InputError
from forecast.priors.covariance import CovarianceComponents, Scales, require_own_scale
from forecast.priors.ensemble import EnsembleParameters, ShareSd
from forecast.priors.fitted import FittedValues
from forecast.priors.leans import LeanModel, predict_leans
from forecast.priors.national import Fundamentals, NationalPredictor

LINZER_NATIONAL_SD = 0.162**0.5
"""In logits: the square root of the covariance between any two states in the `linzer` preset."""
SHIFT_TOLERANCE = 1e-12
MAX_SHIFT_STEP = 1.0
"""In logits; it keeps Newton's method from overshooting."""


class PriorParameters(FittedValues):
    """The fitted values that the prior uses."""

    fair_sd: ShareSd
    """The error of Fair's equation given the economy, in share."""
    ensemble: EnsembleParameters
    leans: LeanModel
    lean_error: Annotated[Scales, AfterValidator(require_own_scale)]
    """When a nominee of the previous election runs again."""
    open_lean_error: Annotated[Scales, AfterValidator(require_own_scale)]
    """When none does."""
    lean_size_exponent: float = Field(ge=-1, le=1)
    """A unit's lean error is proportional to its votes to the power of minus this."""


@dataclass(frozen=True)
class Prior:
    """A multivariate normal over the logit shares of the presidential free units."""

    fundamentals: Fundamentals
    mean: Floats
    cov: Floats
    national_sd: float
    """The part of `cov` that all units share, in logits."""


class PriorBuilder:
    """Builds the prior for any day of a presidential cycle, caching the parts that rarely change."""

    def __init__(
        self,
        cycle: int,
        prior_settings: PriorSettings,
        preset: str,
        nominees: Sequence[Nominee],
        economy: pd.DataFrame,
        indicators: pd.DataFrame,
        parameters: PriorParameters,
        geography: Geography,
    ) -> None:
        _validate_unit_priors(prior_settings.units, preset, geography)
        self._cycle, self._settings, self._preset, self._nominees = cycle, prior_settings, preset, nominees
        self._parameters, self._geography = parameters, geography
        self._national = NationalPredictor(cycle, economy, indicators)
        self._components = CovarianceComponents.from_geography(geography, parameters.lean_size_exponent)
        self._leans_by_matchup: dict[Matchup, tuple[Floats, Floats]] = {}

    def build_prior(self, day: dt.date) -> Prior:
        """Return the prior from what was public on `day`."""
        matchup = get_matchup(self._nominees, day)
        fundamentals = self._predict_national(day, matchup)
        leans, lean_cov = self._get_lean_moments(matchup)
        mean, share_per_logit = _shift_to_share(leans, self._geography.weights[-1], fundamentals.share)
        if self._preset == "linzer" and not self._settings.national_sd:
            fundamentals = replace(fundamentals, sd=LINZER_NATIONAL_SD * share_per_logit)
        national_sd = fundamentals.sd / share_per_logit
        mean, cov = _apply_unit_priors(mean, lean_cov + national_sd**2, self._settings.units, self._geography)
        return Prior(fundamentals, mean, cov, national_sd)

    def _predict_national(self, day: dt.date, matchup: Matchup) -> Fundamentals:
        settings = self._settings
        if settings.resolve_model(self._preset) == "fair":
            national = self._national.predict_fair(day, matchup, self._parameters.fair_sd)
        else:
            national = self._national.predict_ensemble(day, matchup, self._parameters.ensemble)
        if settings.national_share:
            national = replace(national, share=settings.national_share, overridden=True, bounded=False)
        return replace(national, sd=settings.national_sd) if settings.national_sd else national

    def _get_lean_moments(self, matchup: Matchup) -> tuple[Floats, Floats]:
        """Return the expected leans and their covariance, which has no national part."""
        if matchup not in self._leans_by_matchup:
            parameters, units = self._parameters, self._geography.races.free_units
            is_open_race = self._national.incumbency.is_open_race(matchup)
            scales = parameters.open_lean_error if is_open_race else parameters.lean_error
            self._leans_by_matchup[matchup] = (
                predict_leans(self._cycle, matchup, parameters.leans, units),
                self._components.compute_cov(scales.model_copy(update={"national": 0})),
            )
        return self._leans_by_matchup[matchup]


def _shift_to_share(logits: Floats, weights: Floats, target_share: float) -> tuple[Floats, float]:
    """Add to all `logits` the constant that gives a weighted mean share of `target_share`.

    Return the shifted logits and the derivative of the mean share with respect to the constant.
    """
    logits = logits + logit(target_share) - weights @ logits
    while True:
        shares = expit(logits)
        slope = float(weights @ (shares * (1 - shares)))
        step = (target_share - float(weights @ shares)) / slope
        if not abs(step) > SHIFT_TOLERANCE:
            return logits, slope
        logits = logits + min(max(step, -MAX_SHIFT_STEP), MAX_SHIFT_STEP)


def _validate_unit_priors(unit_priors: dict[str, UnitPrior], preset: str, geography: Geography) -> None:
    for unit, unit_prior in unit_priors.items():
        if unit not in geography.races.units:
            remedy = "Set prior.national_share" if unit == NATION else "Use a code such as PA or ME-2"
            raise InputError(f"prior.units: '{unit}' is not a presidential unit. {remedy}.")
        if unit_prior.sd and preset == "linzer":
            raise InputError(f"prior.units.{unit}.sd cannot be set: the linzer preset fixes each unit's sd.")


def _apply_unit_priors(
    mean: Floats, cov: Floats, unit_priors: dict[str, UnitPrior], geography: Geography
) -> tuple[Floats, Floats]:
    """Set the share and sd of each overridden unit, keeping its correlations and all other units.

    Maine and Nebraska move all their districts alike; an override of a district is applied after that.
    """
    for unit in sorted(unit_priors):
        unit_prior, weights = unit_priors[unit], geography.weights[geography.races.places.index(unit)]
        is_member = weights > 0
        if unit_prior.share:
            mean = np.where(is_member, _shift_to_share(mean, weights, unit_prior.share)[0], mean)
        if unit_prior.sd:
            gradient = weights * expit(mean) * expit(-mean)
            factors = np.where(is_member, unit_prior.sd / np.sqrt(gradient @ cov @ gradient), 1)
            cov = cov * np.outer(factors, factors)
    return mean, cov
