"""One randomized-response survey: each respondent answers truthfully with probability t, else by a fair coin.

With true share p, the share who answer yes is q = t p + (1 - t) / 2. Under a flat prior on p, the posterior of q
is a beta truncated to the values that p allows, so no sampler is needed.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid, trapezoid
from scipy.special import xlog1py, xlogy

from forecast.arrays import Floats
from forecast.errors import InputError

MAX_RESPONDENTS = 10**9
MIN_TRUTH_PROBABILITY = 0.001
GRID_SIZE = 20_001


@dataclass(frozen=True)
class SurveyEstimate:
    """The posterior of the true share, from 0 to 1, and the sample size that randomization costs."""

    mean: float
    sd: float
    q025: float
    q975: float
    equivalent_size: int
    """The size of a direct poll that is as precise as this survey."""
    required_size: int
    """The size at which this design is as precise as a direct poll of the survey's size."""
    designs: pd.DataFrame
    """`required_size` for other values of `truth_probability`."""


def analyze_survey(yes_count: int, respondents: int, truth_probability: float) -> SurveyEstimate:
    """Return the posterior given `yes_count` of `respondents`, and sample sizes at its mean."""
    _validate_survey(yes_count, respondents, truth_probability)
    share, density = _compute_posterior(yes_count, respondents, truth_probability)
    mean = float(trapezoid(share * density, share))
    sd = math.sqrt(trapezoid((share - mean) ** 2 * density, share))
    low, high = np.interp([0.025, 0.975], cumulative_trapezoid(density, share, initial=0), share)
    probabilities = sorted({0.25, 0.5, 0.75, 0.9, 1.0, truth_probability})
    required_size = {
        truth: math.ceil(respondents * compute_variance_ratio(mean, truth)) for truth in probabilities
    }
    return SurveyEstimate(
        mean=mean,
        sd=sd,
        q025=float(low),
        q975=float(high),
        equivalent_size=round(respondents / compute_variance_ratio(mean, truth_probability)),
        required_size=required_size[truth_probability],
        designs=pd.DataFrame(
            {"truth_probability": probabilities, "respondents": list(required_size.values())}
        ),
    )


def compute_variance_ratio(share: float, truth_probability: float) -> float:
    """Return the respondents that equal one direct answer in precision: q(1 - q) / (t² p(1 - p))."""
    return 1 + (truth_probability**-2 - 1) / (4 * share * (1 - share))


def _compute_posterior(yes_count: int, respondents: int, truth: float) -> tuple[Floats, Floats]:
    """Return true shares and their density, on a grid refined to the range where the density is not negligible."""
    low, high = 0.0, 1.0
    for _ in range(3):
        share = np.linspace(low, high, GRID_SIZE)
        yes_probability = truth * share + (1 - truth) / 2
        log_density = xlogy(yes_count, yes_probability) + xlog1py(respondents - yes_count, -yes_probability)
        log_density -= log_density.max()
        support = np.flatnonzero(log_density > -40).tolist()
        low = share[max(support[0] - 1, 0)]
        high = share[min(support[-1] + 1, GRID_SIZE - 1)]
    density = np.exp(log_density)
    return share, density / trapezoid(density, share)


def _validate_survey(yes_count: int, respondents: int, truth: float) -> None:
    if not 1 <= respondents <= MAX_RESPONDENTS:
        raise InputError(f"A survey needs from 1 to {MAX_RESPONDENTS:,} respondents, not {respondents:,}.")
    if not 0 <= yes_count <= respondents:
        raise InputError(f"The number who answered yes must be from 0 to {respondents:,}, not {yes_count:,}.")
    if not MIN_TRUTH_PROBABILITY <= truth <= 1:
        raise InputError(
            f"The truth probability must be from {MIN_TRUTH_PROBABILITY} to 1, not {truth:g}. For 50%, write 0.5."
        )
