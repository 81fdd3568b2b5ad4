"""A change of variables that lets NUTS take long steps, and few of them.

The program's unknowns are standard normal shocks. Polls constrain a few hundred directions among them, some to
a hundredth of the prior's width: each unit's level, house effects against the national level, and the low
frequencies of each walk. The narrowest would set the step size for all, so they are rescaled to about unit width.

The thousands of other shocks then set the step size. Election-day opinion and the effects are scaled to
oscillate faster than those, so that a short trajectory is enough for what is published.

The map comes from the polls' places, dates and variances, never from their results. It is linear, fixed and
invertible, so a poor one would slow the sampler but not change the posterior.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from forecast.arrays import Booleans, Floats, Integers
from forecast.inference.stan.walks import Walks
from forecast.model.specification import Specification

FINAL_BLOCK_INFORMATION = (0.05, 0.15, 0.4, 1.2)
"""`MAX_BLOCK_INFORMATION` for each walk's blocks nearest election day. They are always rescaled, because any
shock that is correlated with election-day opinion and not rescaled adds to its autocorrelation."""
MAX_BLOCK_INFORMATION = 4.0
"""A block of steps ends before its variance times the precision of the polls inside it exceeds this."""
MIN_DIRECTION_INFORMATION = 1.0
"""Another block, or a bridge, is rescaled if the polls' precision along it exceeds this multiple of the prior's."""
ELECTION_DAY_FREQUENCY = 4.0
EFFECT_FREQUENCY = 2.0
"""Both are multiples of the frequency at which the other shocks oscillate along a trajectory."""
BATCH_SIZE = 128


@dataclass(frozen=True)
class Preconditioner:
    """shocks = raw + B @ correction @ B.T @ raw, where each column of B is a unit vector on a block of shocks."""

    direction: Integers
    """(shocks,), ascending: the column of B."""
    weight: Floats
    """(shocks,): the entry of B; zero for a shock that is not rescaled."""
    correction: Floats
    """(directions, directions)"""


def build_preconditioner(
    spec: Specification, prior_root: Floats, walks: Walks, information: csr_array
) -> Preconditioner:
    """Build the map for shocks in the program's order: election day's, the steps, the bridges, the effects.

    `information` is the polls' precision matrix over the cells and the effects.
    """
    unit_count = len(prior_root)
    bridge_count = walks.bridge_root.shape[1]
    effect_count = len(spec.effects.sd)
    cell_precision = information.diagonal()[: len(walks.cell_place)]
    starts_block, is_final = _partition_steps(walks, walks.weights.power(2).T @ cell_precision)
    padding = (unit_count, bridge_count + effect_count)  # each of these shocks is a block
    block = np.pad(starts_block, padding, constant_values=True).cumsum() - 1
    # Steps in proportion to their sd move a walk in a straight line.
    weight = np.pad(walks.step_sd, padding, constant_values=1)
    weight /= np.sqrt(np.bincount(block, weight**2))[block]

    is_selected = np.r_[
        np.ones(unit_count), is_final[starts_block], np.zeros(bridge_count), np.ones(effect_count)
    ].astype(bool)
    jacobians = []
    for start in range(0, len(is_selected), BATCH_SIZE):
        batch = np.arange(start, min(start + BATCH_SIZE, len(is_selected)))
        jacobian = _compute_jacobian(spec, prior_root, walks, weight[:, None] * np.equal.outer(block, batch))
        is_selected[batch] |= (jacobian * (information @ jacobian)).sum(axis=0) > MIN_DIRECTION_INFORMATION
        jacobians.append(jacobian[:, is_selected[batch]])
    jacobian = np.hstack(jacobians)
    correction = _compute_correction(jacobian.T @ (information @ jacobian), unit_count, effect_count)
    return Preconditioner(is_selected.cumsum()[block] - 1, weight * is_selected[block], correction)


def _partition_steps(walks: Walks, precision: Floats) -> tuple[Booleans, Booleans]:
    """Return for each step whether it starts a block, and whether that is one of its walk's final blocks."""
    limits = [*FINAL_BLOCK_INFORMATION, MAX_BLOCK_INFORMATION]
    starts_block, is_final = np.zeros((2, len(precision)), dtype=bool)
    rank, variance, inner_precision = 0, 0.0, 0.0
    for step, sd in enumerate(walks.step_sd):
        variance, inner_precision = variance + sd**2, inner_precision + precision[step - 1]
        starts_walk = walks.first_step[step] == step
        if starts_walk or variance * inner_precision > limits[rank]:
            rank = 0 if starts_walk else min(rank + 1, len(limits) - 1)
            starts_block[step], variance, inner_precision = True, sd**2, 0.0
        is_final[step] = rank < len(FINAL_BLOCK_INFORMATION)
    return starts_block, is_final


def _compute_correction(information: Floats, unit_count: int, effect_count: int) -> Floats:
    """Return the map minus the identity, from the polls' precision over directions: units first, effects last."""
    eigenvalues, eigenvectors = np.linalg.eigh(information)
    whitener = eigenvectors * (1 + eigenvalues) ** -0.5 @ eigenvectors.T
    # The first columns span the whitened coordinates that move election day; the others complete the effects'.
    basis = np.linalg.qr(whitener[:, np.r_[:unit_count, -effect_count:0]]).Q
    frequency = np.repeat([ELECTION_DAY_FREQUENCY, EFFECT_FREQUENCY], [unit_count, effect_count])
    return whitener + whitener @ basis * (frequency - 1) @ basis.T - np.eye(len(whitener))


def _compute_jacobian(spec: Specification, prior_root: Floats, walks: Walks, shocks: Floats) -> Floats:
    """Return (cells + effects, columns): how far each column of `shocks` moves each cell and each effect."""
    boundaries = np.cumsum([len(prior_root), len(walks.step_sd), walks.bridge_root.shape[1]])
    election_day, steps, bridges, effects = np.split(shocks, boundaries)
    cells = (spec.loadings @ prior_root @ election_day)[walks.cell_place]
    return np.vstack([cells + walks.compute_displacement(steps, bridges), spec.effects.sd[:, None] * effects])
