"""Builds the static site from its page providers, and writes it to the output directory."""

import csv
import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup
from pydantic import TypeAdapter

from forecast.background import start_in_background
from forecast.config.site import SiteSettings
from forecast.elections.calendar import get_today
from forecast.errors import InputError
from forecast.log import logger
from forecast.reports import schema
from forecast.reports.downloads import DataFile, add_metadata_files, encode_data_file
from forecast.reports.formatting import format_date
from forecast.reports.labels import build_labels
from forecast.website import averages, common_pages, matchups, offices, presidency
from forecast.website.assets import compute_stamps, find_logo, load_bundled_assets, load_static_files
from forecast.website.charts import serialize_script
from forecast.website.context import SiteIndex, build_shared_context, build_site_card, build_site_index
from forecast.website.feed import build_feed_page
from forecast.website.output_directory import replace_output
from forecast.website.pages import Page, PageProvider, ShareCard
from forecast.website.palette import build_themes
from forecast.website.preview import render_card
from forecast.website.render import Renderer
lazy from forecast.reports.report import ForecastReport

PROVIDERS: tuple[PageProvider, ...] = (presidency, matchups, offices, averages, common_pages)
"""In the order of the menu and of the downloads page."""
SITE_INDEX_PATH = "assets/site-index.json"
FRONT_PAGE_PATH = "index.html"
DOWNLOADS_PAGE = Page("downloads/index.html", "downloads.html", {}, menu_label="Data")
"""Its context holds the sizes of the data files, so it is rendered last."""


def write_site(files: Mapping[str, bytes], out: Path, before_swap: Callable[[], None] = lambda: None) -> None:
    logger.info("Writing the site to %s", out)
    replace_output(out, files, "site", before_swap)


def build_site_files(report: ForecastReport, settings: SiteSettings) -> dict[str, bytes]:
    """Return the site's contents by path. On one day, the same report and settings give the same bytes."""
    forecast, today = report.document, get_today()
    pages = collect_pages(report)
    card = build_site_card(forecast, pages)
    data_files = collect_data_files(report)
    wait_for_data = start_in_background(lambda: {file.name: encode_data_file(file) for file in data_files})
    assets = load_bundled_assets() | _render_cards(card, pages, forecast, settings)
    for page in pages:
        for name, build_value in page.data_scripts.items():
            assets[f"{name}.js"] = serialize_script(name, build_value())

    static_files = load_static_files(settings.templates)
    asset_overrides = {
        path.removeprefix("assets/"): content
        for path, content in static_files.items()
        if path.startswith("assets/")
    }
    index = build_site_index(card, [*pages, DOWNLOADS_PAGE], compute_stamps(assets | asset_overrides))
    renderer = create_renderer(forecast, report.history, settings, index, today)
    assets["theme.css"] = renderer.render_template("theme.css").encode()
    index.stamps.update(compute_stamps({"theme.css": assets["theme.css"]}))
    pages.append(build_feed_page(forecast, report.history, settings, index, today))
    _warn_of_unknown_note_races(settings, index)

    files = {page.path: render_page(renderer, page).encode() for page in _add_front_sections(renderer, pages)}
    data = wait_for_data()
    files[DOWNLOADS_PAGE.path] = render_page(renderer, _build_downloads_page(data_files, data)).encode()
    renderer.warn_of_unused_templates()
    files |= {f"assets/{name}": content for name, content in assets.items()}
    files |= {f"data/{name}": content for name, content in data.items()}
    files[SITE_INDEX_PATH] = TypeAdapter(SiteIndex).dump_json(index)
    return _add_static_files(files, static_files)


def collect_pages(report: ForecastReport) -> list[Page]:
    return [page for provider in PROVIDERS for page in provider.build_pages(report)]


def collect_data_files(report: ForecastReport) -> list[DataFile]:
    description = (
        "The whole forecast: the nation, every unit, scenarios, why it moved, and this run's settings."
    )
    if not isinstance(report.document, schema.ForecastFile):
        description = "This run's settings, pollsters and sources."
    files = (file for provider in PROVIDERS for file in provider.build_data_files(report))
    return add_metadata_files([DataFile("forecast.json", report.document, description), *files])


def load_site_index(content: bytes) -> SiteIndex:
    """Parse the file at `SITE_INDEX_PATH` of a built site."""
    return TypeAdapter(SiteIndex).validate_json(content)


def create_renderer(
    forecast: schema.RunFile,
    history: schema.HistoryFile,
    settings: SiteSettings,
    index: SiteIndex,
    today: dt.date,
) -> Renderer:
    context = build_shared_context(forecast, history, settings, index, today)
    return Renderer(settings.templates, context | {"logo": find_logo(settings.logo, settings.templates)})


def render_page(renderer: Renderer, page: Page) -> str:
    context = {"page": page, "path": page.path, "root": page.root, **page.context}
    return renderer.render_template(page.template, **context)


def _render_cards(
    site_card: ShareCard, pages: Sequence[Page], forecast: schema.RunFile, settings: SiteSettings
) -> dict[str, bytes]:
    theme = build_themes(settings.dem_colour, settings.rep_colour, settings.accent_colour)["light"]

    def render_png(card: ShareCard, is_presidential: bool) -> bytes:
        labels = build_labels(forecast, include_presidential=is_presidential)
        footer = [f"As of {format_date(forecast.as_of)}", *(label.name for label in labels)]
        return render_card(card, settings.title, footer, theme)

    cards = {page.card_name: render_png(page.card, not page.is_other_office) for page in pages if page.card}
    return cards | {"preview.png": render_png(site_card, True)}


def _build_downloads_page(files: Sequence[DataFile], data: Mapping[str, bytes]) -> Page:
    listing = [(file.name, file.description, len(data[file.name])) for file in files if file.description]
    context = {"listing": listing, "columns": list(csv.DictReader(data["columns.csv"].decode().splitlines()))}
    return replace(DOWNLOADS_PAGE, context=context)


def _add_front_sections(renderer: Renderer, pages: Sequence[Page]) -> list[Page]:
    """Return `pages`, with each `front_template` rendered into the front page's `front_sections`."""
    sections = [
        Markup(render_page(renderer, replace(page, path=FRONT_PAGE_PATH, template=page.front_template)))
        for page in pages
        if page.front_template
    ]
    styles = [
        style
        for page in pages
        if page.front_template or page.path == FRONT_PAGE_PATH
        for style in page.styles
    ]
    return [
        replace(
            page, context={**page.context, "front_sections": sections}, styles=tuple(dict.fromkeys(styles))
        )
        if page.path == FRONT_PAGE_PATH
        else page
        for page in pages
    ]


def _add_static_files(files: dict[str, bytes], static_files: dict[str, bytes]) -> dict[str, bytes]:
    """A static file may replace a bundled asset, but no page or data file."""
    for path in static_files:
        if path in files and not path.startswith("assets/"):
            raise InputError(
                f"site.templates: the static file {path} would replace a generated file. Rename it."
            )
    return files | static_files


def _warn_of_unknown_note_races(settings: SiteSettings, index: SiteIndex) -> None:
    for note in settings.notes:
        if note.race and note.race not in index.race_paths:
            logger.warning(
                "site.notes: the note of %s names the race %s, which has no page in this run. "
                "It goes on the front page.",
                note.date,
                note.race,
            )
