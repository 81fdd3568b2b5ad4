"""`forecast polls`: the ledger, without a forecast."""

from typing import Annotated

import typer

from forecast.cli import options
lazy from forecast.config.settings import load_settings
lazy from forecast.elections.ballot import build_ballot
lazy from forecast.elections.calendar import get_today, resolve_as_of
lazy from forecast.elections.nominees import resolve_nominees
lazy from forecast.io.csv_export import format_csv
lazy from forecast.polls.diagnostics import log_ledger
lazy from forecast.polls.loading import load_polls
lazy from forecast.polls.selection import select_polls

Sources = Annotated[
    list[str] | None, typer.Argument(metavar="[FILE_OR_URL]...", help="Polls, in place of the usual sources.")
]


def list_polls(
    sources: Sources = None,
    config: options.Config = None,
    cycle: options.Cycle = None,
    office: options.Offices = None,
    as_of: options.AsOf = None,
    preset: options.Preset = None,
    offline: options.Offline = None,
    private: Annotated[bool, typer.Option("--private", help="List the rows of private sources too.")] = False,
) -> None:
    """List every poll as used or dropped, with the reason and the weight, as CSV."""
    settings = load_settings(
        config,
        cycle=cycle,
        offices=office or None,
        as_of=as_of,
        preset=preset,
        offline=offline,
        polls={"sources": sources} if sources else None,
    )
    day = resolve_as_of(settings.cycle, settings.as_of, get_today())
    ballot = build_ballot(settings.cycle, settings.offices, day, settings.races)
    nominees = resolve_nominees(settings.cycle, settings.nominees) if settings.has_presidency else ()
    poll_data = load_polls(settings.cycle, settings.polls, settings.offline, offices=settings.offices)
    ledger = select_polls(poll_data, nominees, settings.preset, day, ballot.contests)
    # No publish check runs here, so a feed that lost polls must not replace its last good copy.
    if not poll_data.vanished:
        poll_data.save_snapshots()
    table = ledger.table if private else ledger.table[~ledger.table["private"]].drop(columns="private")
    # Bytes keep the output UTF-8, whatever the terminal's encoding.
    typer.echo(format_csv(table).encode(), nl=False)
    log_ledger(poll_data, ledger)
