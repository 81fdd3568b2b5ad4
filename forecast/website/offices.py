"""The page provider for the Senate and the governors: an overview per office, and a page per race."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from forecast.reports import schema
from forecast.reports.downloads import MAX_PUBLISHED_DRAWS, DataFile
from forecast.reports.labels import RACE_PRIOR_BASIS
from forecast.website.office_charts import build_office_chart_data, build_race_chart_data, pack_seat_draws
from forecast.website.office_views import OfficeView, RaceView, build_office_view
from forecast.website.pages import Page, ShareCard
lazy from forecast.reports.office_downloads import build_office_data_files
lazy from forecast.reports.offices import simulate_offices
lazy from forecast.reports.report import ForecastReport
lazy from forecast.reports.schema.offices import SenateFile
lazy from forecast.simulation.senate import SeatDraws
lazy from forecast.website.track_record import build_track_record_context

MENU_LABELS = frozendict(senate="Senate", governor="Governors")
STYLES = ("offices/offices.css",)
SHARED_CONTEXT = frozendict(race_basis=RACE_PRIOR_BASIS)


def build_pages(report: ForecastReport) -> Iterator[Page]:
    """In a midterm, the first office's overview is also the front page."""
    needs_front_page = not isinstance(report.document, schema.ForecastFile)
    for office, seats in simulate_offices(report.fit).items():
        view = build_office_view(report.offices[office])
        race_pages = [
            _build_race_page(report, view, race) for race in sorted(view.races, key=lambda race: race.title)
        ]
        overview = _build_overview_page(report, view, seats)
        if needs_front_page:
            yield replace(
                overview, path="index.html", menu_label="Forecast", race_key=None, card=None, data_scripts={}
            )
        yield overview if needs_front_page else replace(overview, front_template="offices/front.html")
        needs_front_page = False
        yield from race_pages


def build_data_files(report: ForecastReport) -> Iterator[DataFile]:
    for office, seats in simulate_offices(report.fit).items():
        race_files = [file for file in report.race_files.values() if file.office == office]
        yield from build_office_data_files(
            office, report.offices[office], race_files, seats, report.history.days
        )


def _build_overview_page(report: ForecastReport, view: OfficeView, seats: SeatDraws) -> Page:
    vice_president = view.document.vice_president if isinstance(view.document, SenateFile) else None
    context = {
        "view": view,
        "chart_data": build_office_chart_data(report.document, view, report.history),
        "shipped": min(report.document.simulations, MAX_PUBLISHED_DRAWS),
        "scores": build_track_record_context(report.track_record)["race_contests"][view.office],
    }
    return Page(
        view.path,
        "offices/overview.html",
        SHARED_CONTEXT | context,
        menu_label=MENU_LABELS[view.office],
        race_key=view.office,
        card=view.card,
        styles=STYLES,
        data_scripts={
            f"{view.office}_draws": partial(pack_seat_draws, seats, report.fit.draws, vice_president)
        },
    )


def _build_race_page(report: ForecastReport, view: OfficeView, race: RaceView) -> Page:
    file, p_dem = report.race_files[race.key], race.forecast.p_dem_side
    chart_data = build_race_chart_data(report.document, race, file, report.history)
    labels = (name.label for name in race.names.values())
    return Page(
        race.path,
        "offices/race.html",
        SHARED_CONTEXT | {"view": view, "race": race, "file": file, "chart_data": chart_data},
        search_name=race.title,
        race_key=race.key,
        card=ShareCard(view.subject, race.headline, p_dem, 1 - p_dem, *labels),
        styles=STYLES,
    )
