"""The template variables of the track-record page."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from math import sqrt
from operator import attrgetter
from statistics import fmean
from typing import Any

from forecast.evaluation.names import FLAT_PRIOR_NAME, MODEL_NAME, POLL_AVERAGE_NAME, REFERENCE_NAME
from forecast.reports.schema import NationalPriorHindcast, Score, TrackRecord
from forecast.resources import get_resource_directory

HINDCAST_NAMES = ("blend", "fair_alone", "even")


def build_track_record_context(record: TrackRecord) -> dict[str, Any]:
    """Return the tables of the page, and every figure that its text quotes."""
    race_record = TrackRecord.model_validate_json(
        (get_resource_directory("data") / "race_backtest.json").read_bytes()
    )
    eve_scores = [score for score in record.scores if score.days_out == 0]
    briers = {
        name: {
            score.cycle: score.brier
            for score in eve_scores
            if score.forecaster == name and score.brier is not None
        }
        for name in (MODEL_NAME, FLAT_PRIOR_NAME, REFERENCE_NAME)
    }
    contests = _rank_by_cycle(eve_scores)
    return {
        "ours": [score for scores in contests.values() for score in scores if score.forecaster == MODEL_NAME],
        "contests": contests,
        "mean_brier": [fmean(by_cycle.values()) for by_cycle in briers.values()],
        "lost": sorted(
            cycle for cycle, brier in briers[REFERENCE_NAME].items() if brier < briers[MODEL_NAME][cycle]
        ),
        "scores": record.scores,
        "calibration": [group.model_dump() for group in record.calibration],
        "reference_differences": {
            ("flat" if row.forecaster == FLAT_PRIOR_NAME else row.office, row.score): row
            for row in [*record.differences, *race_record.differences]
            if row.reference == REFERENCE_NAME and row.days_out == 0
        },
        "national_odds": {(odds.cycle, odds.days_out): odds for odds in record.national_odds},
        "horizons": _average_by_horizon(record.scores),
        "prior_errors": _compute_prior_errors(record.national_prior),
        "race_contests": {
            office: _rank_by_cycle(s for s in race_record.scores if s.office == office and s.days_out == 0)
            for office in ("senate", "governor")
        },
    }


def _rank_by_cycle(scores: Iterable[Score]) -> dict[int, list[Score]]:
    """Return the model's and the published scores by cycle, latest cycle and lowest Brier score first."""
    listed = [
        score for score in scores if score.published or score.forecaster in (MODEL_NAME, FLAT_PRIOR_NAME)
    ]
    listed.sort(key=lambda score: (-score.cycle, score.brier is None, score.brier or 0))
    return {cycle: list(group) for cycle, group in groupby(listed, attrgetter("cycle"))}


def _average_by_horizon(scores: Sequence[Score]) -> list[dict[str, float]]:
    """Return, for each horizon, the model's mean scores and the poll average's mean RMSE."""

    def average_score(forecaster: str, days_out: int, name: str) -> float:
        return fmean(getattr(s, name) for s in scores if (s.forecaster, s.days_out) == (forecaster, days_out))

    return [
        {"days_out": days_out, "poll_average_rmse": average_score(POLL_AVERAGE_NAME, days_out, "rmse")}
        | {name: average_score(MODEL_NAME, days_out, name) for name in ("brier", "rmse", "coverage_80")}
        for days_out in sorted({score.days_out for score in scores if not score.published})
    ]


def _compute_prior_errors(hindcasts: Sequence[NationalPriorHindcast]) -> dict[int, dict[str, Any]]:
    """Return, by horizon, the blend's error in each cycle and the RMSE of each of `HINDCAST_NAMES`, in points."""
    errors: dict[int, dict[str, Any]] = {}
    for days_out in sorted({hindcast.days_out for hindcast in hindcasts}, reverse=True):
        rows = [
            hindcast.model_dump() | {"even": 0.5} for hindcast in hindcasts if hindcast.days_out == days_out
        ]
        errors[days_out] = {
            "by_cycle": {row["cycle"]: 100 * (row["blend"] - row["result"]) for row in rows}
        } | {
            name: 100 * sqrt(fmean((row[name] - row["result"]) ** 2 for row in rows))
            for name in HINDCAST_NAMES
        }
    return errors
