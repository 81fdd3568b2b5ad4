"""The prior and the polling errors of Senate and governor races, for each day of a cycle."""

import datetime as dt
from bisect import bisect_right
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from forecast.elections.contests import Ballot, Contest
from forecast.elections.geography import Geography
from forecast.priors.environment import EnvironmentForecast
from forecast.priors.fitted import FittedValues
from forecast.priors.race_features import PreviousResult, encode_incumbency, find_previous_results
from forecast.priors.race_parameters import (
    FundamentalsParameters,
    OfficeParameters,
    PollingParameters,
    RaceParameters,
    load_race_parameters,
)
from forecast.priors.race_terms import RaceTerms

__all__ = ["RaceParameters", "RaceTermsBuilder", "load_race_parameters"]

INDEPENDENT_SD = 0.35
"""The additional prior sd, in logits, if a slot's candidate joins neither caucus. Too few have run to fit it."""
SWING_SD = 0.4
"""For the outlier screen: how far a race may be from the presidential result, beyond its last margin, in logits."""
UNKNOWN_NOMINEE_SD = 0.08
"""The additional sd of a race's polling bias, in logits, for each side whose candidate is not known. Assumed."""


class RaceTermsBuilder:
    """Builds the `RaceTerms` of any day up to the ballot's as-of date, from the facts known on that day."""

    def __init__(
        self,
        cycle: int,
        ballot: Ballot,
        indicators: pd.DataFrame,
        parameters: RaceParameters,
        geography: Geography,
    ) -> None:
        contests = ballot.contests
        offices = [parameters.offices[contest.office] for contest in contests]
        self._fundamentals = _stack_fields(
            FundamentalsParameters, [office.fundamentals for office in offices]
        )
        self._polling = _stack_fields(PollingParameters, [office.polling for office in offices])
        self._environment = EnvironmentForecast(cycle, indicators, parameters.environment)
        self._environment_walk_sd = parameters.environment.walk_sd
        logits = logit(geography.previous_shares)
        self._leans = (
            logits[geography.races.get_indices([contest.state for contest in contests])] - logits[-1]
        )
        self._prior_logits = logit(np.array([contest.prior_share or np.nan for contest in contests]))
        self._prior_sds = np.array([contest.prior_sd or np.nan for contest in contests])

        previous = find_previous_results(cycle)
        margins = [previous[contest.id].margin if contest.id in previous else 0 for contest in contests]
        self._swing_sd = np.hypot(SWING_SD, margins)

        # A race's candidate terms change on few days, so they are computed once for each interval between those.
        self._change_dates = [_list_change_dates(contest) for contest in contests]
        self._candidate_terms = [
            [_compute_candidate_terms(contest, day, office, previous.get(contest.id)) for day in dates]
            for contest, office, dates in zip(contests, offices, self._change_dates, strict=True)
        ]

    def build_terms(self, day: dt.date) -> RaceTerms:
        current_terms = [
            terms[bisect_right(dates, day) - 1]
            for terms, dates in zip(self._candidate_terms, self._change_dates, strict=True)
        ]
        incumbency, own_sd, own_bias_sd = np.array(current_terms).reshape(-1, 3).T
        model = self._fundamentals
        polling = self._polling
        environment = self._environment.predict_environment(day)
        mean = model.intercept + model.lean * self._leans + model.environment * environment.mean + incumbency
        mean = np.where(np.isnan(self._prior_logits), mean, self._prior_logits)
        share_per_logit = expit(mean) * expit(-mean)
        return RaceTerms(
            mean=mean,
            lean_weight=model.lean,
            environment_sd=model.environment * environment.sd,
            environment_correlation=environment.correlation,
            min_presidential_slope=model.environment * environment.min_presidential_slope,
            national_bias_weight=model.environment * environment.bias_weight,
            office_sd=model.office_sd,
            office_lean_sd=model.lean_sd * self._leans,
            swing_sd=self._swing_sd,
            own_sd=np.where(np.isnan(self._prior_sds), own_sd, self._prior_sds / share_per_logit),
            bias_weight=np.ones_like(mean),
            office_bias_sd=polling.office_bias_sd,
            own_bias_sd=own_bias_sd,
            expected_bias=-polling.understatement * self._leans,
            excess_sd=polling.excess_sd,
            repeat_sd=polling.repeat_sd,
            sponsor_shift=polling.sponsor_shift,
            own_walk_sd=polling.own_walk_sd,
            national_walk_sd=model.environment * self._environment_walk_sd,
        )


def _stack_fields[Record: FittedValues](record_type: type[Record], records: list[Record]) -> SimpleNamespace:
    """Return each field of `records` as an array of shape (records,)."""
    return SimpleNamespace(
        {name: np.array([getattr(record, name) for record in records]) for name in record_type.model_fields}
    )


def _list_change_dates(contest: Contest) -> list[dt.date]:
    """Return the first day of each interval in which the race's candidates and holder are constant."""
    dates = {contest.retirement, contest.holder_since, *(nominee.date for nominee in contest.nominees)}
    return sorted({dt.date.min} | {date for date in dates if date})


def _compute_candidate_terms(
    contest: Contest, day: dt.date, office: OfficeParameters, previous: PreviousResult | None
) -> tuple[float, float, float]:
    """Return the expected incumbency advantage, the race's own prior sd and its own bias sd, in logits."""
    model, nominees = office.fundamentals, contest.get_nominees(day)
    incumbency = encode_incumbency(contest, day, previous, model.run_rate)
    probability = incumbency.run_probability
    advantage = (
        model.elected_incumbent * incumbency.elected
        + model.appointed_incumbent * incumbency.appointed
        + model.previous_margin * incumbency.previous_margin
    )
    variance = (
        model.own_sd**2
        + probability * (model.previous_margin_sd * incumbency.previous_margin) ** 2
        + probability * (1 - probability) * advantage**2
        + INDEPENDENT_SD**2 * any(nominee.caucus == "other" for nominee in nominees.values())
    )
    unknown_count = 2 - len(nominees) - (probability if probability < 1 else 0)
    bias_variance = office.polling.own_bias_sd**2 + unknown_count * UNKNOWN_NOMINEE_SD**2
    return probability * advantage, variance**0.5, bias_variance**0.5
