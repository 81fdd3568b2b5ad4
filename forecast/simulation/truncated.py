"""Sampling from a multivariate Student-t distribution that is truncated to the positive orthant.

The method is importance resampling with minimax tilting (Botev and L'Ecuyer, "Efficient probability
estimation and simulation of the truncated multivariate Student-t distribution", 2015). A Student-t vector
is `mean + root @ normals / radius` with a chi-distributed radius, so the constraints are linear in
`(radius, normals)`. Each of those is drawn in turn from a shifted, truncated normal distribution. The shifts
minimise the largest importance weight, which keeps the weights nearly equal however unlikely the orthant is.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import root as find_root
from scipy.special import erfcx, log_ndtr, ndtri_exp

from forecast.arrays import Floats, Integers

INACTIVE_BOUND = 6.0
"""A bound this many standard deviations away changes an importance weight by less than 1e-9."""


@dataclass(frozen=True)
class TruncatedSample:
    """Equally weighted draws from the truncated distribution."""

    values: Floats
    """(variables, draws), all positive."""
    radius: Floats
    """(draws,) the chi variable of each draw."""
    effective_size: float
    """Kish's effective sample size of the importance weights before resampling."""


def sample_truncated_t(
    mean: Floats, scatter: Floats, df: float, draw_count: int, random: np.random.Generator
) -> TruncatedSample:
    """Sample `mean + normal(0, scatter) / chi(df)`, conditional on every component being positive."""
    order, root = _factorize_by_constraint(mean * np.sqrt(df), scatter)
    # Row k is the constraint on variable k of (radius, normals): variable + coupling[k] @ variables > 0.
    coupling = np.zeros((len(mean) + 1, len(mean) + 1))
    coupling[1:] = np.column_stack([mean[order], np.tril(root, -1)]) / np.diag(root)[:, None]
    shifts = _solve_tilting(coupling, df)

    variables = np.empty((len(coupling), draw_count))
    log_weight = np.zeros(draw_count)
    for index, shift in enumerate(shifts):
        slack = shift + coupling[index, :index] @ variables[:index]
        deviation = _sample_above(-slack, random)
        variables[index] = shift + deviation
        is_active = slack < INACTIVE_BOUND
        log_weight[is_active] += log_ndtr(slack[is_active])
        log_weight -= shift * deviation
    log_weight += (df - 1) * np.log(variables[0])

    weight = np.exp(log_weight - log_weight.max())
    variables = variables[:, _resample_indices(weight, random)]
    values = mean[:, None] + root[np.argsort(order)] @ variables[1:] / variables[0]
    return TruncatedSample(values, variables[0], float(weight.sum() ** 2 / (weight @ weight)))


def _factorize_by_constraint(mean: Floats, cov: Floats) -> tuple[Integers, Floats]:
    """Return an order of the variables, least likely constraint first, and the Cholesky factor in that order."""
    mean, cov = mean.copy(), cov.copy()
    root, order = np.zeros_like(cov), np.empty(len(mean), dtype=int)
    remaining = np.arange(len(mean))
    for step in range(len(mean)):
        z_scores = mean[remaining] / np.sqrt(cov[remaining, remaining])
        pivot = order[step] = remaining[z_scores.argmin()]
        root[remaining, step] = cov[remaining, pivot] / np.sqrt(cov[pivot, pivot])
        mean += root[:, step] * _compute_hazard(z_scores.min())
        cov -= np.outer(root[:, step], root[:, step])
        remaining = remaining[remaining != pivot]
    return order, root[order]


def _solve_tilting(coupling: Floats, df: float) -> Floats:
    """Return the proposal's shifts: the saddle point of the log weight over the variables and the shifts."""
    size = len(coupling)
    identity = np.eye(size)

    def compute_gradient_and_hessian(point: Floats) -> tuple[Floats, Floats]:
        variables, shifts = point[:size], point[size:]
        slack = shifts + coupling @ variables
        hazard = _compute_hazard(slack)
        curvature = -hazard * (slack + hazard)
        by_variable = coupling.T @ hazard - shifts
        by_variable[0] += (df - 1) / abs(variables[0])
        mixed = curvature[:, None] * coupling - identity
        hessian = np.block([[coupling.T * curvature @ coupling, mixed.T], [mixed, np.diag(1 + curvature)]])
        hessian[0, 0] -= (df - 1) / (variables[0] * abs(variables[0]))
        return np.r_[by_variable, shifts - variables + hazard], hessian

    start = np.zeros(2 * size)
    start[[0, size]] = np.sqrt(df)
    return find_root(compute_gradient_and_hessian, start, jac=True).x[size:]


def _compute_hazard(z_score: Floats) -> Floats:
    """Return the normal density over the distribution function: the mean of a normal above `-z_score`."""
    return np.sqrt(2 / np.pi) / erfcx(-z_score / np.sqrt(2))


def _sample_above(lower: Floats, random: np.random.Generator) -> Floats:
    """Draw a standard normal above each bound. Only the draws that fall below it need the inverse transform."""
    values = random.standard_normal(len(lower))
    rejected = np.flatnonzero(values <= lower)
    values[rejected] = -ndtri_exp(log_ndtr(-lower[rejected]) - random.standard_exponential(len(rejected)))
    return values


def _resample_indices(weight: Floats, random: np.random.Generator) -> Integers:
    """Return the indices of a systematic resample, shuffled so that duplicates are not adjacent."""
    cumulative = weight.cumsum()
    positions = (np.arange(len(weight)) + random.random()) * cumulative[-1] / len(weight)
    return random.permutation(np.searchsorted(cumulative, positions))
