"""Makes polls comparable although they offer different candidates, using only earlier polls.

The *field* is the set of answers that most recent polls offer. The supporters of an answer that a poll omits
are assumed to split in proportion among its other answers, the undecided included. For a question with fixed
answers, every poll offers the whole field and nothing is rescaled.
"""

from dataclasses import dataclass

import numpy as np

from forecast.arrays import Booleans, Floats, Integers

SMOOTHING = 0.25
"""The weight of one poll in the running means of each answer's support and of how often it is offered."""
ENTRY_RATE, EXIT_RATE = 0.4, 0.2
"""Offer rates: an answer enters after two consecutive polls offer it, and leaves after six omit it."""
MAX_DELAY_DAYS = 14
"""A poll that ended longer than this before the latest one is a back-fill, and does not update the field.
One that ended longer than this after it restarts the running mean of support."""
MIN_COVERAGE = 0.1
"""The lower bound on the share of respondents that a rescaling may rest on."""


@dataclass(frozen=True)
class FieldHistory:
    """One row per poll, in order of publication. A *base share* is a share of the first poll's field."""

    poll_scale: Floats
    """(polls,): the factor from a poll's published shares to its shares of the field before it."""
    prior_scale: Floats
    """(polls,): the factor from base shares to shares of the field before the poll."""
    field_scale: Floats
    """(polls,): the same for the field after the poll."""
    in_field: Booleans
    """(polls, answers): the field after the poll."""
    expected: Floats
    """(polls, answers): the running mean of recent polls, as shares of the field before it; NaN if none."""


def track_field(shares: Floats, end_days: Integers, weights: Floats, eligible: Booleans) -> FieldHistory:
    """Follow the field through `shares` (polls, answers), which are NaN where an answer is not offered.

    An answer that is not `eligible` (answers,) never enters the field.
    """
    offered, published = ~np.isnan(shares), np.nan_to_num(shares)
    latest_end_days = np.maximum.accumulate(end_days)
    is_current = end_days >= latest_end_days - MAX_DELAY_DAYS
    follows_gap = np.diff(latest_end_days, prepend=end_days[0]) > MAX_DELAY_DAYS
    poll_scale, prior_scale, field_scale = np.ones((3, len(shares)))
    in_field, expected = np.zeros_like(offered), np.full_like(shares, np.nan)
    field = offered[0] & eligible
    support = np.full(shares.shape[1], np.nan)
    scale = 1.0
    offer_rate = field.astype(float)
    for index, (is_offered, poll) in enumerate(zip(offered, published, strict=True)):
        omitted_support = support[field & ~is_offered].sum()
        extra_support = poll[~field].sum()
        poll_scale[index] = max(1 - omitted_support, MIN_COVERAGE) / max(1 - extra_support, MIN_COVERAGE)
        prior_scale[index] = scale
        if is_current[index]:
            expected[index] = np.nan if follows_gap[index] else support
            step, rescaled = SMOOTHING * weights[index], poll * poll_scale[index]
            updated = np.where(np.isnan(expected[index]), rescaled, support + step * (rescaled - support))
            support = np.where(is_offered, updated, support)
            offer_rate += step * (is_offered - offer_rate)
            next_field = eligible & (offer_rate >= np.where(field, EXIT_RATE, ENTRY_RATE))
            change = support[next_field & ~field].sum() - support[field & ~next_field].sum()
            growth = 1 / max(1 + change, MIN_COVERAGE)
            field, support, scale = next_field, support * growth, scale * growth
        in_field[index], field_scale[index] = field, scale
    return FieldHistory(poll_scale, prior_scale, field_scale, in_field, expected)
