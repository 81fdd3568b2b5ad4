"""Fits of every past day, from one pass of the filter."""

import numpy as np

from forecast.arrays import Integers
from forecast.inference.kalman.blocks import FilteredPolls
from forecast.inference.kalman.filter import Events
from forecast.inference.kalman.fit import KalmanFit
from forecast.inference.kalman.observations import Observations
from forecast.model.specification import Specification


class DailyFitter:
    """Fits one day after another, each from the polls that counted on it. It treats every poll as normal.

    The fits give election day and the effects, but no paths.
    """

    def __init__(
        self,
        spec: Specification,
        first_days_out: Integers,
        removed_days_out: Integers | None = None,
        start_days_out: int | None = None,
    ) -> None:
        """Row i counts from `first_days_out[i]`, and no longer from `removed_days_out[i]` if that is 0 or more.

        Give the first day that will be fitted as `start_days_out`, which makes the earlier rows cheaper.
        """
        measured = spec.polls.days_out
        first = np.minimum(first_days_out, measured)
        last = np.full(len(first), -1) if removed_days_out is None else removed_days_out
        start = int(first.max(initial=0)) + 1 if start_days_out is None else start_days_out
        added = np.flatnonzero((last < np.minimum(first, start)) & (first >= 0))
        removed = added[last[added] >= 0]
        events = Events(
            row=np.concatenate([added, removed]),
            days_out=np.concatenate([np.where(first >= start, measured, first)[added], last[removed]]),
            sign=np.repeat([1, -1], [len(added), len(removed)]),
        )
        self._filtered = FilteredPolls(spec, Observations.from_specification(spec), events)

    def fit_day(self, days_out: int, spec: Specification) -> KalmanFit:
        """Return the fit under the priors of `spec`. `days_out` must not increase from call to call."""
        self._filtered.advance_to(days_out)
        return KalmanFit.from_filter(self._filtered, spec)
