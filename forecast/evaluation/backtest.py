"""Backtests: past elections forecast again under named variants of the settings, and scored."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from forecast.background import map_in_background
from forecast.calibration.archive import FIRST_ARCHIVED_CYCLE
from forecast.elections.calendar import get_cycle_start, get_election_day, is_midterm
from forecast.elections.results import load_results
from forecast.errors import InputError
from forecast.evaluation import names
from forecast.evaluation.presidency import forecast_presidency, score_states, summarize_national_odds
from forecast.evaluation.scoring import FORECAST_KEY, SCORE_NAMES, average_race_scores
from forecast.evaluation.tables import Backtest
from forecast.evaluation.variants import Variant
from forecast.log import logger
from forecast.resources import get_resource_directory
from forecast.simulation.draws import Draws
from forecast.threads import limit_blas_threads
lazy from forecast.evaluation.races import RACE_CYCLES, backtest_races, load_published_race_scores

FIRST_DEFAULT_CYCLE = 2008
RACE_OFFICES = ("senate", "governor")
BASELINE_OPTIONS: Mapping[str, Mapping[str, Any]] = frozendict(
    {
        names.FLAT_PRIOR_NAME: {"prior": {"national_sd": 0.25}},
        names.FAIR_PRIOR_NAME: {"prior": {"model": "fair"}},
        names.LINZER_NAME: {"preset": "linzer", "unskew": "none", "prior": {"model": None, "units": {}}},
    }
)
"""The presidential baselines that are variants of the settings."""


def run_backtest(
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    cycles: int | Iterable[int] = (),
    days_out: int | Iterable[int] = 0,
    offices: str | Iterable[str] = (),
    config: str | os.PathLike[str] | None = None,
    baselines: bool = True,
    **settings: Any,
) -> Backtest:
    """Forecast past elections from what was public at the time, and score the forecasts.

    The forecaster `Two Seventy` has the defaults, or the file `config`, overridden by `settings`. These are
    the keywords of `forecast.run`, such as `preset`, `polls` and `prior`. `variants` maps each further
    forecaster's name to its own such keywords, which override those.

    `cycles` defaults to every election from 2008 that has one of `offices`, and `offices` to the presidency,
    or both other offices in a midterm. `baselines` adds the baselines.
    Raises a `ForecastError` for bad input or a source that cannot be read.
    """
    base = Variant.from_config(None if config is None else Path(config).expanduser()).with_options(settings)
    horizons = sorted(set(_convert_to_list(days_out) or [0]))
    schedule = _schedule_offices(_convert_to_list(cycles), _convert_to_list(offices))
    _validate_horizons(horizons, schedule)
    published = _load_published_scores(schedule, horizons)
    _validate_variants(variants or {}, published["forecaster"])
    selected = {names.MODEL_NAME: base} | {name: base.with_options(v) for name, v in (variants or {}).items()}
    added = {name: base.with_options(options) for name, options in BASELINE_OPTIONS.items() if baselines}

    def backtest_cycle(cycle: int) -> tuple[list[pd.DataFrame], list[dict[str, Any]]]:
        logger.info("Replaying %d", cycle)
        race_tables, national_rows = [], []
        if "president" in schedule[cycle]:
            forecasts = forecast_presidency(selected | added, cycle, horizons, baselines)
            # Simulating and scoring release the GIL, so they overlap with the next fits.
            with ThreadPoolExecutor(1) as executor:
                for table, row in executor.map(_score_presidency, forecasts, buffersize=8):
                    race_tables.append(table)
                    national_rows.append(row)
        if race_offices := [office for office in schedule[cycle] if office in RACE_OFFICES]:
            race_tables += [
                _backtest_variant_races(name, variant, cycle, race_offices, horizons, baselines)
                for name, variant in selected.items()
            ]
        return race_tables, national_rows

    with limit_blas_threads():
        results = map_in_background(backtest_cycle, list(schedule))
    races = pd.concat([table for tables, _ in results for table in tables], ignore_index=True)
    races = races[[*FORECAST_KEY, *races.columns.drop(FORECAST_KEY)]]
    scores = pd.concat([_average_by_forecast(races), published], ignore_index=True)
    return Backtest(scores, races, pd.DataFrame([row for _, rows in results for row in rows]))


def _score_presidency(
    forecast: tuple[dict[str, Any], Callable[[], Draws]],
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the states' scores and the national odds of one forecast's labels and simulation."""
    labels, simulate = forecast
    draws = simulate()
    table = score_states(draws, labels["cycle"]).assign(office="president", **labels)
    return table, labels | summarize_national_odds(draws, labels["cycle"])


def _convert_to_list(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [] if values is None else [values]


def _schedule_offices(cycles: Sequence[int], offices: Sequence[str]) -> dict[int, list[str]]:
    """Return the offices to score in each cycle."""
    all_offices: tuple[str, ...] = ("president", *RACE_OFFICES)
    if unknown := [office for office in offices if office not in (*all_offices, "all")]:
        raise InputError(f"'{unknown[0]}' is not an office. Give president, senate, governor or all.")
    if not offices or "all" in offices:
        is_midterm_included = "all" in offices or any(map(is_midterm, cycles))
        requested = all_offices if is_midterm_included else all_offices[:1]
    else:
        requested = tuple(office for office in all_offices if office in offices)
    presidential_cycles = range(FIRST_ARCHIVED_CYCLE, load_results()["year"].max() + 1, 4)
    available: dict[int, list[str]] = {}
    for office in requested:
        for cycle in presidential_cycles if office == "president" else RACE_CYCLES:
            if offices or office == "president" or is_midterm(cycle):
                available.setdefault(cycle, []).append(office)
    if missing := [cycle for cycle in cycles if cycle not in available]:
        raise InputError(
            f"A backtest needs a result, and has none for {missing[0]!r} ({', '.join(requested)}). "
            f"Choose from {', '.join(map(str, sorted(available)))}."
        )
    selected = cycles or [cycle for cycle in available if cycle >= FIRST_DEFAULT_CYCLE]
    return {int(cycle): available[cycle] for cycle in sorted(selected)}


def _validate_horizons(horizons: Sequence[int], cycles: Iterable[int]) -> None:
    for cycle in cycles:
        day_count = (get_election_day(cycle) - get_cycle_start(cycle)).days
        if any(days not in range(day_count + 1) for days in horizons):
            raise InputError(
                f"--days-out must be a whole number from 0 to {day_count}, the length of the {cycle} cycle."
            )


def _validate_variants(variants: Mapping[str, Any], published_names: Iterable[str]) -> None:
    reserved = {
        names.MODEL_NAME,
        names.POLL_AVERAGE_NAME,
        names.PRIOR_ALONE_NAME,
        *BASELINE_OPTIONS,
        *published_names,
    }
    if not isinstance(variants, Mapping) or not all(isinstance(v, Mapping) for v in variants.values()):
        raise InputError(
            'variants must map each name to its settings, as in {"carried": {"unskew": "carryover"}}.'
        )
    if conflicts := sorted(variants.keys() & reserved):
        raise InputError(
            f"variants: '{conflicts[0]}' is the name of another forecaster. Choose another name."
        )


def _backtest_variant_races(
    name: str, variant: Variant, cycle: int, offices: Sequence[str], horizons: Sequence[int], baselines: bool
) -> pd.DataFrame:
    settings = variant.build_settings(cycle, offices)
    if settings.preset == "linzer":
        raise InputError(f"'{name}' has the linzer preset, which forecasts only the presidency.")
    with_baselines = baselines and name == names.MODEL_NAME
    return backtest_races(settings, variant.frames, horizons, name, with_baselines).assign(cycle=cycle)


def _average_by_forecast(races: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        dict(zip(FORECAST_KEY, key, strict=True))
        | {"published": False, "optimistic": bool(rows["optimistic"].any())}
        | average_race_scores(rows)
        for key, rows in races.groupby(FORECAST_KEY, sort=False)
    )


def _load_published_scores(schedule: Mapping[int, Sequence[str]], horizons: Sequence[int]) -> pd.DataFrame:
    """Return the scores of others' forecasts of the scheduled offices and cycles, at `horizons`."""
    tables = [pd.read_csv(get_resource_directory("data") / "published_scores.csv").assign(office="president")]
    scheduled = {(cycle, office) for cycle, offices in schedule.items() for office in offices}
    if any(office in RACE_OFFICES for _, office in scheduled):
        tables.append(load_published_race_scores())
    table = pd.concat(tables).reindex(columns=[*FORECAST_KEY, *SCORE_NAMES, "verified"])
    is_scheduled = pd.MultiIndex.from_frame(table[["cycle", "office"]]).isin(scheduled)
    return table[is_scheduled & table["days_out"].isin(horizons)].assign(published=True, optimistic=False)
