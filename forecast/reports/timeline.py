"""The forecast over time: replayed days, stored days and the marks between them."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from forecast.analysis.movement import PreviousForecast
from forecast.analysis.poll_history import PollHistory
from forecast.analysis.replay import Replay
from forecast.config.election import Nominee
from forecast.elections.nominees import get_matchup
from forecast.inputs import ForecastInputs
from forecast.reports import schema
from forecast.reports.documents import build_candidates, build_scenario, build_unit_summaries
from forecast.reports.serialization import round_floats
from forecast.simulation.summaries import ForecastSummary

PARTY_ADJECTIVES = frozendict(dem="Democratic", rep="Republican")


@dataclass(frozen=True)
class PastForecasts:
    """The days before a report's own."""

    replay_inputs: ForecastInputs
    """Every day before their as-of date is replayed from these inputs."""
    poll_history: PollHistory
    """The polls of those days."""
    stored_days: Sequence[schema.RunDay] = ()
    marks: Sequence[schema.Mark] = ()
    """Stored model changes and corrections."""
    previous: PreviousForecast | None = None
    """The last stored day, from which movement is measured."""
    model_changes: Sequence[str] = ()
    """How the report's model differs from that of `previous`."""
    feed_id: str | None = None


def build_day(
    date: dt.date, summary: ForecastSummary, nominees: Sequence[Nominee], **fields: Any
) -> schema.RunDay:
    """Return one day of history.json. `fields` must include `reconstructed`."""
    offices = {office: round_floats(vars(seats)) for office, seats in summary.offices.items()}
    fields |= {
        "date": date,
        "offices": offices,
        "races": build_unit_summaries(summary, summary.races.contests),
    }
    if not summary.races.units:
        return schema.RunDay(**fields)
    return schema.Day(
        **fields,
        **build_scenario(summary),
        candidates=schema.Candidates(**build_candidates(get_matchup(nominees, date))),
    )


def build_replayed_days(replay: Replay, nominees: Sequence[Nominee]) -> list[schema.RunDay]:
    return [build_day(date, summary, nominees, reconstructed=True) for date, summary in replay.items()]


def list_marks(inputs: ForecastInputs, other_marks: Sequence[schema.Mark]) -> list[schema.Mark]:
    """Return the nominations and `other_marks` up to the as-of date, in date order."""
    nominations = [
        schema.Mark(
            date=nominee.date,
            kind="nominee",
            text=f"{nominee.name} becomes the {PARTY_ADJECTIVES[nominee.party]} candidate",
        )
        for nominee in inputs.nominees
    ]
    return sorted(
        (mark for mark in [*nominations, *other_marks] if mark.date <= inputs.as_of),
        key=lambda mark: mark.date,
    )


def build_model_mark(date: dt.date, changes: Sequence[str]) -> schema.Mark:
    return schema.Mark(date=date, kind="model", text=f"The model changed: {'; '.join(changes)}")
