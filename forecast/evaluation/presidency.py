"""Forecasts a past presidential election again, from what was public on each day, and scores the states."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from forecast.calibration.archive import PollArchive
from forecast.core import ForecastFit, compute_forecast, refit_prior
from forecast.elections.calendar import get_election_day
from forecast.elections.results import (
    compute_dem_shares,
    count_dem_electoral_votes,
    get_electoral_votes,
    load_results,
)
from forecast.elections.states import ELECTORAL_MAJORITY, NATION, STATES, get_state
from forecast.evaluation.baselines import simulate_poll_average
from forecast.evaluation.names import MODEL_NAME, POLL_AVERAGE_NAME, PRIOR_ALONE_NAME
from forecast.evaluation.scoring import score_races
from forecast.evaluation.variants import Variant
from forecast.model.parameters import load_parameters
from forecast.simulation.draws import Draws
from forecast.simulation.electoral_college import TIED_ELECTORAL_VOTES


@dataclass(frozen=True)
class ElectionResult:
    """A presidential result. Maine and Nebraska count once, with all their electors."""

    shares: pd.Series
    """The Democratic two-party share by place."""
    electors: pd.Series
    """By state."""
    winner: str


@cache
def load_election_result(cycle: int) -> ElectionResult:
    is_dem_win = count_dem_electoral_votes(load_results())[cycle] >= ELECTORAL_MAJORITY
    return ElectionResult(
        shares=compute_dem_shares(load_results()).T[cycle],
        electors=get_electoral_votes(cycle).groupby(get_state).sum()[list(STATES)],
        winner="dem" if is_dem_win else "rep",
    )


def score_states(draws: Draws, cycle: int) -> pd.DataFrame:
    """Return the rows of `score_races` for the 50 states and DC, with their `electors`."""
    result = load_election_result(cycle)
    state_draws = draws.shares[draws.races.get_indices(STATES)]
    scores = score_races(STATES, state_draws, result.shares[list(STATES)].to_numpy(float))
    return scores.assign(electors=result.electors.to_numpy())


def summarize_national_odds(draws: Draws, cycle: int) -> dict[str, Any]:
    """Return each party's chance of the presidency and the mean national share, beside the result."""
    result = load_election_result(cycle)
    return {
        "p_dem": float((draws.dem_ev > TIED_ELECTORAL_VOTES).mean()),
        "p_rep": float((draws.dem_ev < TIED_ELECTORAL_VOTES).mean()),
        "dem_share": float(draws.get_shares(NATION).mean(dtype=float)),
        "result": result.shares[NATION],
        "winner": result.winner,
    }


def forecast_presidency(
    variants: Mapping[str, Variant], cycle: int, days_out: Sequence[int], with_baselines: bool
) -> Iterator[tuple[dict[str, Any], Callable[[], Draws]]]:
    """Yield the labels of each variant and baseline at each horizon, and a function that simulates it."""
    archives: dict[tuple[str, tuple[int, ...]], PollArchive] = {}
    fits: dict[tuple[object, ...], ForecastFit] = {}
    for name, variant in variants.items():
        settings = variant.build_settings(cycle, ["president"])
        archive_key = repr(settings.polls), tuple(map(id, variant.frames))
        if archive_key not in archives:
            archives[archive_key] = PollArchive.from_cycle(
                cycle, settings.offline, settings.polls, variant.frames
            )
        archive, fit_settings = archives[archive_key], settings.extract_fit_settings()
        poll_model_key = archive_key, fit_settings.model_dump_json(exclude={"prior"})
        for days in days_out:
            as_of = get_election_day(cycle) - dt.timedelta(days)
            if earlier := fits.get((poll_model_key, days)):
                fit = refit_prior(earlier, earlier.inputs.with_settings(prior=settings.prior))
            else:
                inputs = archive.build_inputs(as_of, load_parameters(cycle), fit_settings)
                fit = compute_forecast(inputs, settings.offline)
                # Variants that differ only in the prior share one pass of the filter, where that is exact.
                if name == MODEL_NAME and settings.engine == "kalman" and not fit.spec.polls.trials.any():
                    fits[poll_model_key, days] = fit
            is_optimistic = not fit.inputs.observations["published_known"].all()
            labels = {"forecaster": name, "cycle": cycle, "days_out": days, "optimistic": is_optimistic}
            yield labels, partial(fit.simulator.draw_elections, fit.posterior.mean, fit.posterior.cov)
            if with_baselines and name == MODEL_NAME:
                yield (
                    labels | {"forecaster": POLL_AVERAGE_NAME},
                    partial(simulate_poll_average, _ensure_shared_bias(fit, archive)),
                )
                yield labels | {"forecaster": PRIOR_ALONE_NAME, "optimistic": False}, fit.simulate_prior


def _ensure_shared_bias(fit: ForecastFit, archive: PollArchive) -> ForecastFit:
    """Return `fit`, or the default settings' fit if it has no shared bias to give the poll average a variance."""
    if np.linalg.matrix_rank(fit.spec.bias_cov) == len(fit.spec.bias_cov):
        return fit
    return compute_forecast(archive.build_inputs(fit.inputs.as_of, fit.inputs.parameters))
