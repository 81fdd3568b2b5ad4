"""Fits the lean model and the scales of its errors to state results."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import minimize

from forecast.arrays import Floats
from forecast.calibration.defaults import DEFAULT_LEAN_ERROR, compute_recency_weight
from forecast.calibration.scales import UnitErrors, compute_student_loss, fit_scales
from forecast.elections.geography import Geography
from forecast.elections.nominees import get_final_matchup
from forecast.priors.covariance import CovarianceComponents, Scales, compute_size_factors
from forecast.priors.fair import load_fair_table
from forecast.priors.incumbency import load_incumbency
from forecast.priors.leans import (
    LeanModel,
    compute_expected_leans,
    compute_past_leans,
    encode_past_home_states,
)

COEFFICIENT_COUNT = len(LeanModel.model_fields)


class LeanFit(NamedTuple):
    leans: LeanModel
    lean_error: Scales
    open_lean_error: Scales
    lean_size_exponent: float


def fit_lean_model(results: pd.DataFrame, before: int) -> LeanFit:
    """Regress each election's leans on the previous two, with Student-t errors, and fit the residuals' scales.

    Open races have scales of their own, whose prior and lower bound are those of the other races.
    """
    geography = Geography.from_latest(results)
    units = geography.races.free_units
    past_leans = compute_past_leans(results, units)
    years, observed_leans = past_leans.index[2:], past_leans.to_numpy()[2:]
    earlier_leans = sliding_window_view(past_leans.to_numpy()[:-1], 2, axis=0).swapaxes(1, 2)
    homes = np.array([[encode_past_home_states(year - lag, units) for lag in (8, 4, 0)] for year in years])
    weights = np.array([compute_recency_weight(year, before) for year in years])

    def compute_residuals(coefficients: Floats) -> Floats:
        residuals = observed_leans - compute_expected_leans(coefficients, earlier_leans, homes)
        return residuals - residuals.mean(axis=1, keepdims=True)  # the national prior sets the level

    def compute_loss(values: Floats) -> float:
        """`values` holds the coefficients, the size exponent, and the log of each election's residual sd."""
        coefficients, (size_exponent,), log_sd = np.split(values, [COEFFICIENT_COUNT, COEFFICIENT_COUNT + 1])
        sds = np.outer(np.exp(log_sd), compute_size_factors(geography, size_exponent))
        scores = compute_residuals(coefficients) / sds
        return float(weights @ (compute_student_loss(scores).mean(axis=1) + log_sd))

    initial_values = np.array([1, 0, 0, 0, 0, *[-2] * len(years)])
    solution = minimize(compute_loss, initial_values, method="BFGS", jac="3-point", tol=1e-7)
    coefficients, size_exponent = solution.x[:COEFFICIENT_COUNT], float(solution.x[COEFFICIENT_COUNT])

    components = CovarianceComponents.from_geography(geography, size_exponent)
    indices = np.arange(len(units))
    # So wide that an error common to all units is uninformative.
    level_cov = np.ones((len(units), len(units)))
    errors_by_openness: dict[bool, list[UnitErrors]] = {False: [], True: []}
    for year, residuals, weight in zip(years, compute_residuals(coefficients), weights, strict=True):
        is_open_race = load_incumbency(year, load_fair_table()).is_open_race(get_final_matchup(year))
        errors_by_openness[is_open_race].append(UnitErrors(indices, residuals, level_cov, components, weight))
    lean_error = fit_scales(errors_by_openness[False], DEFAULT_LEAN_ERROR)
    open_error = fit_scales(errors_by_openness[True], lean_error)
    return LeanFit(
        LeanModel(**dict(zip(LeanModel.model_fields, coefficients, strict=True))),
        lean_error,
        Scales(**{name: max(sd, getattr(lean_error, name)) for name, sd in open_error}),
        size_exponent,
    )
