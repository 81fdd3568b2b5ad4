"""The averaging model: each answer is a random walk, observed through house, population and sponsor effects.

The model works on the *angle* 2 arcsin(sqrt(share)). There the sampling variance is 1 / sample size whatever
the share, so a candidate at 0% needs no special case. At 50%, one point is an angle of 0.02.
"""

import datetime as dt
import json
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecast.arrays import Booleans, Floats, Integers
from forecast.averages.fields import FieldHistory, track_field
from forecast.averages.questions import Question
from forecast.averages.walk import WalkPosterior, filter_walk
from forecast.polls.candidates import Person, parse_person

ANGLE_PER_POINT = 0.02
DEFAULT_SAMPLE_SIZE = 600
"""For a poll that states none."""
RESIDUAL_SD = 1.0
"""In points at 50%: a poll's own error beyond sampling, which bounds the weight of a very large sample."""
GROUP_SD = 1.5
"""In points at 50%: the effect of a population, or of a sponsor's party."""
REFERENCE_POPULATIONS = ("rv", "v", "")
"""These have no effect, so the average is that of registered voters."""
OUTLIER_Z = 2.5
"""A poll further than this many standard deviations from the running mean of earlier polls loses weight."""
RESCALING_ERROR = 0.5
"""The standard deviation of a rescaling for a different field, as a fraction of its size."""
Z_90 = 1.2815515655446004


@dataclass(frozen=True)
class Observations:
    """The polls of one question, in order of publication. Days count from 1970-01-01."""

    answers: list[str]
    published_days: Integers
    middle_days: Integers
    angles: Floats
    """(polls, answers): the angle of the base share (see `FieldHistory`); NaN where not offered."""
    variances: Floats
    """(polls, answers), of `angles`."""
    design: Booleans
    """(polls, effects): whether the poll has the effect."""
    effect_sd: Floats
    field: FieldHistory


def convert_to_angle(share: Floats) -> Floats:
    return 2 * np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def convert_to_share(angle: Floats) -> Floats:
    return np.sin(np.clip(angle, 0, np.pi) / 2) ** 2


def build_series(
    question: str, dates: np.ndarray, answers: np.ndarray, mean: Floats, q10: Floats, q90: Floats
) -> pd.DataFrame:
    """Return the published table of an average, from arrays with one entry per day and answer."""
    labels = {
        "question": pd.array([question] * len(dates), "str"),
        "date": dates.astype("datetime64[s]"),
        "answer": pd.array(answers, "str"),
    }
    return pd.DataFrame(labels | {"mean": mean.round(4), "q10": q10.round(4), "q90": q90.round(4)})


def tabulate_shares(polls: pd.DataFrame, question: Question) -> pd.DataFrame:
    """Return shares from 0 to 1, with a column per answer. A candidate's spellings take the first one used."""
    names: dict[Person, str] = {}
    records = [json.loads(answers) for answers in polls["answers"].tolist()]
    if not question.answers:
        records = [
            {names.setdefault(parse_person(name), name): value for name, value in record.items()}
            for record in records
        ]
    return pd.DataFrame(records, polls.index, list(question.answers or names.values()), float) / 100


def build_observations(
    polls: pd.DataFrame, question: Question, ineligible: Collection[Person]
) -> Observations:
    """Convert the used rows of one question's ledger, in order of publication, into the model's input."""
    table = tabulate_shares(polls, question)
    start_days, end_days, published_days = (
        polls[name].to_numpy("datetime64[D]").astype(int) for name in ("start_date", "end_date", "published")
    )
    weights = polls["weight"].to_numpy()
    eligible = np.array([parse_person(name) not in ineligible for name in table.columns])
    field = track_field(table.to_numpy(), end_days, weights, eligible)

    sizes = polls["sample_size"].fillna(DEFAULT_SAMPLE_SIZE).to_numpy()[:, None]
    # Anscombe's correction removes the bias of the square root where a candidate has few respondents.
    published = (table.to_numpy() * sizes + 3 / 8) / (sizes + 3 / 4)
    rescaled = published * field.poll_scale[:, None]
    variances = 1 / sizes + (RESIDUAL_SD * ANGLE_PER_POINT) ** 2
    variances = (
        variances + (RESCALING_ERROR * (convert_to_angle(rescaled) - convert_to_angle(published))) ** 2
    )

    systematic = (question.house_sd**2 + GROUP_SD**2) * ANGLE_PER_POINT**2
    z = (convert_to_angle(rescaled) - convert_to_angle(field.expected)) / np.sqrt(variances + systematic)
    outlier_factor = np.fmax((z / OUTLIER_Z) ** 4, 1)

    base_factor = field.poll_scale / field.prior_scale
    design, effect_sd = _build_effects(polls, question)
    return Observations(
        answers=list(table.columns),
        published_days=published_days,
        middle_days=(start_days + end_days + 1) // 2,
        angles=convert_to_angle(published * base_factor[:, None]),
        variances=variances * outlier_factor * (base_factor / weights)[:, None],
        design=design,
        effect_sd=effect_sd,
        field=field,
    )


def _build_effects(polls: pd.DataFrame, question: Question) -> tuple[Booleans, Floats]:
    """Return the design matrix and the prior sd of the pollsters', populations' and sponsors' effects."""
    designs, sd = [], []
    for name, references, points in (
        ("pollster_group", (), question.house_sd),
        ("population", REFERENCE_POPULATIONS, GROUP_SD),
        ("partisan", ("",), GROUP_SD),
    ):
        codes, levels = pd.factorize(polls[name])
        effects = np.flatnonzero(~levels.isin(references))
        designs.append(codes[:, None] == effects)
        sd += [points * ANGLE_PER_POINT] * len(effects)
    return np.hstack(designs), np.array(sd)


def fit_answer(
    observations: Observations, question: Question, answer_index: int, rows: Integers
) -> WalkPosterior:
    """Fit the angle of one answer to the polls at `rows`, which offer it."""
    return filter_walk(
        observations.middle_days[rows],
        observations.angles[rows, answer_index],
        observations.variances[rows, answer_index],
        observations.design[rows],
        observations.effect_sd,
        (question.walk_sd * ANGLE_PER_POINT) ** 2,
    )


def compute_average(
    polls: pd.DataFrame, question: Question, as_of: dt.date, ineligible: Collection[Person] = ()
) -> pd.DataFrame:
    """Return a row per day and answer in the field, from the polls published by that day.

    `polls` are the used rows of one question's ledger, in order of publication.
    """
    if polls.empty:
        return build_series(question.name, *np.empty((5, 0)))
    observations = build_observations(polls, question, ineligible)
    last_day = int(np.datetime64(as_of, "D").astype(int))
    days = np.arange(observations.published_days[0], last_day + 1)
    latest_poll = np.searchsorted(observations.published_days, days, side="right") - 1
    is_recent = days - observations.published_days[latest_poll] <= question.max_age_days
    is_reported = observations.field.in_field[latest_poll] & is_recent[:, None]

    mean, sd = np.zeros((2, *is_reported.shape))
    for index in np.flatnonzero(is_reported.any(axis=0)).tolist():
        reported = is_reported[:, index]
        mean[reported, index], sd[reported, index] = _filter_answer(
            observations, question, index, days[reported]
        )
    scale = observations.field.field_scale[latest_poll]
    scale = scale / np.maximum(scale * convert_to_share(mean).sum(axis=1), 1)
    day_index, answer_index = np.nonzero(is_reported)
    shares = (
        np.minimum(convert_to_share(mean + z * sd) * scale[:, None], 1)[is_reported] for z in (0, -Z_90, Z_90)
    )
    dates = days[day_index].astype("datetime64[D]")
    answers = np.array(observations.answers)[answer_index]
    return build_series(question.name, dates, answers, *shares)


def _filter_answer(
    observations: Observations, question: Question, answer_index: int, days: Integers
) -> tuple[Floats, Floats]:
    """Return the mean and sd of an answer's angle on each of `days`, from the polls published by then."""
    rows = np.flatnonzero(~np.isnan(observations.angles[:, answer_index]))
    posterior = fit_answer(observations, question, answer_index, rows)
    latest = np.searchsorted(observations.published_days[rows], days, side="right") - 1
    return posterior.mean[latest], np.sqrt(
        posterior.variance[latest] + days * (question.walk_sd * ANGLE_PER_POINT) ** 2
    )
