"""Fits an office's polling errors: the noise and the walk within races, then the bias against results."""

import numpy as np
import pandas as pd

from forecast.arrays import Floats
from forecast.calibration.races.fundamentals import compute_recency_weight, is_two_way
from forecast.calibration.races.mixed_model import Block, fit_mixed_model
from forecast.calibration.races.poll_series import PastPolls
from forecast.elections.geography import Geography
from forecast.elections.results import load_results_before
from forecast.elections.states import get_state
from forecast.model.parameters import CampaignParameters, Parameters
from forecast.model.places import SHARE_PER_LOGIT
from forecast.priors.covariance import CovarianceComponents
from forecast.priors.race_features import compute_race_results, compute_state_leans
from forecast.priors.race_parameters import PollingParameters

NOISE_SD_PRIORS = frozendict(excess_sd=0.04, repeat_sd=0.05, own_walk_sd=0.007)
BIAS_SD_PRIORS = frozendict(office_bias_sd=0.025, own_bias_sd=0.05)
SPONSOR_SHIFT_PRIOR = (0.05, 0.05)
UNDERSTATEMENT_PRIOR = (0.0, 0.15)
UNKNOWN_LEVEL_SD = 1.0
"""The sd given to a race's level, in logits, so that only differences between its polls inform the scales."""
MIN_SERIES_LENGTH = 3


def fit_polling(
    office: str, before: int, polls: PastPolls, presidential: Parameters, national_walk_sd: float
) -> PollingParameters:
    """Fit the errors that remain after those that the joint model takes from `presidential`."""
    series, final = (
        _build_race_blocks(
            table[(table["office"] == office) & (table["cycle"] < before)],
            before,
            presidential.campaign,
            national_walk_sd,
        )
        for table in (polls.series, polls.final)
    )
    long_series = [block for block in series.values() if len(block.values) >= MIN_SERIES_LENGTH]
    (sponsor_shift,), noise_sds = fit_mixed_model(
        long_series, [SPONSOR_SHIFT_PRIOR], list(NOISE_SD_PRIORS.values())
    )

    levels = [
        (*race, *_estimate_final_level(block, sponsor_shift, noise_sds)) for race, block in final.items()
    ]
    races = pd.DataFrame(levels, columns=["cycle", "race", "polled", "variance"]).merge(
        compute_race_results()
    )
    cycles = [
        _build_cycle_block(rows, before, presidential)
        for _, rows in races[is_two_way(races)].groupby("cycle")
    ]
    (understatement,), bias_sds = fit_mixed_model(
        cycles, [UNDERSTATEMENT_PRIOR], list(BIAS_SD_PRIORS.values())
    )
    sds = zip([*NOISE_SD_PRIORS, *BIAS_SD_PRIORS], [*noise_sds, *bias_sds], strict=True)
    return PollingParameters(understatement=understatement, sponsor_shift=sponsor_shift, **dict(sds))


def _build_race_blocks(
    polls: pd.DataFrame, before: int, campaign: CampaignParameters, national_walk_sd: float
) -> dict[tuple, Block]:
    """Return each (cycle, race)'s polls, with the sponsor as design and kernels in the order of `NOISE_SD_PRIORS`."""
    values = polls[["dem", "rep", "days_out", "sample_size", "partisan"]].to_numpy(float)
    pollsters, blocks = pd.factorize(polls["pollster"])[0], {}
    groups: dict = polls.groupby(["cycle", "race"]).indices
    for (cycle, race), rows in groups.items():
        dem, rep, days_out, size, partisan = values[rows].T
        sampling_variance = campaign.design_effect / (size * (dem + rep) / 100 * SHARE_PER_LOGIT)
        same_pollster = np.equal.outer(pollsters[rows], pollsters[rows])
        shared_days = np.minimum.outer(days_out, days_out)
        blocks[cycle, race] = Block(
            values=np.log(dem / rep),
            design=partisan[:, None],
            kernels=np.array([np.eye(len(rows)), same_pollster, shared_days]),
            fixed_cov=UNKNOWN_LEVEL_SD**2
            + np.diag(sampling_variance)
            + campaign.house_sd**2 * same_pollster
            + national_walk_sd**2 * shared_days,
            weight=compute_recency_weight(cycle, before),
        )
    return blocks


def _estimate_final_level(block: Block, sponsor_shift: float, noise_sds: Floats) -> tuple[float, float]:
    """Return the generalised least-squares estimate of a race's election-day polling level, and its variance."""
    cov = block.fixed_cov - UNKNOWN_LEVEL_SD**2 + np.tensordot(noise_sds**2, block.kernels, 1)
    weights = np.linalg.solve(cov, np.ones(len(cov)))
    return weights @ (block.values - sponsor_shift * block.design[:, 0]) / weights.sum(), 1 / weights.sum()


def _build_cycle_block(races: pd.DataFrame, before: int, presidential: Parameters) -> Block:
    """Return one election's polling errors, with kernels in the order of `BIAS_SD_PRIORS`."""
    year, states = races["cycle"].iloc[0], races["race"].map(get_state)
    geography = Geography.from_latest(load_results_before(year))
    loadings = geography.loadings[geography.races.get_indices(states)]
    shared_cov = (
        loadings @ CovarianceComponents.from_geography(geography).compute_cov(presidential.bias) @ loadings.T
    )
    leans = compute_state_leans().loc[: year - 1].iloc[-1][states].to_numpy()
    shared_cov += presidential.understatement_sd**2 * np.outer(leans, leans)
    return Block(
        values=(races["polled"] - races["logit_share"]).to_numpy(),
        design=-leans[:, None],
        kernels=np.array([np.ones_like(shared_cov), np.eye(len(races))]),
        fixed_cov=shared_cov + np.diag(races["variance"]),
        weight=compute_recency_weight(year, before),
    )
