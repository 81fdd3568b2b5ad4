"""The page provider for the presidency: the front page's data, a page per place, and their downloads."""

from collections.abc import Iterator

import pandas as pd

from forecast.elections.states import NATION
from forecast.reports import schema
from forecast.reports.downloads import DataFile, select_published_draws
from forecast.reports.formatting import Odds, build_candidate_names, format_claim, select_names
from forecast.reports.tables import build_path_table, build_unit_history_table, flatten_documents
from forecast.website.charts import build_front_chart_data, build_place_chart_data, pack_draws
from forecast.website.context import DISPLAY_NAMES
from forecast.website.pages import Page, ShareCard
lazy from forecast.reports.report import ForecastReport


def build_pages(report: ForecastReport) -> Iterator[Page]:
    forecast = report.document
    if not isinstance(forecast, schema.ForecastFile):
        return
    places = report.places  # before `report.history`, which may have to wait for the replay
    draws = select_published_draws(report.draws, forecast.units)
    context = {"chart_data": build_front_chart_data(forecast, report.history), "shipped": len(draws)}
    scripts = {"draws": lambda: pack_draws(draws)}
    yield Page("index.html", "index.html", context, menu_label="Forecast", data_scripts=scripts)
    for code, place in places.items():
        yield Page(
            f"states/{code}/index.html",
            "place.html",
            {
                "place": place,
                "is_nation": code == NATION,
                "chart_data": build_place_chart_data(forecast, place),
            },
            search_name=DISPLAY_NAMES[code],
            race_key=code,
            card=_build_place_card(forecast, code),
        )


def build_data_files(report: ForecastReport) -> Iterator[DataFile]:
    forecast, days = report.document, report.history.presidential_days
    if not isinstance(forecast, schema.ForecastFile):
        return
    place_description = (
        "One place's forecast, path and polls. There is one for each unit too, such as states/PA.json."
    )
    for code, place in report.places.items():
        yield DataFile(f"states/{code}.json", place, place_description if code == NATION else "")
    yield DataFile(
        "national.csv",
        flatten_documents(schema.National, [forecast.national], as_of=[forecast.as_of]),
        "The national forecast, in one row.",
    )
    yield DataFile(
        "units.csv",
        flatten_documents(schema.Unit, forecast.units.values(), unit=list(forecast.units)),
        "The forecast for each state, DC and district.",
    )
    yield DataFile(
        "ev-histogram.csv",
        pd.DataFrame({"dem_ev": range(len(forecast.ev_histogram)), "probability": forecast.ev_histogram}),
        "The chance of each number of Democratic electoral votes.",
    )
    dates, flags = [day.date for day in days], [day.reconstructed for day in days]
    yield DataFile(
        "history.csv",
        flatten_documents(schema.Headline, days, date=dates, reconstructed=flags),
        "The national forecast on each past day.",
    )
    yield DataFile(
        "history-units.csv", build_unit_history_table(days), "Each unit's forecast on each past day."
    )
    yield DataFile(
        "paths.csv",
        build_path_table(report.places),
        "Estimated opinion in each place on each day, through to election day.",
    )
    yield DataFile(
        "scenarios.csv",
        flatten_documents(schema.Headline, forecast.scenarios.values(), unskew=list(forecast.scenarios)),
        "The national forecast under each way of unskewing the polls.",
    )
    steps = forecast.movement.steps if forecast.movement else []
    yield DataFile(
        "movement.csv",
        flatten_documents(schema.Step, steps).drop(columns="dem_seats"),
        "Why the forecast moved, by cause.",
    )
    yield DataFile(
        "draws.csv.gz",
        select_published_draws(report.draws, forecast.units),
        "The simulations: one row each, one column per unit, holding the Democratic share.",
    )


def _build_place_card(forecast: schema.ForecastFile, code: str) -> ShareCard:
    names = build_candidate_names(forecast.candidates)
    p_dem = forecast.national.p_dem_vote if code == NATION else forecast.units[code].p_dem
    place_name = "The popular vote" if code == NATION else DISPLAY_NAMES[code]
    return ShareCard(
        f"{forecast.cycle} presidential forecast",
        format_claim(Odds(p_dem, 1 - p_dem), select_names(names, "short"), subject=place_name, ending=""),
        p_dem,
        1 - p_dem,
        names["dem"].label,
        names["rep"].label,
    )
