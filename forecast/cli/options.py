"""Options that several commands share. Each is None unless given, so that the settings file can supply it."""

import datetime as dt
from pathlib import Path
from typing import Annotated, Literal

import typer


def parse_date_option(text: str) -> dt.date:
    """Parse YYYY-MM-DD, or raise `typer.BadParameter`."""
    try:
        return dt.datetime.strptime(text.strip(), "%Y-%m-%d").date()
    except ValueError:
        raise typer.BadParameter(f"'{text}' is not a date. Write it as YYYY-MM-DD.") from None


Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Settings. Default: forecast.toml, if there.")
]
Cycle = Annotated[int | None, typer.Option("--cycle", metavar="YEAR", help="The election. Default: 2016.")]
AsOf = Annotated[
    dt.date | None,
    typer.Option(
        "--as-of",
        parser=parse_date_option,
        metavar="YYYY-MM-DD",
        help="Use only what was public on this day. Default: today, or election day if that is past.",
    ),
]
Polls = Annotated[
    list[str] | None,
    typer.Option("--polls", metavar="FILE_OR_URL", help="Polls, in place of the usual sources. Repeatable."),
]
Offices = Annotated[
    list[str] | None,
    typer.Option(
        "--office",
        metavar="[president|senate|governor|all]",
        help="What to forecast. Repeatable. Default: president, or the other two in a midterm.",
    ),
]
Engine = Annotated[
    Literal["kalman", "stan"] | None, typer.Option("--engine", help="What fits the model. Default: kalman.")
]
Preset = Annotated[
    Literal["full", "linzer"] | None, typer.Option("--preset", help="The model. Default: full.")
]
Unskew = Annotated[
    Literal["none", "carryover", "wdc", "ddc"] | None,
    typer.Option("--unskew", help="How to correct polls for past misses. Default: none."),
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="N", help="The seed of all random numbers.")]
Offline = Annotated[
    bool | None, typer.Option("--offline/--online", help="Use bundled, cached and mirrored data only.")
]
History = Annotated[Path | None, typer.Option("--history", metavar="DIR", help="The directory of records.")]
Out = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="The site's directory. Default: _site.")
]
Results = Annotated[
    Path | None, typer.Option("--results", metavar="FILE", help="Calls and final counts, for the live page.")
]
