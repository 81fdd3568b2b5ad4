"""Measures the polling errors of a past election."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit

from forecast.arrays import Floats
from forecast.calibration.defaults import DEFAULT_BIAS, UNDERSTATEMENT_PRIOR_SD
from forecast.calibration.scales import UnitErrors
from forecast.core import build_poll_model, create_prior_builder
from forecast.elections.geography import Geography
from forecast.elections.results import compute_dem_shares, load_results_before
from forecast.inference.kalman.engine import fit_kalman_posterior
from forecast.inputs import ForecastInputs
from forecast.model.likelihood import compute_understated_lean
from forecast.model.presets import PollModel
from forecast.priors.covariance import CovarianceComponents, Scales

FLAT_PRIOR_VARIANCE = 1.0
"""In squared logits: wide enough that the polls alone determine the fit."""
LATE_POLL_DAYS = 21


@dataclass(frozen=True)
class PollingError:
    """One election's polls minus its result, in logits. A positive error overstates the Democrat."""

    errors: UnitErrors
    """The polls' estimate for each polled unit on election day, minus the result."""
    geography: Geography
    pollster_errors: pd.DataFrame
    """Each pollster group's late error, net of the errors of the places that it polled.

    `mean` is the posterior mean, and `reliability` the fraction of the prior variance that its polls removed.
    """

    def remove_understatement(self, understatement: float) -> PollingError:
        lean = compute_understated_lean(self.geography)[self.errors.unit_indices]
        return replace(self, errors=replace(self.errors, values=self.errors.values + understatement * lean))

    def estimate_bias(self, scales: Scales) -> Floats:
        """Return the (free units,) posterior mean of the shared bias, for unpolled units too."""
        errors = self.errors
        weights = np.linalg.solve(errors.compute_cov(scales), errors.values)
        return errors.components.compute_cov(scales)[:, errors.unit_indices] @ weights


def estimate_understatement(elections: Iterable[PollingError]) -> float:
    """Return the fraction of a unit's previous lean that polls missed, by generalised least squares."""
    weighted_slope, precision = 0.0, UNDERSTATEMENT_PRIOR_SD**-2
    for election in elections:
        evidence = election.errors.regress_on(-compute_understated_lean(election.geography), DEFAULT_BIAS)
        weighted_slope += election.errors.weight * evidence.weighted_slope
        precision += election.errors.weight * evidence.precision
    return weighted_slope / precision


def measure_polling_error(inputs: ForecastInputs, weight: float) -> PollingError:
    """Fit a finished campaign with a flat prior and no shared bias, and compare it with the result."""
    model = build_poll_model(inputs, create_prior_builder(inputs)(inputs.as_of))
    spec, cycle, units = model.spec, inputs.settings.cycle, inputs.races.free_units
    result = logit(compute_dem_shares(load_results_before(cycle + 4)).loc[cycle, list(units)].to_numpy(float))
    flat_cov = FLAT_PRIOR_VARIANCE * (1 + np.eye(len(units)))
    posterior = fit_kalman_posterior(
        replace(spec, prior_mean=result, prior_cov=flat_cov, bias_cov=0 * flat_cov)
    )
    polled_indices = np.flatnonzero(np.isin(units, inputs.observations["unit"]))
    errors = UnitErrors(
        unit_indices=polled_indices,
        values=(posterior.mean - result)[polled_indices],
        measurement_cov=posterior.cov[np.ix_(polled_indices, polled_indices)],
        components=CovarianceComponents.from_geography(inputs.geography),
        weight=weight,
    )
    pollster_errors = _estimate_pollster_errors(model, posterior.mean, inputs.parameters.campaign.house_sd)
    return PollingError(errors, inputs.geography, pollster_errors)


def _estimate_pollster_errors(model: PollModel, polled_mean: Floats, house_sd: float) -> pd.DataFrame:
    """Return `PollingError.pollster_errors`. `polled_mean` is the polls' estimate of each free unit."""
    spec, polls = model.base_spec, model.base_spec.polls
    residuals = polls.logit_share - polls.offset - (spec.loadings @ polled_mean)[polls.place]
    precision = (polls.days_out <= LATE_POLL_DAYS) / polls.variance
    terms = pd.DataFrame({"mean": precision * residuals, "reliability": precision})
    totals = terms.groupby(model.polls["pollster_group"].to_numpy()).sum().query("reliability > 0")
    return totals.div(totals["reliability"] + house_sd**-2, axis=0)
