"""The tolerances within which the engines must agree."""

from dataclasses import replace

import numpy as np
import pytest

from forecast.inference.stan.agreement import find_disagreements
from forecast.model.specification import Diagnostics, Posterior

NAMES = ("Iowa", "Ohio", "Texas")
POINT = 0.04
"""On the logit scale, at an even race."""
EXACT = Posterior(np.zeros(len(NAMES)), (2.5 * POINT) ** 2 * np.eye(len(NAMES)), np.empty(0), np.empty(0))


def build_sampled(points=0.0, widening=1.0, ess=10_000):
    """Return the exact posterior, with Ohio's mean and sd changed."""
    is_ohio = np.array(NAMES) == "Ohio"
    return replace(
        EXACT,
        mean=np.where(is_ohio, points * POINT, 0),
        cov=EXACT.cov * np.where(is_ohio, widening**2, 1),
        diagnostics=Diagnostics(4, 4000, 1.0, ess, ess, 0, 0),
    )


def test_small_differences_pass():
    assert find_disagreements(EXACT, build_sampled(points=-0.24, widening=1.09), NAMES, (0.9, 0.919)) == []


def test_each_difference_is_named():
    assert find_disagreements(EXACT, build_sampled(points=-0.3, widening=0.88), NAMES, (0.9, 0.925)) == [
        "The Democrat's chance of winning is 0.925 by Stan and 0.900 by Kalman.",
        "Ohio: the mean share is 49.70% by Stan and 50.00% by Kalman.",
        "Ohio: the 95% interval is 8.60 points wide by Stan and 9.77 by Kalman.",
    ]


def test_a_short_run_is_allowed_four_standard_errors():
    assert (
        find_disagreements(EXACT, build_sampled(points=0.95, widening=1.27, ess=100), NAMES, (0.41, 0.59))
        == []
    )
    assert (
        len(find_disagreements(EXACT, build_sampled(points=1.05, widening=1.3, ess=100), NAMES, (0.39, 0.61)))
        == 3
    )


def test_a_missing_number_is_a_disagreement():
    assert find_disagreements(EXACT, build_sampled(points=np.nan), NAMES)


def test_the_arguments_cannot_be_swapped():
    with pytest.raises(ValueError, match="second posterior"):
        find_disagreements(build_sampled(), EXACT, NAMES)
