"""`forecast history`"""

import datetime as dt
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from forecast.cli import options
from forecast.errors import InputError
lazy from forecast.config.settings import Settings, load_settings
lazy from forecast.election_night.publishing import publish_report
lazy from forecast.elections.calendar import get_election_day
lazy from forecast.polls.loading import load_polls
lazy from forecast.reports.run_summary import format_run_headline, format_view_hint
lazy from forecast.storage.git import push_records
lazy from forecast.storage.history import History, list_stored_cycles, lock_history
lazy from forecast.storage.listing import format_history_csv
lazy from forecast.storage.reproduction import reproduce_record
lazy from forecast.storage.restore import load_report
lazy from forecast.threads import limit_blas_threads
lazy from forecast.website.output_directory import lock_output_directory

MAX_CORRECTION_LENGTH = 2000

app = typer.Typer(
    no_args_is_help=True, help="List, reproduce, correct and push records, or rebuild the site."
)

Day = Annotated[
    dt.date, typer.Argument(parser=options.parse_date_option, metavar="DATE", help="The record's YYYY-MM-DD.")
]
Cycle = Annotated[
    int | None,
    typer.Option(metavar="YEAR", help="The election. Default: the settings', else the latest stored."),
]
Revision = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The day's first run is 1. Default: its last.")
]


@app.command("list")
def list_records(
    config: options.Config = None,
    history: options.History = None,
    cycle: Cycle = None,
    revisions: Annotated[bool, typer.Option("--revisions", help="List every run of each day.")] = False,
) -> None:
    """Print each day's headline, as CSV."""
    typer.echo(format_history_csv(_open_history(config, history, cycle=cycle)[1], revisions), nl=False)


@app.command("reproduce")
def reproduce_day(
    day: Day,
    config: options.Config = None,
    history: options.History = None,
    revision: Revision = None,
    offline: options.Offline = None,
) -> None:
    """Fit a stored day again, or name the version that it needs."""
    settings, records = _open_history(config, history, day, offline=offline)
    load_poll_data = partial(load_polls, settings.cycle, settings.polls, settings.offline, ())
    with limit_blas_threads():
        typer.echo(
            reproduce_record(records, records.load_record(day, revision), load_poll_data, settings.offline)
        )


@app.command("rebuild")
def rebuild_site(
    config: options.Config = None,
    history: options.History = None,
    cycle: Cycle = None,
    as_of: Annotated[
        dt.date | None,
        typer.Option(
            parser=options.parse_date_option, metavar="YYYY-MM-DD", help="The record. Default: the latest."
        ),
    ] = None,
    revision: Revision = None,
    results: options.Results = None,
    out: options.Out = None,
) -> None:
    """Write the site from the records, with no fetching."""
    settings, records = _open_history(config, history, as_of, cycle=cycle, results=results, out=out)
    with lock_output_directory(settings.out), limit_blas_threads():
        last = None if as_of else records.load_last_published()
        day = as_of or (last.date if last else max(records.revisions))
        report = load_report(records, records.load_record(day, revision)).with_replay_started()
        publish_report(report, settings, settings.out)
    typer.echo(format_run_headline(report))
    typer.echo(format_view_hint(settings.out))


@app.command("correct")
def add_correction(
    day: Day,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What was wrong, for readers.")],
    config: options.Config = None,
    history: options.History = None,
) -> None:
    """Attach a dated correction note to a record."""
    if not 0 < len(text := " ".join(text.split())) <= MAX_CORRECTION_LENGTH:
        raise InputError(f"A correction needs some text, of at most {MAX_CORRECTION_LENGTH:,} characters.")
    _, records = _open_history(config, history, day)
    with lock_history(records.root, records.cycle):
        typer.echo(f"Wrote {records.store_correction(day, text)}. The next run or rebuild shows it.")


@app.command("push")
def push_history(config: options.Config = None, history: options.History = None) -> None:
    """Commit the new records and push them, even if someone pushed meanwhile."""
    _, records = _open_history(config, history)
    push_records(records.root, f"Record the forecast of {max(records.revisions)}")
    typer.echo("The records are pushed.")


@app.command("stale")
def list_stale_series(config: options.Config = None, history: options.History = None) -> None:
    """Print a line for each indicator or poll source that was out of date in the last record."""
    record = _open_history(config, history)[1].load_latest()
    for description in record.stale_series if record else ():
        typer.echo(description)


def _open_history(
    config: Path | None, root: Path | None, day: dt.date | None = None, **flags: object
) -> tuple[Settings, History]:
    """Return the settings and the history of a cycle that has records: that of `day`, if it is given."""
    settings = load_settings(config, history=root, **flags)
    if settings.history is None:
        raise InputError("Name the directory of records with --history, or with `history` in the settings.")
    cycles, is_cycle_set = list_stored_cycles(settings.history), "cycle" in settings.model_fields_set
    if day:
        having_day = [cycle for cycle in cycles if day in History(settings.history, cycle).revisions]
        preferred = [cycle for cycle in having_day if cycle == settings.cycle]
        cycles = preferred or having_day or [c for c in cycles if day <= get_election_day(c)][:1] or cycles
    elif is_cycle_set:
        cycles = [cycle for cycle in cycles if cycle == settings.cycle]
    if not cycles:
        subject = f"records of {settings.cycle}" if is_cycle_set else "records"
        raise InputError(
            f"There are no {subject} in {settings.history}. `forecast run --history` makes them."
        )
    return settings.model_copy(update={"cycle": cycles[-1]}), History(settings.history, cycles[-1])
