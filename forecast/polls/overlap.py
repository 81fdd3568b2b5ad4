"""Weights for a pollster's waves that share field days, and therefore respondents."""

import numpy as np

from forecast.arrays import Floats
from forecast.polls.columns import Table, factorize_rows

MIN_UNIQUE_DAYS = 0.25
"""The days credited to a wave that earlier waves cover completely, since it may still be a fresh sample."""


def compute_overlap_weights(polls: Table) -> Floats:
    """Return the fraction of each poll's field days that no earlier row of its group and race covers.

    `polls` has `pollster_group`, `race`, `start_date`, `end_date` and `private`, and is in order of
    publication, so that a new poll never changes an older one's weight. Private polls do not lower the weights
    of public ones, which would reveal them.
    """
    start_days, end_days = (
        polls[name].astype("datetime64[D]").astype(int) for name in ("start_date", "end_date")
    )
    lengths, series = end_days - start_days + 1, factorize_rows([polls["pollster_group"], polls["race"]])
    columns = (series, start_days - start_days.min(initial=2**31), lengths, polls["private"])
    # Bit sets of each series' covered days.
    covered, publicly_covered = [0] * len(series), [0] * len(series)
    unique_day_counts = []
    for key, offset, length, is_private in zip(*(column.tolist() for column in columns), strict=True):
        days = ((1 << length) - 1) << offset
        if is_private:
            unique_day_counts.append((days & ~covered[key]).bit_count())
        else:
            unique_day_counts.append((days & ~publicly_covered[key]).bit_count())
            publicly_covered[key] |= days
        covered[key] |= days
    return np.maximum(unique_day_counts, MIN_UNIQUE_DAYS) / lengths
