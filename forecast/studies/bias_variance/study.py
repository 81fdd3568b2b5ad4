"""Polling error as bias and variance: Shirani-Mehr, Rothschild, Goel and Gelman (2018).

A table of polls has the `ELECTION_KEY` columns, `days_out` (from the last field day), `share` and `result` (the
Republican's part of the two-party vote) and `respondents` (who named either party). Output is in points, and
a positive bias overstates the Republican.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from forecast.log import logger
from forecast.studies.sampling import Sampler, StudyFit, tabulate_diagnostics

ELECTION_KEY = ["office", "state", "year", "contest"]
"""`contest` distinguishes a state's elections for one office in one year."""
SAMPLE_SIZES = (400, 600, 1000, 2000, 5000)
Z_95 = 1.96
MIN_PAIRS = 5
MIN_ELECTIONS = 10


def run_bias_variance_study(polls: pd.DataFrame, sampler: Sampler) -> dict[str, pd.DataFrame]:
    """Fit each office on its own. The tables are described in docs/studies.md."""
    offices = {str(office): rows for office, rows in polls.groupby("office")}
    fits = {office: _fit_office(office, rows, sampler) for office, rows in offices.items()}
    elections = pd.concat(
        [_tabulate_elections(offices[office], fit) for office, fit in fits.items()], ignore_index=True
    )
    modelled = pd.DataFrame([{"office": office, **_compute_averages(fit)} for office, fit in fits.items()])
    by_year = elections.groupby(["office", "year"], as_index=False).agg(
        elections=("bias", "size"), bias=("bias", "mean"), absolute_bias=("absolute_bias", "mean")
    )
    return {
        "summary": summarize_observed_errors(polls).merge(modelled),
        "by_year": by_year,
        "correlations": compute_bias_correlations(elections),
        "margins": pd.DataFrame(
            [row for office, fit in fits.items() for row in _compute_margins(office, fit)]
        ),
        "elections": elections,
        "diagnostics": tabulate_diagnostics(list(fits.values())),
    }


def summarize_observed_errors(polls: pd.DataFrame) -> pd.DataFrame:
    """Return by office the counts, the RMSE, and the percentage of polls within two standard errors of the result."""
    error = polls["share"] - polls["result"]
    standard_error = np.sqrt(polls["share"] * (1 - polls["share"]) / polls["respondents"])
    office = polls["office"]
    return pd.DataFrame(
        {
            "polls": office.value_counts(),
            "elections": polls.drop_duplicates(ELECTION_KEY)["office"].value_counts(),
            "rmse": 100 * (error**2).groupby(office).mean() ** 0.5,
            "coverage": 100 * (error.abs() <= 2 * standard_error).groupby(office).mean(),
        }
    ).reset_index()


def compute_bias_correlations(elections: pd.DataFrame) -> pd.DataFrame:
    """Return the correlation of bias for each pair of offices, where a state elected both in one year."""
    bias = elections.pivot_table(index=["state", "year"], columns="office", values="bias")
    shared = [(a, b, bias[[a, b]].dropna()) for a, b in combinations(bias.columns, 2)]
    rows = [(a, b, len(both), both[a].corr(both[b])) for a, b, both in shared if len(both) >= MIN_PAIRS]
    return pd.DataFrame(rows, columns=["office", "other_office", "pairs", "correlation"])


def _fit_office(office: str, polls: pd.DataFrame, sampler: Sampler) -> StudyFit:
    elections = polls.groupby(ELECTION_KEY)
    if elections.ngroups < MIN_ELECTIONS:
        logger.warning(
            "The %s polls cover only %d elections, so the wide priors inflate their bias and margins. "
            "Add polls of more elections.",
            *(office, elections.ngroups),
        )
    data = {
        "n_elections": elections.ngroups,
        "n_polls": len(polls),
        "result": elections["result"].first().to_numpy(),
        "election": 1 + elections.ngroup().to_numpy(),
        "share": polls["share"].to_numpy(),
        "respondents": polls["respondents"].to_numpy(),
        "months_out": polls["days_out"].to_numpy() / 30,
    }
    variables = ["bias", "election_day_bias", "poll_sd", "excess_variance"]
    return sampler.fit_program(
        f"{office} polls", "bias_variance", data, variables, init_radius=1, adapt_delta=0.85
    )


def _compute_averages(fit: StudyFit) -> dict[str, float]:
    """Return the paper's Table 1: means over elections, with the absolute value taken in each draw."""
    names = {"absolute_bias": "bias", "election_day_bias": "election_day_bias", "poll_sd": "poll_sd"}
    averages = {column: 100 * float(np.abs(fit.draws[name]).mean()) for column, name in names.items()}
    return averages | {"excess_sd": 100 * float(fit.draws["excess_variance"].mean()) ** 0.5}


def _tabulate_elections(polls: pd.DataFrame, fit: StudyFit) -> pd.DataFrame:
    bias = 100 * fit.draws["bias"]
    table = polls.groupby(ELECTION_KEY, as_index=False).agg(
        polls=("share", "size"), result=("result", "first")
    )
    return table.assign(
        result=100 * table["result"],
        bias=bias.mean(axis=0),
        bias_sd=bias.std(axis=0),
        absolute_bias=np.abs(bias).mean(axis=0),
        election_day_bias=100 * fit.draws["election_day_bias"].mean(axis=0),
        poll_sd=100 * fit.draws["poll_sd"].mean(axis=0),
    )


def _compute_margins(office: str, fit: StudyFit) -> Iterator[dict[str, object]]:
    """Yield 95% margins for one party's share of an even race, from sampling error and from total error."""
    nonsampling_variance = float((fit.draws["bias"] ** 2 + fit.draws["excess_variance"]).mean())
    for size in SAMPLE_SIZES:
        total = 0.25 / size + nonsampling_variance
        yield {
            "office": office,
            "respondents": size,
            "reported_moe": 100 * Z_95 * (0.25 / size) ** 0.5,
            "honest_moe": 100 * Z_95 * total**0.5,
            "effective_size": round(0.25 / total),
        }
