"""The incumbency features of a race. The forecast and its calibration both use these functions."""

import datetime as dt
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import logit

from forecast.elections.calendar import get_election_day
from forecast.elections.contests import PARTY_SIGNS, Contest
from forecast.elections.race_tables import load_race_table
from forecast.elections.results import compute_dem_shares, load_results
from forecast.elections.states import NATION, STATES

MAX_RUNOFF_DELAY = dt.timedelta(days=70)
"""A holder who took the seat later than this after an election did not win that election."""


@dataclass(frozen=True)
class Incumbency:
    """The holder's terms in the regression, signed so that a positive value favours the `dem` slot."""

    run_probability: float
    """The probability that the holder is on the November ballot, in which case the other terms apply."""
    elected: float = 0.0
    appointed: float = 0.0
    previous_margin: float = 0.0


@dataclass(frozen=True)
class PreviousResult:
    year: int
    winner: str
    margin: float
    """The logit of the result, less the state's lean and the environment of that year; 0 if unopposed."""


@cache
def compute_state_leans() -> pd.DataFrame:
    """Return each state's presidential logit less the nation's: a row per election, a column per state."""
    logits = compute_dem_shares(load_results()).apply(logit)
    return logits[list(STATES)].sub(logits[NATION], axis=0)


@cache
def compute_house_logits() -> pd.Series:
    """Return the logit of the Democratic share of the two-party House vote, by year."""
    votes = load_race_table("house_vote").set_index("year")
    return (votes["dem"] / votes["rep"]).apply(np.log)


@cache
def compute_race_results() -> pd.DataFrame:
    """Return results.csv with three more columns, in logits.

    `logit_share` is NaN unless both parties had votes. `lean` is the state's at the last presidential election
    up to and including the race's year, and `environment` is the last House vote up to that year.
    """
    results = load_race_table("results")
    cycles, leans = results["cycle"].to_numpy(), compute_state_leans()
    votes = results[["dem", "rep"]].where(results[["dem", "rep"]] > 0)
    return results.assign(
        logit_share=np.log(votes["dem"] / votes["rep"]),
        lean=leans.stack()
        .reindex(pd.MultiIndex.from_arrays([cycles // 4 * 4, results["race"].str[:2]]))
        .to_numpy(),
        environment=compute_house_logits().reindex(cycles // 2 * 2).to_numpy(),
    )


def find_previous_results(cycle: int) -> dict[str, PreviousResult]:
    """Return each race's last result before `cycle`, by race ID."""
    results = compute_race_results()
    earlier = results[results["cycle"] < cycle].sort_values("cycle").drop_duplicates("race", keep="last")
    margins = (earlier["logit_share"] - earlier["lean"] - earlier["environment"]).fillna(0)
    return dict(
        zip(
            earlier["race"],
            map(PreviousResult, earlier["cycle"], earlier["winner"], margins, strict=True),
            strict=True,
        )
    )


def encode_incumbency(
    contest: Contest, day: dt.date, previous: PreviousResult | None, run_rate: float
) -> Incumbency:
    """Return the holder's terms, given the facts of `day`.

    `run_rate` is the probability that an eligible holder runs. Before `contest.holder_since`, and if the holder
    is unknown because an election's result is missing, the winner of `previous` is taken to be the holder.
    """
    nominees, since = contest.get_nominees(day), contest.holder_since or dt.date.min
    side: str = next((side for side in nominees if nominees[side].incumbent), contest.holder_caucus)
    if previous and side == "other" and not contest.holder:
        side, run_rate = previous.winner, run_rate**2  # That winner has to run in two elections.
    is_in_office = since <= day
    is_appointed = is_in_office and contest.holder_status == "appointed"

    if side in nominees:
        probability = float(nominees[side].incumbent)
    else:
        has_retired = contest.retirement is not None and contest.retirement <= day
        is_leaving = contest.special and not is_appointed  # The elected holder's departure causes a special.
        probability = (
            0.0 if has_retired or is_leaving or (contest.term_limited and is_in_office) else run_rate
        )

    if is_appointed:
        return Incumbency(probability, appointed=PARTY_SIGNS[side])
    if previous and previous.winner == side:
        took_office_later = is_in_office and since > get_election_day(previous.year) + MAX_RUNOFF_DELAY
        return Incumbency(
            probability, PARTY_SIGNS[side], previous_margin=0.0 if took_office_later else previous.margin
        )
    return Incumbency(probability, PARTY_SIGNS[side])
