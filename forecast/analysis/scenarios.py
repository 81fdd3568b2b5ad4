"""The forecast under each way of unskewing the polls."""

from typing import get_args

import numpy as np

from forecast.config.settings import Unskew
from forecast.core import ForecastFit, apply_unskewing, solve_model
from forecast.inference.kalman.algebra import compute_whitener
from forecast.simulation.summaries import ForecastSummary


def compute_unskew_scenarios(fit: ForecastFit) -> dict[Unskew, ForecastSummary]:
    """Return all four, `none` included, from the Kalman engine."""
    return {method: _compute_scenario(fit, method) for method in get_args(Unskew)}


def _compute_scenario(fit: ForecastFit, method: Unskew) -> ForecastSummary:
    """Add to the forecast the change that `method` makes to a fit of the public polls."""
    if method == fit.inputs.settings.unskew:
        return fit.kalman_summary
    public = fit.public
    model = apply_unskewing(public.raw_model, public.inputs.with_settings(unskew=method))
    mean, cov = solve_model(model, public.inputs)[1].compute_moments()
    if public is not fit:
        full_mean, full_cov = fit.kalman_fit.compute_moments()
        # The linear map that turns the public covariance into the full one also narrows the method's.
        narrowing = np.linalg.cholesky(full_cov) @ compute_whitener(public.posterior.cov)
        mean, cov = mean + full_mean - public.posterior.mean, narrowing @ cov @ narrowing.T
    return fit.summarize_moments(mean, cov)
