"""Quantities that follow from each observation's own columns."""

import datetime as dt

import numpy as np
import pandas as pd
from scipy.special import logit

from forecast.arrays import Floats, Integers
from forecast.polls.columns import factorize_rows, find_first_rows
from forecast.polls.ledger import MOE_TO_SIZE

MAX_SAMPLE_SIZE = 2000
"""Larger samples count as this many direct answers: their errors come from who answers, not from how many."""
MAX_PRECISION_GAIN = 6
"""A margin of error that claims more than this many times the sample's precision is ignored as a typing error."""


def compute_days_out(dates: pd.Series, election_day: dt.date) -> Integers:
    return (np.datetime64(election_day) - dates.to_numpy("datetime64[D]")).astype(int)


def compute_midpoint_days_out(observations: pd.DataFrame, election_day: dt.date) -> Integers:
    start, end = (compute_days_out(observations[name], election_day) for name in ("start_date", "end_date"))
    return (start + end) // 2


def compute_dem_share(observations: pd.DataFrame) -> Floats:
    """Return the Democratic share of the two-party answers, from 0 to 1."""
    dem = observations["dem"].to_numpy(float)
    rep = observations["rep"].to_numpy(float)
    return dem / (dem + rep)


def compute_two_party_size(observations: pd.DataFrame) -> Floats:
    """Return the number of respondents who named either major party."""
    size, dem, rep = (observations[name].to_numpy(float) for name in ("sample_size", "dem", "rep"))
    return size * (dem + rep) / 100


def compute_effective_size(observations: pd.DataFrame, design_effect: float) -> Floats:
    """Return the two-party size of a simple random sample as precise as each poll.

    A reported margin within 5% of the simple-random one was only computed from the sample size. That of a
    randomized-response poll could describe the answers or the share behind them, so it is not used either.
    """
    gain = (
        MOE_TO_SIZE / observations["moe"].to_numpy(float) ** 2 / observations["sample_size"].to_numpy(float)
    )
    is_informative = (np.abs(gain**-0.5 - 1) > 0.05) & (gain <= MAX_PRECISION_GAIN)
    truth = observations["truth_probability"].to_numpy(float)
    is_informative &= truth == 1
    return np.minimum(compute_two_party_size(observations), MAX_SAMPLE_SIZE / truth**2) * np.where(
        is_informative, gain, 1 / design_effect
    )


def compute_true_share(observations: pd.DataFrame) -> Floats:
    """Return the Democratic share, net of the random answers of a randomized-response poll."""
    truth = observations["truth_probability"].to_numpy(float)
    return ((compute_dem_share(observations) - (1 - truth) / 2) / truth).clip(0, 1)


def compute_logit_share(observations: pd.DataFrame) -> Floats:
    """Return the logit of `compute_true_share`."""
    bound = 0.5 / (compute_two_party_size(observations) + 1)  # a poll may find nobody for one party
    return logit(compute_true_share(observations).clip(bound, 1 - bound))


def encode_sponsor(observations: pd.DataFrame) -> Floats:
    """Return 1 for a Democratic sponsor, -1 for a Republican one, and 0 otherwise."""
    sponsors = observations["partisan"]
    return np.subtract(sponsors.eq("DEM").to_numpy(), sponsors.eq("REP").to_numpy(), dtype=float)


def combine_questions(observations: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
    """Return a row per poll and race with the mean of its match-ups' figures, and each observation's row in it.

    `series` numbers the races. A replay passes `era` and `is_superseded`; without them they are 0 and false.
    """
    table = observations.assign(
        era=observations.get("era", 0), is_superseded=observations.get("is_superseded", False)
    )
    series = factorize_rows([pd.factorize(table["race"])[0], table["era"].to_numpy()])
    poll_index = factorize_rows([pd.factorize(table["key"])[0], series, table["private"].to_numpy()])
    first_rows, counts = find_first_rows(poll_index), np.bincount(poll_index)
    means = {
        name: np.bincount(poll_index, table[name].to_numpy(float)) / counts
        for name in ("dem", "rep", "sample_size")
    }
    return table.iloc[first_rows].assign(series=series[first_rows], **means).reset_index(
        drop=True
    ), poll_index
