"""Each public question against the fit: its adjusted value, its residual, and whether it is an outlier."""

import numpy as np
import pandas as pd
from scipy.special import expit

from forecast.arrays import Booleans, Floats
from forecast.core import ForecastFit, apply_unskewing
from forecast.model.measures import compute_logit_share
from forecast.model.specification import TREND

OUTLIER_Z_SCORE = 2.5
OUTLIER_GAP = 0.075
"""In share. A poll is named as an outlier if it is beyond both limits."""


def compute_residuals(fit: ForecastFit) -> pd.DataFrame:
    """Return the public observations with three further columns.

    `adjusted` is the Democratic two-party share net of the question's effects and expected bias, and `residual`
    is that less the fitted share of its race on its day. `outlier` is true if the poll is far from the fit, or
    from what the polls published before it implied.
    """
    public = fit.public
    model, kalman_fit = apply_unskewing(public.raw_model, public.inputs), public.kalman_fit
    spec = model.spec
    index, effect_mean, polls = model.poll_index, kalman_fit.effect_mean, spec.polls
    is_trend = np.array([kind == TREND for kind, _ in spec.effects.names], dtype=bool)
    place_offset: Floats = np.zeros(len(polls))
    if public.inputs.races.units:
        offsets = public.inputs.geography.offsets
        place_offset = np.pad(offsets, (0, len(spec.loadings) - len(offsets)))[polls.place]
    level = place_offset + kalman_fit.compute_polled_values() + spec.effects.design @ (effect_mean * is_trend)
    adjustment = polls.offset - place_offset + spec.effects.design @ (effect_mean * ~is_trend)
    value = compute_logit_share(model.observations) - adjustment[index]
    if model.candidates and (count := len(model.candidates.effects.sd)):
        own = model.candidates.effects.design @ effect_mean[-count:]
        value -= own - (model.candidates.averaging @ own)[index]

    poll_value = polls.logit_share[index]
    error = poll_value - adjustment[index] - level[index]
    extra_variance = model.screening.extra_variance[index] if model.screening else 0
    is_outlier = _is_far(poll_value, error, error / np.sqrt(polls.variance[index] - extra_variance))
    if model.screening:
        is_outlier |= _is_far(poll_value, model.screening.error[index], model.screening.z_score[index])
    return model.observations.assign(
        adjusted=expit(value), residual=expit(value) - expit(level[index]), outlier=is_outlier
    )


def _is_far(value: Floats, error: Floats, z_score: Floats) -> Booleans:
    return (np.abs(z_score) > OUTLIER_Z_SCORE) & (np.abs(expit(value) - expit(value - error)) > OUTLIER_GAP)
