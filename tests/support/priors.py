"""Factories for tests of the presidential prior."""

from forecast.config.election import Nominee, PriorSettings
from forecast.elections.calendar import get_election_day
from forecast.elections.geography import load_geography
from forecast.elections.nominees import load_bundled_nominees
from forecast.indicators.bundled import load_bundled_indicators
from forecast.indicators.economy import load_bundled_economy
from forecast.model.parameters import load_parameters
from forecast.priors.election_day import PriorBuilder


def create_prior_builder(
    cycle, *, preset="full", nominees=None, economy=None, indicators=None, **prior_settings
):
    return PriorBuilder(
        cycle,
        PriorSettings(**prior_settings),
        preset,
        load_bundled_nominees(cycle) if nominees is None else [Nominee(**nominee) for nominee in nominees],
        load_bundled_economy() if economy is None else economy,
        load_bundled_indicators() if indicators is None else indicators,
        load_parameters(cycle),
        load_geography(cycle),
    )


def build_test_prior(cycle, day=None, **options):
    """Return the prior on `day`, by default election day."""
    return create_prior_builder(cycle, **options).build_prior(day or get_election_day(cycle))
