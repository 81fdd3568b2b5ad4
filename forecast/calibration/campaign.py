"""Estimates the walk and the errors of single polls from the differences between a campaign's polls.

The polls' covariance is a sum of known matrices, each times a variance. The variances maximise a composite
likelihood, by Newton's method with the average-information matrix (Gilmour, Thompson and Cullis, 1995). That
likelihood is a product over blocks of bounded size, so time is linear in the number of polls. A block holds
whole pollsters where they fit, and so spans the campaign and keeps the polls that share a house effect.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import inv

from forecast.arrays import Floats
from forecast.calibration.defaults import DEFAULT_CAMPAIGN
from forecast.calibration.poll_covariance import LATE_RATIO, PollBlock, build_poll_blocks
from forecast.inputs import ForecastInputs
from forecast.log import logger
from forecast.model.parameters import CampaignParameters
from forecast.priors.covariance import Scales

MAX_BLOCK_SIZE = 750
PRIOR_LOG_SD = 1.0
"""The prior sd of each log variance within one campaign."""
BETWEEN_CAMPAIGN_LOG_SD = 0.7
"""The assumed sd of a log variance from one campaign to the next."""
STEP_TOLERANCE = 0.02
"""In log variance: one percent of an sd."""
MAX_ITERATIONS = 40
SPONSOR_PRIOR_PRECISION = DEFAULT_CAMPAIGN.sponsor_shift**-2


@dataclass(frozen=True)
class CampaignEstimates:
    """The estimates from one campaign."""

    variances: pd.Series
    """By component."""
    precision: pd.Series
    """Of each log variance, from the polls alone."""
    sponsor_shift: float
    sponsor_precision: float


def estimate_campaign(inputs: ForecastInputs) -> CampaignEstimates:
    """Estimate the variances. `inputs` holds a finished campaign's polls and `DEFAULT_PARAMETERS`."""
    observations = _select_independent_polls(inputs.observations)
    blocks = build_poll_blocks(replace(inputs, observations=observations), MAX_BLOCK_SIZE)
    prior_variances = _extract_variances(DEFAULT_CAMPAIGN)
    log_ratios = np.zeros(len(prior_variances))
    prior_precision = np.eye(len(prior_variances)) / PRIOR_LOG_SD**2
    damping, previous_step = 1.0, np.zeros(len(prior_variances))
    for _ in range(MAX_ITERATIONS):
        variances = prior_variances * np.exp(log_ratios)
        statistics = [_compute_block_statistics(block, variances) for block in blocks]
        gradient, information, sponsor_evidence = map(sum, zip(*statistics, strict=True))
        step = np.linalg.solve(information + prior_precision, gradient - prior_precision @ log_ratios)
        if np.abs(step).max() < STEP_TOLERANCE:
            break
        # The average information can understate the curvature, which makes full steps oscillate.
        if step @ previous_step < -0.5 * previous_step @ previous_step:
            damping /= 2
        log_ratios += damping * step / max(1, np.abs(step).max())
        previous_step = step
    else:
        logger.warning(
            "The variances of %d did not converge in %d iterations", inputs.settings.cycle, MAX_ITERATIONS
        )

    posterior_variances = np.diag(np.linalg.inv(information + prior_precision))
    weighted_shift, sponsor_precision = np.asarray(sponsor_evidence)
    return CampaignEstimates(
        variances=variances,
        precision=pd.Series(1 / posterior_variances - 1 / PRIOR_LOG_SD**2, variances.index),
        sponsor_shift=DEFAULT_CAMPAIGN.sponsor_shift
        + weighted_shift / (sponsor_precision + SPONSOR_PRIOR_PRECISION),
        sponsor_precision=sponsor_precision,
    )


def _compute_block_statistics(block: PollBlock, variances: pd.Series) -> tuple[Floats, Floats, Floats]:
    """Return one block's gradient and average information in the log variances, and its sponsor evidence.

    The last is (the precision-weighted excess of the sponsor shift over its prior mean, the precision).
    """
    precision = inv(block.compute_cov(variances), overwrite_a=True, check_finite=False, assume_a="pos")
    scores, signs = precision @ block.deviations, block.sponsor_signs
    products, traces = block.apply_derivatives(variances, precision, scores)
    # The covariance includes the prior of the sponsor shift; the Sherman-Morrison formula removes it.
    sponsor_evidence = np.array([signs @ scores, signs @ precision @ signs])
    sponsor_evidence /= 1 - sponsor_evidence[1] / SPONSOR_PRIOR_PRECISION
    return (products @ scores - traces) / 2, products @ precision @ products.T / 2, sponsor_evidence


def pool_campaigns(
    campaigns: Sequence[CampaignEstimates], recency_weights: Sequence[float]
) -> CampaignParameters:
    """Average the campaigns' variances and the prior's, each weighted by its precision for the next campaign."""
    prior_variances = _extract_variances(DEFAULT_CAMPAIGN)
    total_weight = pd.Series(1 / PRIOR_LOG_SD**2, prior_variances.index)
    weighted_variances = prior_variances * total_weight
    shifts, shift_weights = [DEFAULT_CAMPAIGN.sponsor_shift], [SPONSOR_PRIOR_PRECISION]
    for campaign, recency in zip(campaigns, recency_weights, strict=True):
        weight = recency * campaign.precision / (1 + BETWEEN_CAMPAIGN_LOG_SD**2 * campaign.precision)
        weighted_variances += weight * campaign.variances
        total_weight += weight
        shifts.append(campaign.sponsor_shift)
        shift_weights.append(recency * campaign.sponsor_precision)
    variances = weighted_variances / total_weight
    sds = variances**0.5
    return CampaignParameters(
        walk=Scales(**{name: sds[name] for name in Scales.model_fields}),
        late_excess=variances[LATE_RATIO] - 1,
        # Polls often agree better than sampling error allows. That is herding, or weighting to the same
        # targets, and makes them no more informative than random samples.
        design_effect=max(variances["design_effect"], 1),
        sponsor_shift=float(np.average(shifts, weights=shift_weights)),
        **{name: sds[name] for name in CampaignParameters.model_fields if name.endswith("_sd")},
    )


def _extract_variances(campaign: CampaignParameters) -> pd.Series:
    sds = campaign.walk.model_dump() | {name: sd for name, sd in campaign if name.endswith("_sd")}
    return pd.Series(
        {name: sd**2 for name, sd in sds.items()}
        | {LATE_RATIO: 1 + campaign.late_excess, "design_effect": campaign.design_effect}
    )


def _select_independent_polls(observations: pd.DataFrame) -> pd.DataFrame:
    """Return the nominees' polls, sorted by pollster, without tracker waves that overlap an earlier wave."""
    columns = ["pollster_group", "unit", "end_date", "start_date"]
    polls = observations[~observations["hypothetical"]].sort_values(columns, kind="stable")
    last_end_dates: dict[tuple[str, str], pd.Timestamp] = {}
    selected = []
    for row, pollster, unit, end_date, start_date in polls[columns].itertuples():
        if start_date > last_end_dates.get((pollster, unit), pd.Timestamp.min):
            last_end_dates[pollster, unit] = end_date
            selected.append(row)
    return polls.loc[selected].assign(weight=1.0)
