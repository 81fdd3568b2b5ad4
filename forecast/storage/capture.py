"""Builds the record of a report."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from pydantic import BaseModel
from pydantic_core import to_json

from forecast.analysis.movement import HeadlineValues
from forecast.core import ForecastFit
from forecast.indicators.staleness import StaleSeries
from forecast.model.parameters import MODEL_VERSION
from forecast.reports.report import ForecastReport
from forecast.storage.blobs import BlobStore
from forecast.storage.invocation import is_github_workflow
from forecast.storage.migrations import RECORD_VERSION
from forecast.storage.record import CodeVersion, Record, StoredPosterior
lazy from forecast.elections.roster import Roster


def build_record(
    report: ForecastReport,
    feed_id: str,
    roster: Roster | None = None,
    stale_series: Sequence[StaleSeries] = (),
) -> tuple[Record, Mapping[str, str]]:
    """Return the record of a new report as its day's first, and the text of each blob that it names."""
    assert report.context
    fit, blobs = report.fit, BlobStore()
    inputs, public_inputs = fit.inputs, fit.inputs.select_public()
    economy, observations = inputs.economy, inputs.observations
    record = Record(
        record_version=RECORD_VERSION,
        date=inputs.as_of,
        made_on=report.context.today,
        made_at=dt.datetime.now(dt.UTC).replace(microsecond=0),
        made_by_workflow=is_github_workflow(),
        feed_id=feed_id,
        code=CodeVersion.get_running(),
        model_version=MODEL_VERSION,
        settings=inputs.with_settings(nominees=inputs.nominees).settings.model_dump(mode="json"),
        source_row_counts={s.name: s.rows for s in report.context.sources if s.rows is not None},
        stale_series=[
            *(f"Stale series: {s.label}, last updated {s.last_date or 'never'}" for s in stale_series),
            *(source.note for source in report.context.sources if source.note),
        ],
        published=serialize_headline(fit),
        kalman=serialize_headline(fit, kalman=True),
        public=None if public_inputs is inputs else serialize_headline(fit.public),
        model_changes=report.model_changes,
        accepted=dict(report.accepted),
        private_poll_count=observations.loc[observations["private"], "key"].nunique(),
        parameters=blobs.add_text(serialize_model(inputs.parameters)),
        race_parameters=inputs.race_parameters and blobs.add_text(serialize_model(inputs.race_parameters)),
        ballot=blobs.add_text(serialize_model(inputs.ballot, "roster_date")) if inputs.ballot.start else None,
        roster=roster and blobs.add_text(to_json(dict(roster.senators)).decode() + "\n"),
        roster_date=inputs.ballot.roster_date,
        economy=blobs.add_table(economy.set_axis(economy.index.astype(str)).reset_index(names="quarter")),
        indicators=blobs.add_table(inputs.indicators.reset_index(names="date")),
        averages=report.averages and blobs.add_table(report.averages.ledger, delta_columns=["line"]),
        # `row` shifts as a feed grows, and its gaps would reveal private rows.
        observations=blobs.add_table(public_inputs.observations.drop(columns="row")),
        ledger=blobs.add_table(report.raw_ledger, delta_columns=["line"]),
        day=report.day.model_dump(mode="json", exclude={"made_at", "revisions"}),
        forecast=report.document.model_dump(mode="json"),
        offices={office: document.model_dump(mode="json") for office, document in report.offices.items()},
        posterior=encode_posterior(fit),
    )
    return record, blobs.texts


def encode_posterior(fit: ForecastFit) -> StoredPosterior:
    races, posterior = fit.inputs.races.free_units, fit.posterior
    return StoredPosterior.encode_moments(races, posterior.mean, posterior.cov, fit.simulator.tail_df)


def serialize_headline(fit: ForecastFit, kalman: bool = False) -> dict[str, float]:
    """Return the `HeadlineValues` of the offices in the run."""
    values = asdict(HeadlineValues.from_fit(fit, kalman))
    return {name: value for name, value in values.items() if value is not None}


def serialize_model(model: BaseModel, *excluded_fields: str) -> str:
    return model.model_dump_json(exclude=set(excluded_fields)) + "\n"
