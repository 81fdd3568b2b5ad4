"""`forecast averages`: the polling averages, without a forecast."""

from typing import Annotated

import typer

from forecast.cli import options
from forecast.log import logger
lazy from forecast.averages.loading import load_averages
lazy from forecast.averages.selection import summarize_ledger
lazy from forecast.config.settings import load_settings
lazy from forecast.elections.calendar import get_today
lazy from forecast.io.csv_export import format_csv

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FILE_OR_URL]...",
        help="Approval, generic-ballot or primary polls, in place of the usual sources.",
    ),
]


def print_averages(
    sources: Sources = None,
    config: options.Config = None,
    cycle: options.Cycle = None,
    as_of: options.AsOf = None,
    offline: options.Offline = None,
    ledger: Annotated[
        bool, typer.Option("--ledger", help="List every poll as used or dropped instead.")
    ] = False,
) -> None:
    """Print the daily averages of approval, the generic ballot and the primaries, as CSV."""
    polls = {"sources": sources} if sources else None
    settings = load_settings(config, cycle=cycle, as_of=as_of, offline=offline, polls=polls)
    averages = load_averages(settings, has_given_sources=bool(sources), today=get_today())
    # Bytes keep the output in UTF-8 whatever the terminal's encoding.
    typer.echo(format_csv(averages.ledger if ledger else averages.build_table()).encode(), nl=False)
    logger.info("%s", summarize_ledger(averages.ledger))
