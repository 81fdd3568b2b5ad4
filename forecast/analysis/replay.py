"""The forecast on past days, each from the polls, indicators and nominees known that day."""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd

from forecast.analysis.poll_history import NO_DATE, PollHistory, is_ballot_known
from forecast.arrays import Floats, Integers
from forecast.background import start_in_background
from forecast.core import (
    apply_unskewing,
    build_poll_model,
    build_simulator,
    create_prior_builder,
    refine_candidate_priors,
)
from forecast.elections.calendar import get_cycle_start
from forecast.elections.contests import Ballot
from forecast.elections.nominees import get_matchup
from forecast.inference.kalman.daily import DailyFitter
from forecast.inference.kalman.engine import MAX_INITIAL_LOGIT, linearize_polls
from forecast.inputs import ForecastInputs
from forecast.model.measures import compute_days_out
from forecast.model.presets import PollModel
from forecast.model.specification import Specification
from forecast.simulation.summaries import ForecastSummary, summarize_draws

RESIMULATION_THRESHOLD = 0.004
"""In standard deviations. A smaller change moves no probability by 0.002, so the last simulation stands."""


type Replay = dict[dt.date, ForecastSummary]


def start_replay(inputs: ForecastInputs, poll_history: PollHistory) -> Callable[[], Replay]:
    """Start to forecast every day from the first poll's publication to the day before the as-of date.

    Return a function that gives those forecasts. Each equals a run on that day within Monte Carlo error. A day
    whose presidential polls `poll_history` lacks is left out, and so are the other offices on a day whose seats
    or polls it lacks.
    """
    periods = _iterate_periods(inputs, poll_history)
    return partial(
        _join_periods, [start_in_background(partial(_replay_period, *period)) for period in periods]
    )


def _join_periods(results: Iterable[Callable[[], Replay]]) -> Replay:
    return {day: summary for get_result in results for day, summary in get_result().items()}


def _iterate_periods(
    inputs: ForecastInputs, poll_history: PollHistory
) -> Iterator[tuple[ForecastInputs, list[dt.date]]]:
    """Yield the inputs of each period, with every poll that counted in it, and its days."""
    inputs = replace(
        inputs, ballot=inputs.ballot.model_copy(update={"start": poll_history.find_ballot_start()})
    )
    has_started = False
    contest_polls = poll_history.select_contest_eras(inputs.as_of) if inputs.ballot.contests else None
    for days in _split_periods(inputs):
        if not poll_history.has_presidential_polls(days[0]):
            continue
        has_ballot = is_ballot_known(inputs.ballot, days[0])
        observations = poll_history.select_with_superseded(days[-1], ()).assign(
            era=0, valid_from=NO_DATE, valid_until=NO_DATE
        )
        if has_ballot and contest_polls is not None:
            observations = pd.concat(
                [observations, contest_polls[contest_polls["published"] <= pd.Timestamp(days[-1])]],
                ignore_index=True,
            )
        if not has_started:
            first_day = observations["published"].min().date() if len(observations) else inputs.as_of
            days = [day for day in days if day >= first_day]
        if days:
            observations["is_superseded"] = observations["superseded_on"].notna()
            period = replace(
                inputs.with_settings(as_of=days[-1]),
                observations=observations,
                ballot=inputs.ballot if has_ballot else Ballot(),
            )
            has_started = True
            yield period, days


def _split_periods(inputs: ForecastInputs) -> list[list[dt.date]]:
    """Return the past days in runs that have one presidential match-up and one ballot."""
    start, nominees = get_cycle_start(inputs.settings.cycle), inputs.nominees
    days = (start + dt.timedelta(offset) for offset in range((inputs.as_of - start).days))
    periods = groupby(
        days, lambda day: (get_matchup(nominees, day).selection_key, is_ballot_known(inputs.ballot, day))
    )
    return [list(group) for (_, has_ballot), group in periods if has_ballot or inputs.settings.has_presidency]


def _replay_period(inputs: ForecastInputs, days: list[dt.date]) -> Replay:
    """Return the forecast of each of `days`, which have one match-up, from one pass of the filter."""
    build_prior, simulator = create_prior_builder(inputs), build_simulator(inputs)
    model = apply_unskewing(build_poll_model(inputs, build_prior(days[-1])), inputs)
    start = (inputs.election_day - days[0]).days
    first, removed = _compute_counted_spans(model, inputs.election_day)
    spec = _prepare_specification(model, first, start)
    fitter = DailyFitter(spec, first, removed, start)
    field = model.build_field(inputs.election_day, inputs.races.free_units)
    change_days, simulated_moments = {start, *first.tolist(), *removed.tolist()}, None
    replayed: Replay = {}
    for day in days:
        days_out, spec = (inputs.election_day - day).days, build_prior(day).apply_to(spec)
        if days_out in change_days:
            pilot = fitter.fit_day(days_out, field.reset_priors(spec))
            fit = refine_candidate_priors(pilot, field, (first >= days_out) & (removed < days_out))
        else:
            fit = fitter.fit_day(days_out, spec)
        spec, moments = fit.spec, fit.compute_moments()
        if not (simulated_moments and _is_close(*moments, *simulated_moments)):
            summary = summarize_draws(simulator.draw_stratified(*moments), inputs.ballot, day)
            simulated_moments = moments
        replayed[day] = summary
    return replayed


def _compute_counted_spans(model: PollModel, election_day: dt.date) -> tuple[Integers, Integers]:
    """Return the days out from which each row of the specification counts, and from which it does not, or -1."""

    def get_days_out(column: str, default: int) -> Integers:
        dates = pd.to_datetime(model.polls[column])
        return np.where(dates.isna(), default, compute_days_out(dates, election_day))[model.row_polls]

    first = np.minimum(get_days_out("published", 0), get_days_out("valid_from", np.iinfo(np.int32).max))
    return first, np.maximum(get_days_out("superseded_on", -1), get_days_out("valid_until", -1))


def _prepare_specification(model: PollModel, first_days_out: Integers, start_days_out: int) -> Specification:
    """Return the specification with normal polls, and with rounded dates for those published after the start."""
    polls = model.spec.polls
    # Binomial polls are linearised at their own results, which no later poll changes.
    polls = linearize_polls(polls, polls.logit_share.clip(-MAX_INITIAL_LOGIT, MAX_INITIAL_LOGIT))
    is_presidential = (model.polls["office"] == "president").to_numpy()[model.row_polls]
    is_rounded = is_presidential & (first_days_out < start_days_out)
    measured = np.where(is_rounded, _round_measured_days(polls.days_out, first_days_out), polls.days_out)
    return replace(model.spec, polls=replace(polls, days_out=measured))


def _round_measured_days(measured_days_out: Integers, published_days_out: Integers) -> Integers:
    """Move each poll by at most an eighth of its publication lag, onto a grid that coarsens with the lag.

    The presidential filter carries a variable for each place and day that awaits a poll, and this bounds their number.
    """
    step = 2 ** np.log2(np.maximum((measured_days_out - published_days_out) // 4, 1)).astype(int)
    return step * np.round(measured_days_out / step).astype(int)


def _is_close(mean: Floats, cov: Floats, other_mean: Floats, other_cov: Floats) -> bool:
    sd, other_sd = np.sqrt(cov.diagonal()), np.sqrt(other_cov.diagonal())
    return bool((np.abs(mean - other_mean) + np.abs(sd - other_sd) < RESIMULATION_THRESHOLD * sd).all())
