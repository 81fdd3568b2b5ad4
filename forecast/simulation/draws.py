"""Joint draws of every race's result."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import chdtri, ndtri, stdtr, stdtrit

from forecast.arrays import Booleans, Floats, Integers
from forecast.elections.geography import Geography
from forecast.elections.races import RaceIndex

STRATIFIED_DRAW_COUNT = 4000
GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Draws:
    races: RaceIndex
    shares: Floats
    """(places, draws): the Democratic share of the two-party vote; in a contest, that of the `dem` slot."""
    electors: Integers
    """(units,)"""
    exact_p_dem: Floats | None = None
    """(free units,) probabilities in closed form, which `compute_p_dem` prefers to counts of the draws."""

    def get_shares(self, place: str) -> Floats:
        """Return the share in one place, with shape (draws,)."""
        return self.shares[self.races.get_index(place)]

    @cached_property
    def dem_wins(self) -> Booleans:
        """(places, draws)"""
        return self.shares > 0.5

    def compute_p_dem(self) -> Floats:
        """Return (places,) probabilities that the Democrat wins."""
        p_dem = np.bitwise_count(np.packbits(self.dem_wins, axis=1)).sum(axis=1) / self.shares.shape[1]
        if self.exact_p_dem is not None:
            p_dem[self.races.get_indices(self.races.free_units)] = self.exact_p_dem
        return p_dem

    @cached_property
    def dem_ev(self) -> Integers:
        """(draws,): the Democrat's electoral votes."""
        wins = self.dem_wins[: len(self.electors)].view(np.uint8)
        return np.einsum("u,ud->d", self.electors.astype(np.int16), wins).astype(int)


@dataclass(frozen=True)
class Simulator:
    """Turns a normal posterior into elections, always with the same random numbers.

    So two forecasts differ only where their posteriors do, and never by simulation noise.
    """

    races: RaceIndex
    geography: Geography
    electors: Integers
    seed: int
    count: int
    tail_df: float | None
    """The degrees of freedom of the Student-t distribution; None for a normal."""

    def draw_elections(self, mean: Floats, cov: Floats) -> Draws:
        """Return `count` draws of the free units' logit shares, as shares of every place."""
        shocks = _draw_shocks(
            self._presidential_count, self.races.contests, self.seed, self.count, self.tail_df
        )
        coefficients = self._expand_rows(-np.column_stack([np.linalg.cholesky(cov), mean]))
        return self._convert_odds(_exponentiate_values(coefficients @ shocks))

    def draw_stratified(self, mean: Floats, cov: Floats) -> Draws:
        """Return fewer draws, stratified along the national swing, for jobs that summarize many posteriors.

        The national figures are about as precise as those of 40,000 independent draws, and each free unit's
        probability is exact.
        """
        root = np.linalg.cholesky(cov)
        # A Householder reflection makes the first shock the one that moves the nation.
        axis = self._swing_weights @ root
        axis /= np.linalg.norm(axis)
        axis[0] += 1
        root -= np.outer(root @ axis, axis / axis[0])
        # The second half of the draws has the opposite shocks, so it needs no product or exponential.
        factors = _exponentiate_values(
            self._expand_rows(-root) @ _draw_stratified_shocks(len(mean), self.seed, self.tail_df)
        )
        central_odds = _exponentiate_values(self._expand_rows(-mean[:, None]))
        odds = np.empty((len(factors), 2, factors.shape[1]), dtype=np.float32)
        with np.errstate(over="ignore", divide="ignore"):
            np.multiply(central_odds, factors, out=odds[:, 0])
            np.divide(central_odds, factors, out=odds[:, 1])
        exact_p_dem = stdtr(self._df, mean / np.sqrt(cov.diagonal() * (1 - 2 / self._df)))
        return replace(self._convert_odds(odds.reshape(len(odds), -1)), exact_p_dem=exact_p_dem)

    def build_draws(self, logits: Floats) -> Draws:
        """Return the draws that have these (free units, draws) logit shares."""
        return self._convert_odds(_exponentiate_values(self._expand_rows(-logits)))

    def compute_shares(self, logits: Floats) -> Floats:
        """Return every place's share from (free units, columns) logit shares, in double precision."""
        return self.weights @ (1 / (1 + np.exp(-logits)))

    def compute_standard_quantile(self, probability: float) -> float:
        """Return the quantile of a draw's deviation from the mean, in standard deviations."""
        return float(stdtrit(self._df, probability) * np.sqrt(1 - 2 / self._df))

    @cached_property
    def weights(self) -> Floats:
        """(places, free units): each place's share as a weighted mean of the free units' shares."""
        weights = np.eye(len(self.races.places))[:, self._free_rows]
        if self.races.units:
            weights[: len(self.geography.weights), : self._presidential_count] = self.geography.weights
        return weights

    @property
    def _df(self) -> float:
        return self.tail_df or np.inf

    @property
    def _presidential_count(self) -> int:
        return len(self.races.free_units) - len(self.races.contests)

    @cached_property
    def _free_rows(self) -> Integers:
        return self.races.get_indices(self.races.free_units)

    @cached_property
    def _aggregation(self) -> tuple[Integers, Floats]:
        """The aggregates' rows, and their (aggregates, presidential places) weights."""
        rows = self.races.get_indices(list(self.races.aggregates))
        weights = np.zeros((len(rows), len(self.races.places)), dtype=np.float32)
        weights[:, self._free_rows] = self.weights[rows]
        return rows, weights[:, : len(self.races.places) - len(self.races.contests)]

    @cached_property
    def _swing_weights(self) -> Floats:
        """The nation, with close states counting most; in a midterm, every contest alike."""
        if not self.races.units:
            return np.ones(len(self.races.contests))
        closeness = np.exp(-((self.geography.leans / 0.2) ** 2))
        return np.append(self.geography.national_weights * closeness, np.zeros(len(self.races.contests)))

    def _expand_rows(self, values: Floats) -> Floats:
        """Return (places, columns) in single precision from (free units, columns), with zeros for the aggregates."""
        expanded = np.zeros((len(self.races.places), values.shape[1]), dtype=np.float32)
        expanded[self._free_rows] = values
        return expanded

    def _convert_odds(self, values: Floats) -> Draws:
        """Turn (places, draws) odds against the Democrat into shares in place, which is faster than SciPy's expit."""
        values += 1
        np.divide(1, values, out=values)
        rows, weights = self._aggregation
        values[rows] = weights @ values[: weights.shape[1]]
        return Draws(self.races, values, self.electors)


def _exponentiate_values(values: Floats) -> Floats:
    """Return the exponential, computed in place."""
    with np.errstate(over="ignore"):
        return np.exp(values, out=values)


@lru_cache(maxsize=2)
def _draw_shocks(
    presidential_count: int, contests: tuple[str, ...], seed: int, count: int, tail_df: float | None
) -> Floats:
    """Return (free units + 1, draws) shocks of unit variance, with a last row of ones to carry the mean.

    One Student-t factor scales a whole draw, so a year with a large error has it in every race. Each contest has
    its own random stream, so adding one changes no other race's shocks.
    """
    random = np.random.default_rng(seed)
    shocks = np.empty((presidential_count + len(contests) + 1, count), dtype=np.float32)
    random.standard_normal(out=shocks[: presidential_count + 1], dtype=np.float32)
    for row, key in zip(shocks[presidential_count:], contests, strict=False):
        np.random.default_rng([seed, *key.encode()]).standard_normal(out=row, dtype=np.float32)
    if tail_df:
        shocks[:-1] *= np.sqrt((tail_df - 2) / random.chisquare(tail_df, count)).astype(np.float32)
    shocks[-1] = 1
    shocks.flags.writeable = False
    return shocks


@lru_cache(maxsize=2)
def _draw_stratified_shocks(unit_count: int, seed: int, tail_df: float | None) -> Floats:
    """Return (free units, draws / 2) shocks which, with their opposites, have an exact unit covariance.

    The first shock and the Student-t factor lie on a lattice.
    """
    half = STRATIFIED_DRAW_COUNT // 2
    points = np.arange(half) + 0.5
    shocks = np.random.default_rng(seed).standard_normal((unit_count, half))
    shocks[0] = ndtri(points / STRATIFIED_DRAW_COUNT)
    if tail_df:
        shocks *= np.sqrt((tail_df - 2) / chdtri(tail_df, points * GOLDEN_RATIO % 1))
    shocks = np.linalg.solve(np.linalg.cholesky(shocks @ shocks.T / half), shocks)
    result = shocks.astype(np.float32)
    result.flags.writeable = False
    return result
