"""What if the polls are as wrong as last time? Isakov and Kuriwaki, "Towards Principled Unskewing" (2020).

Shares are the Republican's percentage of the two-party vote, and errors are poll minus result.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from forecast.elections.results import compute_dem_shares, load_results
from forecast.errors import InputError
from forecast.log import logger
from forecast.studies.sampling import Sampler, tabulate_diagnostics
from forecast.studies.unskew.campaigns import CampaignPair
from forecast.studies.unskew.models import (
    PastElectionFit,
    add_defects,
    fit_next_election,
    fit_past_election,
    summarize_estimates,
)
from forecast.studies.unskew.tables import compare_with_baseline, compute_variance_shares, summarize_levels

SWEEP_INFLATIONS = (1, 2, 3, 4, 5, 6, 7, 8)
GRADES = {"Grade A": ("A",), "Grades B and C": ("B", "C")}
RECENT_WINDOW = pd.Timedelta(weeks=3)
CHECK_TURNOUT = 1.1
MIN_STATES = 5
TURNOUT_RANGE = (0.5, 2.0)
INFLATION_RANGE = (0.1, 20.0)


@dataclass(frozen=True)
class UnskewStudy:
    """The tables are described in docs/unskewing.md."""

    cycle: int
    selection: str
    credits: tuple[str, ...]
    inflation: float
    turnout: float
    tables: dict[str, pd.DataFrame]


def run_unskew_study(
    pair: CampaignPair,
    sampler: Sampler,
    inflation: float = 1,
    turnout: float = 1,
    sweep: Sequence[float] = SWEEP_INFLATIONS,
    checks: bool = True,
) -> UnskewStudy:
    """Fit the past election and carry it to the next, in which `turnout` times as many people vote."""
    check_assumptions(inflation, turnout)
    past = add_defects(_validate_sample_sizes(pair.past))
    upcoming = _validate_sample_sizes(_scale_turnout(pair.upcoming, turnout))
    if past["state"].nunique() < MIN_STATES:
        logger.warning(
            "With fewer than five states, their own bias and the common one are poorly identified, which shrinks "
            "the corrected estimates toward the previous result. Add more with --state."
        )
    fitted = fit_past_election(f"the polls of {pair.cycle - 4}", past, upcoming, sampler)
    fits = [fitted.wdc, fitted.ddc]

    def estimate_shares(
        name: str, polls: pd.DataFrame, prior: PastElectionFit, prior_inflation: float
    ) -> pd.DataFrame:
        # The other values of the sweep are only plotted, for which two chains suffice.
        run_sampler = (
            sampler if prior_inflation == inflation else replace(sampler, chains=min(sampler.chains, 2))
        )
        fits.append(fit_next_election(f"{pair.cycle}: {name}", polls, prior, prior_inflation, run_sampler))
        return summarize_estimates(fits[-1], prior.levels.states, polls)

    by_inflation = {
        x: estimate_shares(f"lambda {x:g}", upcoming, fitted, x) for x in sorted({inflation, *sweep})
    }
    by_check = {"All polls": by_inflation[inflation]}
    for name, polls, prior in _generate_checks(past, upcoming, fitted, sampler) if checks else ():
        if prior is not fitted:
            fits += [prior.wdc, prior.ddc]
        by_check[name] = estimate_shares(name.lower(), polls, prior, inflation)
    tables = {
        "summary": _stack_tables(
            {name: compare_with_baseline(table) for name, table in by_check.items()}, "check"
        ),
        "estimates": _add_results(by_inflation[inflation], pair.cycle),
        "sweep": _stack_tables(by_inflation, "lambda"),
        "checks": _stack_tables(by_check, "check"),
        "levels": summarize_levels(past, upcoming),
        "variance": pd.DataFrame([{"defect": d, **compute_variance_shares(past, d)} for d in ("wdc", "ddc")]),
        "defects": past.assign(**{name: 100 * past[name] for name in ("share", "result", "error")}),
        "effects": fitted.tabulate_effects().reset_index(),
        "diagnostics": tabulate_diagnostics(fits),
    }
    return UnskewStudy(pair.cycle, pair.selection, pair.credits, inflation, turnout, tables)


def check_assumptions(inflation: float, turnout: float) -> None:
    """Raise `InputError` if `inflation` or `turnout` is out of range."""
    if not INFLATION_RANGE[0] <= inflation <= INFLATION_RANGE[1]:
        raise InputError(
            f"Lambda must be from {INFLATION_RANGE[0]:g} to {INFLATION_RANGE[1]:g}, not {inflation:g}."
        )
    if not TURNOUT_RANGE[0] <= turnout <= TURNOUT_RANGE[1]:
        raise InputError(
            f"Turnout is a multiple of the last election's votes, from {TURNOUT_RANGE[0]:g} to {TURNOUT_RANGE[1]:g}, "
            f"not {turnout:g}. For 10% more voters, write 1.1."
        )


def _generate_checks(
    past: pd.DataFrame, upcoming: pd.DataFrame, fitted: PastElectionFit, sampler: Sampler
) -> Iterator[tuple[str, pd.DataFrame, PastElectionFit]]:
    """Yield each check's name, polls and priors. A grade's priors come from its own pollsters' past polls."""
    for name, letters in GRADES.items():
        graded = upcoming[upcoming["grade"].isin(letters)]
        graded_past = past[past["pollster"].isin(graded["pollster"])]
        if not graded_past.empty:
            yield name, graded, fit_past_election(name.lower(), graded_past, graded, sampler)
    yield (
        "Last three weeks",
        upcoming[upcoming["end_date"] > upcoming["end_date"].max() - RECENT_WINDOW],
        fitted,
    )
    yield f"Turnout {CHECK_TURNOUT - 1:.0%} higher", _scale_turnout(upcoming, CHECK_TURNOUT), fitted


def _scale_turnout(polls: pd.DataFrame, multiple: float) -> pd.DataFrame:
    return polls.assign(voters=multiple * polls["voters"])


def _validate_sample_sizes(polls: pd.DataFrame) -> pd.DataFrame:
    """Return `polls`. Raise `InputError` if one has as many respondents as its state has voters."""
    for poll in polls[polls["respondents"] >= polls["voters"]].to_dict("records"):
        raise InputError(
            f"{poll['pollster']}'s poll of {poll['state']} that ended on {poll['end_date']:%Y-%m-%d} has more "
            f"respondents ({poll['respondents']:,.0f}) than the state has voters. Correct its sample size."
        )
    return polls


def _add_results(estimates: pd.DataFrame, cycle: int) -> pd.DataFrame:
    """Add the column `result`, which is NaN for a future election. No fit uses it."""
    actual = 100 * (1 - compute_dem_shares(load_results()).reindex([cycle]).iloc[0])
    return estimates.assign(result=estimates["state"].map(actual))


def _stack_tables(tables: dict[str, pd.DataFrame] | dict[float, pd.DataFrame], name: str) -> pd.DataFrame:
    return (
        pd.concat(tables.values(), keys=list(tables), names=[name]).reset_index(name).reset_index(drop=True)
    )
