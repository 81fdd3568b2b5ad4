"""Each poll's value, variance and expected bias.

A poll's entry depends only on that poll and on polls published before it, so later polls never change it.
"""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from forecast.arrays import Floats, Integers
from forecast.elections.geography import Geography
from forecast.elections.states import NATION
from forecast.model.measures import (
    compute_days_out,
    compute_dem_share,
    compute_effective_size,
    compute_logit_share,
    compute_midpoint_days_out,
    encode_sponsor,
)
from forecast.model.outliers import Component, Screening, screen_polls
from forecast.model.parameters import Parameters
from forecast.model.places import Places, compute_logit_scale
from forecast.model.specification import Polls
from forecast.polls.columns import factorize_rows
from forecast.priors.race_terms import RaceTerms

REPEAT_DAYS = 60
"""The time scale over which a pollster's error in one race persists."""
MAX_UNDERSTATED_LEAN = 1.0
"""In logits. Every state's lean is about within it, but DC's is nearly three times as large."""
NATIONAL_SWING_SD = 0.2
"""How far the nation is expected to be from the previous presidential result, in logits."""


def compute_understated_lean(geography: Geography) -> Floats:
    """Return the lean of each presidential free unit that polls are expected to miss a fraction of."""
    return geography.leans.clip(-MAX_UNDERSTATED_LEAN, MAX_UNDERSTATED_LEAN)


def compute_expected_bias(
    places: Places, geography: Geography, understatement: float, terms: RaceTerms | None
) -> Floats:
    """Return the expected error of each place's polls."""
    presidential = -understatement * geography.loadings @ compute_understated_lean(geography)
    return places.extend_to_contests(presidential, terms.expected_bias if terms else 0)


def build_binomial_polls(polls: pd.DataFrame, places: Places, days_out: Integers, size: Floats) -> Polls:
    """Return the polls as simple random samples of `size`, with no other error."""
    place = places.races.get_indices(polls["race"])
    truth = polls["truth_probability"].to_numpy(float)
    trials = np.maximum(size.round(), 1).astype(int)
    return Polls(
        days_out=days_out,
        place=place,
        offset=places.offsets[place],
        logit_share=compute_logit_share(polls),
        variance=1 / (size * truth**2 * places.share_per_logit[place]),
        successes=(trials * compute_dem_share(polls)).round().astype(int),
        trials=trials,
        truth_probability=truth,
    )


def build_full_polls(
    polls: pd.DataFrame,
    places: Places,
    geography: Geography,
    election_day: dt.date,
    parameters: Parameters,
    terms: RaceTerms | None,
    candidate_variance: Floats,
) -> tuple[Polls, Screening]:
    """Return the polls with all their sources of error. Only randomized-response polls stay binomial.

    `polls` comes from `combine_questions`. `candidate_variance` is that of each poll's candidate effects.
    """
    campaign, truth = parameters.campaign, polls["truth_probability"].to_numpy(float)
    place = places.races.get_indices(polls["race"])
    published = compute_days_out(polls["published"], election_day)

    def get_poll_values(presidential: Floats | float, contests: Floats | float) -> Floats:
        return places.extend_to_contests(presidential, contests)[place]

    # A pollster's errors are in points, which are more logits in a lopsided place.
    scale = compute_logit_scale(geography)
    excess_sd = get_poll_values(scale * campaign.excess_sd, terms.excess_sd if terms else 0)
    # In national polls, the error that a pollster repeats is the house effect itself.
    is_local = (polls["race"] != NATION).to_numpy()
    repeat_sd = get_poll_values(scale * campaign.repeat_sd, terms.repeat_sd if terms else 0) * is_local
    expected_bias = compute_expected_bias(places, geography, parameters.understatement, terms)[place]
    sponsor_shift = get_poll_values(campaign.sponsor_shift, terms.sponsor_shift if terms else 0)
    expected_bias += sponsor_shift * encode_sponsor(polls)

    size = compute_effective_size(polls, campaign.design_effect) * truth**2
    variance = 1 / (size * places.share_per_logit[place]) + excess_sd**2 + repeat_sd**2
    # Screening is in shares, scaled to equal logits in an even race, so a uniform swing makes no poll an outlier.
    expected_share = expit(logit(places.previous_shares[place]) + expected_bias)
    slope = 4 * places.share_per_logit[place]
    screening = screen_polls(
        4 * (expit(compute_logit_share(polls)) - expected_share),
        (variance + candidate_variance) * slope**2,
        published,
        ~polls["is_superseded"].to_numpy(bool),
        _build_screening_components(
            polls, parameters, get_poll_values(NATIONAL_SWING_SD, terms.swing_sd if terms else 0)
        ),
    ).scale_values(1 / slope)
    variance += 2 * repeat_sd**2 * _count_repeats(polls, published)
    variance = variance / polls["weight"].to_numpy(float) + screening.extra_variance

    equivalent_size = 1 / (variance * truth**2 * places.share_per_logit[place])
    result = build_binomial_polls(
        polls, places, compute_midpoint_days_out(polls, election_day), equivalent_size
    )
    is_binomial = truth < 1
    return replace(
        result,
        offset=result.offset + expected_bias,
        successes=result.successes * is_binomial,
        trials=result.trials * is_binomial,
    ), screening


def _build_screening_components(
    polls: pd.DataFrame, parameters: Parameters, swing_sd: Floats
) -> tuple[Component, ...]:
    """The presidential places share the national and the pollsters' levels. A contest shares nothing."""
    campaign, series = parameters.campaign, polls["series"].to_numpy()
    is_contest = (polls["office"] != "president").to_numpy()
    is_nation = (polls["race"] == NATION).to_numpy()
    office_level = is_contest * (1 + series)
    pollster = pd.factorize(polls["pollster_group"])[0]
    house_level = factorize_rows([pollster, office_level])
    lean_variance = parameters.lean_error.similar**2 + parameters.lean_error.own**2
    return (
        Component(office_level, swing_sd**2, campaign.walk.national**2),
        Component(
            series,
            np.where(is_nation, campaign.house_sd**2, lean_variance),
            campaign.walk.similar**2 + campaign.walk.own**2,
        ),
        Component(house_level, np.full(len(polls), campaign.house_sd**2), 0.0),
    )


def _count_repeats(polls: pd.DataFrame, published_days_out: Integers) -> Floats:
    """Return each poll's count of earlier polls of its race by its pollster, each fading over `REPEAT_DAYS`.

    Errors whose correlations with earlier ones sum to c carry as much information as independent errors with
    1 + 2c times the variance.
    """
    order = np.argsort(-published_days_out, kind="stable")
    recency = np.exp(-published_days_out / REPEAT_DAYS)
    terms = (polls["weight"].to_numpy(float) * recency * ~polls["is_superseded"].to_numpy(bool))[order]
    groups = factorize_rows([pd.factorize(polls["pollster_group"])[0], polls["series"].to_numpy()])[order]
    counts = np.empty(len(polls))
    counts[order] = pd.Series(terms).groupby(groups, sort=False).cumsum().to_numpy() - terms
    return counts / recency
