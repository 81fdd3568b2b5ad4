"""Adds the live page, data/live.json and a banner on every page to a built site."""

import datetime as dt
import json
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from forecast.config.races import CONTEST_OFFICES
from forecast.config.settings import Settings
from forecast.config.site import SiteSettings
from forecast.election_night.final_forecast import FINAL_FORECAST_PATH, FinalForecast
from forecast.elections.calendar import get_election_day, get_today, resolve_as_of
from forecast.log import logger
from forecast.reports import schema
from forecast.reports.serialization import round_floats
from forecast.website.build import (
    SITE_INDEX_PATH,
    build_site_files,
    create_renderer,
    load_site_index,
    render_page,
    write_site,
)
from forecast.website.output_directory import lock_output_directory, read_managed_files, update_output
lazy from forecast.election_night.outcome import compute_outcome, list_callable_races
lazy from forecast.election_night.page import build_live_page, build_office_views
lazy from forecast.election_night.results_file import ResultsFile
lazy from forecast.election_night.schema import LiveFile
lazy from forecast.election_night.scores import score_days
lazy from forecast.reports.report import ForecastReport
lazy from forecast.storage.history import History
lazy from forecast.storage.record import Record

LIVE_JSON_PATH, LIVE_SCHEMA_PATH = "data/live.json", "data/live-schema.json"
_BANNER_SLOT = re.compile(rb"<!--status-->.*?<!--/status-->", re.DOTALL)
_MAIN_TAG = re.compile(rb"<main\b[^>]*>")


class _LazyHistoryFile:
    """Parses history.json on first use. It has megabytes, and only scores and publishers' templates read it."""

    def __init__(self, content: bytes) -> None:
        self._content = content

    def __getattr__(self, name: str) -> Any:
        return getattr(self._document, name)

    @cached_property
    def _document(self) -> schema.HistoryFile:
        return schema.HistoryFile.model_validate_json(self._content)


def publish_report(
    report: ForecastReport, settings: Settings, out: Path, before_swap: Callable[[], None] = lambda: None
) -> None:
    """Build the site of `report`, with the results that `settings` name, and replace the site in `out`."""
    results = ResultsFile.read_path(settings.results) if settings.results else None
    files = build_site_files(report, settings.site)
    files[FINAL_FORECAST_PATH] = FinalForecast.from_report(report).model_dump_json().encode()
    if results or (report.document.live and get_today() > report.document.election_day):
        files |= _build_status_files(files, results, settings.site)[0]
    write_site(files, out, before_swap)


def update_live_site(settings: Settings) -> list[str] | None:
    """Apply the results to the site in `settings.out`, and return a sentence on each office.

    Return None, and change nothing, unless that site has the final forecast.
    """
    assert settings.results
    results = ResultsFile.read_path(settings.results)
    with lock_output_directory(settings.out):
        files = read_managed_files(settings.out)
        try:
            forecast = FinalForecast.model_validate_json(files[FINAL_FORECAST_PATH])
        except KeyError, ValidationError:  # There is no intact site, or another version wrote it.
            return None
        is_live = _parse_document(files, forecast).live
        is_final = _is_final(forecast.cycle, forecast.as_of, is_live, settings.as_of, bool(results.rows))
        if not (is_final and _is_current(forecast, settings)):
            return None
        logger.info(
            "Updating the forecast of %s that is in %s; no polls are read", forecast.as_of, settings.out
        )
        status_files, sentences = _build_status_files(files, results, settings.site)
        update_output(settings.out, status_files)
        return sentences


def find_final_record(history: History, settings: Settings, today: dt.date) -> Record | None:
    """Return the record that results update, if the settings name any and no new forecast is due."""
    if (
        not settings.results
        or (settings.as_of or today) != today
        or not (record := history.load_last_published())
    ):
        return None
    has_calls = bool(ResultsFile.read_path(settings.results).rows)
    return record if _is_final(history.cycle, record.date, True, settings.as_of, has_calls) else None


def _is_final(cycle: int, date: dt.date, is_live: bool, as_of: dt.date | None, has_calls: bool) -> bool:
    """Return whether results update the forecast of `date`. Before the election, nightly runs continue."""
    today, election_day = get_today(), get_election_day(cycle)
    if date == resolve_as_of(cycle, as_of, today):
        return has_calls or today >= election_day
    return is_live and not as_of and (today > election_day or (today == election_day and has_calls))


def _is_current(forecast: FinalForecast, settings: Settings) -> bool:
    """Return whether `forecast` is the record that `settings` select or, without a history, is their fit."""
    if "cycle" in settings.model_fields_set and settings.cycle != forecast.cycle:
        return False
    if not settings.history:
        return forecast.matches_settings(settings)
    history = History(settings.history, forecast.cycle)
    if not history.revisions:
        return False
    record = history.load_record(settings.as_of) if settings.as_of else history.load_last_published()
    return (record or history.load_record(max(history.revisions))).posterior == forecast.posterior


def _parse_document(files: Mapping[str, bytes], forecast: FinalForecast) -> schema.RunFile:
    model = schema.ForecastFile if forecast.electors else schema.RunFile
    return model.model_validate_json(files["data/forecast.json"])


def _build_status_files(
    files: Mapping[str, bytes], results: ResultsFile | None, site: SiteSettings
) -> tuple[dict[str, bytes], list[str]]:
    """Return the files that are added to the site `files` or changed in it, and a sentence on each office."""
    forecast = FinalForecast.model_validate_json(files[FINAL_FORECAST_PATH])
    today = get_today()
    history = cast(schema.HistoryFile, _LazyHistoryFile(files["data/history.json"]))
    document = _parse_document(files, forecast)
    index = load_site_index(files[SITE_INDEX_PATH])
    renderer = create_renderer(document, history, site, index, today)
    live = _build_live_file(forecast, results, history, today) if results else None
    views = build_office_views(live, forecast) if live else []

    context = {"live": live, "views": views, "is_over": today > document.election_day}
    pages = {path: content for path, content in files.items() if path.endswith("index.html")}
    banners = {
        depth: renderer.render_template("live/banner.html", root="../" * depth, **context).strip().encode()
        for depth in {path.count("/") for path in pages}
    }
    changed = {path: _insert_banner(content, banners[path.count("/")]) for path, content in pages.items()}
    if live:
        page = build_live_page(live, views, index.race_paths)
        changed[page.path] = render_page(renderer, page).encode()
        changed[LIVE_JSON_PATH] = live.model_dump_json().encode()
        changed[LIVE_SCHEMA_PATH] = json.dumps(LiveFile.model_json_schema(), indent=1).encode()
    return changed, [f"{view.sentence}." for view in views]


def _build_live_file(
    forecast: FinalForecast, results: ResultsFile, history: schema.HistoryFile, today: dt.date
) -> LiveFile:
    calls = results.match_races(list_callable_races(forecast))
    outcome = round_floats(compute_outcome(forecast, calls))
    tallies = [
        outcome["national"],
        *(outcome[office] and outcome[office]["control"] for office in CONTEST_OFFICES),
    ]
    live = LiveFile(
        schema_version=schema.SCHEMA_VERSION,
        cycle=forecast.cycle,
        as_of=forecast.as_of,
        updated_at=dt.datetime.now(dt.UTC).replace(microsecond=0),
        rehearsal=today < get_election_day(forecast.cycle),
        complete=not any(tally and tally["remaining"] for tally in tallies),
        scores=[],
        **outcome,
    )
    return live.model_copy(update={"scores": list(score_days(history, forecast, calls, live))})


def _insert_banner(page: bytes, banner: bytes) -> bytes:
    """Fill the page's slot. A publisher's template without one gets it at the start of `main`."""
    block = b"<!--status-->%b<!--/status-->" % banner
    page, slot_count = _BANNER_SLOT.subn(lambda _: block, page, count=1)
    return page if slot_count else _MAIN_TAG.sub(lambda tag: tag[0] + block, page, count=1)
