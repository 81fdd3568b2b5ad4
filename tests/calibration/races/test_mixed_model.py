"""The mixed model recovers known parameters."""

from dataclasses import replace

import numpy as np
import pytest

from forecast.calibration.races.mixed_model import Block, fit_mixed_model

COEFFICIENT_PRIORS, SD_PRIORS = [(0, 1)], [0.1, 0.1]


def simulate_blocks(block_count, slope=0.7, size=30):
    """Return blocks with a shared sd of 0.05 and an own sd of 0.2."""
    rng, blocks = np.random.default_rng(1), []
    for _ in range(block_count):
        design = rng.normal(size=(size, 1))
        values = slope * design[:, 0] + rng.normal(0, 0.05) + rng.normal(0, 0.2, size)
        kernels = np.array([np.ones((size, size)), np.eye(size)])
        blocks.append(Block(values, design, kernels, np.zeros((size, size)), weight=1))
    return blocks


def test_recovers_the_slope_and_both_scales():
    (slope,), (shared_sd, own_sd) = fit_mixed_model(simulate_blocks(200), COEFFICIENT_PRIORS, SD_PRIORS)
    # Three standard errors each, for 200 blocks of 30.
    assert slope == pytest.approx(0.7, abs=0.008)
    assert shared_sd == pytest.approx(0.05, abs=0.012)
    assert own_sd == pytest.approx(0.2, abs=0.006)


def test_outlier_has_bounded_influence():
    blocks = simulate_blocks(10)
    _, expected_sds = fit_mixed_model(blocks, COEFFICIENT_PRIORS, SD_PRIORS)
    blocks[0].values[0] += 3  # A normal likelihood would raise the own sd by a third.
    _, sds = fit_mixed_model(blocks, COEFFICIENT_PRIORS, SD_PRIORS)
    assert sds[1] == pytest.approx(expected_sds[1], rel=0.05)


def test_blocks_of_zero_weight_leave_the_priors():
    blocks = [replace(block, weight=0) for block in simulate_blocks(2)]
    coefficients, sds = fit_mixed_model(blocks, COEFFICIENT_PRIORS, SD_PRIORS)
    assert (coefficients.tolist(), sds.tolist()) == ([0], SD_PRIORS)
