"""Exports the posterior's joint draws for ArviZ."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy from arviz_base import from_dict

from forecast.arrays import Floats, Integers
from forecast.core import ForecastFit
from forecast.errors import ForecastError, InputError
from forecast.inference.kalman.fit import Latents

KALMAN_SHAPE = (4, 1000)
"""The Kalman engine's independent draws are arranged as (chains, draws), for tools that compare chains."""
DEFAULT_DATE_COUNT = 30
EFFECT_DIMENSIONS = frozendict(house="pollster", mode="mode", population="population", sponsor="sponsor")
"""The exported kinds of effect, and the dimension of each."""


def build_arviz_tree(fit: ForecastFit, dates: Sequence[dt.date] | None) -> Any:
    """Return an `xarray.DataTree` whose `posterior` group has the variables that docs/python.md lists."""
    try:
        convert = from_dict
    except ImportError:
        raise ForecastError("to_arviz() needs arviz-base: pip install arviz-base.") from None
    inputs, days_out = fit.inputs, _select_days_out(fit, dates)
    latents, shape = _sample_latents(fit, days_out)
    variables: dict[str, tuple[Floats, dict[str, Any]]] = {
        "dem_share": (_convert_to_shares(fit, latents.election_day), {"place": inputs.races.places}),
        "opinion": (
            _convert_to_shares(fit, latents.opinion[:, ::-1]),
            {
                "date": pd.Timestamp(inputs.election_day) - pd.to_timedelta(days_out[::-1], "D"),
                "place": inputs.races.places,
            },
        ),
        "bias": (latents.bias, {"unit": inputs.races.free_units}),
    }
    pollsters, is_private = inputs.observations["pollster_group"], inputs.observations["private"]
    private_pollsters = set(pollsters[is_private]) - set(pollsters[~is_private])
    for kind, dimension in EFFECT_DIMENSIONS.items():
        columns = fit.spec.effects.find_columns(kind)
        if levels := [level for level in columns if level not in private_pollsters]:
            values = latents.effects[:, [columns[level] for level in levels]]
            variables[f"{kind}_effect"] = (values, {dimension: levels})
    tree = convert(
        {"posterior": {name: v.reshape(*shape, *v.shape[1:]) for name, (v, _) in variables.items()}},
        dims={name: list(coords) for name, (_, coords) in variables.items()},
        coords={
            name: pd.Index(labels) for _, coords in variables.values() for name, labels in coords.items()
        },
    )
    tree["posterior"].attrs.update(
        engine=inputs.settings.engine, cycle=inputs.settings.cycle, as_of=str(inputs.as_of)
    )
    return tree


def _select_days_out(fit: ForecastFit, dates: Sequence[dt.date] | None) -> Integers:
    """Return ascending days out: of `dates`, or evenly spaced from the first poll, with the as-of date."""
    election_day = fit.inputs.election_day
    if dates is None:
        as_of_days_out = (election_day - fit.inputs.as_of).days
        first = fit.spec.polls.days_out.max(initial=as_of_days_out)
        return np.union1d(np.linspace(0, first, DEFAULT_DATE_COUNT).round().astype(int), [as_of_days_out])
    days_out = np.unique([(election_day - date).days for date in dates])
    if not len(days_out) or days_out[0] < 0 or days_out[-1] > 4 * 365:
        raise InputError(
            f"dates must hold one or more dates in the four years to election day, {election_day}."
        )
    return days_out


def _sample_latents(fit: ForecastFit, days_out: Integers) -> tuple[Latents, tuple[int, int]]:
    """Return joint draws and their (chains, draws). Under Stan, the rest is sampled given each of its draws."""
    given, shape = None, KALMAN_SHAPE
    if stan_draws := getattr(fit.posterior, "draws", None):
        given = (stan_draws["election_day"] + fit.kalman_fit.spec.bias_mean, stan_draws["effect"])
        shape = stan_draws.by_chain["election_day"].shape[:2]
    return fit.kalman_fit.sample_latents(
        shape[0] * shape[1], fit.inputs.settings.seed, days_out, given
    ), shape


def _convert_to_shares(fit: ForecastFit, logits: Floats) -> Floats:
    """Convert (..., free units) logits to (..., places) shares."""
    shares = fit.simulator.build_draws(logits.reshape(-1, logits.shape[-1]).T).shares
    return shares.T.reshape(*logits.shape[:-1], -1)
