"""Converts stored records to the live classes: inputs, past forecasts and reports."""

import datetime as dt
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from forecast.analysis.movement import HeadlineValues, PreviousForecast
from forecast.analysis.poll_history import PollHistory
from forecast.core import compute_forecast
from forecast.elections.contests import Ballot
from forecast.indicators.bundled import load_bundled_indicators
from forecast.inputs import ForecastInputs
from forecast.model.parameters import Parameters, load_parameters
from forecast.polls.ledger import OBSERVATION_ORDER
from forecast.reports import schema
from forecast.reports.checks import LastPublication, count_used_polls
from forecast.reports.report import ForecastReport
from forecast.reports.timeline import PastForecasts, build_model_mark
from forecast.storage.blobs import hash_text
from forecast.storage.capture import serialize_headline, serialize_model
from forecast.storage.history import History
from forecast.storage.provenance import DISTRIBUTION
from forecast.storage.record import Record
lazy from forecast.averages.results import PollingAverages
lazy from forecast.elections.roster import Roster, Senator
lazy from forecast.priors.race_parameters import RaceParameters, load_race_parameters

OFFICE_NAMES = frozendict(president="the presidency", senate="the Senate", governor="the governors")


def load_stored_parameters(
    history: History, record: Record
) -> tuple[Parameters, RaceParameters | None] | None:
    """Return the record's parameters and race parameters, or None if the running model cannot use them."""
    with suppress(ValidationError):
        if record.has_current_model:
            name = record.race_parameters
            race_parameters = RaceParameters.model_validate_json(history.read_blob(name)) if name else None
            return Parameters.model_validate_json(history.read_blob(record.parameters)), race_parameters
    return None


def load_economy(history: History, record: Record) -> pd.DataFrame:
    table = record.economy.load_table(history.read_blob)
    return table.set_index(pd.PeriodIndex(table.pop("quarter"), freq="Q"))


def load_roster(history: History, record: Record) -> Roster | None:
    if not (record.roster and record.roster_date):
        return None
    senators = TypeAdapter(dict[str, Senator]).validate_json(history.read_blob(record.roster))
    return Roster(record.roster_date, frozendict(senators))


def load_inputs(history: History, record: Record, poll_history: PollHistory | None = None) -> ForecastInputs:
    """Return a record's inputs. If it had private polls, those that `poll_history` has for its date are added.

    A record of another model gets the running version's parameters. A caller that shows a fit of such inputs
    must say so, and must not present it as that day's forecast.
    """
    settings = record.load_settings()
    observations = record.observations.load_table(history.read_blob)
    ballot = _load_ballot(history, record)
    if poll_history and record.private_poll_count:
        polls = replace(poll_history, settings=settings, ballot=ballot).select_observations(record.date)
        observations = pd.concat([observations, polls.loc[polls["private"], list(observations)]])
        observations = observations.sort_values(OBSERVATION_ORDER, kind="stable", ignore_index=True)
    parameters, race_parameters = load_stored_parameters(history, record) or (
        load_parameters(settings.cycle),
        load_race_parameters(settings.cycle) if ballot.contests else None,
    )
    indicators = (
        record.indicators.load_table(history.read_blob).set_index("date")
        if record.indicators
        else load_bundled_indicators().loc[: pd.Timestamp(record.date)]
    )
    economy = load_economy(history, record)
    return ForecastInputs(settings, observations, economy, parameters, indicators, ballot, race_parameters)


def load_report(history: History, record: Record) -> ForecastReport:
    """Return a record's report. Its figures and draws are those published; only the paths are refitted."""
    inputs = load_inputs(history, record)
    fit = compute_forecast(inputs.with_settings(engine="kalman"))
    mean, cov = record.posterior.decode_moments()
    fit = replace(
        fit,
        inputs=inputs,
        posterior=replace(fit.posterior, mean=mean, cov=cov),
        simulator=replace(fit.simulator, tail_df=record.posterior.tail_df),
    )
    notes = [*record.forecast["notes"], *history.index.describe_errors()]
    if record.private_poll_count:
        notes.append(
            "This site was rebuilt from the record, which holds no private polls. The forecast is as "
            "published, but any reconstructed days leave those polls out."
        )
    if not load_stored_parameters(history, record):
        notes.append(
            f"This forecast is as {record.code} published it, and refitting it needs that version. The lines "
            "of opinion over time and any reconstructed days come from today’s model and parameters."
        )
    past = _load_timeline(history, record.date - dt.timedelta(days=1), inputs)
    marks = [build_model_mark(record.date, record.model_changes)] if record.model_changes else []
    model = schema.ForecastFile if inputs.settings.has_presidency else schema.RunFile
    averages_ledger = record.averages.load_table(history.read_blob) if record.averages else None
    return ForecastReport(
        fit=fit,
        raw_ledger=record.ledger.load_table(history.read_blob),
        past=replace(past, stored_days=[*past.stored_days, record.load_day()], marks=[*marks, *past.marks]),
        published=model.model_validate(record.forecast | {"notes": list(dict.fromkeys(notes))}),
        published_offices=record.offices,
        averages=None
        if averages_ledger is None
        else PollingAverages(history.cycle, record.date, averages_ledger),
    )


def load_past_forecasts(history: History, inputs: ForecastInputs, poll_history: PollHistory) -> PastForecasts:
    """Return the stored days before a new forecast of `inputs`, and the last of them to compare with."""
    yesterday = inputs.as_of - dt.timedelta(days=1)
    past = _load_timeline(history, yesterday, inputs, poll_history)
    if not (record := history.load_latest(yesterday)):
        return past
    previous_inputs, public = load_inputs(history, record), record.public
    if not record.has_current_model:
        # An earlier model read polls and indicators in its own way, so those differences are part of the model's.
        observations = replace(poll_history, settings=previous_inputs.settings).select_observations(
            record.date
        )
        previous_inputs = replace(previous_inputs, observations=observations, indicators=inputs.indicators)
        if record.private_poll_count and not public:
            public = _estimate_public_headline(record, inputs, observations)
    previous = PreviousForecast(
        previous_inputs,
        HeadlineValues(**record.published),
        HeadlineValues(**record.kalman),
        reconstructed=record.made_on != record.date,
        public=HeadlineValues(**public) if public else None,
    )
    return replace(past, previous=previous, model_changes=_list_model_changes(record, inputs))


def load_last_publication(history: History, day: dt.date) -> LastPublication | None:
    """Return what the publish checks need of the last record dated `day` or earlier."""
    if not (record := history.load_latest(day)):
        return None
    previous = record if record.date < day else history.load_latest(day - dt.timedelta(days=1))
    return LastPublication(
        date=record.date,
        settings=record.load_settings(),
        contests=_load_ballot(history, record).contests,
        source_row_counts=record.source_row_counts,
        poll_counts=count_used_polls(record.forecast["polls"]["used"], record.offices),
        accepted=record.accepted,
        is_model_upgraded=previous is not None and not previous.has_current_model,
    )


def _load_ballot(history: History, record: Record) -> Ballot:
    ballot = Ballot.model_validate_json(history.read_blob(record.ballot)) if record.ballot else Ballot()
    return ballot.model_copy(update={"roster_date": record.roster_date})


def _estimate_public_headline(
    record: Record, inputs: ForecastInputs, polls: pd.DataFrame
) -> dict[str, float]:
    """Return the stored headline less the effect that the private `polls` have under the running model."""
    fit = compute_forecast(
        replace(inputs, observations=polls).with_settings(as_of=record.date, engine="kalman")
    )
    whole, public = serialize_headline(fit), serialize_headline(fit.public)
    return {
        name: value + public[name] - whole[name] for name, value in record.kalman.items() if name in whole
    }


def _load_timeline(
    history: History, until: dt.date, inputs: ForecastInputs, poll_history: PollHistory | None = None
) -> PastForecasts:
    """Return the stored days up to `until`. Earlier days are replayed from the first record, else from `inputs`."""
    index = history.index
    entries = [entry for day, entry in index.entries.items() if day <= until]
    marks = [
        build_model_mark(entry.day.date, entry.model_changes) for entry in entries if entry.model_changes
    ]
    marks += [
        schema.Mark(date=note.date, kind="correction", text=f"Correction of {note.made_on}: {note.text}")
        for note in sorted(index.corrections, key=lambda note: note.made_on)
    ]
    first = (
        load_inputs(history, history.load_record(entries[0].day.date), poll_history) if entries else inputs
    )
    days = [entry.day for entry in entries]
    return PastForecasts(first, PollHistory.from_inputs(first), days, marks, feed_id=index.feed_id)


def _list_model_changes(record: Record, inputs: ForecastInputs) -> list[str]:
    """Return a phrase for each way in which the model of `inputs` differs from the record's."""
    settings, running_version = inputs.settings, version(DISTRIBUTION)
    changes = [] if record.has_current_model else ["a new version of the method"]
    changes += [
        _describe_setting(name, getattr(settings, name)) for name in record.list_setting_changes(settings)
    ]
    parameters = ((inputs.parameters, record.parameters), (inputs.race_parameters, record.race_parameters))
    if record.has_current_model and any(
        model and name and hash_text(serialize_model(model)) != name for model, name in parameters
    ):
        changes.append("refitted parameters")
    return changes + ([f"version {running_version}"] if running_version != record.code.version else [])


def _describe_setting(name: str, value: object) -> str:
    if name == "offices" and isinstance(value, tuple):
        *others, last = (OFFICE_NAMES[office] for office in value)
        return f"it now covers {', '.join(others)} and {last}" if others else f"it now covers only {last}"
    return (
        f"{name} is now {value}" if isinstance(value, str | int) else f"new {name.replace('_', ' ')} settings"
    )
