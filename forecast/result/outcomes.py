"""Tables of simulated elections, with or without conditions."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from forecast.config.races import ContestOffice
from forecast.core import ForecastFit
from forecast.elections.states import NATION, TOTAL_ELECTORAL_VOTES
from forecast.errors import InputError
from forecast.result.arguments import convert_winners_to_sides, merge_conditions
from forecast.result.display import format_html_summary, format_text_summary
from forecast.simulation.draws import Draws
from forecast.simulation.electoral_college import compute_ev_histogram
from forecast.simulation.senate import SeatDraws, simulate_seats
from forecast.simulation.summaries import summarize_values
from forecast.threads import limit_blas_threads
lazy from forecast.reports.offices import build_draws_table
lazy from forecast.simulation.conditioning import condition_draws

WINNER_BY_SIGN = ("rep", "tie", "dem")
"""Indexed by the sign of the Democratic lead, plus one."""


class Outcomes:
    """The part of a result that follows from the joint draws alone. Each table is computed on first access."""

    _fit: ForecastFit
    _winners: Mapping[str, str] = frozendict()
    _shares: Mapping[str, float] = frozendict()

    def __getstate__(self) -> dict[str, Any]:
        """Omit the cached tables, which are recomputed after unpickling."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __repr__(self) -> str:
        return format_text_summary(self._format_title(), self._compute_headlines())

    def _repr_html_(self) -> str:
        return format_html_summary(self._format_title(), self._compute_headlines())

    @property
    def p_dem(self) -> float:
        """The probability that the Democrat wins the electoral college."""
        return self._get_probability("dem")

    @property
    def p_rep(self) -> float:
        return self._get_probability("rep")

    @property
    def p_tie(self) -> float:
        return self._get_probability("tie")

    @cached_property
    def draws(self) -> pd.DataFrame:
        """A row per simulation: the Democratic share in each unit and in `US`."""
        self._require_office("president", "draws")
        places = [*self._draws.races.units, NATION]
        return pd.DataFrame(self._draws.shares[self._draws.races.get_indices(places)].T, columns=places)

    @cached_property
    def electoral_college(self) -> pd.DataFrame:
        """The same rows as `draws`: `dem_ev`, `rep_ev` and the `winner` (dem, rep or tie)."""
        self._require_office("president", "electoral_college")
        dem_ev = self._draws.dem_ev
        return _tabulate_totals(
            "ev", dem_ev, TOTAL_ELECTORAL_VOTES - dem_ev, 2 * dem_ev - TOTAL_ELECTORAL_VOTES
        )

    @cached_property
    def ev_histogram(self) -> pd.Series:
        """The probability of each number of Democratic electoral votes."""
        self._require_office("president", "ev_histogram")
        return pd.Series(self._compute_ev_histogram(), name="probability").rename_axis("dem_ev")

    @cached_property
    def senate_draws(self) -> pd.DataFrame:
        """The same rows as `draws`: the Democratic share in each Senate race."""
        return build_draws_table(self._simulate_seats("senate"))

    @cached_property
    def governor_draws(self) -> pd.DataFrame:
        """The same rows as `draws`: the Democratic share in each governor's race."""
        return build_draws_table(self._simulate_seats("governor"))

    @cached_property
    def senate_seats(self) -> pd.DataFrame:
        """The same rows as `draws`: `dem_seats`, `rep_seats` and the `winner` of control."""
        return self._tabulate_seats("senate")

    @cached_property
    def governor_seats(self) -> pd.DataFrame:
        """The same rows as `draws`: the races won, as `dem_seats` and `rep_seats`, and the `winner` of more."""
        return self._tabulate_seats("governor")

    @limit_blas_threads()
    def condition_on(
        self, *, winners: Mapping[str, str] | None = None, shares: Mapping[str, float] | None = None
    ) -> ConditionalResult:
        """Return the forecast given some `winners` ("dem", "rep" or "other") and Democratic two-party `shares`.

        Races are named as `PA`, `US`, `GA-S3` or `GA-G`. Raise `InputError` for contradictory conditions.
        """
        races = self._fit.inputs.races
        return ConditionalResult(
            self._fit,
            merge_conditions(self._winners, winners, races),
            merge_conditions(self._shares, shares, races),
        )

    @cached_property
    @limit_blas_threads()
    def _draws(self) -> Draws:
        return self._fit.draws

    def _get_probability(self, winner: str) -> float:
        self._require_office("president", f"p_{winner}")
        return float((self.electoral_college["winner"] == winner).mean())

    def _compute_ev_histogram(self) -> Any:
        return compute_ev_histogram(self._draws)

    def _require_office(self, office: str, attribute: str) -> None:
        """Raise `InputError` if the forecast does not cover `office`, which `attribute` needs."""
        settings = self._fit.inputs.settings
        if office == "president" and not settings.has_presidency:
            raise InputError(
                f"`{attribute}` needs a presidential election, and {settings.cycle} is a midterm. "
                "Use `senate`, `senate_draws` and `senate_seats`, or the same for `governor`."
            )
        if office not in settings.offices:
            raise InputError(f"`{attribute}` needs the {office} races. Run with office={office!r} or 'all'.")

    def _simulate_seats(self, office: ContestOffice) -> SeatDraws:
        self._require_office(office, office)
        return simulate_seats(self._draws, self._fit.inputs.ballot, office, self._fit.inputs.as_of)

    def _tabulate_seats(self, office: ContestOffice) -> pd.DataFrame:
        seats = self._simulate_seats(office)
        return _tabulate_totals("seats", seats.dem_seats, seats.rep_seats, seats.control)

    def _format_title(self) -> str:
        inputs = self._fit.inputs
        conditions = [f"{key} {value}" for key, value in (*self._winners.items(), *self._shares.items())]
        given = f", given {', '.join(conditions) if len(conditions) <= 6 else f'{len(conditions)} results'}"
        return f"Forecast of {inputs.settings.cycle} as of {inputs.as_of}" + (given if conditions else "")

    def _compute_headlines(self) -> dict[str, pd.DataFrame]:
        """Return each office's totals and winner per draw."""
        return {
            office: self.electoral_college if office == "president" else self._tabulate_seats(office)
            for office in self._fit.inputs.settings.offices
        }


class ConditionalResult(Outcomes):
    """A forecast given some winners and shares. Shares and probabilities run from 0 to 1."""

    def __init__(self, fit: ForecastFit, winners: Mapping[str, str], shares: Mapping[str, float]) -> None:
        """`winners` and `shares` are by race key. Sampling now makes an invalid condition raise at once."""
        self._fit, self._winners, self._shares = fit, winners, shares
        _ = self._draws

    @cached_property
    def units(self) -> pd.DataFrame:
        """A row per unit code: `name`, `ev`, `p_dem`, the mean `dem_share` and its quantiles."""
        self._require_office("president", "units")
        races = self._draws.races
        table = _summarize_columns(self.draws[list(races.units)]).rename_axis("unit")
        table.insert(0, "ev", self._draws.electors)
        table.insert(0, "name", [races.names[unit] for unit in races.units])
        return table

    @cached_property
    def senate(self) -> pd.DataFrame:
        """A row per Senate race: `name`, `p_dem`, `p_rep`, the mean `dem_share` and its quantiles."""
        return self._summarize_office("senate")

    @cached_property
    def governor(self) -> pd.DataFrame:
        """A row per governor's race, with the columns of `senate`."""
        return self._summarize_office("governor")

    @cached_property
    @limit_blas_threads()
    def _draws(self) -> Draws:
        fit = self._fit
        sides = convert_winners_to_sides(self._winners, self._shares, fit.inputs.ballot, fit.inputs.as_of)
        return condition_draws(fit.simulator, fit.posterior.mean, fit.posterior.cov, sides, self._shares)

    def _summarize_office(self, office: ContestOffice) -> pd.DataFrame:
        seats = self._simulate_seats(office)
        table = _summarize_columns(build_draws_table(seats)).rename_axis("race")
        winner_signs = np.where(seats.slot_wins, seats.slot_signs[:, :1], seats.slot_signs[:, 1:])
        table.insert(1, "p_rep", (winner_signs < 0).mean(axis=1))
        table.insert(0, "name", [contest.name for contest in seats.contests])
        return table


def _summarize_columns(shares: pd.DataFrame) -> pd.DataFrame:
    """Return a row per column of `shares`: `p_dem`, the mean `dem_share` and its quantiles."""
    summaries = pd.DataFrame([summarize_values(row) for row in shares.to_numpy().T], shares.columns)
    table = summaries.add_prefix("dem_share_").rename(columns={"dem_share_mean": "dem_share"})
    table.insert(0, "p_dem", (shares > 0.5).mean())
    return table


def _tabulate_totals(quantity: str, dem_total: Any, rep_total: Any, lead: Any) -> pd.DataFrame:
    winner = pd.Categorical.from_codes(np.sign(lead) + 1, pd.Index(WINNER_BY_SIGN))
    totals = {f"dem_{quantity}": dem_total.astype(int), f"rep_{quantity}": rep_total.astype(int)}
    return pd.DataFrame(totals | {"winner": winner})
