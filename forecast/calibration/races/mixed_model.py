"""A robust linear mixed model with weak priors, for independent blocks of observations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecast.arrays import Floats

PRIOR_LOG_VARIANCE_SD = 1.0
"""Each variance is expected within a factor of about e of its prior value."""
MAX_Z_SCORE = 3.0
"""An observation further than this from its leave-one-out prediction is winsorised."""
TOLERANCE = 0.005
MAX_ITERATIONS = 50


@dataclass(frozen=True)
class Block:
    """Observations with mean `design @ coefficients` and covariance `fixed_cov + sum(variances * kernels)`."""

    values: Floats
    """(observations,)"""
    design: Floats
    """(observations, coefficients)"""
    kernels: Floats
    """(variances, observations, observations)"""
    fixed_cov: Floats
    weight: float
    """The power to which the block's likelihood is raised."""


def fit_mixed_model(
    blocks: Sequence[Block], coefficient_priors: Sequence[tuple[float, float]], prior_sds: Sequence[float]
) -> tuple[Floats, Floats]:
    """Return the posterior mode of the coefficients and of each kernel's sd, by Fisher scoring.

    `coefficient_priors` holds a normal (mean, sd) for each column of the design, and `prior_sds` the prior
    median for each kernel. Without blocks, the result is the priors.
    """
    prior_mean, prior_sd = np.array(coefficient_priors, float).reshape(-1, 2).T
    coefficients, log_ratios = prior_mean.copy(), np.zeros(len(prior_sds))
    for _ in range(MAX_ITERATIONS):
        variances = np.square(prior_sds) * np.exp(log_ratios)
        gradient, information = (prior_mean - coefficients) / prior_sd**2, np.diag(prior_sd**-2)
        variance_gradient = -log_ratios / PRIOR_LOG_VARIANCE_SD**2
        variance_information = np.eye(len(prior_sds)) / PRIOR_LOG_VARIANCE_SD**2
        for block in blocks:
            terms = variances[:, None, None] * block.kernels
            precision = np.linalg.inv(block.fixed_cov + terms.sum(axis=0))
            scores = precision @ _winsorise_residuals(block.values - block.design @ coefficients, precision)
            gradient += block.weight * block.design.T @ scores
            information += block.weight * block.design.T @ precision @ block.design
            products = precision @ terms
            variance_gradient += block.weight / 2 * (terms @ scores @ scores - np.einsum("kii->k", products))
            variance_information += block.weight / 2 * np.einsum("kij,lji->kl", products, products)
        step = np.linalg.solve(information, gradient)
        variance_step = np.linalg.solve(variance_information, variance_gradient).clip(-1, 1)
        coefficients += step
        log_ratios += variance_step
        if np.abs(np.concatenate([step / prior_sd, variance_step])).max() < TOLERANCE:
            break
    return coefficients, np.array(prior_sds) * np.exp(log_ratios / 2)


def _winsorise_residuals(residuals: Floats, precision: Floats) -> Floats:
    """Move each residual to within `MAX_Z_SCORE` sds of its prediction from the block's other residuals."""
    sd = np.diag(precision) ** -0.5
    z_scores = precision @ residuals * sd
    return residuals - (z_scores - z_scores.clip(-MAX_Z_SCORE, MAX_Z_SCORE)) * sd
