"""Fits all of a presidential cycle's parameters to earlier elections."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from forecast.calibration.archive import FIRST_ARCHIVED_CYCLE, PollArchive
from forecast.calibration.campaign import CampaignEstimates, estimate_campaign, pool_campaigns
from forecast.calibration.carryover import estimate_carryover
from forecast.calibration.defaults import DEFAULT_BIAS, DEFAULT_PARAMETERS, compute_recency_weight
from forecast.calibration.leans import fit_lean_model
from forecast.calibration.national import estimate_fair_sd, fit_ensemble, hindcast_national_prior
from forecast.calibration.polling_errors import estimate_understatement, measure_polling_error
from forecast.calibration.scales import fit_scales
from forecast.elections.calendar import get_election_day
from forecast.elections.results import load_results, load_results_before
from forecast.errors import InputError
from forecast.indicators.bundled import load_bundled_indicators
from forecast.indicators.economy import load_bundled_economy
from forecast.inputs import ForecastInputs
from forecast.log import logger
from forecast.model.parameters import Parameters


def calibrate_parameters(cycles: Iterable[int], offline: bool = False) -> dict[int, Parameters]:
    """Return the parameters for each of `cycles`, each fitted only on the elections before it."""
    cycles, last_cycle = sorted(cycles), load_results()["year"].max() + 4
    if any(cycle not in range(FIRST_ARCHIVED_CYCLE, last_cycle + 1, 4) for cycle in cycles):
        raise InputError(
            f"--before takes a presidential election year from {FIRST_ARCHIVED_CYCLE} to {last_cycle}."
        )
    campaigns, estimates = {}, {}
    for year in range(FIRST_ARCHIVED_CYCLE, cycles[-1], 4):
        logger.info("Fitting the polls of %d", year)
        campaigns[year] = PollArchive.from_cycle(year, offline).build_inputs(
            get_election_day(year), DEFAULT_PARAMETERS
        )
        estimates[year] = estimate_campaign(campaigns[year])
    indicators = load_bundled_indicators()
    hindcasts = hindcast_national_prior(cycles[-1], load_bundled_economy(), indicators)
    return {
        cycle: Parameters.model_validate(
            dict(DEFAULT_PARAMETERS)
            | {"before": cycle, "fair_sd": estimate_fair_sd(cycle)}
            | {"ensemble": fit_ensemble(cycle, hindcasts, indicators)}
            | fit_lean_model(load_results_before(cycle), cycle)._asdict()
            | _fit_poll_parameters(cycle, campaigns, estimates)
        )
        for cycle in cycles
    }


def _fit_poll_parameters(
    before: int, campaigns: Mapping[int, ForecastInputs], estimates: Mapping[int, CampaignEstimates]
) -> dict[str, Any]:
    """Return the fields of `Parameters` that are fitted to the polls of the campaigns before `before`."""
    weights = {year: compute_recency_weight(year, before) for year in campaigns if year < before}
    campaign = pool_campaigns([estimates[year] for year in weights], list(weights.values()))
    parameters = DEFAULT_PARAMETERS.model_copy(update={"campaign": campaign})
    elections = [
        measure_polling_error(replace(campaigns[year], parameters=parameters), weight)
        for year, weight in weights.items()
    ]
    understatement = estimate_understatement(elections)
    elections = [election.remove_understatement(understatement) for election in elections]
    bias = fit_scales([election.errors for election in elections], DEFAULT_BIAS)
    return {
        "campaign": campaign,
        "understatement": understatement,
        "bias": bias,
        "carryover": estimate_carryover(elections, bias),
    }
