"""`forecast explain`"""

import datetime as dt
from typing import Annotated

import typer

from forecast.cli import options
lazy from forecast.api import run
lazy from forecast.result.display import format_change


def explain_change(
    race: Annotated[
        str | None,
        typer.Argument(
            metavar="[RACE]", help="Such as PA, GA-S3, GA-G, senate or governor. Default: the headline."
        ),
    ] = None,
    since: Annotated[
        dt.date | None,
        typer.Option(
            parser=options.parse_date_option,
            metavar="YYYY-MM-DD",
            help="Default: a week before the as-of date.",
        ),
    ] = None,
    config: options.Config = None,
    cycle: options.Cycle = None,
    as_of: options.AsOf = None,
    polls: options.Polls = None,
    office: options.Offices = None,
    preset: options.Preset = None,
    unskew: options.Unskew = None,
    offline: options.Offline = None,
) -> None:
    """Say why the forecast of a race has moved. Nothing is written."""
    result = run(
        config=config,
        cycle=cycle,
        as_of=as_of,
        polls=polls or None,
        office=office or None,
        engine="kalman",
        preset=preset,
        unskew=unskew,
        offline=offline,
    )
    typer.echo(format_change(result.explain_change(since, race), result.as_of))
