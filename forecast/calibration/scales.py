"""Fits a covariance's three scales to the errors of past elections."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from forecast.arrays import Floats, Integers
from forecast.calibration.defaults import TAIL_DF
from forecast.priors.covariance import CovarianceComponents, Scales

PRIOR_LOG_SD = 0.4
"""Each scale is expected within a factor of about two of its prior."""


class SlopeEvidence(NamedTuple):
    """One election's sufficient statistics for the slope of a regression through the origin."""

    weighted_slope: float
    """The slope times `precision`."""
    precision: float


@dataclass(frozen=True)
class UnitErrors:
    """One election's errors in some of the free units, in logits."""

    unit_indices: Integers
    values: Floats
    measurement_cov: Floats
    components: CovarianceComponents
    weight: float

    def compute_cov(self, scales: Scales) -> Floats:
        return (
            self.components.compute_cov(scales)[np.ix_(self.unit_indices, self.unit_indices)]
            + self.measurement_cov
        )

    def regress_on(self, predictor: Floats, scales: Scales) -> SlopeEvidence:
        """Regress the errors on the (free units,) `predictor` by generalised least squares."""
        weights = np.linalg.solve(self.compute_cov(scales), predictor[self.unit_indices])
        return SlopeEvidence(float(weights @ self.values), float(weights @ predictor[self.unit_indices]))


def compute_student_loss(scores: Floats) -> Floats:
    """Return the negative log density, up to a constant, of a Student t with a variance of 1."""
    return (TAIL_DF + 1) / 2 * np.log1p(scores**2 / (TAIL_DF - 2))


def fit_scales(elections: Sequence[UnitErrors], prior: Scales) -> Scales:
    """Return the posterior mode of the scales. One that is zero in `prior` stays zero.

    Errors are whitened symmetrically, which keeps each score closest to its own state, and scored with heavy
    tails: under a normal likelihood one outlying state would inflate every scale.
    """
    fitted_sds = {name: sd for name, sd in prior if sd}

    def build_scales(log_ratios: Floats) -> Scales:
        sds = np.exp(log_ratios) * list(fitted_sds.values())
        return prior.model_copy(update=dict(zip(fitted_sds, sds.tolist(), strict=True)))

    def compute_loss(log_ratios: Floats) -> float:
        total, scales = log_ratios @ log_ratios / (2 * PRIOR_LOG_SD**2), build_scales(log_ratios)
        for errors in elections:
            variances, axes = np.linalg.eigh(errors.compute_cov(scales))
            scores = axes @ (errors.values @ axes / np.sqrt(variances))
            total += errors.weight * (compute_student_loss(scores).sum() + np.log(variances).sum() / 2)
        return float(total)

    return build_scales(minimize(compute_loss, np.zeros(len(fitted_sds)), method="BFGS", jac="3-point").x)
