"""`KalmanFit`: the exact posterior of a specification whose polls are normal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forecast.arrays import Floats, Integers
from forecast.inference.kalman.algebra import compute_whitener, solve_lower
from forecast.inference.kalman.blocks import FilteredPolls, MarginalLikelihood
from forecast.inference.kalman.observations import KNOWN_COLUMN_COUNT
from forecast.inference.kalman.smoother import (
    Constants,
    sample_paths,
    smooth_means,
    smooth_opinion,
    smooth_polls,
)
from forecast.model.specification import Posterior, Specification


@dataclass(frozen=True)
class Latents:
    """Joint posterior draws on the logit scale. The first axis of each array is the draw."""

    election_day: Floats
    """(draws, free units)"""
    bias: Floats
    """(draws, free units): the shared polling bias."""
    effects: Floats
    """(draws, effects)"""
    opinion: Floats
    """(draws, days, free units)"""


@dataclass(frozen=True)
class KalmanFit:
    """The posterior of x = opinion + shared bias on election day, from which everything else follows."""

    spec: Specification
    filtered: FilteredPolls
    likelihood: MarginalLikelihood
    prior_precision: Floats
    """Of x."""
    root: Floats
    """(free units, free units): `root @ root.T` is the posterior covariance of x."""

    @classmethod
    def from_filter(
        cls, filtered: FilteredPolls, spec: Specification, prior_precision: Floats | None = None
    ) -> KalmanFit:
        """Combine the polls in `filtered` with the priors of `spec`: election day, the bias and the effects.

        `prior_precision`, if given, must be the inverse of `spec.polled_cov`.
        """
        if prior_precision is None:
            whitener = compute_whitener(spec.polled_cov)
            prior_precision = whitener.T @ whitener
        likelihood = filtered.integrate_effects(spec.effects.sd)
        units = slice(KNOWN_COLUMN_COUNT, None)
        root = compute_whitener(likelihood.information[units, units] + prior_precision).T
        return cls(spec, filtered, likelihood, prior_precision, root)

    @cached_property
    def mean(self) -> Floats:
        """(free units, 2): the posterior mean of x, and its change when every poll moves by one point."""
        scores = -self.likelihood.information[:KNOWN_COLUMN_COUNT, KNOWN_COLUMN_COUNT:].T
        scores[:, 0] += self.prior_precision @ self.spec.polled_mean
        return self.root @ (self.root.T @ scores)

    @cached_property
    def gain(self) -> Floats:
        """(free units, free units): the part of a surprise in x that is opinion and not bias."""
        return (self.spec.prior_cov + self.spec.cross_cov) @ self.prior_precision

    @cached_property
    def unobserved_cov(self) -> Floats:
        """The covariance of election-day opinion given x."""
        return self.spec.prior_cov - self.gain @ (self.spec.prior_cov + self.spec.cross_cov).T

    @cached_property
    def effect_mean(self) -> Floats:
        return self._build_constants(np.ones(1), self.mean[:, :1], 0.0).effects[:, 0]

    def compute_moments(self) -> tuple[Floats, Floats]:
        """Return the mean and covariance of the free units' logit shares on election day."""
        mean = self.spec.prior_mean + self.gain @ (self.mean[:, 0] - self.spec.polled_mean)
        root = self.gain @ self.root
        return mean, root @ root.T + self.unobserved_cov

    def compute_posterior(self) -> Posterior:
        effect_sd = np.linalg.norm(self._loadings.effects[:, 1:], axis=1)
        return Posterior(*self.compute_moments(), self.effect_mean, effect_sd)

    def compute_poll_response(self) -> Floats:
        """Return how far each free unit's mean logit moves when every poll moves by one point."""
        return self.gain @ self.mean[:, 1]

    def compute_shift_response(self, shift: Floats) -> Floats:
        """Return how far the free units' mean logits move when the polls of each move by `shift` logits."""
        return self.gain @ (shift - self.root @ (self.root.T @ (self.prior_precision @ shift)))

    def compute_path(self, days: int) -> tuple[Floats, Floats]:
        """Return the free units' mean opinion and each place's sd, with a row per day out from 0.

        The rows reach back to the first poll, or to `days` if that is earlier.
        """
        days = int(self.spec.polls.days_out.max(initial=days))
        bias = self._compute_bias(self._loadings)
        mean, variance = smooth_opinion(self.filtered, self.spec, self._loadings, bias, days)
        loadings = self.spec.loadings
        return mean, np.sqrt(variance + (loadings @ self.unobserved_cov * loadings).sum(axis=1))

    def compute_fitted_values(self) -> Floats:
        """Return each poll's expected logit share."""
        return (
            self.spec.polls.offset
            + self.compute_polled_values()
            + self.spec.effects.design @ self.effect_mean
        )

    def compute_polled_values(self) -> Floats:
        """Return the posterior mean of x in each poll's place on its day."""
        polls, constants = self.spec.polls, self._build_constants(np.ones(1), self.mean[:, :1], 0.0)
        means = smooth_means(self.filtered, constants, int(polls.days_out.max(initial=0)))
        return (means @ self.spec.loadings.T)[polls.days_out, polls.place]

    def compute_influence(self, rows: Integers) -> Floats:
        """Return how far each of `rows` alone moves the free units' mean logits, with shape (rows, free units)."""
        spec, polls = self.spec, self.spec.polls.select_rows(rows)
        loadings, noise_variance = smooth_polls(self.filtered, spec, self._loadings, polls)
        loadings += spec.effects.design[rows] @ self._loadings.effects
        fitted_variance = np.vecdot(loadings[:, 1:], loadings[:, 1:]) + noise_variance
        scores = (polls.logit_share - polls.offset - loadings[:, 0]) / (polls.variance - fitted_variance)
        return scores[:, None] * loadings[:, 1 : 1 + len(self.root)] @ (self.gain @ self.root).T

    def sample_latents(
        self, draw_count: int, seed: int, days_out: Integers, given: tuple[Floats, Floats] | None = None
    ) -> Latents:
        """Draw every unknown jointly, with opinion on each of `days_out`.

        `given` fixes x on election day (draws, free units) and the effects (draws, effects), such as Stan's draws.
        """
        random, spec = np.random.default_rng(seed), self.spec
        end = self.mean[:, :1] + self.root @ random.standard_normal((len(self.root), draw_count))
        effect_shocks = random.standard_normal((len(spec.effects.sd), draw_count))
        constants = self._build_constants(np.ones(draw_count), end, effect_shocks)
        if given:
            constants = Constants(np.ones(draw_count), given[1].T, end := given[0].T)
        unobserved = random.multivariate_normal(
            0 * spec.prior_mean, self.unobserved_cov, draw_count, method="eigh"
        )
        bias = self._compute_bias(constants) - unobserved.T
        paths = sample_paths(self.filtered, spec, constants, np.asarray(days_out), random)
        return Latents((end - bias).T, bias.T, constants.effects.T, (paths - bias).transpose(2, 0, 1))

    @cached_property
    def _loadings(self) -> Constants:
        """Column 0 is the mean, and the others are loadings on independent standard normals."""
        unit_count, effect_count = len(self.root), len(self.spec.effects.sd)
        width = 1 + unit_count + effect_count
        end = np.hstack([self.mean[:, :1], self.root, np.zeros((unit_count, effect_count))])
        return self._build_constants(np.eye(1, width)[0], end, np.eye(effect_count, width, 1 + unit_count))

    def _build_constants(self, one: Floats, end: Floats, effect_shocks: Floats | float) -> Constants:
        likelihood, observed = self.likelihood, self.likelihood.observed_effects
        shocks = np.broadcast_to(effect_shocks, (len(likelihood.effect_sd), len(one)))
        effects = likelihood.effect_sd[:, None] * shocks
        scores = shocks[observed] - likelihood.effect_coefficients @ np.vstack([one, 0 * one, end])
        effects[observed] = solve_lower(likelihood.effect_root, scores, transpose=True)
        return Constants(one, effects, end)

    def _compute_bias(self, constants: Constants) -> Floats:
        """Return the mean of the shared bias given x, for each column of `constants`."""
        surprise = constants.end - np.outer(self.spec.polled_mean, constants.one)
        return constants.end - np.outer(self.spec.prior_mean, constants.one) - self.gain @ surprise
