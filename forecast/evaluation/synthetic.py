"""Campaigns drawn from the model itself, so that the truth is known. Tests and benchmarks use them."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from forecast.arrays import Floats
from forecast.config.settings import FitSettings
from forecast.core import build_poll_model, create_prior_builder
from forecast.elections.calendar import get_election_day
from forecast.elections.contests import Ballot
from forecast.elections.states import NATION, get_state
from forecast.indicators.economy import load_bundled_economy
from forecast.inputs import ForecastInputs
from forecast.model.parameters import Parameters, load_parameters
from forecast.model.specification import Specification
from forecast.priors.races import load_race_parameters

NATIONAL_POLL_FRACTION = 0.25
TWO_PARTY_PERCENT = 94


@dataclass(frozen=True)
class SyntheticCampaign:
    inputs: ForecastInputs
    truth: Floats
    """The free units' logit shares on election day."""
    effects: Floats
    """In the order of the specification's effects."""


def simulate_poll_schedule(
    random: np.random.Generator, inputs: ForecastInputs, poll_count: int, day_count: int, pollster_count: int
) -> pd.DataFrame:
    """Return observations with placeholder results. Most are late, and a few pollsters and races have most."""
    end = pd.Timestamp(inputs.as_of) - pd.to_timedelta(
        1 + (day_count * random.random(poll_count) ** 2).astype(int), "D"
    )
    places = np.array(inputs.races.places)
    frequency = random.gamma(0.6, size=len(places)) * (places != NATION)
    frequency += (places == NATION) * frequency.sum() * NATIONAL_POLL_FRACTION / (1 - NATIONAL_POLL_FRACTION)
    races = random.choice(places, poll_count, p=frequency / frequency.sum()).tolist()
    offices = {contest.key: contest.office for contest in inputs.ballot.contests}
    pollsters = [f"Firm {number}" for number in (pollster_count * random.random(poll_count) ** 3).astype(int)]
    return pd.DataFrame(
        {
            "key": [f"poll-{number:06d}" for number in range(poll_count)],
            "source": "simulated",
            "office": [offices.get(race, "president") for race in races],
            "race": races,
            "unit": [get_state(race) if race in offices else race for race in races],
            "pollster": pollsters,
            "pollster_group": pollsters,
            "start_date": end - pd.to_timedelta(random.integers(0, 6, poll_count), "D"),
            "end_date": end,
            "published": end + dt.timedelta(days=1),
            "published_known": True,
            **dict.fromkeys(["dem_candidate", "rep_candidate", "mode", "url"], ""),
            **dict.fromkeys(["dem", "rep"], TWO_PARTY_PERCENT / 2),
            "sample_size": random.integers(400, 1500, poll_count).astype(float),
            "moe": np.nan,
            "population": random.choice(["lv", "rv"], poll_count, p=[0.7, 0.3]),
            "partisan": random.choice(["", "DEM", "REP"], poll_count, p=[0.9, 0.05, 0.05]),
            **dict.fromkeys(["truth_probability", "weight"], 1.0),
            **dict.fromkeys(["hypothetical", "private"], False),
        }
    )


def simulate_campaign(
    seed: int,
    polls: int = 500,
    days: int = 200,
    firms: int = 40,
    settings: FitSettings | None = None,
    fitted: Parameters | None = None,
    ballot: Ballot | None = None,
) -> SyntheticCampaign:
    """Return `polls` polls by `firms` pollsters from the `days` before the as-of date, drawn from the model."""
    settings, random = settings or FitSettings(), np.random.default_rng(seed)
    inputs = ForecastInputs(
        settings.model_copy(update={"as_of": settings.as_of or get_election_day(settings.cycle)}),
        pd.DataFrame(),
        load_bundled_economy(),
        fitted or load_parameters(settings.cycle),
        ballot=ballot or Ballot(),
        race_parameters=load_race_parameters(settings.cycle) if ballot else None,
    )
    schedule = simulate_poll_schedule(random, inputs, polls, days, firms)
    model = build_poll_model(
        replace(inputs, observations=schedule), create_prior_builder(inputs)(inputs.as_of)
    )
    spec = model.spec
    if model.screening:  # the placeholder results are outliers in most races
        spec = replace(
            spec, polls=replace(spec.polls, variance=spec.polls.variance - model.screening.extra_variance)
        )
    truth, effects, logit_share = sample_specification(spec, random)
    dem = TWO_PARTY_PERCENT * expit(logit_share)
    return SyntheticCampaign(
        replace(inputs, observations=schedule.assign(dem=dem, rep=TWO_PARTY_PERCENT - dem)), truth, effects
    )


def sample_specification(spec: Specification, random: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """Return one draw of election-day opinion, the effects, and each poll's logit share."""
    zeros, polls = np.zeros_like(spec.prior_mean), spec.polls
    polled = random.multivariate_normal(spec.polled_mean, spec.polled_cov, method="cholesky")
    gain, remaining_cov = spec.compute_conditional_moments()
    truth = random.multivariate_normal(
        spec.prior_mean + gain @ (polled - spec.polled_mean), remaining_cov, method="eigh"
    )
    lengths = np.diff(spec.walk.compute_elapsed_time(np.arange(polls.days_out.max(initial=0) + 1)), prepend=0)
    steps = random.multivariate_normal(zeros, spec.walk.cov, len(lengths), method="cholesky")
    path = polled + (steps * np.sqrt(lengths)[:, None]).cumsum(axis=0)
    effects = random.normal(0, spec.effects.sd)
    expected = (
        polls.offset + (path @ spec.loadings.T)[polls.days_out, polls.place] + spec.effects.design @ effects
    )
    return truth, effects, random.normal(expected, polls.variance**0.5)
