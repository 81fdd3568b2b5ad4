"""How far single polls move the forecast."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecast.arrays import Booleans, Floats, Integers
from forecast.core import ForecastFit
from forecast.elections.states import NATION
from forecast.simulation.summaries import ForecastSummary, summarize_draws

SIMULATED_POLL_COUNT = 3
"""For each office, the polls with the largest effect on its shares are simulated for their effect on its odds."""


@dataclass(frozen=True)
class PollEffect:
    """The change in the Democratic probability of winning `office` that one poll alone makes."""

    office: str
    p_dem: float
    description: str


def compute_share_effects(fit: ForecastFit, rows: Integers) -> dict[str, Floats]:
    """Return how far each of `rows` of the polls moves each place's share, and each office's mean share."""
    mean, races = fit.kalman_fit.compute_moments()[0][:, None], fit.inputs.races
    without = mean - fit.kalman_fit.compute_influence(rows).T
    effects = dict(
        zip(
            races.places,
            fit.simulator.compute_shares(mean) - fit.simulator.compute_shares(without),
            strict=True,
        )
    )
    offices = {"president": [NATION]} if races.units else {}
    for contest in fit.inputs.ballot.contests:
        offices.setdefault(contest.office, []).append(contest.key)
    return effects | {
        office: np.mean([effects[place] for place in places], axis=0) for office, places in offices.items()
    }


def find_largest_poll_effect(fit: ForecastFit, is_new: Booleans) -> PollEffect | None:
    """Return the largest effect of one new poll on the presidency or on control of the Senate."""
    if not len(rows := np.flatnonzero(is_new)):
        return None
    mean, cov = fit.kalman_fit.compute_moments()
    influence = fit.kalman_fit.compute_influence(rows)

    def simulate_mean(logits: Floats) -> ForecastSummary:
        return summarize_draws(
            fit.simulator.draw_stratified(logits, cov), fit.inputs.ballot, fit.inputs.as_of
        )

    baseline, effects = simulate_mean(mean), []
    closeness = np.exp(-(mean**2) / (2 * np.diag(cov)))
    office_of_contest = {contest.key: contest.office for contest in fit.inputs.ballot.contests}
    unit_offices = np.array(
        [office_of_contest.get(unit, "president") for unit in fit.inputs.races.free_units]
    )
    for office in {"president", "senate"} & set(unit_offices.tolist()):
        for index in np.argsort(-np.abs(influence @ (closeness * (unit_offices == office))))[
            :SIMULATED_POLL_COUNT
        ]:
            change = _get_chance(baseline, office) - _get_chance(
                simulate_mean(mean - influence[index]), office
            )
            effects.append(PollEffect(office, change, describe_poll(fit.raw_model.polls.iloc[rows[index]])))
    return max(effects, key=lambda effect: (abs(effect.p_dem), effect.office), default=None)


def describe_poll(poll: pd.Series) -> str:
    """Return a phrase that names a public poll, and that says nothing about a private one."""
    if poll["private"]:
        return "a private poll"
    office = "" if poll["office"] == "president" else f" {poll['office']}"
    return f"{poll['pollster']}'s {poll['unit']}{office} poll that ended on {poll['end_date']:%Y-%m-%d}"


def _get_chance(summary: ForecastSummary, office: str) -> float:
    return summary.p_dem if office == "president" else summary.offices[office].p_dem
