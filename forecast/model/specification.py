"""What both engines take and return.

Everything is on the logit of the Democratic share of the two-party vote. With theta(d) the opinion of the
free units d days before the election:

    election day   theta(0)              ~ MVN(prior_mean, prior_cov)
    reverse walk   theta(d+1) | theta(d) ~ MVN(theta(d), (clock(d+1) - clock(d)) * walk.cov)
    shared bias    bias                  ~ MVN(bias_mean, bias_cov), with covariance cross_cov with theta(0)
    effects        effect_k              ~ Normal(0, effects.sd[k])
    poll i         eta_i = offset_i + loadings[place_i] . (theta(days_out_i) + bias)
                           + effects.design[i] . effect

A poll is `logit_share_i ~ Normal(eta_i, sqrt(variance_i))`, or where `trials_i` is above zero,
`successes_i ~ Binomial(trials_i, t * inv_logit(eta_i) + (1 - t) / 2)` with t its `truth_probability`.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from forecast.arrays import Floats, Integers

TREND = "trend"
"""The kind of the effects that are the national trend's steps."""


@dataclass(frozen=True)
class Walk:
    """The random walk: common factors, and each unit's own steps."""

    factors: Floats
    """(free units, factors), per square root of a day on the clock."""
    own_sd: Floats
    """(free units,), above zero."""
    late_excess: float = 0.0
    """The extra variance of a day at the end of the campaign, as a multiple of an early day's; above -1."""
    late_days: float = 60.0
    """The time scale of that change."""
    trend_knots: Integers = field(default_factory=lambda: np.empty(0, int))
    """Days out, ascending from 0. The national trend that offices share is linear between them.

    Its steps are effects of the kind `TREND`, so that the offices' walks are independent given the effects.
    """
    trend_loadings: Floats = field(default_factory=lambda: np.zeros(1))
    """(free units,), per square root of a day on the clock."""

    @property
    def cov(self) -> Floats:
        return self.compute_block_cov(np.arange(len(self.own_sd)))

    def compute_block_cov(self, units: Integers) -> Floats:
        """Return the covariance of one day's steps in `units`, apart from the trend."""
        return self.factors[units] @ self.factors[units].T + np.diag(self.own_sd[units] ** 2)

    def compute_elapsed_time(self, days_out: Integers) -> Floats:
        """Return the variance between each day and election day, as a multiple of `cov`."""
        return days_out - self.late_excess * self.late_days * np.expm1(-days_out / self.late_days)

    def compute_trend_basis(self, days_out: Integers) -> Floats:
        """Return the fraction of each trend step that lies between each day and election day: (days, steps)."""
        knots = self.compute_elapsed_time(self.trend_knots)
        return ((self.compute_elapsed_time(days_out)[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)


@dataclass(frozen=True)
class Polls:
    """One entry per row in every array, in no particular order. A row is a poll, or a contrast within one."""

    days_out: Integers
    place: Integers
    """A row of the loadings."""
    offset: Floats
    """The known part of the expected value: the linearisation's constant, and expected biases."""
    logit_share: Floats
    variance: Floats
    """Of `logit_share`. For a binomial poll, these two are only a first approximation."""
    successes: Integers
    trials: Integers
    """Zero for a poll with a normal likelihood."""
    truth_probability: Floats

    def __len__(self) -> int:
        return len(self.place)

    def select_rows(self, rows: Integers) -> Polls:
        return Polls(**{column.name: getattr(self, column.name)[rows] for column in fields(self)})

    def append_rows(self, other: Polls) -> Polls:
        return Polls(
            **{name: np.concatenate([values, getattr(other, name)]) for name, values in vars(self).items()}
        )


@dataclass(frozen=True)
class Effects:
    """Constants that polls share: house, mode, population, sponsor and candidate effects, and the like."""

    names: tuple[tuple[str, str], ...]
    """(kind, level) for each, such as ("house", "Acme Research")."""
    design: csr_array
    """(polls, effects)."""
    sd: Floats
    """(effects,), above zero."""

    def find_columns(self, kind: str) -> dict[str, int]:
        """Return the column of each level of one kind of effect."""
        return {level: column for column, (other, level) in enumerate(self.names) if other == kind}


def concatenate_effects(*families: Effects) -> Effects:
    """Return several families of effects for the same polls as one."""
    return Effects(
        names=tuple(name for family in families for name in family.names),
        design=csr_array(hstack([family.design for family in families], format="csr")),
        sd=np.concatenate([family.sd for family in families]),
    )


@dataclass(frozen=True)
class Specification:
    """The whole model for one forecast. There may be no polls, no effects, and a `bias_cov` of zeros."""

    prior_mean: Floats
    prior_cov: Floats
    bias_cov: Floats
    walk: Walk
    loadings: Floats
    """(places, free units). A single 1 for a free unit, linearised weights for an aggregate, and a last row of
    zeros if there are contrasts."""
    polls: Polls
    effects: Effects
    cross_cov: Floats | float = 0.0
    """(free units, free units): the covariance of theta(0), by row, with the bias, by column."""
    bias_mean: Floats | float = 0.0
    """(free units,). Only the Kalman engine reads it; `fold_bias_mean` gives the same model without it."""

    @property
    def polled_mean(self) -> Floats:
        """The prior mean of x = theta(0) + bias."""
        return self.prior_mean + self.bias_mean

    @property
    def polled_cov(self) -> Floats:
        """The prior covariance of x = theta(0) + bias."""
        return self.prior_cov + self.bias_cov + self.cross_cov + np.transpose(self.cross_cov)

    def fold_bias_mean(self) -> Self:
        """Return the same model with the bias's mean in the polls' offsets."""
        shift = (self.loadings * self.bias_mean).sum(axis=1)[self.polls.place]
        return replace(self, polls=replace(self.polls, offset=self.polls.offset + shift), bias_mean=0.0)

    def select_polls(self, rows: Integers) -> Self:
        """Return the same model with only `rows` of the polls."""
        effects = replace(self.effects, design=self.effects.design[rows])
        return replace(self, polls=self.polls.select_rows(rows), effects=effects)

    def compute_conditional_moments(self) -> tuple[Floats, Floats]:
        """Polls identify only x = theta(0) + bias. Return (gain, cov), from which

        theta(0) | x ~ MVN(prior_mean + gain @ (x - prior_mean), cov).
        """
        shared_cov = (self.prior_cov + self.cross_cov).T
        gain = np.linalg.solve(self.polled_cov, shared_cov).T
        return gain, self.prior_cov - gain @ shared_cov

    def compute_trend(self, days_out: Integers, effects: Floats) -> Floats:
        """Return the national trend's distance from election day, (days, columns), from (effects, columns)."""
        return (
            self.walk.compute_trend_basis(days_out) @ effects[list(self.effects.find_columns(TREND).values())]
        )


@dataclass(frozen=True)
class Diagnostics:
    """The sampler's worst diagnostics over election-day opinion, before its draws are expanded."""

    chains: int
    draws: int
    r_hat: float
    ess_bulk: float
    ess_tail: float
    divergences: int
    tree_depth_hits: int

    @property
    def converged(self) -> bool:
        return self.r_hat < 1.01 and self.divergences == 0


@dataclass(frozen=True)
class Posterior:
    """Election-day opinion theta(0) as a multivariate normal, and each effect."""

    mean: Floats
    cov: Floats
    effect_mean: Floats
    effect_sd: Floats
    diagnostics: Diagnostics | None = None
    """None for the Kalman engine, which does not sample."""
