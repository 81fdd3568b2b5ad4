"""The posterior of one random walk after each of its polls.

The polls are conditioned on in batches, in order of publication. Row i of a Cholesky factor depends on no later
row, so one factorization gives the posterior after every poll of its batch. The state holds the effects and
only those days that a remaining poll measures, so the cost is linear in polls.
"""

from dataclasses import dataclass

import numpy as np

from forecast.arrays import Floats, Integers

BATCH_SIZE = 64
PRIOR_MEAN, PRIOR_VARIANCE = np.pi / 2, 1e4
"""Of the walk's level: the angle of 50%, and so wide as to be flat."""


@dataclass(frozen=True)
class WalkPosterior:
    """Entry i of `mean` and `variance` is conditional on polls 0 to i."""

    mean: Floats
    """(polls,): of the walk on any day from the latest that those polls measure."""
    variance: Floats
    """(polls,): on such a day, the walk's variance is this plus the day times the daily variance."""
    effect_mean: Floats
    """(effects,): conditional on all polls."""


def filter_walk(
    days: Integers,
    values: Floats,
    variances: Floats,
    design: np.ndarray,
    effect_sd: Floats,
    daily_variance: float,
) -> WalkPosterior:
    """Fit polls whose `values` are the walk on their `days`, plus `design @ effects`, plus normal noise.

    `design` is (polls, effects). The effects are normal with mean 0.
    """
    effect_count, poll_count = len(effect_sd), len(days)
    effects, state_days = np.arange(effect_count), days.min(keepdims=True)
    mean = np.append(0 * effect_sd, PRIOR_MEAN)
    cov = np.diag(np.append(effect_sd**2, PRIOR_VARIANCE))
    all_days, reversed_rows = np.unique(days[::-1], return_index=True)
    last_rows = poll_count - 1 - reversed_rows
    means, walk_variances = np.empty((2, poll_count))
    for start in range(0, poll_count, BATCH_SIZE):
        batch, previous_day = slice(start, start + BATCH_SIZE), state_days[-1]
        latest_day = max(previous_day, days[batch].max())
        next_days = np.append(all_days[(all_days < latest_day) & (last_rows >= start)], latest_day)
        # A day after `previous_day` is that day plus steps that no poll has measured.
        kept = np.append(
            effects, effect_count + np.searchsorted(state_days, np.minimum(next_days, previous_day))
        )
        mean, cov, state_days = mean[kept], cov[kept][:, kept], next_days
        steps = np.maximum(state_days - previous_day, 0)
        cov[effect_count:, effect_count:] += daily_variance * np.minimum.outer(steps, steps)

        loadings = np.hstack([design[batch], days[batch, None] == state_days], dtype=float)
        cross_cov = loadings @ cov
        whitener = np.linalg.inv(np.linalg.cholesky(cross_cov @ loadings.T + np.diag(variances[batch])))
        gains, innovations = whitener @ cross_cov, whitener @ (values[batch] - loadings @ mean)
        means[batch] = mean[-1] + np.cumsum(gains[:, -1] * innovations)
        walk_variances[batch] = cov[-1, -1] - np.cumsum(gains[:, -1] ** 2) - daily_variance * latest_day
        mean, cov = mean + innovations @ gains, cov - gains.T @ gains
    return WalkPosterior(means, walk_variances, mean[:effect_count])
