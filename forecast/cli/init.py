"""`forecast init`"""

from pathlib import Path
from typing import Annotated

import typer

from forecast.log import logger
lazy from forecast.cli.starter import (
    build_starter_files,
    list_required_edits,
    parse_source_option,
    pin_install_location,
    write_starter_files,
)
lazy from forecast.storage.provenance import get_install_origin

NEXT_STEPS = """\
To try it here, without Stan or a record: forecast run --engine kalman --no-history
To go live:
  1. Commit these files and push them to the default branch of a GitHub repository.
  2. In its Settings, under Pages, set the source to GitHub Actions.
  3. Under Actions, choose "Nightly forecast" and "Run workflow". It then runs by itself every night."""


def initialize_repository(
    directory: Annotated[Path, typer.Argument(metavar="[DIR]", help="The repository's directory.")] = Path(),
    source: Annotated[
        str | None,
        typer.Option(
            metavar="URL@COMMIT", help="The repository to install from. Default: where this copy came from."
        ),
    ] = None,
) -> None:
    """Set up a nightly 2028 forecast on GitHub Pages. No file is overwritten."""
    location, warning = (
        (parse_source_option(source), "") if source else pin_install_location(get_install_origin())
    )
    directory, files = directory.expanduser(), build_starter_files(location)
    written = write_starter_files(directory, files)
    for name in files:
        typer.echo(f"{'Wrote' if name in written else 'Kept'} {directory / name}")
    for edit in list_required_edits(directory, files):
        logger.warning("%s", edit)
    typer.echo(NEXT_STEPS)
    if warning:
        logger.warning("%s", warning)
