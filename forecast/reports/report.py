"""`ForecastReport`: all that is published about one day's forecast."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
from pydantic import ValidationError

from forecast.analysis.matchups import compute_matchups
from forecast.analysis.movement import Movement, PreviousForecast, explain_movement
from forecast.analysis.poll_history import PollHistory, build_inputs_for_day
from forecast.analysis.replay import Replay, start_replay
from forecast.analysis.residuals import compute_residuals
from forecast.analysis.scenarios import compute_unskew_scenarios
from forecast.core import ForecastFit
from forecast.elections.calendar import get_cycle_start
from forecast.errors import GateError, InputError
from forecast.log import logger
from forecast.polls.sources import SourceReport
from forecast.reports import documents, schema
from forecast.reports.labels import build_labels
from forecast.reports.places import annotate_ledger, build_place_details, build_place_files, describe_outliers
from forecast.reports.serialization import round_floats
from forecast.reports.timeline import (
    PastForecasts,
    build_day,
    build_model_mark,
    build_replayed_days,
    list_marks,
)
lazy from forecast.averages.results import PollingAverages
lazy from forecast.reports.offices import build_office_files, build_race_files
lazy from forecast.reports.schema.offices import OFFICE_MODELS, GovernorFile, RaceFile, SenateFile

CODE_CHANGE_THRESHOLD = 1e-4
"""A change in the national share, or a hundredth of that in seats, on identical inputs that rounding cannot explain."""
CHANCE_NAMES = frozendict(
    president="chance of the presidency", senate="chance of the Senate", governor="chance"
)
WEEK = dt.timedelta(weeks=1)


@dataclass(frozen=True)
class RunContext:
    """What a new forecast's report says beyond its fit."""

    today: dt.date
    poll_history: PollHistory
    dropped_row_count: int
    sources: Sequence[SourceReport]
    notes: Sequence[str]
    unpolled_nominees: Sequence[str]
    """A sentence for each nominee whom no question names."""


@dataclass(frozen=True)
class ForecastReport:
    """Built from a new fit, with `context`, or loaded from storage, with `published`.

    Each part is computed on first access, because a caller of the Python API often needs few of them.
    """

    fit: ForecastFit
    raw_ledger: pd.DataFrame
    """Every input row of the public sources."""
    past: PastForecasts
    context: RunContext | None = None
    published: schema.RunFile | None = None
    published_offices: Mapping[str, dict[str, Any]] = frozendict()
    accepted: Mapping[str, str] = frozendict()
    """The message of each failed publish check that the publisher accepted."""
    averages: PollingAverages | None = None
    made_at: dt.datetime | None = None
    revisions: Sequence[schema.Revision] = ()
    wait_for_replay: Callable[[], Replay] | None = None

    def with_replay_started(self) -> ForecastReport:
        """Return the report with the past days of `history` being computed in the background."""
        return self._copy_with(
            (), wait_for_replay=start_replay(self.past.replay_inputs, self.past.poll_history)
        )

    def with_run(
        self, made_at: dt.datetime, revisions: Sequence[schema.Revision], feed_id: str | None
    ) -> ForecastReport:
        """Return the report with these facts of its run in `day` and `history`."""
        return self._copy_with(
            ("day", "history"), made_at=made_at, revisions=revisions, past=replace(self.past, feed_id=feed_id)
        )

    def with_accepted(self, accepted: Mapping[str, str]) -> ForecastReport:
        return self._copy_with(("figures", "document"), accepted=accepted)

    @cached_property
    def figures(self) -> schema.RunFile:
        """`document` without the scenarios, match-ups and movement, which take further fits."""
        return self.published or self._validate_document(
            movement=None, **({"scenarios": {}} if self.fit.inputs.races.units else {})
        )

    @cached_property
    def document(self) -> schema.RunFile:
        """forecast.json: a `ForecastFile`, except in a midterm."""
        if self.published:
            return self.published
        logger.info("Computing the scenarios, and why the forecast moved")
        fields: dict[str, Any] = {"movement": self.movement and documents.build_movement(self.movement)}
        if self.fit.inputs.races.units:
            matchups = [matchup.model_dump(exclude={"units"}) for matchup in self.matchups]
            fields |= {"scenarios": self._scenarios, "matchups": matchups}
        return self._validate_document(**fields)

    @property
    def presidential(self) -> schema.ForecastFile:
        """`document`, in a presidential cycle."""
        assert isinstance(self.document, schema.ForecastFile)
        return self.document

    @cached_property
    def matchups(self) -> list[schema.MatchupMap]:
        """Each polled pair of presidential candidates, with its map."""
        maps = (
            list(map(documents.build_matchup_map, compute_matchups(self.fit)))
            if self.fit.inputs.races.units
            else []
        )
        if not isinstance(self.published, schema.ForecastFile):
            return maps
        stored = {(matchup.dem, matchup.rep): dict(matchup) for matchup in self.published.matchups}
        return [
            matchup.model_copy(update=stored[pair])
            for matchup in maps
            if (pair := (matchup.dem, matchup.rep)) in stored
        ]

    @cached_property
    def offices(self) -> Mapping[str, SenateFile | GovernorFile]:
        """senate.json and governor.json, by office."""
        if self.published or not self.fit.inputs.ballot.contests:
            return {
                office: OFFICE_MODELS[office].model_validate(fields)
                for office, fields in self.published_offices.items()
            }
        movement = self.movement
        movements = {
            office: documents.build_movement(movement.select_target(office)) if movement else None
            for office in self.fit.summary.offices
        }
        return build_office_files(self.fit, self.blends, movements, live=self.figures.live)

    @cached_property
    def race_files(self) -> Mapping[str, RaceFile]:
        """The file of each contest, by key."""
        return build_race_files(self.offices, self.place_details) if self.offices else {}

    @cached_property
    def blends(self) -> dict[str, dict[str, Any]]:
        return documents.build_blends(self.fit)

    @cached_property
    def place_details(self) -> dict[str, dict[str, Any]]:
        inputs = self.fit.inputs
        # The same observations are at hand when the site is rebuilt from a record.
        nominations = [nominee.date for nominee in inputs.nominees if nominee.date <= inputs.as_of]
        since = max(inputs.as_of - WEEK, self._first_day, *nominations)
        public = self.fit.public
        movement = None
        if since < inputs.as_of:
            previous = build_inputs_for_day(public.inputs, PollHistory.from_inputs(public.inputs), since)
            movement = explain_movement(PreviousForecast(previous), public.with_kalman_posterior())
        return build_place_details(self.fit, self._residuals, movement)

    @cached_property
    def places(self) -> dict[str, schema.PlaceFile]:
        """states/*.json, by place. A midterm has none."""
        return build_place_files(self.presidential, self.place_details) if self.fit.inputs.races.units else {}

    @cached_property
    def ledger(self) -> pd.DataFrame:
        """`raw_ledger` with each used row's `adjusted` share, its `residual`, and whether it is an `outlier`."""
        return annotate_ledger(self.raw_ledger, self._residuals)

    @cached_property
    def outliers(self) -> list[str]:
        """A sentence for each outlying poll published in the last week, or since the last stored day."""
        since = min(
            self.fit.inputs.as_of - WEEK,
            self.past.previous.inputs.as_of if self.past.previous else dt.date.max,
        )
        return describe_outliers(self.ledger[self.ledger["published"] > pd.Timestamp(since)])

    @cached_property
    def movement(self) -> Movement | None:
        """The change since the last stored day or, without one, since a refit of the previous day."""
        if self.past.previous:
            return explain_movement(self.past.previous, self.fit)
        yesterday = self.fit.inputs.as_of - dt.timedelta(days=1)
        return self.explain_change(yesterday) if self.context and yesterday >= self._first_day else None

    def explain_change(self, since: dt.date, target: str | None = None) -> Movement:
        """Return the change in an office or a place since a refit of the day `since`."""
        inputs = self.fit.inputs
        if not self._first_day <= since < inputs.as_of:
            raise InputError(
                f"since must be from {self._first_day} to the day before {inputs.as_of}, not {since}."
            )
        poll_history = self.context.poll_history if self.context else PollHistory.from_inputs(inputs)
        return explain_movement(
            PreviousForecast(build_inputs_for_day(inputs, poll_history, since)), self.fit, target
        )

    @cached_property
    def model_changes(self) -> list[str]:
        """How the model differs from that of the last stored day, and how far that moved the forecast, in phrases."""
        if not (self.past.previous and self.movement):
            return list(self.past.model_changes)
        step = self.movement.steps["model"]
        has_moved = max(abs(step.dem_share), abs(step.dem_seats) / 100) > CODE_CHANGE_THRESHOLD
        if not (self.past.model_changes or has_moved):
            return []
        chance_name = CHANCE_NAMES[self.movement.target]
        amount = f"{points:+d}" if (points := round(100 * step.p_dem)) else "less than 1"
        effect = f"this moved the Democratic {chance_name} by {amount} in 100"
        return [*(self.past.model_changes or ["new code"]), effect]

    @cached_property
    def day(self) -> schema.RunDay:
        """This forecast's entry in history.json."""
        assert self.context
        inputs, labels = self.fit.inputs, [label.name for label in build_labels(self.document)]
        run_fields = {"made_at": self.made_at, "revisions": self.revisions, "labels": labels}
        return build_day(
            inputs.as_of,
            self.fit.summary,
            inputs.nominees,
            reconstructed=self.context.today != inputs.as_of,
            **run_fields,
        )

    @cached_property
    def history(self) -> schema.HistoryFile:
        """history.json"""
        inputs, is_new = self.fit.inputs, self.context is not None
        marks = [build_model_mark(inputs.as_of, self.model_changes)] if is_new and self.model_changes else []
        return schema.HistoryFile(
            schema_version=schema.SCHEMA_VERSION,
            cycle=inputs.settings.cycle,
            days=[*self._replayed_days, *self.past.stored_days, *([self.day] if is_new else [])],
            marks=list_marks(inputs, [*marks, *self.past.marks]),
            feed_id=self.past.feed_id,
        )

    @cached_property
    def draws(self) -> pd.DataFrame:
        """The Democratic share, with a row per simulation and a column per presidential place."""
        races = self.fit.inputs.races
        places = [place for place in races.places if place not in races.contests]
        return pd.DataFrame(self.fit.draws.shares[: len(places)].T, columns=places, copy=False)

    @cached_property
    def track_record(self) -> schema.TrackRecord:
        return documents.load_track_record()

    @property
    def _first_day(self) -> dt.date:
        return self.fit.inputs.ballot.start or get_cycle_start(self.fit.inputs.settings.cycle)

    @cached_property
    def _replayed_days(self) -> list[schema.RunDay]:
        logger.info("Computing the forecast over time")
        wait_for_replay = self.wait_for_replay or start_replay(
            self.past.replay_inputs, self.past.poll_history
        )
        return build_replayed_days(wait_for_replay(), self.past.replay_inputs.nominees)

    @cached_property
    def _residuals(self) -> pd.DataFrame:
        return compute_residuals(self.fit)

    @cached_property
    def _scenarios(self) -> dict[str, Any]:
        return documents.build_scenarios(compute_unskew_scenarios(self.fit))

    @cached_property
    def _fit_fields(self) -> dict[str, Any]:
        assert self.context
        live = self.context.today <= self.fit.inputs.election_day
        fields = documents.build_run_fields(
            self.fit, self.context.dropped_row_count, live, self.context.sources
        )
        if self.fit.inputs.races.units:
            fields |= documents.build_presidential_fields(self.fit, self.blends, live)
        return round_floats(fields)

    def _copy_with(self, invalidated: Sequence[str], **changes: Any) -> ForecastReport:
        """Return a changed copy that keeps the computed parts, except those in `invalidated`."""
        report = replace(self, **changes)
        vars(report).update(
            {name: value for name, value in vars(self).items() if name not in (*invalidated, *changes)}
        )
        return report

    def _validate_document(self, **fields: Any) -> schema.RunFile:
        assert self.context
        accepted = [
            f"The publisher accepted this forecast although a check failed. {text}"
            for text in self.accepted.values()
        ]
        notes = [*self.context.notes, *self._fit_fields["overrides"], *accepted]
        model = schema.ForecastFile if self.fit.inputs.races.units else schema.RunFile
        try:
            return model.model_validate(self._fit_fields | fields | {"notes": notes})
        except ValidationError as error:
            detail = error.errors()[0]
            raise GateError(
                "The publish gate refused this run, because the JSON fails its schema at "
                f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}. The site and the history are as they "
                "were. This cannot be accepted by hand; check the polls and settings, or report it as a fault."
            ) from None
