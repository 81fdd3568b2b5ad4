"""Fits the parameters of Senate and governor races to earlier elections."""

import math
from collections.abc import Iterable

from forecast.calibration.races.environment import fit_environment
from forecast.calibration.races.fundamentals import fit_fundamentals
from forecast.calibration.races.poll_series import load_past_polls
from forecast.calibration.races.polling import fit_polling
from forecast.config.races import CONTEST_OFFICES
from forecast.elections.race_tables import list_ballot_cycles
from forecast.errors import InputError
from forecast.indicators.bundled import load_bundled_indicators
from forecast.log import logger
from forecast.model.parameters import load_parameters
from forecast.priors.race_parameters import OfficeParameters, RaceParameters


def calibrate_race_parameters(cycles: Iterable[int], offline: bool = False) -> dict[int, RaceParameters]:
    """Return each cycle's parameters, fitted to earlier elections only, given its presidential parameters."""
    cycles, known_cycles = sorted(cycles), list_ballot_cycles()
    if not set(cycles) <= set(known_cycles):
        raise InputError(
            f"For the Senate and governors, --before takes an even year from {known_cycles[0]} to {known_cycles[-1]}."
        )
    polls, fitted = load_past_polls(cycles[-1], offline), {}
    for cycle in cycles:
        logger.info("Fitting the Senate and governor parameters of %d", cycle)
        presidential = load_parameters(cycle)
        environment = fit_environment(cycle, load_bundled_indicators(), presidential.bias.national)
        lean_error_sd = math.hypot(presidential.lean_error.similar, presidential.lean_error.own)
        offices = {}
        for office in CONTEST_OFFICES:
            fundamentals = fit_fundamentals(office, cycle, lean_error_sd)
            polling = fit_polling(
                office, cycle, polls, presidential, fundamentals.environment * environment.walk_sd
            )
            offices[office] = OfficeParameters(fundamentals=fundamentals, polling=polling)
        fitted[cycle] = RaceParameters(before=cycle, environment=environment, offices=offices)
    return fitted
