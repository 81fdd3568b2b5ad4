"""The labels that accompany a run's figures wherever they appear."""

from collections.abc import Iterator
from dataclasses import dataclass

from forecast.reports import schema
from forecast.reports.formatting import format_date

UNSKEWING = frozendict(
    none=("No unskewing", "The last election’s miss is not assumed to repeat."),
    carryover=(
        "State misses carried over",
        "Where a state’s polls missed by more or less than the nation’s, part of that gap repeats. "
        "The national miss is left out.",
    ),
    wdc=("Weighting gap repeats", "Weighting falls as short as last time, and small polls miss most."),
    ddc=("Response gap repeats", "Who answers polls is as lopsided as it was last time."),
)
"""The display name and the assumption of each unskewing method."""
RACE_PRIOR_BASIS = "the national mood, incumbency and past results"
LOW_POLL_WEIGHT = 0.5
"""The national `poll_weight` below which a forecast is described as resting mostly on the prior."""


@dataclass(frozen=True)
class Label:
    name: str
    """One to four words, for where space is short."""
    text: str
    is_presidential: bool = False
    """Whether it describes the presidential forecast only."""


def build_labels(forecast: schema.RunFile, *, include_presidential: bool = True) -> list[Label]:
    return [
        label for label in _generate_labels(forecast) if include_presidential or not label.is_presidential
    ]


def describe_prior_basis(forecast: schema.RunFile) -> str:
    """Return the prior's inputs as a noun phrase."""
    if not isinstance(forecast, schema.ForecastFile):
        return RACE_PRIOR_BASIS
    if forecast.fundamentals.overridden:
        return "the publisher’s starting point and past results"
    if len(forecast.fundamentals.members) > 1:
        return "the economy, the president’s approval and past results"
    return "the economy and past results"


def is_mostly_prior(forecast: schema.RunFile) -> bool:
    return isinstance(forecast, schema.ForecastFile) and forecast.national.poll_weight < LOW_POLL_WEIGHT


def are_nominees_known(forecast: schema.RunFile) -> bool:
    """Return whether both presidential nominees are named. A run without the presidency lacks none."""
    return not isinstance(forecast, schema.ForecastFile) or bool(
        forecast.candidates.dem and forecast.candidates.rep
    )


def _generate_labels(forecast: schema.RunFile) -> Iterator[Label]:
    basis = describe_prior_basis(forecast)
    if not forecast.live:
        yield Label(
            "Replay",
            f"This is today’s model, run on the polls up to {format_date(forecast.as_of)}. "
            "It was not published then, and it is not updated.",
        )
    if forecast.preset == "linzer":
        yield Label(
            "Overconfident model",
            "This run uses the linzer preset, which ignores the error that all polls share. "
            "Near an election its odds are too extreme. It is here for comparison only.",
        )
    if not forecast.polls.used:
        yield Label("Prior only", f"No polls count yet. The forecast rests on {basis} alone.")
    elif is_mostly_prior(forecast):
        yield Label(
            "Polls count for little",
            f"The forecast rests more on {basis} than on polls.",
            is_presidential=True,
        )
    if not are_nominees_known(forecast):
        yield Label(
            "Nominees unknown",
            "Until both parties have a nominee, polls test match-ups that may never happen"
            + (", so they count for less." if forecast.preset == "full" else "."),
            is_presidential=True,
        )
    if forecast.unskew != "none":
        yield Label(
            "Unskewed polls",
            f"The polls are adjusted on an assumption that may be wrong. {UNSKEWING[forecast.unskew][1]}",
        )
    if forecast.overrides:
        yield Label(
            "Publisher’s settings",
            f"The publisher has replaced some of the model’s own figures. {' '.join(forecast.overrides)}",
        )
    if not isinstance(forecast, schema.ForecastFile):
        return
    if forecast.fundamentals.overridden:
        yield Label(
            "Publisher’s prior",
            "The publisher, not the model, set the national starting point.",
            is_presidential=True,
        )
    elif forecast.fundamentals.bounded:
        yield Label(
            "Unusual economy",
            "An economic figure is outside the range of modern elections, so we hold it at the edge of that range.",
            is_presidential=True,
        )
