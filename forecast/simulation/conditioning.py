"""Draws of the election given that some winners and shares are known.

Filtering the forecast's draws would leave almost none, so the conditional distribution is sampled directly.
Known shares are conditioned on in closed form, and known winners truncate what remains. Both also update the
Student-t scale: a surprise in one race widens the others.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from scipy.special import expit, logit

from forecast.arrays import Floats, Integers
from forecast.elections.contests import PARTY_SIGNS, SIDES
from forecast.elections.races import RaceIndex
from forecast.errors import InputError
from forecast.simulation.draws import Draws, Simulator
from forecast.simulation.truncated import sample_truncated_t

AGGREGATE_ERROR_SD = 0.006
"""In logits, about 0.15 points: a real aggregate weights its members by new turnout, not by the previous."""
NORMAL_DF = 10_000.0
"""The degrees of freedom that represent a normal distribution."""
RELINEARIZATION_DRAW_COUNT = 1000
HALF_MARGIN = 1e-6
"""The least distance of a winner's share from 0.5, so that rounding to float32 cannot change the winner."""


@dataclass(frozen=True)
class _StudentT:
    """The distribution of `mean + normal(0, scatter) / chi(df)`."""

    mean: Floats
    scatter: Floats
    df: float

    def regress_on(self, indices: Integers) -> tuple[Floats, Floats]:
        """Return every variable's regression coefficients on those at `indices`, and the residual scatter."""
        gain = np.linalg.solve(self.scatter[np.ix_(indices, indices)], self.scatter[indices]).T
        return gain, self.scatter - gain @ self.scatter[indices]

    def condition_on_values(self, indices: Integers, values: Floats) -> _StudentT:
        """Return the distribution given that the variables at `indices` equal `values`."""
        gain, scatter = self.regress_on(indices)
        error = values - self.mean[indices]
        distance = error @ np.linalg.solve(self.scatter[np.ix_(indices, indices)], error)
        return _StudentT(self.mean + gain @ error, (1 + distance) * scatter, self.df + len(indices))


def condition_draws(
    simulator: Simulator,
    mean: Floats,
    cov: Floats,
    winners: Mapping[str, str] = frozendict(),
    shares: Mapping[str, float] = frozendict(),
) -> Draws:
    """Simulate the election given `winners` ("dem" or "rep") and Democratic two-party `shares`, by race key.

    `mean` and `cov` are the free units' posterior in logits. The result depends on the simulator's seed, and
    not on the order of the conditions. Raise `InputError` for an invalid or contradictory condition.
    """
    races = simulator.races
    _validate_conditions(races, winners, shares)
    if not winners and not shares:
        return simulator.draw_elections(mean, cov)
    aggregates = [key for key in races.aggregates if key in winners or key in shares]
    keys = [*races.free_units, *aggregates]
    values = np.array([logit(shares[key]) if key in shares else np.nan for key in keys])
    signs = np.array(
        [PARTY_SIGNS[winners[k]] if k in winners and k not in shares else 0 for k in keys], float
    )
    weights = simulator.weights[races.get_indices(aggregates)]
    df = simulator.tail_df or NORMAL_DF
    random = np.random.default_rng(simulator.seed)

    def sample_logits(expansion_point: Floats, draw_count: int) -> Floats:
        joint_mean, joint_cov = _append_aggregates(mean, cov, weights, expansion_point)
        return _sample_conditional(
            _StudentT(joint_mean, (df - 2) * joint_cov, df), values, signs, draw_count, random
        )

    # An aggregate is not linear in its members' logits, so it is expanded around their conditional medians.
    pilot = sample_logits(mean, RELINEARIZATION_DRAW_COUNT) if aggregates else mean[:, None]
    logits = sample_logits(np.median(pilot[: len(mean)], axis=1), simulator.count)

    draws = simulator.build_draws(logits[: len(mean)])
    place_shares = draws.shares.copy()
    place_shares[races.get_indices(aggregates)] = expit(logits[len(mean) :])
    for key, winner in winners.items():
        row = place_shares[races.places.index(key)]
        row.clip(*((0.5 + HALF_MARGIN, 1) if winner == "dem" else (0, 0.5 - HALF_MARGIN)), out=row)
    return replace(draws, shares=place_shares)


def _sample_conditional(
    distribution: _StudentT, values: Floats, signs: Floats, draw_count: int, random: np.random.Generator
) -> Floats:
    """Return (variables, draws) given the `values` that are not NaN and the `signs` that are not zero."""
    fixed, truncated = np.flatnonzero(~np.isnan(values)), np.flatnonzero(signs)
    unconstrained = np.flatnonzero(np.isnan(values) & (signs == 0))
    distribution = distribution.condition_on_values(fixed, values[fixed])
    sign = signs[truncated]
    sample = sample_truncated_t(
        sign * distribution.mean[truncated],
        np.outer(sign, sign) * distribution.scatter[np.ix_(truncated, truncated)],
        distribution.df,
        draw_count,
        random,
    )
    gain, scatter = distribution.regress_on(truncated)
    deviations = sign[:, None] * sample.values - distribution.mean[truncated, None]
    logits = distribution.mean[:, None] + gain @ deviations
    root = np.linalg.cholesky(scatter[np.ix_(unconstrained, unconstrained)])
    logits[unconstrained] += root @ random.standard_normal((len(root), draw_count)) / sample.radius
    return logits


def _append_aggregates(
    mean: Floats, cov: Floats, weights: Floats, expansion_point: Floats
) -> tuple[Floats, Floats]:
    """Return the moments of the free units' logits followed by the aggregates', to first order."""
    unit_share = expit(expansion_point)
    share = weights @ unit_share
    slopes = weights * unit_share * (1 - unit_share) / (share * (1 - share))[:, None]
    loadings = np.vstack([np.eye(len(mean)), slopes])
    error_variance = np.r_[np.zeros(len(mean)), np.full(len(weights), AGGREGATE_ERROR_SD**2)]
    return (
        np.r_[mean, logit(share) + slopes @ (mean - expansion_point)],
        loadings @ cov @ loadings.T + np.diag(error_variance),
    )


def _validate_conditions(races: RaceIndex, winners: Mapping[str, str], shares: Mapping[str, float]) -> None:
    """Raise `InputError` for an unknown race, an invalid value, or conditions that no result satisfies."""
    if unknown := [key for key in (*winners, *shares) if key not in races.places]:
        raise InputError(f"{unknown[0]!r} is not a race of this forecast.")
    bounds = dict.fromkeys(races.places, (0.0, 1.0))
    for key, winner in winners.items():
        if not isinstance(winner, str) or winner not in SIDES:
            raise InputError(f"The winner of {key} must be 'dem' or 'rep', not {winner!r}.")
        bounds[key] = (0.5 + HALF_MARGIN, 1.0) if winner == "dem" else (0.0, 0.5 - HALF_MARGIN)
    for key, share in shares.items():
        if not isinstance(share, Real) or not 0 < share < 1:
            raise InputError(
                f"The share of {key} must be the Democratic part of the two-party vote, "
                f"above 0 and below 1, not {share!r}."
            )
        if key in winners and (share - 0.5) * PARTY_SIGNS[winners[key]] < 0:
            raise InputError(
                f"{key}: a Democratic share of {share:g} contradicts the winner {winners[key]!r}."
            )
        bounds[key] = (share, share)
    for key, members in races.aggregates.items():
        lower, upper = zip(*(bounds[member] for member in members), strict=True)
        if bounds[key][0] > max(upper) or bounds[key][1] < min(lower):
            member_names = ", ".join(members) if key in races.units else "the states"
            raise InputError(
                f"The result given for {key} contradicts those of {member_names}: its share is their mean."
            )
