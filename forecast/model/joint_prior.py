"""The prior of election day and of the shared polling bias, over every office in a run."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from forecast.arrays import Floats
from forecast.config.election import Nominee
from forecast.elections.contests import Contest
from forecast.elections.geography import Geography
from forecast.elections.nominees import get_matchup
from forecast.model.candidates import CANDIDATE, TYPICAL_SD, list_open_parties
from forecast.model.likelihood import compute_understated_lean
from forecast.model.parameters import Parameters
from forecast.model.places import find_state_rows
from forecast.model.specification import Specification
from forecast.priors.covariance import CovarianceComponents
from forecast.priors.election_day import Prior
from forecast.priors.race_terms import RaceTerms

LOPSIDED_SHARE = 0.85
LOPSIDED_BIAS_VARIANCE = 1.0
"""For a unit beyond that share (DC), where a point is so many logits that its polls say nothing of the nation."""
LINZER_OWN_VARIANCE = 0.18 - 0.162


@dataclass(frozen=True)
class JointPrior:
    """The arrays are those of `Specification`."""

    mean: Floats
    cov: Floats
    bias_cov: Floats
    cross_cov: Floats | float = 0.0
    presidential: Prior | None = None
    race_terms: RaceTerms | None = None

    def apply_to(self, spec: Specification) -> Specification:
        return replace(
            spec, prior_mean=self.mean, prior_cov=self.cov, bias_cov=self.bias_cov, cross_cov=self.cross_cov
        )


def build_linzer_prior(prior: Prior) -> JointPrior:
    """Return the prior with Linzer's covariance, and no shared bias."""
    identity = np.eye(len(prior.mean))
    return JointPrior(
        prior.mean, prior.national_sd**2 + LINZER_OWN_VARIANCE * identity, 0 * identity, presidential=prior
    )


class JointPriorBuilder:
    """Builds the `JointPrior` of any day of a cycle."""

    def __init__(
        self,
        election_day: dt.date,
        nominees: Sequence[Nominee],
        contests: Sequence[Contest],
        geography: Geography,
        parameters: Parameters,
        build_presidential: Callable[[dt.date], Prior] | None,
        build_race_terms: Callable[[dt.date], RaceTerms] | None,
    ) -> None:
        self._election_day, self._nominees, self._parameters = election_day, nominees, parameters
        self._build_presidential, self._build_race_terms = build_presidential, build_race_terms
        components = CovarianceComponents.from_geography(geography)
        lean = compute_understated_lean(geography)
        is_lopsided = np.abs(geography.logit_share) > np.log(LOPSIDED_SHARE / (1 - LOPSIDED_SHARE))
        self._bias_cov = components.compute_cov(parameters.bias) + parameters.understatement_sd**2 * np.outer(
            lean, lean
        )
        self._bias_cov += np.diag(LOPSIDED_BIAS_VARIANCE * is_lopsided)
        self._midterm_lean_cov = CovarianceComponents.from_geography(
            geography, parameters.lean_size_exponent
        ).compute_cov(parameters.lean_error.model_copy(update={"national": 0}))
        self._state_loadings = geography.loadings[
            find_state_rows(geography, [contest.key for contest in contests])
        ]
        offices = np.array([contest.office for contest in contests])
        self._is_same_office = np.equal.outer(offices, offices)

    def build_prior(self, day: dt.date) -> JointPrior:
        prior = self._build_presidential(day) if self._build_presidential else None
        # Until a party has a nominee, polls say nothing of that candidate's own effect.
        open_party_count = len(list_open_parties(get_matchup(self._nominees, day)))
        bias_cov = self._bias_cov + open_party_count * TYPICAL_SD[CANDIDATE] ** 2
        if self._build_race_terms:
            joint = self._add_contests(prior, bias_cov, self._build_race_terms(day))
        else:
            assert prior
            joint = JointPrior(prior.mean, prior.cov, bias_cov, presidential=prior)
        early_sd = self._parameters.hypothetical_sd * min((self._election_day - day).days / 365, 1) ** 2
        return replace(joint, bias_cov=joint.bias_cov + early_sd**2)

    def _add_contests(
        self, prior: Prior | None, presidential_bias_cov: Floats, terms: RaceTerms
    ) -> JointPrior:
        """Assemble the covariances that `RaceTerms` describes."""
        lean_cov = prior.cov - prior.national_sd**2 if prior else self._midterm_lean_cov
        on_lean, on_bias = (
            weight[:, None] * self._state_loadings for weight in (terms.lean_weight, terms.bias_weight)
        )
        lean_cross, bias_cross = on_lean @ lean_cov, on_bias @ self._bias_cov
        on_national_bias = -terms.national_bias_weight * self._parameters.bias.national
        cov = lean_cross @ on_lean.T + self._combine_scales(terms.office_sd, terms.own_sd)
        cov += self._is_same_office * np.outer(terms.office_lean_sd, terms.office_lean_sd)
        cov += np.outer(terms.environment_sd, terms.environment_sd) + np.outer(
            on_national_bias, on_national_bias
        )
        bias_cov = bias_cross @ on_bias.T + self._combine_scales(terms.office_bias_sd, terms.own_bias_sd)
        mean, bias_weight = terms.mean, terms.bias_weight
        if prior:
            shared_sd = terms.environment_correlation * terms.environment_sd
            loading = np.maximum(shared_sd, terms.min_presidential_slope * prior.national_sd)
            cov += np.outer(loading, loading) - np.outer(shared_sd, shared_sd)
            cross = lean_cross + (prior.national_sd * loading)[:, None]
            mean = np.append(prior.mean, mean)
            cov = np.block([[prior.cov, cross.T], [cross, cov]])
            bias_cov = np.block([[presidential_bias_cov, bias_cross.T], [bias_cross, bias_cov]])
            on_national_bias = np.append(0 * prior.mean, on_national_bias)
            bias_weight = np.append(np.ones_like(prior.mean), bias_weight)
        cross_cov = np.outer(on_national_bias, self._parameters.bias.national * bias_weight)
        return JointPrior(mean, cov, bias_cov, cross_cov, prior, terms)

    def _combine_scales(self, office_sd: Floats, own_sd: Floats) -> Floats:
        return self._is_same_office * np.outer(office_sd, office_sd) + np.diag(own_sd**2)
