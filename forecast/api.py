"""The Python interface, `forecast.run`."""

import datetime as dt
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from forecast.config.settings import Engine, Preset, Unskew, load_settings
from forecast.errors import InputError
from forecast.pipeline import run_pipeline
from forecast.polls.arguments import split_poll_argument
from forecast.result import Result
from forecast.storage.invocation import Invocation

type PathLike = str | os.PathLike[str]
type PollSource = pd.DataFrame | PathLike | Mapping[str, Any]


def run(
    *,
    config: PathLike | None = None,
    cycle: int | None = None,
    as_of: dt.date | str | None = None,
    polls: PollSource | Sequence[PollSource] | None = None,
    office: str | Sequence[str] | None = None,
    engine: Engine | None = None,
    preset: Preset | None = None,
    unskew: Unskew | None = None,
    seed: int | None = None,
    offline: bool | None = None,
    history: PathLike | None = None,
    out: PathLike | None = None,
    results: PathLike | None = None,
    accept: bool = False,
    record: bool = False,
    **other_settings: Any,
) -> Result:
    """Forecast an election. The options are the command's flags, and override `forecast.toml` as they do.

    `polls` replaces the default sources with a DataFrame in the plain layout, a path or a URL, or a list of
    those; a dict is the `[polls]` section. Any other setting is a keyword too, with a section as a dict:
    `prior={"national_share": 0.51}`.

    Nothing is written unless `out` or `history` is given here; those of the settings file do not apply.
    Raise a `ForecastError` for invalid input, a source that cannot be read, or a failed publish check.
    """
    offices = other_settings.pop("offices", None)
    if office is not None and offices is not None:
        raise InputError("Give `office` or `offices`, not both: they are the same option.")
    poll_section, frames = split_poll_argument(polls)
    config_path = None if config is None else Path(config).expanduser()
    flags = other_settings | {
        "cycle": cycle,
        "as_of": as_of.date() if isinstance(as_of, dt.datetime) else as_of,
        "polls": poll_section,
        "offices": offices if office is None else office,
        "engine": engine,
        "preset": preset,
        "unskew": unskew,
        "seed": seed,
        "offline": offline,
        "history": history,
        "out": out,
        "results": results,
    }
    settings = load_settings(config_path, **flags)
    if history is None:
        settings = settings.model_copy(update={"history": None})
    report = run_pipeline(
        settings,
        frames,
        out=None if out is None else settings.out,
        accept=accept,
        invocation=Invocation(config_path, flags, record),
    )
    return Result(report, settings, accept)
