"""Heavy tails for single polls: extra variance for a poll far from what the earlier polls implied.

The prediction comes from a small filter with independent levels for the nation, each race and each pollster.
It uses only polls published on earlier days, so a later poll never changes an earlier one's variance.
"""

from dataclasses import dataclass

import numpy as np

from forecast.arrays import Booleans, Floats, Integers

INLIER_LIMIT = 1.5
"""In standard deviations of the prediction. Within it, a poll gets no extra variance."""
INFLATION_RATE = 3.0
"""A poll z sds out keeps 1 / (1 + rate * (z - limit)^2) of its influence: a quarter at 2.5, and 3% at 5."""
FLAT_VARIANCE = 1e4


@dataclass(frozen=True)
class Component:
    """One family of levels. Each array has shape (polls,)."""

    level: Integers
    prior_variance: Floats
    """Of the poll's level, before any poll."""
    daily_variance: float


@dataclass(frozen=True)
class Screening:
    """Each array has shape (polls,)."""

    error: Floats
    """The poll less its prediction."""
    z_score: Floats
    extra_variance: Floats

    def scale_values(self, factor: Floats) -> Screening:
        """Return the screening of the values multiplied by `factor`."""
        return Screening(self.error * factor, self.z_score, self.extra_variance * factor**2)


def screen_polls(
    values: Floats,
    variance: Floats,
    published_days_out: Integers,
    informs_later: Booleans,
    components: tuple[Component, ...],
) -> Screening:
    """Compare each of `values` with the sum of its levels, which start at zero."""
    offsets = np.cumsum([0, *(component.level.max(initial=0) + 1 for component in components)])
    levels = np.array(
        [component.level + offset for component, offset in zip(components, offsets, strict=False)]
    )
    mean, level_variance = np.zeros(offsets[-1]), np.ones(offsets[-1])
    level_variance[levels] = [component.prior_variance for component in components]
    drift = np.repeat([component.daily_variance for component in components], np.diff(offsets))
    error, total_variance, extra = np.zeros((3, len(values)))

    order = np.argsort(-published_days_out, kind="stable")
    starts = np.flatnonzero(np.diff(published_days_out[order], prepend=np.inf))
    previous_day = None
    for rows in np.split(order, starts)[1:]:
        day, indices = published_days_out[rows[0]], levels[:, rows]
        level_variance += drift * (0 if previous_day is None else previous_day - day) * (mean != 0)
        own_variance = level_variance[indices]
        errors = error[rows] = values[rows] - mean[indices].sum(axis=0)
        total = total_variance[rows] = variance[rows] + own_variance.sum(axis=0)
        extra[rows] = INFLATION_RATE * np.maximum(np.abs(errors) - INLIER_LIMIT * np.sqrt(total), 0) ** 2
        # Each level takes the others' uncertainty for noise, and gets its share of the day's errors.
        precision = informs_later[rows] / (total + extra[rows] - own_variance)
        information = np.bincount(indices.ravel(), precision.ravel(), len(mean))
        # The first family starts flat, so that a shift of every poll changes no later poll's error.
        level_variance[indices[0][(mean[indices[0]] == 0) & informs_later[rows]]] = FLAT_VARIANCE
        level_variance /= 1 + level_variance * information
        for level, weights in zip(indices, precision, strict=True):
            change = level_variance * np.bincount(level, weights * errors, len(mean))
            mean += change
            errors = errors - change[level]
        previous_day = day
    return Screening(error, error / np.sqrt(total_variance), extra)
