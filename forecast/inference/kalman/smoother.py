"""The backward pass: x on earlier days, given all the polls."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from forecast.arrays import Floats, Integers
from forecast.inference.kalman.algebra import compute_whitener
from forecast.inference.kalman.blocks import FilteredPolls
from forecast.inference.kalman.filter import BlockFilter
from forecast.model.specification import Polls, Specification


@dataclass(frozen=True)
class Constants:
    """Values of the constants, with a column for each draw, or for the mean and each loading."""

    one: Floats
    """(columns,): 1 in a column that holds a draw or the mean, and 0 in one that holds a loading."""
    effects: Floats
    """(effects, columns)"""
    end: Floats
    """(free units, columns): x on election day."""


def smooth_means(filtered: FilteredPolls, constants: Constants, days: int) -> Floats:
    """Return the mean of x from 0 to `days` days out, with shape (days + 1, free units), from one column of constants.

    This is Koopman's disturbance smoother: a day's mean step is its covariance times the scores of all later polls.
    """
    means = np.empty((days + 1, len(constants.end)))
    for number, block in enumerate(filtered.blocks):
        values, end = _evaluate_columns(filtered, number, constants, 0.0)[:, 0], constants.end[block.units, 0]
        whitener = compute_whitener(block.cov + block.compute_step_cov(block.days_out, 0))
        total = whitener.T @ (whitener @ (end - block.mean @ values))
        scores, score_days = [total[None]], [np.zeros(1, int)]
        for update in reversed(block.updates):
            weights = (update.residuals @ values - update.gain @ total) @ update.whitener
            scores.append((weights[:, None] * update.loadings)[::-1])
            score_days.append(update.days_out[::-1])
            total = total + weights @ update.loadings
        last_rows = np.concatenate(score_days).searchsorted(np.arange(days), side="right") - 1
        steps = np.diff(block.clock[: days + 1])[:, None] * np.vstack(scores).cumsum(axis=0)[last_rows]
        means[:, block.units] = end - np.vstack([0 * end, steps.cumsum(axis=0) @ block.walk_cov])
    return means


def smooth_opinion(
    filtered: FilteredPolls, spec: Specification, constants: Constants, bias: Floats, days: int
) -> tuple[Floats, Floats]:
    """Return opinion from 0 to `days` days out: the free units' means and the places' variances, a row per day.

    Column 0 of `constants` and `bias` is the mean, and the others are loadings on independent standard normals.
    """
    days_out = np.arange(days + 1)
    mean = np.empty((days + 1, len(bias)))
    variance = np.zeros((days + 1, len(spec.loadings)))
    trend_knots = spec.walk.trend_knots[spec.walk.trend_knots < days]
    trend = spec.compute_trend(days_out, constants.effects)
    for number, block in enumerate(filtered.blocks):
        units, count = block.units, len(block.units)
        places = np.flatnonzero(spec.loadings[:, units].any(axis=1))
        loadings = spec.loadings[np.ix_(places, units)]
        knots = _list_knots(block, np.append(trend_knots, days))
        offset = _append_zeros(-bias[units], count)
        later_places = np.zeros((len(places), bias.shape[1] + count - 1))
        means, variances, covariances = [], [], []
        for day, x, noise_cov, noise_cross in _iterate_loadings(filtered, number, constants, knots):
            opinion = x + offset
            if len(trend_knots):
                opinion[:, :-count] += np.outer(spec.walk.trend_loadings[units], trend[day])
            in_places = loadings @ opinion[:, 1:]
            means.append(opinion[:, 0].copy())
            variances.append(np.vecdot(in_places, in_places) + np.vecdot(loadings @ noise_cov, loadings))
            covariances.append(
                np.vecdot(in_places, later_places) + np.vecdot(loadings @ noise_cross, loadings)
            )
            later_places = in_places
        # Between two knots the walk is a straight line plus a Brownian bridge.
        later, earlier, fraction = _locate_days(block, knots, days_out)
        gaps = (block.clock[knots[earlier]] - block.clock[knots[later]])[:, None]
        bridge = gaps * np.vecdot(loadings @ block.walk_cov, loadings)
        mean[:, units] = (1 - fraction) * np.array(means)[later] + fraction * np.array(means)[earlier]
        variance[:, places] = (
            (1 - fraction) ** 2 * np.array(variances)[later]
            + fraction**2 * np.array(variances)[earlier]
            + fraction * (1 - fraction) * (2 * np.array(covariances)[earlier] + bridge)
        )
    return mean, variance


def smooth_polls(
    filtered: FilteredPolls, spec: Specification, constants: Constants, polls: Polls
) -> tuple[Floats, Floats]:
    """Return x in each poll's place on its day: its (polls, columns) mean and loadings, and its remaining variance."""
    width = len(constants.one)
    values, variance = np.zeros((len(polls), width)), np.zeros(len(polls))
    for number, block in enumerate(filtered.blocks):
        loadings = spec.loadings[np.ix_(polls.place, block.units)]
        if len(rows := np.flatnonzero(loadings.any(axis=1))):
            knots = _list_knots(block, polls.days_out[rows])
            for day, x, noise_cov, _ in _iterate_loadings(
                filtered, number, constants, knots[knots <= polls.days_out[rows].max()]
            ):
                on_day = rows[polls.days_out[rows] == day]
                values[on_day] = loadings[on_day] @ x[:, :width]
                variance[on_day] = np.vecdot(
                    loadings[on_day] @ (noise_cov + x[:, width:] @ x[:, width:].T), loadings[on_day]
                )
    return values, variance


def sample_paths(
    filtered: FilteredPolls,
    spec: Specification,
    constants: Constants,
    days_out: Integers,
    random: np.random.Generator,
) -> Floats:
    """Return x plus the national trend, with shape (days, free units, draws), for each column of `constants`."""
    paths = spec.walk.trend_loadings[:, None] * spec.compute_trend(days_out, constants.effects)[:, None]
    paths = np.broadcast_to(paths, (len(days_out), *constants.end.shape)).copy()
    for number, block in enumerate(filtered.blocks):
        knots, x = _list_knots(block, days_out), constants.end[block.units]
        values = _evaluate_columns(filtered, number, constants, random.standard_normal(x.shape))
        # Between two of `days_out`, the steps are composed as matrices, which is cheaper than drawing each.
        identity = np.eye(len(x))
        transition = identity
        coefficients = np.zeros(block.mean.shape)
        cov = 0 * identity
        steps = _iterate_backward(block, np.eye(len(values)), knots)
        for day, (forward, pull, new_cov) in zip(knots, steps, strict=True):
            transition, coefficients = pull @ transition, forward + pull @ (coefficients - forward)
            cov = new_cov + pull @ cov @ pull.T
            if day in days_out:
                x = transition @ x + coefficients @ values
                if day:
                    x += np.linalg.cholesky(cov) @ random.standard_normal(x.shape)
                paths[np.ix_(days_out == day, block.units)] += x
                transition, coefficients, cov = identity, 0 * coefficients, 0 * cov
    return paths


def _list_knots(block: BlockFilter, days_out: Integers) -> Integers:
    """Return election day, the block's days with a poll, and `days_out`, ascending."""
    return np.unique(np.concatenate([[0], days_out, *(update.days_out for update in block.updates)])).astype(
        int
    )


def _locate_days(
    block: BlockFilter, knots: Integers, days_out: Integers
) -> tuple[Integers, Integers, Floats]:
    """Return the knots after and before each day, and the fraction (days, 1) of the way to the earlier one."""
    position = np.interp(block.clock[days_out], block.clock[knots], np.arange(len(knots)))
    later = position.astype(int)
    return later, np.minimum(later + 1, len(knots) - 1), (position - later)[:, None]


def _append_zeros(values: Floats, count: int) -> Floats:
    return np.concatenate([values, np.zeros((*values.shape[:-1], count))], axis=-1)


def _iterate_loadings(
    filtered: FilteredPolls, number: int, constants: Constants, knots: Integers
) -> Iterator[tuple[int, Floats, Floats, Floats]]:
    """Yield each knot, x's mean and loadings, its remaining covariance, and that with x at the previous knot.

    x has further columns for the standard normals behind the walk's start.
    """
    units = filtered.blocks[number].units
    padded = Constants(
        *(_append_zeros(part, len(units)) for part in (constants.one, constants.effects, constants.end))
    )
    start_shocks = np.eye(len(units), len(padded.one), len(constants.one))
    x, noise_cov = padded.end[units], np.zeros((len(units), len(units)))
    steps = _iterate_backward(
        filtered.blocks[number], _evaluate_columns(filtered, number, padded, start_shocks), knots
    )
    for day, (forward, pull, new_cov) in zip(knots.tolist(), steps, strict=True):
        x, noise_cross = forward + pull @ (x - forward), pull @ noise_cov
        noise_cov = new_cov + noise_cross @ pull.T
        yield day, x, noise_cov, noise_cross


def _evaluate_columns(
    filtered: FilteredPolls, number: int, constants: Constants, start_shocks: Floats | float
) -> Floats:
    """Return the values that the columns of block `number` multiply: its constants, and the start of its walk."""
    block = filtered.blocks[number]
    likelihood = filtered.likelihoods.get(number) or block.compute_likelihood()
    shared = np.vstack([constants.effects, constants.one, 0 * constants.one])[block.columns]
    scores = start_shocks - likelihood.start_coefficients @ np.vstack([shared, constants.end[block.units]])
    return np.vstack([shared, likelihood.start_whitener.T @ scores])


def _list_daily_updates(block: BlockFilter, values: Floats) -> list[tuple[int, Floats, Floats]]:
    """Return the days out, the gain and the residuals at `values` of each day's polls, in date order."""
    daily = []
    for update in block.updates:
        residuals = update.residuals @ values
        starts = np.flatnonzero(np.diff(update.days_out, prepend=-1, append=-1)).tolist()
        daily += [
            (int(update.days_out[start]), update.gain[start:stop], residuals[start:stop])
            for start, stop in pairwise(starts)
        ]
    return daily


def _iterate_backward(
    block: BlockFilter, values: Floats, knots: Integers
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Run Rauch, Tung and Striebel's recursion, with `values` for the columns of `block`.

    For each knot it yields (forward, pull, cov): given x' at the previous knot, x at this one is normal with
    mean `forward + pull @ (x' - forward)` and covariance `cov`.
    """
    forward, cov, state_day = block.mean @ values, block.cov, block.days_out
    updates, previous_day = _list_daily_updates(block, values), 0
    for day in knots.tolist():
        while updates and updates[-1][0] < day:
            update_day, gain, residuals = updates.pop()
            forward = forward - gain.T @ residuals
            cov = cov + gain.T @ gain + block.compute_step_cov(state_day, update_day)
            state_day = update_day
        cov_today = cov + block.compute_step_cov(state_day, day)
        step_cov = block.compute_step_cov(day, previous_day)
        whitener = compute_whitener(cov_today + step_cov)
        pull = cov_today @ whitener.T @ whitener
        yield forward, pull, pull @ step_cov
        previous_day = day
