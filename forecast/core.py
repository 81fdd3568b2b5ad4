"""`compute_forecast`: from inputs to a fit. Nothing here reads the clock or the network, or writes a file."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from forecast.arrays import Booleans, Floats
from forecast.elections.results import get_electoral_votes
from forecast.inference.kalman.engine import solve_kalman
from forecast.inference.kalman.fit import KalmanFit
from forecast.inputs import ForecastInputs
from forecast.log import logger
from forecast.model.candidates import CandidateField
from forecast.model.joint_prior import JointPrior, JointPriorBuilder, build_linzer_prior
from forecast.model.places import SHARE_PER_LOGIT, Places
from forecast.model.presets import PollModel, build_full_model, build_linzer_model
from forecast.model.specification import Posterior, Specification
from forecast.priors.election_day import Prior, PriorBuilder
from forecast.simulation.draws import Draws, Simulator
from forecast.simulation.summaries import QUANTILES, ForecastSummary, summarize_draws
lazy from forecast.inference.stan.engine import fit_stan_posterior
lazy from forecast.priors.races import RaceTermsBuilder

WIDE_PRIOR_FACTOR = 100
"""With this many times the prior's variance, the polls alone decide the forecast."""


@dataclass(frozen=True)
class ForecastFit:
    """A fitted and simulated election. Details that only some callers need are computed on first access."""

    inputs: ForecastInputs
    joint_prior: JointPrior
    raw_model: PollModel
    """Before unskewing."""
    spec: Specification
    field: CandidateField
    kalman_fit: KalmanFit
    """Behind the paths, the weight on polls and the explanations, whichever engine ran."""
    posterior: Posterior
    """From the engine that the settings name."""
    simulator: Simulator

    @property
    def prior(self) -> Prior:
        """The presidential part of the prior."""
        assert self.joint_prior.presidential
        return self.joint_prior.presidential

    @cached_property
    def public(self) -> ForecastFit:
        """The fit without private polls, which every published figure but the forecast itself comes from."""
        inputs = self.inputs.select_public()
        return self if inputs is self.inputs else compute_forecast(inputs.with_settings(engine="kalman"))

    @cached_property
    def draws(self) -> Draws:
        return self.simulator.draw_elections(self.posterior.mean, self.posterior.cov)

    @cached_property
    def summary(self) -> ForecastSummary:
        return summarize_draws(self.draws, self.inputs.ballot, self.inputs.as_of)

    @cached_property
    def kalman_summary(self) -> ForecastSummary:
        if self.inputs.settings.engine == "kalman":
            return self.summary
        return self.summarize_moments(*self.kalman_fit.compute_moments())

    def with_kalman_posterior(self) -> ForecastFit:
        """Return this fit as the Kalman engine gives it."""
        if self.inputs.settings.engine == "kalman":
            return self
        return replace(
            self,
            inputs=self.inputs.with_settings(engine="kalman"),
            posterior=self.kalman_fit.compute_posterior(),
        )

    def summarize_moments(self, mean: Floats, cov: Floats) -> ForecastSummary:
        """Simulate another posterior of the same races, with the same random numbers."""
        return summarize_draws(
            self.simulator.draw_elections(mean, cov), self.inputs.ballot, self.inputs.as_of
        )

    def simulate_prior(self) -> Draws:
        return self.simulator.draw_elections(self.spec.prior_mean, self.spec.prior_cov)

    def simulate_polls_alone(self) -> Draws:
        fit = self.public.kalman_fit
        spec = replace(fit.spec, prior_cov=WIDE_PRIOR_FACTOR * fit.spec.prior_cov)
        return self.simulator.draw_elections(*KalmanFit.from_filter(fit.filtered, spec).compute_moments())

    def compute_poll_weight(self) -> Floats:
        """Return how many points each place's mean share moves when every public poll moves by one."""
        fit = self.public.kalman_fit
        mean, cov = fit.compute_moments()
        response = fit.compute_poll_response()
        if terms := self.joint_prior.race_terms:
            # The generic-ballot polls move too, and they enter through the contests' prior.
            prior_shift = np.zeros_like(mean)
            prior_shift[-len(terms.mean) :] = 0.01 / SHARE_PER_LOGIT * terms.national_bias_weight
            response += prior_shift - fit.compute_shift_response(prior_shift)
        before, after = (self.simulator.draw_stratified(mean + shift, cov) for shift in (0, response))
        return 100 * (after.shares - before.shares).mean(axis=1, dtype=float)

    def compute_paths(self) -> pd.DataFrame:
        """Return opinion by date from the public polls, with columns (quantile, place), through to election day."""
        inputs, places = self.inputs, list(self.inputs.races.places)
        mean, sd = self.public.kalman_fit.compute_path((inputs.election_day - inputs.as_of).days)
        median, names = logit(self.simulator.compute_shares(mean.T).T), ["q025", "q50", "q975"]
        bands = [
            expit(median + self.simulator.compute_standard_quantile(QUANTILES[name]) * sd[:, : len(places)])
            for name in names
        ]
        dates = pd.date_range(end=inputs.election_day, periods=len(mean), name="date")
        return pd.DataFrame(np.hstack(bands)[::-1], dates, pd.MultiIndex.from_product([names, places]))


def compute_forecast(inputs: ForecastInputs, offline: bool = False) -> ForecastFit:
    """Fit the model with the engine that the settings name. With `offline`, Stan is never installed."""
    prior, settings = create_prior_builder(inputs)(inputs.as_of), inputs.settings
    raw_model = build_poll_model(inputs, prior)
    spec, kalman_fit, field = solve_model(apply_unskewing(raw_model, inputs), inputs)
    posterior = (
        _sample_posterior(spec, inputs, offline)
        if settings.engine == "stan"
        else kalman_fit.compute_posterior()
    )
    return ForecastFit(inputs, prior, raw_model, spec, field, kalman_fit, posterior, build_simulator(inputs))


def refit_prior(fit: ForecastFit, inputs: ForecastInputs) -> ForecastFit:
    """Return the Kalman fit of `inputs`, which must have the polls and the model of `fit`, without filtering again."""
    prior = create_prior_builder(inputs)(inputs.as_of)
    pilot = KalmanFit.from_filter(
        fit.kalman_fit.filtered, fit.field.reset_priors(prior.apply_to(fit.kalman_fit.spec))
    )
    kalman_fit = refine_candidate_priors(pilot, fit.field, np.ones(len(pilot.spec.polls), bool))
    spec = kalman_fit.spec.fold_bias_mean()
    return replace(
        fit,
        inputs=inputs,
        joint_prior=prior,
        spec=spec,
        kalman_fit=kalman_fit,
        posterior=kalman_fit.compute_posterior(),
    )


def create_prior_builder(inputs: ForecastInputs) -> Callable[[dt.date], JointPrior]:
    """Return a function that gives the prior from what was known on a day."""
    settings = inputs.settings
    geography = inputs.geography
    parameters = inputs.applied_parameters
    ballot = inputs.ballot
    build_presidential = build_race_terms = None
    if settings.has_presidency:
        builder = PriorBuilder(
            settings.cycle,
            settings.prior,
            settings.preset,
            inputs.nominees,
            inputs.economy,
            inputs.indicators,
            parameters,
            geography,
        )
        if settings.preset == "linzer":
            return lambda day: build_linzer_prior(builder.build_prior(day))
        build_presidential = builder.build_prior
    if ballot.contests:
        build_race_terms = RaceTermsBuilder(
            settings.cycle, ballot, inputs.indicators, inputs.applied_race_parameters, geography
        ).build_terms
    return JointPriorBuilder(
        inputs.election_day,
        inputs.nominees,
        ballot.contests,
        geography,
        parameters,
        build_presidential,
        build_race_terms,
    ).build_prior


def build_poll_model(inputs: ForecastInputs, prior: JointPrior) -> PollModel:
    """Return the preset's model of the observations, before unskewing."""
    places = Places.from_geography(inputs.geography, inputs.races)
    if inputs.settings.preset == "linzer":
        return build_linzer_model(inputs.observations, prior, places, inputs.election_day)
    return build_full_model(
        inputs.observations,
        prior,
        places,
        inputs.geography,
        inputs.election_day,
        inputs.applied_parameters,
        inputs.matchup,
    )


def apply_unskewing(model: PollModel, inputs: ForecastInputs) -> PollModel:
    settings = inputs.settings
    return model.apply_unskewing(
        settings.unskew, inputs.geography, inputs.applied_parameters, settings.model.carry_national
    )


def build_specification(inputs: ForecastInputs) -> Specification:
    """Return the model that either engine fits, with the candidate effects at their pilot scale."""
    return apply_unskewing(build_poll_model(inputs, create_prior_builder(inputs)(inputs.as_of)), inputs).spec


def solve_model(model: PollModel, inputs: ForecastInputs) -> tuple[Specification, KalmanFit, CandidateField]:
    """Return the specification with its final candidate priors, its Kalman fit, and its candidates."""
    field = model.build_field(inputs.election_day, inputs.races.free_units)
    fit = refine_candidate_priors(solve_kalman(model.spec), field, np.ones(len(model.row_polls), bool))
    return replace(fit.spec, polls=model.spec.polls).fold_bias_mean(), fit, field


def refine_candidate_priors(pilot: KalmanFit, field: CandidateField, is_counted: Booleans) -> KalmanFit:
    """Refit with heavy-tailed candidate effects, centred on the likely nominees of the rows that count."""
    if not len(field.columns):
        return pilot
    spec = field.rescale_effects(pilot.spec, pilot.effect_mean)
    fit = KalmanFit.from_filter(pilot.filtered, spec, pilot.prior_precision)
    return replace(fit, spec=field.center_on_likely_nominees(spec, fit.effect_mean, is_counted))


def build_simulator(inputs: ForecastInputs) -> Simulator:
    settings, electors = inputs.settings, np.empty(0, np.int64)
    if settings.has_presidency:
        electors = get_electoral_votes(settings.cycle, settings.electoral_votes).to_numpy(np.int64)
    tail_df = None if settings.preset == "linzer" else inputs.applied_parameters.tail_df
    return Simulator(inputs.races, inputs.geography, electors, settings.seed, settings.simulations, tail_df)


def _sample_posterior(spec: Specification, inputs: ForecastInputs, offline: bool) -> Posterior:
    """Run Stan, with one longer retry if it does not converge."""
    settings = inputs.settings
    posterior = fit_stan_posterior(spec, settings.stan, settings.seed, offline=offline)
    if posterior.diagnostics and not posterior.diagnostics.converged:
        logger.warning("Stan did not converge, so it is trying once more, for longer")
        return fit_stan_posterior(spec, settings.stan.extend_sampling(), settings.seed, offline=offline)
    return posterior
