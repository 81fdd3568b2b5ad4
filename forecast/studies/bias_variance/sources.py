"""The study's polls: the paper's, or a user's polls joined to their results."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from forecast.config.polls import Layout, Source
from forecast.errors import InputError
from forecast.io.archives import fetch_archive
from forecast.polls.columns import build_frame
from forecast.polls.parsing.layouts import load_bundled_layouts, read_mapped_table
from forecast.polls.parsing.questions import build_question_table, parse_question_table
from forecast.polls.parsing.text import ParseError, map_unique_values
from forecast.polls.pollsters import build_pollster_aliases
from forecast.polls.sources import read_file
from forecast.polls.validation import MAX_SHARE_TOTAL, MIN_SHARE_TOTAL, SAMPLE_SIZE_RANGE
from forecast.studies.bias_variance.results import load_presidential_results, parse_office, read_results_file

DEFAULT_WINDOW_DAYS = 21
MAX_ELECTIONS = 5_000
MAX_OFFICES = 20
UNNAMED_OFFICE = "All"
POLL_COLUMNS = ["office", "state", "pollster", "start_date", "end_date", "dem", "rep", "sample_size"]


def load_paper_polls(offline: bool = False, days: int = DEFAULT_WINDOW_DAYS) -> pd.DataFrame:
    """Load the paper's 4,221 polls of the last 21 days, or for a longer window its set of fewer elections.

    As in the paper, a state's two contests for one office in one year count as one.
    """
    name = "main" if days <= DEFAULT_WINDOW_DAYS else "auxiliary"
    rows = pd.read_csv(fetch_archive(f"papers/polls_{name}_dataset.tsv", offline), sep="\t")
    rows = rows.rename(
        columns={"democratic": "dem", "republican": "rep", "numberOfRespondents": "sample_size"}
    )
    rows = rows.assign(
        office=map_unique_values(rows["election"], parse_office),
        contest="",
        days_out=(pd.to_datetime(rows["electionDate"]) - pd.to_datetime(rows["endDate"])).dt.days,
        result=rows["finalTwoPartyVSRepublican"] / 100,
    )
    return prepare_model_rows(rows[rows["days_out"].between(1, days)])


def prepare_model_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Convert `dem`, `rep` and `sample_size` to the model's `share` and `respondents`."""
    two_party_percent = rows["dem"] + rows["rep"]
    return rows[["office", "state", "year", "contest", "result"]].assign(
        days_out=rows["days_out"].astype(int),
        share=rows["rep"] / two_party_percent,
        respondents=(rows["sample_size"] * two_party_percent / 100).round(),
    )


def build_study_ledger(
    polls: Path, results: Path | None, days: int = DEFAULT_WINDOW_DAYS, layouts: Sequence[Layout] = ()
) -> pd.DataFrame:
    """Return every row of a poll file with its election, and the `reason` that it is dropped, or "".

    A poll belongs to the next election for its state and office. Without `results`, those are presidential.
    """
    elections = read_results_file(results) if results else load_presidential_results()
    rows = _read_polls(polls, layouts)
    # Where the files name one office between them, or none, a blank can mean only that one.
    offices = {*rows["office"], *elections["office"]} - {""}
    default_office = offices.pop() if len(offices) == 1 else UNNAMED_OFFICE
    rows, elections = (
        table.assign(office=table["office"].replace("", default_office)) for table in (rows, elections)
    )
    rows = _join_next_election(rows, elections)
    rules = {
        "it repeats another row": rows.duplicated(POLL_COLUMNS),
        "no later result for this state and office": rows["result"].isna(),
        f"ended over {days} days before the next election with a result": rows["days_out"]
        .fillna(0)
        .astype(int)
        > days,
    }
    is_invalid = rows["reason"] != ""
    rows["reason"] = rows["reason"].where(is_invalid, np.select(list(rules.values()), list(rules), ""))
    _validate_ledger(rows, is_invalid, polls)
    return rows


def _read_polls(path: Path, layouts: Sequence[Layout]) -> pd.DataFrame:
    plain = next(layout for layout in load_bundled_layouts() if layout.name == "plain")
    try:
        mapped = read_mapped_table(read_file(path), (*layouts, plain))
        text = build_question_table(mapped)
        parsed = parse_question_table(text, mapped, Source(location=str(path)), build_pollster_aliases({}))
    except ParseError as error:
        raise InputError(f"Cannot use {path}: {error}") from None
    offices = text["office"].map_values(parse_office)
    rows = build_frame(
        parsed | {"state": parsed["unit"], "pollster": parsed["pollster_group"], "office": offices}
    )
    shares = rows[["dem", "rep"]]
    rules = {
        "unreadable row": text["defect"] != "",
        "left out by its layout": (text["layout_exclusion"] != "") | ~text["two_sided"],
        "missing or unknown state": rows["state"] == "",
        "missing or unreadable end date": rows["end_date"].isna(),
        "start date after end date": rows["start_date"] > rows["end_date"],
        "missing or impossible share": ~(shares >= 1).all(axis=1)
        | ~shares.sum(axis=1).between(MIN_SHARE_TOTAL, MAX_SHARE_TOTAL),
        "missing or impossible sample size": ~rows["sample_size"].between(*SAMPLE_SIZE_RANGE),
        "a subgroup or unknown population": rows["population"].isna(),
        "not a direct question": rows["truth_probability"] != 1,
    }
    reason = np.select(list(rules.values()), list(rules), "")
    return rows[["line", *POLL_COLUMNS]].assign(reason=pd.Series(reason, rows.index, dtype="str"))


def _join_next_election(rows: pd.DataFrame, elections: pd.DataFrame) -> pd.DataFrame:
    # In a canonical order, so that the draws do not depend on the file's.
    ordered = rows.sort_values(["end_date", *POLL_COLUMNS, "line"])
    dated = ordered["end_date"].notna()
    matched = pd.merge_asof(
        ordered[dated],
        elections.sort_values("election_date"),
        left_on="end_date",
        right_on="election_date",
        by=["office", "state"],
        direction="forward",
    )
    day = matched["election_date"]
    matched = matched.assign(
        year=day.dt.year.astype("Int64"),
        contest=day.dt.strftime("%Y-%m-%d"),
        days_out=(day - matched["end_date"]).dt.days.astype("Int64"),
    )
    return pd.concat([matched, ordered[~dated]], ignore_index=True)


def _validate_ledger(rows: pd.DataFrame, is_invalid: pd.Series, path: Path) -> None:
    """Raise `InputError` if no row is usable, most are invalid, or the study exceeds its size limits."""
    used = rows[rows["reason"] == ""]
    if rows.empty:
        raise InputError(f"Cannot use {path}: it has no polls. Add a row for each under the header.")
    if used.empty or is_invalid.mean() > 0.5:
        dropped = rows[is_invalid] if is_invalid.mean() > 0.5 else rows
        reason = dropped["reason"].mode()[0]
        lines = dropped.loc[dropped["reason"] == reason, "line"]
        raise InputError(
            f"Cannot use {path}: {len(dropped):,} of its {len(rows):,} rows cannot count, such as row "
            f"{lines.min()}: {reason}. Correct them, or check --results, --days and both files' `office` columns."
        )
    elections = len(used.drop_duplicates(["office", "state", "contest"]))
    offices = used["office"].nunique()
    if elections > MAX_ELECTIONS or offices > MAX_OFFICES:
        raise InputError(
            f"Cannot use {path}: it covers {elections:,} elections for {offices} offices, and the limits are "
            f"{MAX_ELECTIONS:,} and {MAX_OFFICES}. Study a part at a time."
        )
