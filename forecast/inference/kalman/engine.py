"""Fits a specification with the Kalman filter, relinearising its binomial polls until they converge."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from forecast.arrays import Floats
from forecast.errors import InputError
from forecast.inference.kalman.blocks import FilteredPolls
from forecast.inference.kalman.filter import Events
from forecast.inference.kalman.fit import KalmanFit
from forecast.inference.kalman.observations import Observations
from forecast.model.specification import Polls, Posterior, Specification

CONVERGENCE_TOLERANCE = 1e-5
"""Relinearising stops when no poll's fitted logit moves by more."""
MAX_ITERATIONS = 100
MAX_INITIAL_LOGIT = 3.0
"""A binomial poll is first linearised at its own result, within this limit."""
MAX_STEP = 1.0
"""In logits. It prevents overshooting where a poll finds nearly nobody for one party."""


def solve_kalman(spec: Specification) -> KalmanFit:
    """Return the fit. Its `spec` has normal polls in place of binomial ones, matched at the fitted shares."""
    if not spec.polls.trials.any():
        return _solve_normal(spec)
    is_binomial = spec.polls.trials > 0
    point = spec.polls.logit_share.clip(-MAX_INITIAL_LOGIT, MAX_INITIAL_LOGIT)
    step_size, previous_step = 1.0, 0 * point
    for _ in range(MAX_ITERATIONS):
        fit = _solve_normal(replace(spec, polls=linearize_polls(spec.polls, point)))
        step = (fit.compute_fitted_values() - fit.spec.polls.offset + spec.polls.offset - point) * is_binomial
        if np.abs(step).max() < CONVERGENCE_TOLERANCE:
            return fit
        if step @ previous_step < -0.5 * previous_step @ previous_step:  # oscillating
            step_size /= 2
        point, previous_step = point + step_size * step.clip(-MAX_STEP, MAX_STEP), step
    raise InputError(
        "The binomial polls contradict one another too much to fit. Check their shares and `truth_probability`."
    )


def fit_kalman_posterior(spec: Specification) -> Posterior:
    return solve_kalman(spec).compute_posterior()


def _solve_normal(spec: Specification) -> KalmanFit:
    observed = Observations.from_specification(spec).merge_duplicates()
    rows = np.arange(len(observed.place))
    filtered = FilteredPolls(spec, observed, Events(rows, observed.days_out, np.ones_like(rows)))
    filtered.advance_to(0)
    return KalmanFit.from_filter(filtered, spec)


def linearize_polls(polls: Polls, point: Floats) -> Polls:
    """Return normal polls with the binomial's score and Fisher information at the logits `point`."""
    share = expit(point)
    truth = polls.truth_probability
    trials = np.maximum(polls.trials, 1)
    answer_share, slope = truth * share + (1 - truth) / 2, truth * share * (1 - share)
    is_binomial = polls.trials > 0
    return replace(
        polls,
        logit_share=np.where(is_binomial, point, polls.logit_share),
        offset=polls.offset - is_binomial * (polls.successes / trials - answer_share) / slope,
        variance=np.where(
            is_binomial, answer_share * (1 - answer_share) / (trials * slope**2), polls.variance
        ),
        trials=0 * polls.trials,
    )
