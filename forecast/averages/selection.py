"""Selects one question per poll as of a day, and records why each other row is dropped.

The version of a poll that was published first counts, so a later row never changes an earlier day's average.
"""

import datetime as dt
import json
from collections.abc import Collection, Mapping
lazy from statistics import multimode

import numpy as np
import pandas as pd

from forecast.arrays import Booleans, Integers
from forecast.averages.questions import APPROVAL, PRIMARY_BY_PARTY
from forecast.averages.reading import ROW_DTYPES
from forecast.polls.candidates import Person, parse_person
from forecast.polls.columns import (
    Table,
    argsort_rows,
    build_frame,
    encode_frame,
    find_repeated_rows,
    map_rows,
    take_rows,
)
from forecast.polls.deduplication import unify_group_spellings
from forecast.polls.ledger import build_statuses, count_drops, format_drop_counts
from forecast.polls.overlap import compute_overlap_weights
from forecast.polls.parsing.labels import POPULATIONS
from forecast.polls.reasons import DropReasons

LEDGER_COLUMNS = ["question", "source", "line", "status", "reason", "weight", *list(ROW_DTYPES)[4:]]
PUBLICATION_ORDER = ["published", "end_date", "start_date", "pollster_group", "answers"]
RECENT_POLL_COUNT = 15
"""The president is the politician whom most of this many latest approval questions name."""


def create_empty_ledger() -> pd.DataFrame:
    dtypes = ROW_DTYPES | {"status": "str", "weight": "float64"}
    return pd.DataFrame({name: pd.Series(dtype=dtypes[name]) for name in LEDGER_COLUMNS})


def build_ledger(
    rows: pd.DataFrame,
    window_starts: Mapping[str, dt.date],
    as_of: dt.date,
    ineligible: Collection[Person] = (),
) -> pd.DataFrame:
    """Return the `rows` published by `as_of`, in order of publication, with `LEDGER_COLUMNS`.

    `window_starts` holds each question's first field day. Of a poll's questions, one that offers no
    `ineligible` candidate is preferred.
    """
    table = encode_frame(rows)
    table = take_rows(table, ~(table["published"] > np.datetime64(as_of)))
    table = take_rows(table, argsort_rows([table[name] for name in PUBLICATION_ORDER]))
    table["pollster_group"] = unify_group_spellings(table["pollster_group"], [table["published"]])
    reasons = DropReasons(table["reason"])
    window_start = table["question"].map_to_array(window_starts.get, "datetime64[s]")
    reasons.drop_rows(table["start_date"] < window_start, "field dates before this term or election cycle")
    reasons.drop_rows(_find_other_subjects(table, reasons.is_eligible), "not about the president")
    order = _rank_questions(table, ineligible)
    order = order[reasons.is_eligible[order]]
    poll_key = ["question", "pollster_group", "start_date", "end_date"]
    for reason, names in (
        ("duplicate: it repeats another row", [*poll_key, "population", "answers"]),
        ("same poll: another question counts", poll_key),
    ):
        reasons.drop_indices(order[find_repeated_rows([table[name][order] for name in names])], reason)

    is_used = reasons.is_eligible
    weight = np.zeros(len(is_used))
    polls = table | {"race": table["question"], "private": np.zeros_like(is_used)}
    weight[is_used] = compute_overlap_weights(take_rows(polls, is_used))
    table |= {"status": build_statuses(is_used), "reason": reasons.column, "weight": weight}
    return build_frame({name: table[name] for name in LEDGER_COLUMNS})


def summarize_ledger(ledger: pd.DataFrame) -> str:
    """Return log lines with the number of used rows, and of rows dropped for each kind of reason."""
    counts = count_drops(ledger["reason"])
    dropped_count = sum(counts.values())
    totals = f"Questions: {len(ledger) - dropped_count:,} used, {dropped_count:,} dropped."
    return "\n".join([totals, *format_drop_counts(counts)])


def _find_other_subjects(rows: Table, is_eligible: Booleans) -> Booleans:
    """Flag the approval questions that name a politician other than the current president."""
    is_named = is_eligible & (rows["question"] == APPROVAL) & (rows["subject"] != "")
    surnames = rows["subject"].map_values(lambda name: parse_person(name).last)
    return is_named & (
        surnames != max(multimode(surnames[is_named][-RECENT_POLL_COUNT:].tolist()), default="")
    )


def _rank_questions(rows: Table, ineligible: Collection[Person]) -> Integers:
    """Return the order of `rows` in which each poll's preferred question comes first."""
    is_primary = rows["question"].isin(PRIMARY_BY_PARTY.values())
    candidates = map_rows(
        lambda answers: tuple(json.loads(answers)), rows["answers"].replace_where(~is_primary, "{}")
    )
    excluded_names = {name for name in set().union(*candidates.values) if parse_person(name) in ineligible}
    return argsort_rows(
        [
            rows["published"],
            ~candidates.map_to_array(excluded_names.isdisjoint),
            rows["population"].map_to_array(POPULATIONS.index, int),
            -candidates.map_to_array(len, int),
            -np.nan_to_num(rows["sample_size"]),
        ]
    )
