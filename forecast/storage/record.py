"""A stored record: what one run published, which code made it, and its inputs.

A record is plain data. It embeds none of the product's live classes, so a change to those cannot make it
unreadable. `capture` builds one from a report, and `restore` converts it back.
"""

import base64
import datetime as dt
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, Self

from pydantic import AwareDatetime
lazy import numpy as np

from forecast.config.settings import FitSettings
from forecast.reports import schema
from forecast.storage.blobs import BlobName, StoredTable
from forecast.storage.provenance import DISTRIBUTION, get_install_origin
lazy from forecast.arrays import Floats
lazy from forecast.model.parameters import MODEL_VERSION


class CodeVersion(schema.Document):
    """The code that made a record."""

    version: str
    commit: str | None
    libraries: dict[str, str]

    @classmethod
    def get_running(cls) -> Self:
        libraries = {name: version(name) for name in ("numpy", "scipy", "pandas")}
        commit = get_install_origin().commit or None
        return cls(version=version(DISTRIBUTION), commit=commit, libraries=libraries)

    def __str__(self) -> str:
        return f"Two Seventy {self.version}" + (f" at commit {self.commit}" if self.commit else "")


class StoredPosterior(schema.Document):
    """The distribution of the published draws."""

    races: list[str]
    values: str
    """The races' means, then the lower triangle of their covariance: little-endian doubles, in base 64."""
    tail_df: float | None
    """The degrees of freedom of the Student-t; None for a normal."""

    @classmethod
    def encode_moments(cls, races: Sequence[str], mean: Floats, cov: Floats, tail_df: float | None) -> Self:
        values = np.concatenate([mean, cov[np.tril_indices(len(mean))]]).astype("<f8")
        return cls(races=list(races), values=base64.b64encode(values.tobytes()).decode(), tail_df=tail_df)

    def decode_moments(self) -> tuple[Floats, Floats]:
        """Return the mean (races,) and the covariance (races, races), in logits."""
        race_count = len(self.races)
        values = np.frombuffer(base64.b64decode(self.values, validate=True), "<f8")
        cov, lower = np.zeros((race_count, race_count)), np.tril_indices(race_count)
        cov[lower] = cov.T[lower] = values[race_count:]
        return values[:race_count], cov


class Record(schema.Document):
    """`<cycle>/<date>.json` or a revision of it, after migration to `RECORD_VERSION`."""

    record_version: int
    date: dt.date
    revision: int = 1
    revisions: list[dict[str, Any]] = []
    """The day's earlier forecasts, as in history.json."""
    made_on: dt.date
    """The US Eastern date of the run. If it is not `date`, the day was not published at the time."""
    made_at: AwareDatetime | None = None
    made_by_workflow: bool = False
    feed_id: str | None = None
    code: CodeVersion
    model_version: int
    settings: dict[str, Any]
    """The `FitSettings`, as JSON."""
    source_row_counts: dict[str, int]
    stale_series: list[str] = []
    """A description of each indicator that has stopped updating, and of each poll source that was not read whole."""
    published: dict[str, float]
    """The `HeadlineValues`, unrounded."""
    kalman: dict[str, float]
    """The same from the Kalman engine, whichever engine was published."""
    public: dict[str, float] | None = None
    """The same from the Kalman engine without private polls, if any counted."""
    model_changes: list[str]
    """How the model differs from that of the previous day."""
    accepted: dict[str, str]
    """The message of each failed publish check that the publisher accepted."""
    private_poll_count: int
    parameters: BlobName
    race_parameters: BlobName | None = None
    ballot: BlobName | None = None
    roster: BlobName | None = None
    """The fetched senators."""
    roster_date: dt.date | None = None
    """It changes every night, so it is kept out of both blobs."""
    economy: StoredTable
    indicators: StoredTable | None = None
    averages: StoredTable | None = None
    """The ledger of the polling averages."""
    observations: StoredTable
    """The public polls that counted."""
    ledger: StoredTable
    """The public rows."""
    day: dict[str, Any]
    """The entry in history.json, without `made_at` and `revisions`."""
    forecast: dict[str, Any]
    """forecast.json, as published."""
    offices: dict[str, dict[str, Any]] = {}
    """senate.json and governor.json, as published."""
    posterior: StoredPosterior

    @property
    def blob_names(self) -> set[str]:
        tables = filter(None, (self.economy, self.indicators, self.averages, self.observations, self.ledger))
        texts = filter(None, (self.parameters, self.race_parameters, self.ballot, self.roster))
        return {*texts, *(name for table in tables for name in table.blobs)}

    @property
    def has_current_model(self) -> bool:
        return self.model_version == MODEL_VERSION

    def load_settings(self) -> FitSettings:
        return FitSettings.model_validate(self.settings)

    def load_day(self) -> schema.RunDay:
        model = schema.Day if "units" in self.day else schema.RunDay
        return model.model_validate(self.day | {"made_at": self.made_at, "revisions": self.revisions})

    def list_setting_changes(self, settings: FitSettings) -> list[str]:
        """Return the names of the model settings that differ. A new model's default prior is no such change."""
        stored = self.load_settings()
        if not (self.has_current_model or settings.prior.model):
            stored = stored.model_copy(update={"prior": stored.prior.model_copy(update={"model": None})})
        return settings.list_model_differences(stored)
