"""A Kalman filter over one block of x = opinion + shared bias, which is all that polls observe.

A *block* is a set of units whose walks are independent of all others: the presidential units together, or one
Senate or governor race. The blocks share only constants, so the cost is linear in their number.

A reverse random walk from a prior has the same distribution as a forward walk from a flat start that meets the
prior last. The constants stay outside the state, as in de Jong's augmented filter: the state's mean is a matrix
that multiplies the vector

    [effects..., 1, shift, start of the walk...]

where `shift` moves every poll by one point, to measure their weight.

A poll is published days after the day that it measures. To fit every past day in one pass, the filter copies
the measured value into a spare row of the state on that day, and observes the copy on publication.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from forecast.arrays import Floats, Integers
from forecast.inference.kalman.algebra import add_product, add_squares, compute_whitener
from forecast.inference.kalman.observations import KNOWN_COLUMN_COUNT, Observations
from forecast.model.specification import Specification

BATCH_SIZE = 64
"""The most polls in one update, whose cost is cubic in their number."""
ORIGIN_DAYS_OUT = 1500
"""Where the walk starts, unless a poll is older. The start is flat, so the value affects no result."""


@dataclass(frozen=True)
class Events:
    """When rows of the polls enter and leave the fit. Each array has shape (events,)."""

    row: Integers
    days_out: Integers
    """At most the row's own."""
    sign: Integers
    """1 to add the row, -1 to remove it."""

    def select_rows(self, indices: Integers) -> Events:
        return Events(self.row[indices], self.days_out[indices], self.sign[indices])


@dataclass(frozen=True)
class Update:
    """What the smoother needs to undo the update by one batch of polls, which are in date order."""

    days_out: Integers
    """(polls,)"""
    loadings: Floats
    """(polls, units)"""
    whitener: Floats
    """(polls, polls): lower triangular, so a poll's rows below depend on no later poll."""
    gain: Floats
    """(polls, units): the state's mean changed by `gain.T @ residuals`, and its covariance by `-gain.T @ gain`."""
    residuals: Floats
    """(polls, columns): the whitened prediction errors."""


@dataclass(frozen=True)
class BlockLikelihood:
    """The likelihood of a block's polls, proportional to `exp(-g @ information @ g / 2)`.

    g is [the block's effects..., 1, shift, x on election day...].
    """

    information: Floats
    """The upper triangle."""
    start_whitener: Floats
    start_coefficients: Floats
    """Given g, the walk's start is `start_whitener.T @ (standard normals - start_coefficients @ g)`."""


class BlockFilter:
    """Applies one block's events in date order."""

    def __init__(self, spec: Specification, units: Integers, polls: Observations, events: Events) -> None:
        unit_count = len(units)
        is_deferred = events.days_out < polls.days_out[events.row]
        order = np.lexsort([-events.sign, is_deferred, -events.days_out])
        self._events, self._is_deferred = events.select_rows(order), is_deferred[order]
        rows = self._events.row
        self._variance, self._places = polls.variance[rows], polls.place[rows]
        self._loadings = spec.loadings[:, units]
        self._store_observed(polls.values[rows])
        self._plan_steps(polls.days_out[rows])

        self.units, self.walk_cov = units, spec.walk.compute_block_cov(units)
        self.days_out = int(polls.days_out.max(initial=ORIGIN_DAYS_OUT)) + 1
        self.clock = spec.walk.compute_elapsed_time(np.arange(self.days_out + 1))
        column_count = len(self.columns) + unit_count
        self.mean = np.eye(unit_count, column_count, len(self.columns))
        self.cov = np.zeros((unit_count, unit_count))
        self.updates: list[Update] = []
        """Kept only if no event is deferred."""
        self._keeps_updates = not is_deferred.any()
        self._information = np.zeros((column_count, column_count))
        self._free_slots: list[int] = []

    def _store_observed(self, observed: csr_array) -> None:
        self.columns = np.union1d(np.arange(observed.shape[1])[-KNOWN_COLUMN_COUNT:], observed.indices)
        """The constants that this block's polls depend on."""
        self._value_starts, self._values = observed.indptr, observed.data
        self._value_rows = np.repeat(np.arange(observed.shape[0]), np.diff(observed.indptr))
        self._value_columns = np.searchsorted(self.columns, observed.indices)

    def _plan_steps(self, measured_days_out: Integers) -> None:
        """List the steps, last first: (days out, whether it copies, the batch of events or the copies)."""
        events, deferred = self._events, np.flatnonzero(self._is_deferred)
        kinds = np.column_stack([events.days_out, self._is_deferred, events.sign])
        starts = [0, *(np.flatnonzero(np.diff(kinds, axis=0).any(axis=1)) + 1).tolist(), len(kinds)]
        steps: list[tuple[int, bool, slice]] = [
            (int(events.days_out[start]), False, slice(start, min(start + BATCH_SIZE, stop)))
            for first, stop in pairwise(starts)
            for start in range(first, stop, BATCH_SIZE)
        ]
        # Polls of one place on one day share a copy.
        place_count = len(self._loadings)
        keys = measured_days_out[deferred] * place_count + self._places[deferred]
        copy_keys, copy_of_deferred, self._copy_uses = np.unique(
            keys, return_inverse=True, return_counts=True
        )
        copy_days_out, self._copy_places = np.divmod(copy_keys, place_count)
        self._copy_of_event = np.zeros(len(kinds), int)
        self._copy_slots = np.zeros(len(copy_keys), int)
        self._copy_of_event[deferred] = copy_of_deferred
        copy_starts = np.flatnonzero(np.diff(copy_days_out, prepend=-1, append=-1)).tolist()
        steps += [
            (int(copy_days_out[start]), True, slice(start, stop)) for start, stop in pairwise(copy_starts)
        ]
        self._steps = sorted(steps, key=lambda step: -step[0])[::-1]

    def advance_to(self, days_out: int) -> bool:
        """Apply the events up to and including `days_out`. Return whether there were any."""
        has_changed, unit_count = False, len(self.units)
        while self._steps and self._steps[-1][0] >= days_out:
            day, is_copy, span = self._steps.pop()
            while not is_copy and self._can_extend_batch(span, days_out):
                day, _, next_span = self._steps.pop()
                span = slice(span.start, next_span.stop)
            if day != self.days_out:
                self.cov[:unit_count, :unit_count] += self.compute_step_cov(self.days_out, day)
                self.days_out = day
            if is_copy:
                self._copy_values(span)
            else:
                self._apply_events(span)
                has_changed = True
        return has_changed

    def compute_step_cov(self, earlier: int, later: int) -> Floats:
        """Return the covariance of the walk between two numbers of days out."""
        return (self.clock[earlier] - self.clock[later]) * self.walk_cov

    def compute_likelihood(self) -> BlockLikelihood:
        """Walk on to election day and integrate out the flat start."""
        count, start = len(self.units), slice(len(self.columns), None)
        whitener = compute_whitener(self.cov[:count, :count] + self.compute_step_cov(self.days_out, 0))
        # The whitened distance from x on election day to its prediction: `end @ g + start_part @ start`.
        end = -whitener @ self.mean[:count]
        start_part = end[:, start].copy()
        end[:, start] = whitener
        start_whitener = compute_whitener(self._information[start, start] + start_part.T @ start_part)
        cross = start_part.T @ end
        cross[:, : start.start] += self._information[: start.start, start].T
        cross = start_whitener @ cross
        information = self._information.copy()
        information[:, start] = 0
        add_squares(information, 1, end)
        add_squares(information, -1, cross)
        return BlockLikelihood(information, start_whitener, cross)

    def _can_extend_batch(self, batch: slice, days_out: int) -> bool:
        """Return whether the next step, up to `days_out`, can join `batch`. Fewer updates cost less."""
        if not self._steps:
            return False
        day, is_copy, span = self._steps[-1]
        is_direct = not (is_copy or self._is_deferred[batch.start] or self._is_deferred[span.start])
        return is_direct and day >= days_out and span.stop - batch.start <= BATCH_SIZE

    def _copy_values(self, copies: slice) -> None:
        loadings = self._loadings[self._copy_places[copies]]
        count, unit_count = loadings.shape
        if (missing := count - len(self._free_slots)) > 0:
            size, added = len(self.cov), max(missing, len(self.cov) // 8)
            self._free_slots += range(size, size + added)
            self.mean = np.pad(self.mean, ((0, added), (0, 0)))
            self.cov = np.pad(self.cov, (0, added))
        slots = self._copy_slots[copies] = [self._free_slots.pop() for _ in range(count)]
        self.mean[slots] = loadings @ self.mean[:unit_count]
        self.cov[slots] = loadings @ self.cov[:unit_count]
        self.cov[:, slots] = self.cov[:, :unit_count] @ loadings.T

    def _apply_events(self, batch: slice) -> None:
        """Observe a batch of polls. Removing a poll is observing it with a negative variance."""
        sign, unit_count = int(self._events.sign[batch.start]), len(self.units)
        if self._is_deferred[batch.start]:
            copies = self._copy_of_event[batch]
            slots = self._copy_slots[copies]
            errors, shared = -self.mean[slots], self.cov[slots]
            error_cov = sign * shared[:, slots]
            np.subtract.at(self._copy_uses, copies, 1)
            self._free_slots += set(slots[self._copy_uses[copies] == 0].tolist())
        else:
            loadings = self._loadings[self._places[batch]]
            errors, shared = -loadings @ self.mean[:unit_count], loadings @ self.cov[:unit_count]
            # A poll of an earlier day does not share the steps since. Only the upper triangle is correct.
            elapsed = self.clock[self._events.days_out[batch]] - self.clock[self.days_out]
            shared[:, :unit_count] -= elapsed[:, None] * (loadings @ self.walk_cov)
            error_cov = sign * shared[:, :unit_count] @ loadings.T
        values = slice(self._value_starts[batch.start], self._value_starts[batch.stop])
        errors[self._value_rows[values] - batch.start, self._value_columns[values]] += self._values[values]
        error_cov.flat[:: len(error_cov) + 1] += self._variance[batch]

        whitener = compute_whitener(error_cov)
        gain, residuals = whitener @ shared, whitener @ errors
        add_product(self.mean, sign, gain, residuals)
        add_product(self.cov, -sign, gain, gain)
        add_squares(self._information, sign, residuals)
        if self._keeps_updates:
            self.updates.append(Update(self._events.days_out[batch], loadings, whitener, gain, residuals))
