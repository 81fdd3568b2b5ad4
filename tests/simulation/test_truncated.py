"""The truncated Student-t sampler, against rejection sampling and closed forms."""

import numpy as np
import pytest
from scipy.stats import kstest, t

from forecast.simulation.truncated import sample_truncated_t

DRAW_COUNT = 20_000


@pytest.mark.parametrize("df", [4.0, 10_000.0])
@pytest.mark.parametrize("location", [2.0, 0.0, -3.0, -25.0])
def test_one_variable_follows_the_truncated_distribution_however_far_in_the_tail(df, location):
    sample = sample_truncated_t(
        np.array([location]), np.array([[df]]), df, DRAW_COUNT, np.random.default_rng(1)
    )
    uniform = t.sf(sample.values[0] - location, df) / t.sf(-location, df)
    assert kstest(uniform, "uniform").statistic < 0.015


def test_correlated_variables_match_rejection_sampling():
    random, df = np.random.default_rng(2), 5.0
    root, mean = random.normal(size=(5, 5)), np.array([0.5, -0.4, 1.5, 0.0, -0.2])
    radius = np.sqrt(random.chisquare(df, 1_000_000))
    proposals = mean[:, None] + root @ random.standard_normal((5, len(radius))) / radius
    accepted = (proposals > 0).all(axis=0)
    assert accepted.sum() > 3000

    sample = sample_truncated_t(mean, root @ root.T, df, DRAW_COUNT, random)
    assert sample.values.min() > 0
    for actual, expected in zip([*sample.values, sample.radius], [*proposals, radius], strict=True):
        assert kstest(actual, expected[accepted]).statistic < 0.035


def test_the_weights_stay_balanced_under_a_hundred_constraints():
    random = np.random.default_rng(3)
    factors = random.normal(size=(100, 3))
    scatter = 6 * (factors @ factors.T + np.eye(100))
    sample = sample_truncated_t(random.normal(2, 2, 100), scatter, 6.0, 5000, random)
    assert sample.values.min() > 0
    assert sample.effective_size > 1000
