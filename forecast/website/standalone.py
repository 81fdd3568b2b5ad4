"""One of the site's charts as a self-contained HTML document, for notebooks."""

import base64
import re
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from forecast.config.races import CONTEST_OFFICES
from forecast.config.site import SiteSettings
from forecast.elections.calendar import get_today
from forecast.elections.states import NATION
from forecast.errors import InputError
from forecast.reports import schema
from forecast.reports.labels import build_labels
from forecast.reports.places import build_place_files
from forecast.website.assets import load_bundled_assets
from forecast.website.build import create_renderer
from forecast.website.charts import build_front_chart_data, build_place_chart_data
from forecast.website.context import build_site_card, build_site_index
from forecast.website.office_charts import build_office_chart_data, build_race_chart_data
from forecast.website.office_views import build_office_view
from forecast.website.pages import ShareCard
from forecast.website.track_record import build_track_record_context
lazy from forecast.reports.report import ForecastReport


@dataclass(frozen=True)
class ChartSpec:
    element_id: str
    scripts: tuple[str, ...]
    """Paths under assets/, after `_COMMON_SCRIPTS`."""
    height: int
    """The pixels that the document needs when it is at most `MAX_WIDTH` wide."""


MAX_WIDTH = 760
_COMMON_SCRIPTS = ("words.js", "page.js", "vendor/d3.js", "charts/chart.js")
_MAP_SCRIPTS = ("vendor/geo.js", "vendor/atlas.js", "charts/layout.js", "charts/map.js")
_OFFICE_SCRIPTS = (
    *_MAP_SCRIPTS,
    "charts/history.js",
    "what-if.js",
    "offices/seat-histogram.js",
    "offices/overview.js",
)
_OPINION = ChartSpec("opinion-chart", ("charts/opinion.js",), 560)
CHARTS = frozendict(
    president=frozendict(
        map=ChartSpec("map-chart", _MAP_SCRIPTS, 800),
        histogram=ChartSpec("histogram", ("charts/histogram.js",), 480),
        history=ChartSpec("history-chart", ("charts/history.js",), 660),
        path=ChartSpec("snake", ("charts/snake.js",), 700),
        opinion=_OPINION,
        calibration=ChartSpec("calibration-chart", ("charts/calibration.js",), 660),
    ),
    office=frozendict(
        map=ChartSpec("map-chart", _OFFICE_SCRIPTS, 800),
        histogram=ChartSpec("seat-histogram", _OFFICE_SCRIPTS, 480),
        history=ChartSpec("history-chart", _OFFICE_SCRIPTS, 600),
    ),
    unit=frozendict(opinion=_OPINION),
    contest=frozendict(
        opinion=_OPINION, history=ChartSpec("history-chart", ("charts/history.js", "offices/race.js"), 600)
    ),
)
"""The charts of each kind of target, by name."""


def render_chart_html(
    report: ForecastReport, settings: SiteSettings, name: str, target: str | None = None
) -> tuple[str, int]:
    """Return a document that shows the chart `name` and requests nothing, and its height in pixels.

    `target` is an office or a race key of `report`. The default is its first office.
    """
    target = target or report.fit.inputs.settings.offices[0]
    kind = _classify_target(report, target)
    if not (chart := CHARTS[kind].get(name)):
        raise InputError(f"{target} has no chart named {name!r}. Choose one of: {', '.join(CHARTS[kind])}.")
    forecast = report.figures
    # Only this chart needs past days, whose replay costs more than the fit.
    history = report.history if name == "history" else _create_empty_history(forecast)
    if kind in ("office", "contest"):
        card, context = _build_office_context(report, history, target)
    else:
        card, context = _build_presidential_context(report, history, name, target)
    renderer = create_renderer(forecast, history, settings, build_site_index(card, [], {}), get_today())
    assets = load_bundled_assets()

    def inline_font(match: re.Match[str]) -> str:
        return f"url(data:font/woff2;base64,{base64.b64encode(assets[match[1]]).decode()})"

    styles = renderer.render_template("theme.css") + (assets["page.css"] + assets["figures.css"]).decode()
    document = renderer.render_template(
        "standalone.html",
        root="",
        path="",
        chart_name=name,
        chart_id=chart.element_id,
        inline_styles=Markup(re.sub(r"url\((vendor/\w+\.woff2)\)", inline_font, styles)),
        inline_scripts=[Markup(assets[script].decode()) for script in (*_COMMON_SCRIPTS, *chart.scripts)],
        **context,
    )
    return document, chart.height


def _classify_target(report: ForecastReport, target: str) -> str:
    """Return the key of `CHARTS` for `target`."""
    if target in ("president", NATION):
        return "president"
    if target in CONTEST_OFFICES:
        return "office"
    return "contest" if target in report.fit.inputs.races.contests else "unit"


def _create_empty_history(forecast: schema.RunFile) -> schema.HistoryFile:
    return schema.HistoryFile(schema_version=schema.SCHEMA_VERSION, cycle=forecast.cycle, days=[], marks=[])


def _build_presidential_context(
    report: ForecastReport, history: schema.HistoryFile, name: str, target: str
) -> tuple[ShareCard, dict[str, Any]]:
    forecast, context = report.figures, dict[str, Any]()
    assert isinstance(forecast, schema.ForecastFile)
    if name == "calibration":
        context["chart_data"] = {
            "calibration": build_track_record_context(report.track_record)["calibration"]
        }
    elif name == "opinion":
        place = build_place_files(forecast, report.place_details)[NATION if target == "president" else target]
        context = {"place": place, "chart_data": build_place_chart_data(forecast, place)}
    else:
        context["chart_data"] = build_front_chart_data(forecast, history)
    return build_site_card(forecast, []), context


def _build_office_context(
    report: ForecastReport, history: schema.HistoryFile, target: str
) -> tuple[ShareCard, dict[str, Any]]:
    forecast, file = report.figures, None if target in CONTEST_OFFICES else report.race_files[target]
    view = build_office_view(report.offices[file.office if file else target])
    context: dict[str, Any] = {"view": view, "labels": build_labels(forecast, include_presidential=False)}
    if not file:
        return view.card, context | {"chart_data": build_office_chart_data(forecast, view, history)}
    race = next(race for race in view.races if race.key == target)
    if race.is_uncontested:
        raise InputError(f"{target} is uncontested, so it has no chart.")
    chart_data = build_race_chart_data(forecast, race, file, history)
    return view.card, context | {"race": race, "file": file, "chart_data": chart_data}
