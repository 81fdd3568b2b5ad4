"""Splits a specification into independent blocks, and sums their likelihoods."""

import itertools
from dataclasses import dataclass

import numpy as np

from forecast.arrays import Floats, Integers
from forecast.inference.kalman.algebra import compute_cholesky, solve_lower
from forecast.inference.kalman.filter import BlockFilter, BlockLikelihood, Events
from forecast.inference.kalman.observations import KNOWN_COLUMN_COUNT, Observations
from forecast.model.specification import Specification


@dataclass(frozen=True)
class MarginalLikelihood:
    """The polls' likelihood in h = [1, shift, x on election day...], with the effects integrated out."""

    effect_sd: Floats
    information: Floats
    """The upper triangle."""
    observed_effects: Integers
    """The effects that some poll depends on. The others keep their prior."""
    effect_root: Floats
    effect_coefficients: Floats
    """Given h, those effects are `inv(effect_root.T) @ (standard normals - effect_coefficients @ h)`."""


class FilteredPolls:
    """Every block's filter, with the likelihood of the polls that they hold."""

    def __init__(self, spec: Specification, observed: Observations, events: Events) -> None:
        block_of_unit = _assign_blocks(spec)
        block_of_event = block_of_unit[np.abs(spec.loadings).argmax(axis=1)][observed.place[events.row]]
        order = np.argsort(block_of_event, kind="stable")
        starts = np.searchsorted(block_of_event[order], np.arange(block_of_unit.max() + 2))
        self.blocks = [
            BlockFilter(
                spec, np.flatnonzero(block_of_unit == block), observed, events.select_rows(order[start:stop])
            )
            for block, (start, stop) in enumerate(itertools.pairwise(starts))
        ]
        self.likelihoods: dict[int, BlockLikelihood] = {}
        """By block, for those that have had an event."""
        constant_count = observed.values.shape[1]
        self._effect_count, size = constant_count - KNOWN_COLUMN_COUNT, constant_count + len(block_of_unit)
        self._information = np.zeros((size, size))
        """The upper triangle of the blocks' sum, on [effects..., 1, shift, x on election day...]."""
        if observed.extra_information is not None:
            self._information[:constant_count, :constant_count] = observed.extra_information
        columns = (np.append(block.columns, constant_count + block.units) for block in self.blocks)
        self._flat_indices = [np.add.outer(size * indices, indices).ravel() for indices in columns]
        """By block, where each entry of its information lies in `_information`."""
        self._marginals: list[MarginalLikelihood] = []

    def advance_to(self, days_out: int) -> None:
        """Apply the events up to and including `days_out`."""
        for number, block in enumerate(self.blocks):
            if block.advance_to(days_out):
                likelihood, previous = block.compute_likelihood(), self.likelihoods.get(number)
                change = likelihood.information - previous.information if previous else likelihood.information
                np.add.at(self._information.ravel(), self._flat_indices[number], change.ravel())
                self.likelihoods[number] = likelihood
                self._marginals.clear()

    def integrate_effects(self, effect_sd: Floats) -> MarginalLikelihood:
        """Return the likelihood under the effects' prior. It is cached until the polls change."""
        for marginal in self._marginals:
            if np.array_equal(marginal.effect_sd, effect_sd):
                return marginal
        others = slice(self._effect_count, None)
        effects = np.flatnonzero(self._information.diagonal()[: self._effect_count])
        rows = self._information[effects]
        precision = rows.take(effects, axis=1)
        precision.flat[:: len(effects) + 1] += effect_sd[effects] ** -2
        root = compute_cholesky(precision)
        coefficients = solve_lower(root, rows[:, others])
        information = self._information[others, others] - coefficients.T @ coefficients
        marginal = MarginalLikelihood(effect_sd, information, effects, root, coefficients)
        self._marginals = [*self._marginals[:1], marginal]
        return marginal


def _assign_blocks(spec: Specification) -> Integers:
    """Return each unit's block: one for all that share a factor or an aggregate, and one for each of the rest."""
    in_aggregate = (spec.loadings[np.count_nonzero(spec.loadings, axis=1) > 1] != 0).any(axis=0)
    is_coupled = in_aggregate | (spec.walk.factors != 0).any(axis=1)
    return np.unique(np.where(is_coupled, -1, np.arange(len(is_coupled))), return_inverse=True)[1]
