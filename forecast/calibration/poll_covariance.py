"""The covariance of a campaign's polls as a sum of variance components, for one block of polls at a time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from forecast.arrays import Floats, Integers
from forecast.calibration.defaults import DEFAULT_CAMPAIGN
from forecast.core import build_poll_model, create_prior_builder
from forecast.elections.states import NATION
from forecast.inputs import ForecastInputs
from forecast.model.effects import build_effect_families
from forecast.model.measures import MAX_SAMPLE_SIZE, compute_two_party_size, encode_sponsor
from forecast.model.places import compute_logit_scale, compute_share_per_logit
from forecast.model.walk import build_walk
from forecast.priors.covariance import CovarianceComponents, Scales

ELECTION_DAY_SD = 0.5
"""The sd given to election-day opinion, so wide that only differences between polls inform the scales."""
GROSS_ERROR_Z_SCORE = 4
"""Only polls beyond this keep their extra variance. Discounting milder outliers would bias every scale down."""
LATE_RATIO = "late_ratio"
"""The component that multiplies the variance of the walk's late steps: 1 + `late_excess`."""


@dataclass(frozen=True)
class PollBlock:
    """Some of a campaign's polls. It stores nothing of size (polls, polls)."""

    deviations: Floats
    """Each poll's logit share minus its prior expectation."""
    sponsor_signs: Floats
    place: Integers
    days_out: Integers
    late_days: Floats
    """The walk's extra clock time per unit of `late_excess`."""
    outlier_variance: Floats
    designs: Mapping[str, csr_array]
    """For each component outside the walk, the Z (polls, levels) whose covariance is its variance times Z Z'."""
    walk_covs: Mapping[str, Floats]
    """For each component of the walk, the (places, places) covariance of a day's step at a variance of 1."""
    election_day_cov: Floats
    """(places, places)"""

    def compute_cov(self, variances: pd.Series) -> Floats:
        """Return the (polls, polls) covariance. It includes the prior of the sponsor shift."""
        design = hstack(
            [DEFAULT_CAMPAIGN.sponsor_shift * csr_array(self.sponsor_signs[:, None])]
            + [variances[name] ** 0.5 * design for name, design in self.designs.items()],
            format="csr",
        )
        clock = self._compute_clock(variances)
        cov = np.minimum.outer(clock, clock) * self._sum_walk_covs(variances)[self.place][:, self.place]
        cov += self.election_day_cov[self.place][:, self.place]
        cov += (design @ design.T).toarray()
        cov[np.diag_indices_from(cov)] += self.outlier_variance
        return cov

    def apply_derivatives(
        self, variances: pd.Series, precision: Floats, scores: Floats
    ) -> tuple[Floats, Floats]:
        """With D the covariance's derivative in a log variance, return D @ `scores` and trace(D @ `precision`).

        The shapes are (components, polls) and (components,), in the order of `variances`.
        """
        products, traces = {}, {}
        for name, design in self.designs.items():
            products[name] = design @ (design.T @ scores)
            traces[name] = design.T.multiply(design.T @ precision).sum()
        by_place = csr_array(np.eye(len(self.election_day_cov))[:, self.place])
        late_cov = {LATE_RATIO: self._sum_walk_covs(variances)}
        for clock, place_covs in (
            (self._compute_clock(variances), self.walk_covs),
            (self.late_days, late_cov),
        ):
            shared_time = np.minimum.outer(clock, clock)
            place_scores = by_place.multiply(scores) @ shared_time
            place_precision = by_place @ (by_place @ (precision * shared_time)).T
            for name, place_cov in place_covs.items():
                products[name] = (place_cov[:, self.place] * place_scores).sum(axis=0)
                traces[name] = np.vdot(place_cov, place_precision)
        return (
            np.array([variance * products[str(name)] for name, variance in variances.items()]),
            np.array([variance * traces[str(name)] for name, variance in variances.items()]),
        )

    def _compute_clock(self, variances: pd.Series) -> Floats:
        return self.days_out + (variances[LATE_RATIO] - 1) * self.late_days

    def _sum_walk_covs(self, variances: pd.Series) -> Floats:
        return np.sum([variances[name] * cov for name, cov in self.walk_covs.items()], axis=0)


def build_poll_blocks(inputs: ForecastInputs, max_block_size: int) -> list[PollBlock]:
    """Split the observations, in their order, into equal blocks of at most `max_block_size`."""
    model = build_poll_model(inputs, create_prior_builder(inputs)(inputs.as_of))
    assert model.screening
    observations, geography, spec = model.polls, inputs.geography, model.base_spec
    polls, loadings = spec.polls, spec.loadings
    deviations = polls.logit_share - polls.offset - (loadings @ spec.prior_mean)[polls.place]
    late_days = replace(spec.walk, late_excess=1).compute_elapsed_time(polls.days_out) - polls.days_out
    sponsor_signs = encode_sponsor(observations)
    outlier_variance = model.screening.extra_variance * (
        np.abs(model.screening.z_score) > GROSS_ERROR_Z_SCORE
    )
    logit_scale = compute_logit_scale(geography)[polls.place]
    indices = np.arange(len(observations))
    sizes = np.minimum(compute_two_party_size(observations), MAX_SAMPLE_SIZE)
    sample_precision = sizes * compute_share_per_logit(geography)[polls.place]
    series = observations.groupby(["pollster_group", "unit"]).ngroup().to_numpy()
    designs = {
        name: family.design for name, family in build_effect_families(observations, DEFAULT_CAMPAIGN).items()
    } | {
        "design_effect": csr_array((sample_precision**-0.5, (indices, indices))),
        "excess_sd": csr_array((logit_scale, (indices, indices))),
        "repeat_sd": csr_array(
            (logit_scale * (observations["unit"] != NATION).to_numpy(), (indices, series))
        ),
    }
    components = CovarianceComponents.from_geography(geography)
    walk_covs = {
        name: loadings @ _compute_unit_walk_cov(components, name) @ loadings.T for name in Scales.model_fields
    }
    return [
        PollBlock(
            deviations=deviations[rows],
            sponsor_signs=sponsor_signs[rows],
            place=polls.place[rows],
            days_out=polls.days_out[rows],
            late_days=late_days[rows],
            outlier_variance=outlier_variance[rows],
            designs={
                name: design[rows][:, np.unique(design[rows].indices)] for name, design in designs.items()
            },
            walk_covs=walk_covs,
            election_day_cov=ELECTION_DAY_SD**2 * (1 + loadings @ loadings.T),
        )
        for rows in np.array_split(indices, math.ceil(len(indices) / max_block_size))
    ]


def _compute_unit_walk_cov(components: CovarianceComponents, scale_name: str) -> Floats:
    """Return the covariance of one day's step when the scale `scale_name` is 1 and the others are 0."""
    scales = Scales(**{name: float(name == scale_name) for name in Scales.model_fields})
    return build_walk(components, DEFAULT_CAMPAIGN.model_copy(update={"walk": scales})).cov
