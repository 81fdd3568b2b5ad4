"""The JSON files and the text that `forecast calibrate` and `forecast backtest` write."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from forecast.errors import InputError
from forecast.evaluation.names import MODEL_NAME
from forecast.evaluation.tables import Backtest
from forecast.io.atomic import write_atomically
from forecast.reports import schema
from forecast.reports.serialization import convert_to_records, round_floats

SCORE_DECIMALS = frozendict(brier=4, brier_ev=4, log_loss=3, rmse=2, crps=2, coverage_80=2, coverage_95=2)
OPTIMISTIC_NOTE = "* Optimistic: polls with no publication date counted from the day after their fieldwork."
UNVERIFIED_NOTE = "? Unverified: dated before the election, but not known to have been public on that day."


def build_track_record(backtest: Backtest) -> schema.TrackRecord:
    tables = {
        "scores": convert_to_records(backtest.scores, schema.Score),
        "calibration": convert_to_records(backtest.calibration, schema.CalibrationBin),
        "differences": convert_to_records(backtest.differences, schema.ScoreDifference),
    }
    if len(backtest.national):
        tables["national_odds"] = convert_to_records(_select_model_odds(backtest), schema.NationalOdds)
        tables["national_prior"] = convert_to_records(backtest.national_prior, schema.NationalPriorHindcast)
    return schema.TrackRecord.model_validate(round_floats(tables))


def _select_model_odds(backtest: Backtest) -> pd.DataFrame:
    return backtest.national[backtest.national["forecaster"] == MODEL_NAME]


def format_json(document: BaseModel) -> str:
    return json.dumps(round_floats(document.model_dump(mode="json")), indent=1, ensure_ascii=False) + "\n"


def check_replaceable(path: Path, document_type: type[BaseModel]) -> None:
    """Raise `InputError` if `path` is a non-empty file without the first two keys of `document_type`."""
    if not path.exists() or not path.stat().st_size:
        return
    try:
        is_same_type = set(json.loads(path.read_bytes())) >= set(list(document_type.model_fields)[:2])
    except ValueError, TypeError:
        is_same_type = False
    if not is_same_type:
        raise InputError(f"{path} exists and holds something else. Move it, or name another file.")


def write_json(document: BaseModel, path: Path) -> None:
    write_atomically(path, format_json(document).encode())


def format_backtest(backtest: Backtest) -> str:
    """Return the tables for each office and horizon, then the national odds and the national prior's errors."""
    scores, differences = backtest.scores, backtest.differences
    sections: list[str] = []
    for (office, days_out), rows in scores.groupby(["office", "days_out"], sort=False):
        title = ("" if office == "president" else f"{office}, ") + _format_horizon(days_out)
        sections += _format_score_tables(rows, title)
        compared = differences[(differences["office"] == office) & (differences["days_out"] == days_out)]
        if len(compared := compared.dropna(subset="margin_95")):
            sections.append(f"Differences with 95% margins, {title}\n{_format_differences(compared)}")
    if len(backtest.national):
        odds = _select_model_odds(backtest).drop(columns=["forecaster", "optimistic"])
        sections.append(f"National odds\n{odds.round(3).to_string(index=False)}")
        hindcasts = backtest.national_prior.set_index(["days_out", "cycle"])
        errors = 100 * hindcasts.drop(columns="result").sub(hindcasts["result"], axis=0)
        rmse = ((errors**2).groupby("days_out").mean() ** 0.5).round(2).reset_index()
        sections.append(
            f"RMSE of the default national prior since 1976, in points\n{rmse.to_string(index=False)}"
        )
    notes = {OPTIMISTIC_NOTE: scores["optimistic"], UNVERIFIED_NOTE: scores["verified"].eq(False)}
    return "\n\n".join([*sections, *(note for note, applies in notes.items() if applies.any())])


def _format_horizon(days_out: object) -> str:
    return f"{days_out} days out" if days_out else "election eve"


def _format_score_tables(scores: pd.DataFrame, title: str) -> Iterator[str]:
    """Yield a table per cycle, then the means of the forecasters that have every cycle."""
    marks = scores["optimistic"].map({True: " *", False: ""}) + scores["verified"].eq(False).map(
        {True: " ?", False: ""}
    )
    for cycle, rows in scores.set_index(scores["forecaster"] + marks).groupby("cycle"):
        yield f"{cycle}, {title}\n{_format_scores(rows)}"
    if (cycle_count := scores["cycle"].nunique()) > 1:
        by_forecaster = scores.groupby("forecaster", sort=False)[list(SCORE_DECIMALS)]
        means = by_forecaster.mean().where(by_forecaster.count() == cycle_count).dropna(how="all")
        yield f"Mean of {cycle_count} elections, {title}\n{_format_scores(means)}"


def _format_scores(scores: pd.DataFrame) -> str:
    rounded = scores[list(SCORE_DECIMALS)].astype(float).round(dict(SCORE_DECIMALS))
    return rounded.rename_axis(index=None).to_string(na_rep="")


def _format_differences(differences: pd.DataFrame) -> str:
    cells: dict[str, dict[str, str]] = {}
    for row in differences.to_dict("records"):
        decimals = SCORE_DECIMALS[row["score"]]
        text = f"{row['difference']:+.{decimals}f} +/- {row['margin_95']:.{decimals}f} (n={row['election_count']})"
        cells.setdefault(f"{row['forecaster']} minus {row['reference']}", {})[row["score"]] = text
    return pd.DataFrame.from_dict(cells, orient="index").to_string(na_rep="")
