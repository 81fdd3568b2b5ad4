"""Fits the national prior: the members' coefficients, and each member's out-of-sample error by horizon."""

import datetime as dt
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear

from forecast.arrays import Floats
from forecast.calibration.defaults import DEFAULT_NATIONAL_SD
from forecast.elections.calendar import get_election_day
from forecast.elections.nominees import get_matchup, load_bundled_nominees
from forecast.indicators.economy import HISTORY_QUARTERS, TERM_QUARTERS
from forecast.priors.ensemble import EnsembleParameters, MemberCoefficients, blend_member_shares
from forecast.priors.fair import build_fair_regressors, load_fair_table
from forecast.priors.national import ApprovalSeries, NationalPredictor

FIRST_HINDCAST_YEAR = 1976
"""The first election with enough earlier ones (15) to fit Fair's eight coefficients."""
FIRST_APPROVAL_YEAR = 1948
HORIZONS = (0, 60, 120, 200, 300, 450, 670, 900, 1150, 1350)
"""In days out. At the last, the president has just taken office, so the approval slope is fixed at zero."""
APPROVAL_PRIOR_SDS = np.array([0.02, 0.0015, 0.03])
"""The ridge penalty, as prior sds of the party effect, the approval slope and the running effect, in share."""
APPROVAL_ERROR_SD = 0.04


def compute_fair_errors(before: int) -> Floats:
    """Return the equation's error in share at each election from 1976, fitted on earlier ones each time."""
    elections = load_fair_table().loc[: before - 1]
    regressors = build_fair_regressors(elections)
    results = elections["VP"].to_numpy() / 100
    return np.array(
        [
            regressors[row] @ np.linalg.lstsq(regressors[:row], results[:row])[0] - results[row]
            for row in np.flatnonzero(elections.index >= FIRST_HINDCAST_YEAR)
        ]
    )


def estimate_fair_sd(before: int) -> float:
    """Return the root mean square of `compute_fair_errors`."""
    return float(np.sqrt(np.mean(compute_fair_errors(before) ** 2)))


def fit_member_coefficients(before: int, approval: ApprovalSeries) -> MemberCoefficients:
    """Fit the approval regression at each horizon, and Fair's mean error shrunk by one election toward zero."""
    fair_errors = compute_fair_errors(before)
    elections = load_fair_table().loc[FIRST_APPROVAL_YEAR : before - 1]
    party_effect, approval_slope, running_effect = zip(
        *(_fit_approval_regression(elections, approval, days_out) for days_out in HORIZONS), strict=True
    )
    return MemberCoefficients(
        days_out=HORIZONS,
        fair_bias=fair_errors.sum() / (len(fair_errors) + 1),
        party_effect=party_effect,
        approval_slope=approval_slope,
        running_effect=running_effect,
    )


def _fit_approval_regression(elections: pd.DataFrame, approval: ApprovalSeries, days_out: int) -> Floats:
    """Return the ridge coefficients for the lead of the president's party. The slope cannot be negative."""
    net_approval = np.array(
        [approval.get_value(get_election_day(year) - dt.timedelta(days_out)) or 0 for year in elections.index]
    )
    design = np.column_stack(
        [np.ones(len(elections)), net_approval * (days_out < HORIZONS[-1]), elections["DPER"].abs()]
    )
    party_lead = (elections["I"] * (elections["VP"] / 100 - 0.5)).to_numpy()
    return lsq_linear(
        np.vstack([design / APPROVAL_ERROR_SD, np.diag(1 / APPROVAL_PRIOR_SDS)]),
        np.append(party_lead / APPROVAL_ERROR_SD, np.zeros(len(APPROVAL_PRIOR_SDS))),
        bounds=([-np.inf, 0, -np.inf], np.inf),
        method="bvls",
    ).x


def hindcast_national_prior(
    before: int, economy: pd.DataFrame, indicators: pd.DataFrame, horizons: Sequence[int] = HORIZONS
) -> pd.DataFrame:
    """Predict each election from 1976 up to `before` from earlier elections and the data public on the day.

    The index is (cycle, days_out). The columns are shares: each member, `blend`, `fair_alone` (the equation
    as `model = "fair"` uses it) and `result`.
    """
    rows = {}
    for cycle in range(FIRST_HINDCAST_YEAR, before, 4):
        # The bundled economy starts in 1959, so projections for the early cycles replay a shorter history.
        quarter_count = len(economy.loc[: f"{cycle - 4}Q2"]) - TERM_QUARTERS - 1
        predictor = NationalPredictor(
            cycle, economy, indicators, history_quarters=min(quarter_count, HISTORY_QUARTERS)
        )
        coefficients = fit_member_coefficients(cycle, predictor.approval)
        for days_out in horizons:
            day = get_election_day(cycle) - dt.timedelta(days_out)
            matchup = get_matchup(load_bundled_nominees(cycle), day)
            shares = predictor.predict_members(day, matchup, coefficients)
            rows[cycle, days_out] = shares | {
                "blend": blend_member_shares(shares, days_out),
                "fair_alone": predictor.predict_fair(day, matchup, 0).share,
                "result": load_fair_table().loc[cycle, "VP"] / 100,  # type: ignore[operator]
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["cycle", "days_out"])


def fit_ensemble(before: int, hindcasts: pd.DataFrame, indicators: pd.DataFrame) -> EnsembleParameters:
    """Fit the ensemble on the rows of `hindcasts` before the year `before`.

    Each sd counts `DEFAULT_NATIONAL_SD` as the error of one further election. The blend's sd never falls as
    the horizon grows, since an earlier day has no more information.
    """
    earlier = hindcasts.loc[: before - 1]
    errors = earlier.drop(columns=["result", "fair_alone"]).sub(earlier["result"], axis=0)
    squares = (errors**2).groupby("days_out")
    sds = ((squares.sum() + DEFAULT_NATIONAL_SD**2) / (squares.count() + 1)) ** 0.5
    sds["blend"] = sds["blend"].cummax()
    return EnsembleParameters(
        **dict(fit_member_coefficients(before, ApprovalSeries(indicators))),
        **{f"{name}_sd": tuple(values) for name, values in sds.items()},
    )
