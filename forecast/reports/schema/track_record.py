"""data/backtest.json"""

from typing import Literal

from forecast.config.races import Office
from forecast.reports.schema.base import Document, Fraction


class Score(Document):
    """How one forecaster did on the 50 states and DC. A figure that is unknown is null."""

    forecaster: str
    """`Two Seventy`, one of its variants or baselines, or a published forecast."""
    published: bool
    """True for someone else's forecast, false for this backtest's."""
    cycle: int
    days_out: int
    optimistic: bool
    """True where polls without a publication date counted from the day after their fieldwork."""
    brier: float | None
    brier_ev: float | None
    log_loss: float | None
    rmse: float | None
    """In points."""
    crps: float | None
    """In points."""
    coverage_80: float | None
    coverage_95: float | None
    office: Office = "president"
    verified: bool | None = None
    """For a published forecast, whether it is known to have been public on that day."""


class CalibrationBin(Document):
    """State forecasts of the default model at the shortest horizon, grouped by the Democrat's stated chance."""

    forecast: Fraction
    observed: Fraction
    count: int


class NationalOdds(Document):
    """The default model's chance of the presidency in a past election, beside the winner."""

    cycle: int
    days_out: int
    p_dem: Fraction
    p_rep: Fraction
    dem_share: Fraction
    result: Fraction
    winner: Literal["dem", "rep"]


class NationalPriorHindcast(Document):
    """The national prior for a past election, from earlier elections only. All are two-party shares."""

    cycle: int
    days_out: int
    blend: Fraction
    fair: Fraction
    approval: Fraction
    recent_results: Fraction
    fair_alone: Fraction
    result: Fraction


class ScoreDifference(Document):
    """One forecaster's score minus another's, averaged over elections."""

    forecaster: str
    reference: str
    office: str
    days_out: int
    score: str
    election_count: int
    difference: float
    standard_error: float | None
    margin_95: float | None
    """Half the width of the 95% interval."""


class TrackRecord(Document):
    """data/backtest.json, and what `forecast backtest --json` writes."""

    scores: list[Score]
    calibration: list[CalibrationBin]
    national_odds: list[NationalOdds] = []
    national_prior: list[NationalPriorHindcast] = []
    differences: list[ScoreDifference] = []
