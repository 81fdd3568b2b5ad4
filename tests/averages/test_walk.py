import numpy as np
import pytest

from forecast.averages.walk import BATCH_SIZE, filter_walk

DAILY_VARIANCE = 2e-5


@pytest.mark.parametrize("poll_count", [1, BATCH_SIZE, 3 * BATCH_SIZE + 5])
def test_each_prefix_equals_generalized_least_squares_on_those_polls(poll_count):
    random = np.random.default_rng(poll_count)
    published_days = 20_000 + np.sort(random.integers(0, 300, poll_count))
    days = published_days - random.choice([1, 2, 5, 150], poll_count)
    design, effect_sd = random.random((poll_count, 6)) < 0.3, random.uniform(0.02, 0.06, 6)
    values, variances = random.normal(1.5, 0.05, poll_count), random.uniform(5e-4, 3e-3, poll_count)
    posterior = filter_walk(days, values, variances, design, effect_sd, DAILY_VARIANCE)
    for count, day in enumerate(published_days, 1):
        effect_cov, ages = effect_sd**2 * design[:count], day - days[:count]
        cov = effect_cov @ design[:count].T + DAILY_VARIANCE * np.minimum.outer(ages, ages)
        precision = np.linalg.inv(cov + np.diag(variances[:count]))
        expected_mean = precision.sum(axis=0) @ values[:count] / precision.sum()
        assert posterior.mean[count - 1] == pytest.approx(expected_mean, abs=1e-6)
        assert posterior.variance[count - 1] + DAILY_VARIANCE * day == pytest.approx(
            1 / precision.sum(), rel=1e-5
        )
    assert posterior.effect_mean == pytest.approx(
        effect_cov.T @ precision @ (values - expected_mean), abs=1e-6
    )
