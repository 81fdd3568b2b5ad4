"""Fits an office's results to its fundamentals: state lean, national environment and incumbency."""

from functools import cache

import numpy as np
import pandas as pd

from forecast.calibration.races.mixed_model import Block, fit_mixed_model
from forecast.elections.ballot import load_contests
from forecast.elections.calendar import get_election_day, is_midterm
from forecast.elections.race_tables import load_race_table
from forecast.priors.race_features import (
    compute_race_results,
    encode_incumbency,
    find_previous_results,
)
from forecast.priors.race_parameters import FundamentalsParameters

HALF_LIFE_YEARS = 8
MAX_OTHER_SHARE = 0.2
"""A race in which other candidates took more of the vote than this is no two-way race, and is left out."""
COEFFICIENT_PRIORS = frozendict(
    intercept=(0.0, 0.05),
    lean=(0.7, 0.5),
    environment=(0.8, 0.2),
    elected_incumbent=(0.2, 0.2),
    appointed_incumbent=(0.05, 0.1),
    previous_margin=(0.3, 0.2),
)
"""The normal (mean, sd) of each coefficient in the forecast's year."""
TREND_SDS = frozendict(lean=0.2, elected_incumbent=0.1)
"""The prior sd of the linear change per decade, for the coefficients that follow the nationalisation of voting."""
SD_PRIORS = frozendict(office_sd=0.05, lean_sd=0.1, own_sd=0.2, previous_margin_sd=0.3)
PAST_EXCESS_SD = 0.1
"""The prior for the additional own sd of an election a decade earlier. Results have become more predictable."""


def compute_recency_weight(year: int, before: int) -> float:
    """Return the weight of an election in the fit for `before`; 1 for the previous general election."""
    return min(0.5 ** ((before - 2 - year) / HALF_LIFE_YEARS), 1.0)


def is_two_way(results: pd.DataFrame) -> pd.Series:
    """Return whether each row of `compute_race_results` was a race between the two parties."""
    other_share = results["other"] / results[["dem", "rep", "other"]].sum(axis=1)
    return results["logit_share"].notna() & (other_share <= MAX_OTHER_SHARE)


@cache
def build_race_features(year: int) -> pd.DataFrame:
    """Return a row per race of `year` with a known holder: its result and its features on election day."""
    day, previous, rows = get_election_day(year), find_previous_results(year), []
    for contest in load_contests(year).values():
        incumbency = encode_incumbency(contest, day, previous.get(contest.id), run_rate=0)
        ran = incumbency.run_probability
        rows.append(
            {
                "race": contest.id,
                "has_holder": bool(contest.holder),
                "is_eligible": not contest.term_limited,
                "ran": ran,
                "intercept": 1.0,
                "elected_incumbent": ran * incumbency.elected,
                "appointed_incumbent": ran * incumbency.appointed,
                "previous_margin": ran * incumbency.previous_margin,
            }
        )
    results = compute_race_results()
    features = results[results["cycle"] == year].merge(pd.DataFrame(rows), on="race")
    return features[features["has_holder"]]


def fit_fundamentals(office: str, before: int, lean_error_sd: float) -> FundamentalsParameters:
    """Fit the regression to the even-year elections before `before`.

    In a presidential year the regressor is the lean that the state turned out to have, because the joint model
    shares that lean's error. In a midterm it is the previous lean, whose error `lean_error_sd` (logits) the joint model
    also adds, so that variance is excluded from `own_sd`.
    """
    years = sorted({year for year in load_race_table("results")["cycle"] if year < before and year % 2 == 0})
    races = pd.concat(map(build_race_features, years)).query("office == @office")
    weights = races["cycle"].map(lambda year: compute_recency_weight(year, before))
    run_rate = np.average(races["ran"], weights=weights * races["is_eligible"])

    races = races[is_two_way(races)]
    priors = [*COEFFICIENT_PRIORS.values(), *((0, sd) for sd in TREND_SDS.values())]
    lean_weight = COEFFICIENT_PRIORS["lean"][0]
    for _ in range(2):  # The lean's error is scaled by the lean's own coefficient.
        blocks = [
            _build_block(rows, before, lean_weight * lean_error_sd) for _, rows in races.groupby("cycle")
        ]
        coefficients, sds = fit_mixed_model(blocks, priors, [*SD_PRIORS.values(), PAST_EXCESS_SD])
        fitted = dict(zip(COEFFICIENT_PRIORS, coefficients, strict=False))
        lean_weight = fitted["lean"]
    return FundamentalsParameters(**fitted, **dict(zip(SD_PRIORS, sds, strict=False)), run_rate=run_rate)


def _build_block(races: pd.DataFrame, before: int, midterm_sd: float) -> Block:
    year, identity = races["cycle"].iloc[0], np.eye(len(races))
    trends = races[list(TREND_SDS)].to_numpy() * (year - before) / 10
    past_excess = (before - 2 - year) / 10 * identity
    return Block(
        values=races["logit_share"].to_numpy(),
        design=np.column_stack([races[list(COEFFICIENT_PRIORS)], trends]),
        kernels=np.array(
            [
                np.ones_like(identity),
                np.outer(races["lean"], races["lean"]),
                identity,
                np.diag(races["previous_margin"] ** 2),
                past_excess,
            ]
        ),
        fixed_cov=is_midterm(year) * midterm_sd**2 * identity,
        weight=compute_recency_weight(year, before),
    )
