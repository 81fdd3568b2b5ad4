"""`Result`: a forecast report as pandas tables."""

import datetime as dt
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from forecast.config.races import ContestOffice
from forecast.config.settings import Settings
from forecast.core import ForecastFit
from forecast.reports import schema
from forecast.reports.checks import apply_publish_checks
from forecast.reports.documents import build_movement
from forecast.reports.report import ForecastReport
from forecast.reports.schema.offices import Race
from forecast.reports.tables import flatten_documents
from forecast.result.arguments import parse_date_argument, resolve_target
from forecast.result.display import Chart
from forecast.result.outcomes import Outcomes
from forecast.result.posterior import build_arviz_tree
from forecast.threads import limit_blas_threads
lazy from forecast.election_night.publishing import publish_report
lazy from forecast.website.standalone import MAX_WIDTH, render_chart_html

DEFAULT_CHANGE_PERIOD = dt.timedelta(days=7)


class Result(Outcomes):
    """A forecast. Shares and probabilities run from 0 to 1. Each table is computed on first access."""

    def __init__(self, report: ForecastReport, settings: Settings, accept: bool = False) -> None:
        self._report, self._settings, self._accept = report, settings, accept

    @property
    def settings(self) -> Settings:
        """The settings of the fit."""
        return self._settings.model_copy(update=dict(self._fit.inputs.settings))

    @property
    def as_of(self) -> dt.date:
        return self._fit.inputs.as_of

    @cached_property
    def national(self) -> schema.National:
        """The `national` part of forecast.json."""
        return self._get_presidential_figures("national").national

    @cached_property
    def units(self) -> pd.DataFrame:
        """A row per unit code. `dem_share` is the mean, and `dem_share_q025` and the like are quantiles."""
        units = self._get_presidential_figures("units").units
        table = _tabulate_documents(schema.Unit, units, "unit")
        return table.drop(columns=table.filter(regex="^(prior$|prior_q|polls_alone|similar)").columns)

    @cached_property
    def senate(self) -> pd.DataFrame:
        """A row per Senate race, by ID, with the fields of data/senate.json."""
        return self._tabulate_office("senate")

    @cached_property
    def governor(self) -> pd.DataFrame:
        """A row per governor's race, by state, with the fields of data/governor.json."""
        return self._tabulate_office("governor")

    @cached_property
    def matchups(self) -> pd.DataFrame:
        """The forecast for each polled pair of candidates, indexed by (dem, rep)."""
        self._require_office("president", "matchups")
        return _tabulate_documents(schema.Matchup, self._report.matchups).set_index(["dem", "rep"])

    @cached_property
    @limit_blas_threads()
    def pollsters(self) -> pd.DataFrame:
        """House effects in share, by pollster."""
        rows = [pollster.model_dump() for pollster in self._report.figures.pollsters]
        return pd.DataFrame(rows, columns=list(schema.Pollster.model_fields)).set_index("name")

    @cached_property
    @limit_blas_threads()
    def paths(self) -> pd.DataFrame:
        """Opinion by date through to election day, with columns (quantile, place)."""
        return self._fit.compute_paths()

    @cached_property
    @limit_blas_threads()
    def polls(self) -> pd.DataFrame:
        """The ledger: every public input row, with its `status`, `weight`, `adjusted` share and `residual`."""
        return self._report.ledger.copy()

    @cached_property
    @limit_blas_threads()
    def document(self) -> Any:
        """All of forecast.json: a `schema.ForecastFile`, or a `schema.RunFile` in a midterm."""
        return self._report.document

    @cached_property
    def scenarios(self) -> pd.DataFrame:
        """The headline under each way of unskewing the polls."""
        self._require_office("president", "scenarios")
        return _tabulate_documents(schema.Headline, self.document.scenarios, "unskew")

    @cached_property
    def movement(self) -> pd.DataFrame:
        """The change in the headline since the last stored day or the previous day, by cause."""
        return _tabulate_movement(self.document.movement)

    @cached_property
    @limit_blas_threads()
    def history(self) -> pd.DataFrame:
        """By date: the presidential headline, and columns such as `senate_p_dem` for each other office."""
        fields = {"date", "reconstructed", *schema.Headline.model_fields}
        rows = [
            day.model_dump(include=fields)
            | {office: seats.model_dump() for office, seats in day.offices.items()}
            for day in self._report.history.days
        ]
        table = _rename_means(pd.json_normalize(rows, sep="_"))
        return table.set_index(pd.DatetimeIndex(table.pop("date")))

    @limit_blas_threads()
    def explain_change(self, since: dt.date | str | None = None, unit: str | None = None) -> pd.DataFrame:
        """Return the change since the day `since` (default: a week ago) by cause, as in `movement`.

        `unit` is a race, as for `condition_on`, or "senate" or "governor". The default is the headline.
        """
        inputs = self._fit.inputs
        day = self.as_of - DEFAULT_CHANGE_PERIOD if since is None else parse_date_argument(since, "since")
        target = resolve_target(unit, inputs.races, inputs.settings.offices)
        table = _tabulate_movement(build_movement(self._report.explain_change(day, target)))
        target = target or inputs.settings.offices[0]
        table.attrs["name"] = inputs.races.names.get(target, target.capitalize())
        return table

    @limit_blas_threads()
    def to_arviz(self, dates: Iterable[dt.date | str] | None = None) -> Any:
        """Return joint posterior draws as an `xarray.DataTree`, with opinion on `dates` (default: about 30)."""
        dates = [dates] if isinstance(dates, str | dt.date) else dates
        days = None if dates is None else [parse_date_argument(date, "dates") for date in dates]
        return build_arviz_tree(self._fit, days)

    @limit_blas_threads()
    def render_chart(self, name: str, unit: str | None = None) -> Chart:
        """Return one of the site's charts as HTML that a notebook displays. `unit` is as for `explain_change`."""
        inputs = self._fit.inputs
        target = resolve_target(unit, inputs.races, inputs.settings.offices)
        document, height = render_chart_html(self._report, self._settings.site, name, target)
        return Chart(document, MAX_WIDTH, height)

    @limit_blas_threads()
    def write(self, out: str | os.PathLike[str]) -> None:
        """Write the site to the directory `out`, as `--out` does."""
        report = self._report
        if not self._settings.history:  # With a history, the checks ran before the record was stored.
            report = apply_publish_checks(report, None, self._settings.gate, self._accept)
        publish_report(report, self._settings, Path(out).expanduser())

    @property
    def _fit(self) -> ForecastFit:  # type: ignore[override]
        return self._report.fit

    def _get_probability(self, winner: str) -> float:
        """Return the published figure, which for a stored day may come from an earlier model."""
        return getattr(self._get_presidential_figures(f"p_{winner}").national, f"p_{winner}")

    def _compute_ev_histogram(self) -> list[float]:
        return self._get_presidential_figures("ev_histogram").ev_histogram

    @limit_blas_threads()
    def _get_presidential_figures(self, attribute: str) -> schema.ForecastFile:
        self._require_office("president", attribute)
        figures = self._report.figures
        assert isinstance(figures, schema.ForecastFile)
        return figures

    @limit_blas_threads()
    def _tabulate_office(self, office: ContestOffice) -> pd.DataFrame:
        self._require_office(office, office)
        return _tabulate_documents(Race, self._report.offices[office].races, "race")


def _tabulate_documents(
    model: type[BaseModel],
    documents: Mapping[Any, BaseModel] | Sequence[BaseModel],
    index_name: str | None = None,
) -> pd.DataFrame:
    """Return a row per document, indexed by the keys if `documents` is a mapping."""
    if not isinstance(documents, Mapping):
        return _rename_means(flatten_documents(model, documents))
    table = _tabulate_documents(model, list(documents.values()))
    return table.set_axis(pd.Index(list(documents), name=index_name))


def _tabulate_movement(movement: schema.Movement | None) -> pd.DataFrame:
    """Return a row per cause. `attrs` holds the day `since`, `reconstructed`, and the changed `polls`."""
    steps = [step.model_dump() for step in movement.steps] if movement else []
    table = pd.DataFrame(steps, columns=list(schema.Step.model_fields)).set_index("cause")
    if movement:
        table.attrs.update(movement.model_dump(include={"since", "reconstructed", "polls"}))
    return table


def _rename_means(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name.removesuffix("_mean"))
