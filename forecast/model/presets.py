"""The two ways of building the specification from observations."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from forecast.arrays import Floats, Integers
from forecast.config.settings import Unskew
from forecast.elections.geography import Geography
from forecast.elections.nominees import Matchup
from forecast.model.candidates import (
    CandidateEffects,
    CandidateField,
    add_candidate_effects,
    build_candidate_effects,
)
from forecast.model.effects import build_effect_families, build_trend_effects
from forecast.model.joint_prior import JointPrior
from forecast.model.likelihood import build_binomial_polls, build_full_polls, compute_expected_bias
from forecast.model.measures import combine_questions, compute_days_out, compute_two_party_size
from forecast.model.outliers import Screening
from forecast.model.parameters import Parameters
from forecast.model.places import Places
from forecast.model.specification import Effects, Specification, concatenate_effects
from forecast.model.unskew.carryover import apply_carryover
from forecast.model.unskew.defect import apply_defect_adjustment
from forecast.model.walk import add_contest_walks, build_linzer_walk, build_walk
from forecast.priors.covariance import CovarianceComponents


@dataclass(frozen=True)
class PollModel:
    """A specification, with the mapping from its rows to the observations."""

    observations: pd.DataFrame
    polls: pd.DataFrame
    """A row per poll and race. These are the first rows of the specification."""
    poll_index: Integers
    """(observations,): each one's row in `polls`."""
    base_spec: Specification
    """Without the candidate effects and the contrasts."""
    expected_bias: Floats
    """(polls,): the understatement of leans, which is part of the offsets."""
    candidates: CandidateEffects | None = None
    screening: Screening | None = None

    @property
    def spec(self) -> Specification:
        return self._expanded[0]

    @property
    def row_polls(self) -> Integers:
        """The poll of each row of `spec`."""
        return self._expanded[1]

    def build_field(self, election_day: dt.date, units: Sequence[str]) -> CandidateField:
        return CandidateField(
            self.spec, compute_days_out(self.polls["published"], election_day)[self.row_polls], units
        )

    @cached_property
    def _expanded(self) -> tuple[Specification, Integers]:
        if not self.candidates:
            return self.base_spec, np.arange(len(self.polls))
        return add_candidate_effects(self.base_spec, self.candidates, self.observations, self.poll_index)

    def apply_unskewing(
        self, method: Unskew, geography: Geography, parameters: Parameters, carry_national: bool
    ) -> PollModel:
        """Return the model with every poll corrected for the previous presidential election's errors."""
        if method == "none":
            return self
        if method == "carryover":
            spec = apply_carryover(
                self.base_spec, self.polls, geography, parameters.carryover, carry_national
            )
        else:
            spec = apply_defect_adjustment(
                self.base_spec, self.polls, geography, parameters.before, method, self.expected_bias
            )
        return replace(self, base_spec=spec)


def build_full_model(
    observations: pd.DataFrame,
    prior: JointPrior,
    places: Places,
    geography: Geography,
    election_day: dt.date,
    parameters: Parameters,
    matchup: Matchup,
) -> PollModel:
    """Return the default model."""
    table, poll_index = combine_questions(observations)
    candidates, terms = build_candidate_effects(observations, poll_index, matchup), prior.race_terms
    polls, screening = build_full_polls(
        table, places, geography, election_day, parameters, terms, candidates.poll_variance
    )
    walk = build_walk(CovarianceComponents.from_geography(geography), parameters.campaign)
    families = list(build_effect_families(table, parameters.campaign).values())
    if terms:
        walk = add_contest_walks(walk, terms, has_presidency=prior.presidential is not None)
        families.append(build_trend_effects(walk, places.loadings, polls))
    spec = Specification(
        prior.mean,
        prior.cov,
        prior.bias_cov,
        walk,
        places.loadings,
        polls,
        concatenate_effects(*families),
        prior.cross_cov,
    )
    expected_bias = compute_expected_bias(places, geography, parameters.understatement, terms)[polls.place]
    return PollModel(observations, table, poll_index, spec, expected_bias, candidates, screening)


def build_linzer_model(
    observations: pd.DataFrame, prior: JointPrior, places: Places, election_day: dt.date
) -> PollModel:
    """Return binomial polls on their last field day, with no effects."""
    table, poll_index = combine_questions(observations)
    days_out = compute_days_out(table["end_date"], election_day)
    polls = build_binomial_polls(table, places, days_out, compute_two_party_size(table))
    effects = Effects((), csr_array((len(table), 0)), np.empty(0))
    spec = Specification(
        prior.mean,
        prior.cov,
        prior.bias_cov,
        build_linzer_walk(len(prior.mean)),
        places.loadings,
        polls,
        effects,
    )
    return PollModel(observations, table, poll_index, spec, np.zeros(len(table)))
