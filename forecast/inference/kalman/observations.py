"""The polls as the filter observes them: linear functions of the constants [effects..., 1, shift]."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import expit

from forecast.arrays import Floats, Integers
from forecast.model.specification import Specification

KNOWN_COLUMN_COUNT = 2
"""The columns for 1 and `shift`."""


@dataclass(frozen=True)
class Observations:
    """Row i says that x in `place[i]` at `days_out[i]` is `values[i] @ constants`, with `variance[i]`."""

    days_out: Integers
    place: Integers
    variance: Floats
    values: csr_array
    """(rows, constants)"""
    extra_information: Floats | None = None
    """(constants, constants): the information in the differences between merged polls."""

    @classmethod
    def from_specification(cls, spec: Specification) -> Observations:
        polls, share = spec.polls, expit(spec.polls.logit_share)
        known = np.column_stack([polls.logit_share - polls.offset, 0.01 / (share * (1 - share))])
        values = csr_array(hstack([-spec.effects.design, csr_array(known)], format="csr"))
        return cls(polls.days_out, polls.place, polls.variance, values)

    def merge_duplicates(self) -> Observations:
        """Return one row for each place and day, with the same likelihood.

        The row is the polls' weighted mean. Their differences do not depend on x, so they skip the filter.
        """
        keys = self.days_out * (self.place.max(initial=0) + 1) + self.place
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        precision = 1 / self.variance
        total = np.bincount(group, precision)
        averaging = csr_array(
            (precision / total[group], (group, np.arange(len(keys)))), (len(first), len(keys))
        )
        means = csr_array(averaging @ self.values)
        return replace(
            self,
            days_out=self.days_out[first],
            place=self.place[first],
            variance=1 / total,
            values=means,
            extra_information=_sum_squares(self.values, precision) - _sum_squares(means, total),
        )


def _sum_squares(values: csr_array, weights: Floats) -> Floats:
    return (values.T @ (diags_array(weights, dtype=float) @ values)).toarray()
