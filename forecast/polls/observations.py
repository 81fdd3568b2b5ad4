"""The assembly of selected questions into observations and the ledger's table."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecast.arrays import Floats
from forecast.polls.columns import EncodedColumn, Table, argsort_rows, build_frame, take_rows
from forecast.polls.ledger import (
    LEDGER_COLUMNS,
    MOE_TO_SIZE,
    OBSERVATION_COLUMNS,
    OBSERVATION_ORDER,
    build_statuses,
)
from forecast.polls.overlap import compute_overlap_weights

_QUESTION_COLUMNS = ("dem", "rep", "sample_size", "moe", "row")
"""With the candidates, the columns that differ between a poll's match-ups."""


@dataclass(frozen=True)
class Selection:
    """The selected questions, in the order of the observations. Each array has one entry per question."""

    question_rows: np.ndarray
    poll_rows: np.ndarray
    """The row of the preferred question of the same poll, which supplies the columns that a poll shares."""
    weights: np.ndarray
    """The weight of the whole poll."""

    def filter_questions(self, mask: np.ndarray) -> Selection:
        return Selection(self.question_rows[mask], self.poll_rows[mask], self.weights[mask])


def order_questions(rows: Table, names: Table, selected: np.ndarray, weigh_overlap: bool) -> Selection:
    """Sort and weight the rows at `selected`, which are grouped by `copy` with the preferred one first."""
    is_first = np.diff(rows["copy"][selected], prepend=-1) != 0
    poll_rows = selected[is_first]
    poll_order = argsort_rows([rows[name][poll_rows] for name in (*OBSERVATION_ORDER, "private")])
    poll_rows = poll_rows[poll_order]
    weights: Floats = np.ones(len(poll_rows))
    if weigh_overlap:
        columns = ["pollster_group", "race", "start_date", "end_date", "private"]
        weights = compute_overlap_weights(take_rows(rows, poll_rows, columns))
    poll_ranks = np.argsort(poll_order)[np.cumsum(is_first) - 1]
    order = argsort_rows([poll_ranks, *(column[selected] for column in names.values())])
    return Selection(selected[order], poll_rows[poll_ranks[order]], weights[poll_ranks[order]])


def build_observations(
    rows: Table,
    names: Table,
    selection: Selection,
    nomination_days: Mapping[str, dt.date | None],
    extra_columns: tuple[str, ...] = (),
) -> pd.DataFrame:
    """Build the observations. `nomination_days` has the day from which each `contest` had both nominees."""
    questions, polls = selection.question_rows, selection.poll_rows
    shared_names = rows.keys() & {"contest", *OBSERVATION_COLUMNS, *extra_columns}
    columns = (
        take_rows(rows, polls, shared_names)
        | take_rows(rows, questions, _QUESTION_COLUMNS)
        | take_rows(names, questions)
    )
    size, moe = columns["sample_size"], columns["moe"]
    columns |= {
        "sample_size": np.where(np.isnan(size), MOE_TO_SIZE / np.maximum(moe, 1) ** 2, size),
        "hypothetical": ~(
            columns["end_date"] >= columns["contest"].map_to_array(nomination_days.get, "datetime64[s]")
        ),
        "weight": selection.weights,
    }
    return build_frame({name: columns[name] for name in (*OBSERVATION_COLUMNS, *extra_columns)})


def build_ledger_table(rows: Table, reasons: EncodedColumn, selection: Selection) -> pd.DataFrame:
    """Build the ledger's table. Used rows split their poll's weight equally and take its key."""
    questions, polls = selection.question_rows, selection.poll_rows
    weight, key_rows = np.zeros(len(reasons)), np.arange(len(reasons))
    weight[questions], key_rows[questions] = selection.weights / np.bincount(polls)[polls], polls
    columns = rows | {
        "state": rows["unit"],
        "race": rows["race_id"],
        "status": build_statuses(weight > 0),
        "reason": reasons,
        "weight": weight,
        "key": rows["key"][key_rows],
    }
    return build_frame({name: columns[name] for name in LEDGER_COLUMNS}).copy()
