"""Compares the posteriors of the two engines."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit, ndtri

from forecast.arrays import Floats
from forecast.model.specification import Diagnostics, Posterior

MEAN_TOLERANCE_POINTS = 0.25
WIDTH_TOLERANCE = 0.10
PROBABILITY_TOLERANCE = 0.02
MAX_STANDARD_ERRORS = 4
"""A difference may exceed its tolerance if it is within this many Monte Carlo standard errors."""

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(21)


def find_disagreements(
    kalman: Posterior, stan: Posterior, names: Sequence[str], p_dem: tuple[float, float] | None = None
) -> list[str]:
    """Return a message for each figure on which the engines differ by more than its tolerance.

    It compares each free unit's mean share and the width of its 95% interval. `p_dem` adds the chance of
    winning the election, as simulated from the Kalman posterior and then from Stan's.
    """
    if stan.diagnostics is None:
        raise ValueError("The second posterior must be the one that Stan sampled.")
    messages = list(_compare_units(kalman, stan, names, stan.diagnostics))
    if p_dem:
        probability = sum(p_dem) / 2
        error = np.sqrt(probability * (1 - probability) / max(1.0, stan.diagnostics.ess_bulk))
        if _exceeds_tolerance(p_dem[1] - p_dem[0], PROBABILITY_TOLERANCE, error):
            messages.insert(
                0, f"The Democrat's chance of winning is {p_dem[1]:.3f} by Stan and {p_dem[0]:.3f} by Kalman."
            )
    return messages


def _compare_units(
    kalman: Posterior, stan: Posterior, names: Sequence[str], diagnostics: Diagnostics
) -> Iterator[str]:
    width_error = (2 * max(1.0, diagnostics.ess_tail)) ** -0.5
    for name, exact, sampled in zip(names, _summarize_points(kalman), _summarize_points(stan), strict=True):
        (mean, sd, width), (stan_mean, _, stan_width) = exact, sampled
        if _exceeds_tolerance(
            stan_mean - mean, MEAN_TOLERANCE_POINTS, sd / np.sqrt(max(1.0, diagnostics.ess_bulk))
        ):
            yield f"{name}: the mean share is {stan_mean:.2f}% by Stan and {mean:.2f}% by Kalman."
        if _exceeds_tolerance(stan_width / width - 1, WIDTH_TOLERANCE, width_error):
            yield (
                f"{name}: the 95% interval is {stan_width:.2f} points wide by Stan and {width:.2f} by Kalman."
            )


def _summarize_points(posterior: Posterior) -> Floats:
    """Return (free units, 3): each share's mean, sd and 95% width, in points."""
    mean, sd = posterior.mean[:, None], np.sqrt(np.diag(posterior.cov))[:, None]
    shares = expit(mean + sd * _NODES)
    share_mean = np.average(shares, axis=1, weights=_WEIGHTS)
    share_sd = np.sqrt(np.average((shares - share_mean[:, None]) ** 2, axis=1, weights=_WEIGHTS))
    return 100 * np.column_stack([share_mean, share_sd, np.diff(expit(mean + sd * ndtri([0.025, 0.975])))])


def _exceeds_tolerance(difference: float, tolerance: float, standard_error: float) -> bool:
    """Return whether `difference` exceeds both limits. NaN does."""
    return not abs(difference) <= max(tolerance, MAX_STANDARD_ERRORS * standard_error)
