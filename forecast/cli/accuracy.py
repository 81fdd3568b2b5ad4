"""`forecast backtest` and `forecast calibrate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from forecast.cli import options
lazy from forecast.calibration.parameters import calibrate_parameters
lazy from forecast.calibration.races import calibrate_race_parameters
lazy from forecast.evaluation.backtest import run_backtest
lazy from forecast.evaluation.names import MODEL_NAME
lazy from forecast.model.parameters import Parameters
lazy from forecast.priors.race_parameters import RaceParameters
lazy from forecast.reports.accuracy import (
    build_track_record,
    check_replaceable,
    format_backtest,
    format_json,
    write_json,
)
lazy from forecast.reports.schema import TrackRecord
lazy from forecast.threads import limit_blas_threads


class UnskewMethod(StrEnum):
    none = "none"
    carryover = "carryover"
    wdc = "wdc"
    ddc = "ddc"


def run_backtest_command(
    cycle: Annotated[
        list[int] | None, typer.Option(metavar="YEAR", help="Repeatable. Default: every election from 2008.")
    ] = None,
    days_out: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Days before the election. Repeatable. Default: 0.")
    ] = None,
    offices: options.Offices = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score these settings. Default: the model's defaults.")
    ] = None,
    preset: options.Preset = None,
    unskew: Annotated[
        list[UnskewMethod] | None, typer.Option(help="Score this option too. Repeatable.")
    ] = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write every score to this file.")
    ] = None,
    offline: options.Offline = None,
) -> None:
    """Forecast past elections from what was known at the time, and score the forecasts."""
    if json:
        check_replaceable(json, TrackRecord)
    backtest = run_backtest(
        {f"{MODEL_NAME}, {method}": {"unskew": method.value} for method in unskew or () if method != "none"},
        cycles=cycle or (),
        days_out=days_out or 0,
        offices=offices or (),
        config=config,
        preset=preset,
        offline=offline,
    )
    typer.echo(format_backtest(backtest))
    if json:
        write_json(build_track_record(backtest), json)


def run_calibrate_command(
    before: Annotated[
        list[int], typer.Option(metavar="YEAR", help="Use only the elections before this one. Repeatable.")
    ],
    office: Annotated[
        Literal["president", "senate", "governor"],
        typer.Option(help="Whose parameters. The Senate and the governors share one file."),
    ] = "president",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Write YEAR.json here, not to standard output."),
    ] = None,
    offline: options.Offline = None,
) -> None:
    """Fit the model's parameters to earlier elections, and print them as JSON."""
    is_presidency = office == "president"
    paths = {year: out / f"{year}.json" for year in before} if out else {}
    for path in paths.values():
        check_replaceable(path, Parameters if is_presidency else RaceParameters)
    calibrate = calibrate_parameters if is_presidency else calibrate_race_parameters
    with limit_blas_threads():
        parameters_by_year = calibrate(before, bool(offline))
    for year, parameters in parameters_by_year.items():
        if paths:
            write_json(parameters, paths[year])
        else:
            typer.echo(format_json(parameters), nl=False)
