"""The reverse walk in the fewest variables that the polls observe. The reduction is exact.

With a covariance of factors plus a diagonal, the walk is a weighted sum of independent standard walks: one
for each factor and one for each unit. A unit's own walk has a knot only on the days when that unit was polled.
A poll of an aggregate, such as the nation, observes it on other days too. There it is the linear interpolation
between knots plus a Brownian bridge, and all the units' bridges sum to one normal vector.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from forecast.arrays import Floats, Integers
from forecast.model.specification import Specification

RANK_TOLERANCE = 1e-10
"""An eigenvalue below this fraction of the largest counts as zero."""


@dataclass(frozen=True)
class Walks:
    """Every standard walk's steps, concatenated. A *cell* is a place on a day when it was polled."""

    step_sd: Floats
    """(steps,)"""
    first_step: Integers
    """(steps,): the index of the first step of the same walk."""
    weights: csr_array
    """(cells, steps): each cell's coefficient on a walk's position after each step."""
    bridge_root: Floats
    """(cells of aggregates, bridges): a square root of their bridges' covariance. Those cells come last."""
    cell_place: Integers
    """(cells,): the row of the loadings."""
    poll_cell: Integers
    """(polls,)"""

    def compute_displacement(self, step_shocks: Floats, bridge_shocks: Floats) -> Floats:
        """Return (cells, columns): the change since election day, for each column of standard normal shocks."""
        steps = self.step_sd[:, None] * step_shocks
        total = steps.cumsum(axis=0)
        displacement = self.weights @ (total - (total - steps)[self.first_step])
        displacement[len(displacement) - len(self.bridge_root) :] += self.bridge_root @ bridge_shocks
        return displacement


def build_walks(spec: Specification) -> Walks:
    """Reduce the daily walk of `spec` to the steps and bridges that its polls observe."""
    walk = spec.walk
    # One more cell, the first place on election day, keeps Stan's sparse matrices nonempty without polls.
    places, days_out = np.r_[spec.polls.place, 0], np.r_[spec.polls.days_out, 0]
    member_count = np.count_nonzero(spec.loadings, axis=1)[places]
    keys = np.column_stack([member_count > 1, places, days_out * (member_count > 0)]).astype(int)
    cells, poll_cell = np.unique(keys, axis=0, return_inverse=True)
    is_aggregate = cells[:, 0] == 1
    cell_place = cells[:, 1]
    time = walk.compute_elapsed_time(cells[:, 2])

    scales = spec.loadings @ np.column_stack([walk.factors, np.diag(walk.own_sd)])
    step_sd = []
    weights = []
    bridge_cov = np.zeros((is_aggregate.sum(), is_aggregate.sum()))
    for index, scale in enumerate(scales[cell_place].T):
        is_factor = index < walk.factors.shape[1]
        knots = np.union1d(0, time[(scale != 0) & (is_factor | ~is_aggregate)])
        interval, fraction = _locate_intervals(knots, time)
        step_sd.append(np.sqrt(np.diff(knots)))
        weights.append(_build_interpolation_matrix(interval, fraction, scale, len(knots)))
        elapsed = time - knots[interval]
        if (scale * elapsed).any():
            bridge_cov += _compute_bridge_cov(
                *(v[is_aggregate] for v in (interval, elapsed, fraction, scale))
            )

    step_counts = np.array([len(steps) for steps in step_sd])
    return Walks(
        step_sd=np.concatenate(step_sd),
        first_step=np.repeat(step_counts.cumsum() - step_counts, step_counts),
        weights=csr_array(hstack(weights, format="csr")),
        bridge_root=_compute_low_rank_root(bridge_cov),
        cell_place=cell_place,
        poll_cell=poll_cell[:-1],
    )


def _locate_intervals(knots: Floats, time: Floats) -> tuple[Integers, Floats]:
    """Return the last knot at or before each time, and the fraction of the way to the next (0 after the last)."""
    interval = np.searchsorted(knots, time, side="right") - 1
    return interval, (time - knots[interval]) / np.diff(knots, append=np.inf)[interval]


def _build_interpolation_matrix(
    interval: Integers, fraction: Floats, scale: Floats, knot_count: int
) -> csr_array:
    rows = np.tile(np.arange(len(interval)), 2)
    columns, values = np.r_[interval, interval + 1], np.r_[scale * (1 - fraction), scale * fraction]
    nonzero = (values != 0) & (columns > 0)  # a walk is zero at its first knot, election day
    return csr_array(
        (values[nonzero], (rows[nonzero], columns[nonzero] - 1)), shape=(len(interval), knot_count - 1)
    )


def _compute_bridge_cov(interval: Integers, elapsed: Floats, fraction: Floats, scale: Floats) -> Floats:
    """For times s <= t between knots a and b, a bridge's covariance is (s - a) (b - t) / (b - a)."""
    bridge = np.minimum.outer(elapsed, elapsed) * (1 - np.maximum.outer(fraction, fraction))
    return np.equal.outer(interval, interval) * bridge * np.outer(scale, scale)


def _compute_low_rank_root(cov: Floats) -> Floats:
    values, vectors = np.linalg.eigh(cov)
    nonzero = values > RANK_TOLERANCE * values.max(initial=0)
    return vectors[:, nonzero] * np.sqrt(values[nonzero])
