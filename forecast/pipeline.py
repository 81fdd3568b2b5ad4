"""The nightly job: fetch, fit, check, store and publish."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from forecast.config.settings import Settings
from forecast.config.site import SiteSettings
from forecast.core import compute_forecast
from forecast.elections.calendar import get_today
from forecast.fetching import FetchedData, PollFrames, fetch_inputs
from forecast.log import logger
from forecast.reports.checks import apply_publish_checks, check_sampler, enforce_checks
from forecast.reports.report import ForecastReport
from forecast.reports.timeline import PastForecasts
from forecast.storage.invocation import Invocation
from forecast.threads import limit_blas_threads
lazy from forecast.election_night.publishing import find_final_record, publish_report
lazy from forecast.storage.capture import build_record
lazy from forecast.storage.history import History, lock_history
lazy from forecast.storage.policy import find_closed_record, find_trial_reason, validate_record_date
lazy from forecast.storage.restore import load_last_publication, load_past_forecasts, load_report
lazy from forecast.storage.revisions import create_feed_id, resolve_revision
lazy from forecast.website.output_directory import lock_output_directory

TRIAL_NOTE = "This is a trial run, and not part of the published record."


@limit_blas_threads()
def run_pipeline(
    settings: Settings,
    frames: PollFrames = (),
    *,
    out: Path | None = None,
    accept: bool = False,
    invocation: Invocation | None = None,
) -> ForecastReport:
    """Make a forecast. Store its record if the settings name a history, and write the site if `out` is given.

    Neither changes until the publish checks have passed and the whole site is built. A run that
    `invocation` shows to be a trial stores nothing.
    """
    with _lock_directories(out, settings.history, settings.cycle) as history:
        today = get_today()
        if history:
            stored = find_closed_record(history, settings, today) or find_final_record(
                history, settings, today
            )
            if stored:
                report = load_report(history, stored)
                if out:
                    publish_report(report.with_replay_started(), settings, out)
                return report
            validate_record_date(history, settings.as_of, today)

        fetched = fetch_inputs(settings, frames, history, today)
        is_trial = bool(history and _is_trial(history, fetched, invocation or Invocation()))
        report = _build_report(fetched, history, is_trial, settings.offline)
        if out:
            report = report.with_replay_started()
        if out or history:
            last = load_last_publication(history, fetched.inputs.as_of) if history else None
            report = apply_publish_checks(report, last, settings.gate, accept)
        else:
            report = enforce_checks(report, list(check_sampler(report.fit)), accept)

        report, store_record = _prepare_record(None if is_trial else history, report, fetched, settings.site)
        if out:
            publish_report(report, settings, out, before_swap=store_record)
        else:
            store_record()
        fetched.save_snapshots()
        return report


@contextmanager
def _lock_directories(out: Path | None, history_root: Path | None, cycle: int) -> Iterator[History | None]:
    """Lock the output directory and then the history, and yield the history of `cycle` if there is one."""
    with ExitStack() as stack:
        if out:
            stack.enter_context(lock_output_directory(out))
        yield stack.enter_context(lock_history(history_root, cycle)) if history_root else None


def _is_trial(history: History, fetched: FetchedData, invocation: Invocation) -> bool:
    source_names = [source.name for source in fetched.context.sources if source.rows is not None]
    if reason := find_trial_reason(history, fetched.inputs.settings, source_names, invocation):
        logger.warning(
            "This run is a trial and stores no record, because %s. To store it, add --record.", reason
        )
    return reason is not None


def _build_report(
    fetched: FetchedData, history: History | None, is_trial: bool, offline: bool
) -> ForecastReport:
    inputs, poll_history = fetched.inputs, fetched.context.poll_history
    logger.info("Fitting the model with the %s engine", inputs.settings.engine.capitalize())
    fit = compute_forecast(inputs, offline)
    past = (
        load_past_forecasts(history, inputs, poll_history) if history else PastForecasts(inputs, poll_history)
    )
    context = fetched.context
    if is_trial:
        context = replace(context, notes=[*context.notes, TRIAL_NOTE])
    return ForecastReport(fit, fetched.ledger.public, past, context, averages=fetched.averages.averages)


def _prepare_record(
    history: History | None, report: ForecastReport, fetched: FetchedData, site: SiteSettings
) -> tuple[ForecastReport, Callable[[], None]]:
    """Return the report with its time and revisions, and a function that stores its record in `history`."""
    if not history:
        return report, lambda: None
    feed_id = history.index.feed_id or create_feed_id(site, history.cycle)
    record, blobs = build_record(report, feed_id, fetched.roster, fetched.stale_series)
    record = resolve_revision(history, record, blobs.__getitem__)
    assert record.made_at
    report = report.with_run(record.made_at, record.load_day().revisions, feed_id)
    return report, partial(history.store_record, record, blobs)
