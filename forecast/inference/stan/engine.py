"""The Stan engine: the posterior from the draws of stan/election.stan."""

import math
from dataclasses import dataclass, field

import numpy as np

from forecast.config.stan import StanSettings
from forecast.inference.stan.compiler import get_executable
from forecast.inference.stan.draws import StanDraws
from forecast.inference.stan.program_data import build_program_data
from forecast.inference.stan.runtime import NutsOptions, sample_program
from forecast.log import logger
from forecast.model.specification import Posterior, Specification

BASE_TREE_DEPTH = 3
"""Seven leapfrog steps, for which the preconditioner's frequencies are tuned. NUTS would otherwise go on to 15 or
31, until the walk's slower shocks make a U-turn, and gain little for election day."""
BASE_REJECTION_RATE = 0.25
"""Below this value of 1 - `adapt_delta`, steps are too small for `BASE_TREE_DEPTH`."""


@dataclass(frozen=True)
class StanPosterior(Posterior):
    """A posterior and the draws from which its moments were estimated."""

    draws: StanDraws = field(kw_only=True, repr=False)
    """`election_day`, which is opinion plus the centred shared bias in logits, and `effect`."""


def fit_stan_posterior(
    spec: Specification, settings: StanSettings, seed: int, offline: bool = False
) -> StanPosterior:
    """Sample the posterior. The caller decides from its `diagnostics` whether to accept it."""
    get_executable("election", offline)
    logger.info("Sampling with Stan: %d chains of %d draws", settings.chains, settings.draws)
    options = NutsOptions(
        warmup=settings.warmup,
        draws=settings.draws,
        adapt_delta=settings.adapt_delta,
        max_tree_depth=compute_max_tree_depth(settings.adapt_delta),
        metric="unit_e",  # the preconditioner is the metric, so warm-up only tunes the step size
    )
    draws = sample_program(
        "election",
        build_program_data(spec.fold_bias_mean()),
        options,
        variables=["election_day", "effect"],
        seed=seed,
        chains=settings.chains,
        offline=offline,
    )
    biased_opinion, effect = draws["election_day"], draws["effect"]
    gain, residual_cov = spec.compute_conditional_moments()
    return StanPosterior(
        mean=spec.prior_mean + gain @ (biased_opinion.mean(axis=0) - spec.prior_mean),
        cov=gain @ np.cov(biased_opinion, rowvar=False) @ gain.T + residual_cov,
        effect_mean=effect.mean(axis=0),
        effect_sd=effect.std(axis=0, ddof=1),
        diagnostics=draws.compute_diagnostics("election_day"),
        draws=draws,
    )


def compute_max_tree_depth(adapt_delta: float) -> int:
    """Return a depth that keeps the trajectory's length: a quarter of the rejections halves the step size."""
    return BASE_TREE_DEPTH + max(0, math.ceil(math.log(BASE_REJECTION_RATE / (1 - adapt_delta), 4)))
