"""Checks that find why a question can never count in this run, whatever the day and the nominees."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecast.arrays import Booleans
from forecast.elections.calendar import get_cycle_start, get_election_day, is_midterm
from forecast.elections.states import STATES
from forecast.polls.columns import EncodedColumn, Table, factorize_rows
from forecast.polls.ledger import get_reason_category
from forecast.polls.parsing.dates import ONE_DAY
from forecast.polls.parsing.labels import find_methods, is_false, is_true
from forecast.polls.parsing.numbers import has_digit, parse_decimal
from forecast.polls.parsing.questions import UNREADABLE_CLASS
from forecast.polls.parsing.text import ParseError, slugify_text
from forecast.polls.reasons import Check, DropReasons

MAX_SHARE_TOTAL = 102
"""Two shares may exceed 100 by rounding, but no further."""
MIN_SHARE_TOTAL = 20
SAMPLE_SIZE_RANGE = (10, 10_000_000)
MAX_FIELD_DAYS = 270
"""A mistyped year gives about 365. The longest field period in the archives is about half of this."""
MAX_EARLY_PUBLICATION_DAYS = 7
"""How long before its first field day a poll may be entered, as archives do by a few days."""
MAX_TOLERATED_ROWS = 3
"""This many unreadable rows among out-of-scope ones, such as primaries, do not cause a file's refusal."""

EXCLUDED = "excluded by the publisher"
SUBGROUP = "a subgroup of voters"
REALLOCATED = "a ranked-choice reallocation"
NOT_TWO_SIDED = "not one Democrat against one Republican"
_NOT_GENERAL = "not a general-election question"
_REALLOCATION = re.compile(r"allocated.*(RCV|ranked)|(RCV|ranked.choice).*allocat", re.IGNORECASE)
_WHOLE_ELECTORATE = re.compile(
    r"(all|total|overall|topline|everyone|fullsample)?((likely|registered)?voters)?"
)
_NONPARTISAN_LABELS = frozenset({"nonpartisan", "neutral", "i", "ind", "independent", "lib"})
_GENERAL_STAGE = re.compile(r"general.*|(special|november)(general)?(election)?|")
_OTHER_STAGE = re.compile(r"prim|caucus|run.?off|recall|jungle|convention", re.IGNORECASE)


@dataclass(frozen=True)
class RunScope:
    """The election and the offices of a run."""

    cycle: int
    offices: Collection[str]

    @property
    def is_presidential_only(self) -> bool:
        return set(self.offices) == {"president"}


def validate_rows(
    rows: Table, text: Table, scope: RunScope, may_be_out_of_scope: Collection[str] = ()
) -> Table:
    """Check the parsed `rows` and their `text`. Raise ParseError if the file as a whole is unusable.

    `may_be_out_of_scope` has "cycle" or "office" if a file with only polls of others is acceptable. Return the
    columns `fault`, each row's first failed check or ""; `is_mistyped`, whether that is likely its author's
    mistake; and `has_invalid_publication`.
    """
    reasons = DropReasons(EncodedColumn.from_constant("", len(rows["line"])))
    apply_checks = reasons.apply_checks
    # Sides of Senate and governor questions are assigned, and their shares checked, during selection.
    has_fixed_sides = pd.isna(np.asarray(rows["answers"]))
    is_unreadable = apply_checks([("unreadable row", text["defect"] != "", text["defect"])])
    apply_checks([(EXCLUDED, text["excluded"] != "", text["excluded"])])
    is_other_cycle = apply_checks([("another election", find_other_cycles(text, scope.cycle), text["cycle"])])
    is_other_office = apply_checks(_check_office(rows, text, scope))
    apply_checks(_check_question_type(rows, text))
    is_unrecognized = apply_checks([(NOT_TWO_SIDED, ~text["two_sided"] & has_fixed_sides, None)])
    is_unreadable |= apply_checks([*_check_blank_dates(rows, text), *check_dates(rows, text)])
    is_outside_campaign = apply_checks(_check_campaign_dates(rows, scope.cycle))
    is_implausible = apply_checks(_check_date_intervals(rows))
    is_unreadable |= apply_checks(_check_values(rows, text, has_fixed_sides))
    is_unrecognized |= apply_checks(_check_sample(rows, text))
    if (
        not reasons.is_eligible.any()
    ):  # The file's terms for parties or populations are then likely not the known ones.
        is_unreadable |= is_unrecognized
    fault = reasons.column

    is_out_of_scope = np.zeros(len(fault), dtype=bool)
    if "cycle" not in may_be_out_of_scope:
        is_out_of_scope |= is_other_cycle | is_outside_campaign
    if "office" not in may_be_out_of_scope:
        is_out_of_scope |= is_other_office
    _check_file(fault, is_unreadable, is_out_of_scope, rows, scope)

    # A blank office means the presidency, which no author intends in a midterm.
    is_unknown_office = (rows["office"] == "") | ((rows["office"] == "president") & is_midterm(scope.cycle))
    is_unknown_stage = fault.map_to_array(
        lambda reason: reason.startswith(_NOT_GENERAL) and not _OTHER_STAGE.search(reason)
    )
    is_mistyped = is_unknown_stage | is_unreadable | is_unrecognized | is_implausible | is_outside_campaign
    return {
        "fault": fault,
        "is_mistyped": (is_other_office & is_unknown_office) | is_mistyped,
        "has_invalid_publication": find_unreadable_publications(rows, text) | _is_published_early(rows),
    }


def find_other_cycles(text: Table, cycle: int) -> Booleans:
    """Return the mask of rows whose `cycle` cell names another year."""
    return text["cycle"].map_to_array(lambda cell: cell.isdigit() and cell != str(cycle))


def find_unreadable_publications(rows: Table, text: Table) -> Booleans:
    """Return the mask of rows whose publication date is given but unreadable."""
    return np.isnat(rows["published"]) & (text["published"] != "")


def find_subgroups(text: Table) -> Booleans:
    """Return the mask of rows whose `subpopulation` is not the whole electorate."""
    return text["subpopulation"].map_to_array(
        lambda cell: not _WHOLE_ELECTORATE.fullmatch(slugify_text(cell))
    )


def find_reallocations(text: Table) -> Booleans:
    """Return the mask of later rounds of ranked-choice questions."""
    return (
        text["reallocated"].map_to_array(is_true)
        | (text["round"].map_to_array(parse_decimal, float) > 1)
        | text["notes"].map_to_array(lambda note: bool(_REALLOCATION.search(note[:500])))
    )


def find_ignored_cells(rows: Table, text: Table) -> EncodedColumn:
    """Describe the first unreadable optional cell of each row, or give "". The row counts without that cell."""
    is_ignored = {
        "partisan": (rows["partisan"] == "") & ~text["partisan"].map_to_array(_is_nonpartisan),
        "mode": text["mode"].map_to_array(lambda cell: bool(cell) and not find_methods(cell)),
        "moe": np.isnan(rows["moe"]) & text["moe"].map_to_array(lambda cell: parse_decimal(cell or "0") != 0),
    }
    descriptions = DropReasons(EncodedColumn.from_constant("", len(rows["line"])))
    descriptions.apply_checks((f"unreadable {name}", mask, text[name]) for name, mask in is_ignored.items())
    return descriptions.column


def _is_nonpartisan(cell: str) -> bool:
    return is_false(cell) or slugify_text(cell) in _NONPARTISAN_LABELS


def _check_office(rows: Table, text: Table, scope: RunScope) -> Iterator[Check]:
    office = rows["office"]
    is_other = ~office.isin(scope.offices)
    reason = "not a presidential poll" if scope.is_presidential_only else "not an office of this run"
    yield reason, is_other & (text["office"] != ""), text["office"]
    yield reason, is_other, office.replace_where(office == "president", "a blank office means president")


def _check_question_type(rows: Table, text: Table) -> Iterator[Check]:
    yield "left out by its layout", text["layout_exclusion"] != "", text["layout_exclusion"]
    is_general = text["stage"].map_to_array(lambda cell: bool(_GENERAL_STAGE.fullmatch(slugify_text(cell))))
    is_first_round = rows["is_all_party_round"] & (rows["office"] != "president")
    yield _NOT_GENERAL, ~(is_general | is_first_round), text["stage"]
    yield SUBGROUP, find_subgroups(text), text["subpopulation"]
    yield REALLOCATED, find_reallocations(text), None


def _check_blank_dates(rows: Table, text: Table) -> Iterator[Check]:
    has_start = ~np.isnat(rows["start_date"])
    yield "no start date", ~has_start & (text["start_date"] == ""), None
    yield "no end date", has_start & np.isnat(rows["end_date"]) & (text["end_date"] == ""), None


def check_dates(rows: Table, text: Table) -> Iterator[Check]:
    """Yield the checks that the dates are readable and in order."""
    for name, label in (("start_date", "start date"), ("end_date", "end date")):
        yield f"unreadable {label}", np.isnat(rows[name]), text[name]
    yield "unreadable publication date", find_unreadable_publications(rows, text), text["published"]
    yield "start date after end date", rows["start_date"] > rows["end_date"], None


def _check_campaign_dates(rows: Table, cycle: int) -> Iterator[Check]:
    first_day = np.datetime64(get_cycle_start(cycle))
    last_day = np.datetime64(get_election_day(cycle))
    yield "field dates after the election", rows["end_date"] > last_day, None
    yield "field dates before the previous election", rows["start_date"] < first_day, None


def _check_date_intervals(rows: Table) -> Iterator[Check]:
    is_too_long = rows["end_date"] - rows["start_date"] >= MAX_FIELD_DAYS * ONE_DAY
    yield f"over {MAX_FIELD_DAYS} field days, so a year is likely mistyped", is_too_long, None
    yield "published before its fieldwork", _is_published_early(rows), None


def _is_published_early(rows: Table) -> Booleans:
    return rows["start_date"] - rows["published"] > MAX_EARLY_PUBLICATION_DAYS * ONE_DAY


def _check_values(rows: Table, text: Table, has_fixed_sides: Booleans) -> Iterator[Check]:
    yield "no state", (rows["unit"] == "") & (text["state"] == ""), None
    yield "unknown state or district", rows["unit"] == "", text["state"]
    yield "not a statewide poll", (rows["office"] != "president") & ~rows["unit"].isin(STATES), text["state"]
    race = text["race"].replace_where(text["race"] == "", text["seat"])
    yield "unknown race, or not of this office and state", rows["senate_class"] == UNREADABLE_CLASS, race
    yield "no pollster", rows["pollster"] == "", None
    for reason, fails, quoted_cells in _check_shares(rows["dem"], rows["rep"], text):
        yield reason, fails & has_fixed_sides, quoted_cells
    size, size_text = rows["sample_size"], text["sample_size"]
    if (has_no_size := np.isnan(size)).any():
        yield "unreadable sample size", has_no_size & size_text.map_to_array(has_digit), size_text
        yield "no sample size", has_no_size & np.isnan(rows["moe"]) & ~_has_sized_sibling(rows), size_text
    yield "impossible sample size", (size < SAMPLE_SIZE_RANGE[0]) | (size > SAMPLE_SIZE_RANGE[1]), size_text
    is_probability = (rows["truth_probability"] > 0) & (rows["truth_probability"] <= 1)
    yield "truth_probability is not above 0 and at most 1", ~is_probability, text["truth_probability"]


def _check_shares(dem: np.ndarray, rep: np.ndarray, text: Table) -> Iterator[Check]:
    for share, cells, label in (
        (dem, text["dem"], "Democratic share"),
        (rep, text["rep"], "Republican share"),
    ):
        yield f"missing {label}", np.isnan(share) & (cells == ""), None
        yield f"unreadable {label}", np.isnan(share), cells
        yield f"impossible {label}", (share <= 0) | (share >= 100), cells
    yield "shares look like fractions, not percent", np.maximum(dem, rep) <= 1, None
    yield "one share looks like a fraction, not percent", np.minimum(dem, rep) < 1, None
    yield "shares add to over 100", dem + rep > MAX_SHARE_TOTAL, None
    yield f"shares add to under {MIN_SHARE_TOTAL}", dem + rep < MIN_SHARE_TOTAL, None


def are_shares_valid(dem: float, rep: float) -> bool:
    """Return whether two shares, in percent, pass the checks of `_check_shares`."""
    return dem >= 1 and rep >= 1 and MIN_SHARE_TOTAL <= dem + rep <= MAX_SHARE_TOTAL


def _has_sized_sibling(rows: Table) -> np.ndarray:
    poll = factorize_rows([rows[name] for name in ("unit", "pollster_group", "end_date")])
    return np.bincount(poll, ~np.isnan(rows["sample_size"]))[poll] > 0


def _check_sample(rows: Table, text: Table) -> Iterator[Check]:
    yield "no sample size", np.isnan(rows["sample_size"]) & np.isnan(rows["moe"]), None
    yield "a subgroup or unknown population", rows["population"].isin([None]), text["population"]


def _check_file(
    fault: EncodedColumn,
    is_unreadable: np.ndarray,
    is_out_of_scope: np.ndarray,
    rows: Table,
    scope: RunScope,
) -> None:
    def describe_row(index: np.integer) -> str:
        # An error may reach a public log, so it quotes no private cell.
        reason = get_reason_category(fault[index]) if rows["private"][index] else fault[index]
        return f"row {rows['line'][index]}: {reason}"

    valid_count = int((fault == "").sum())
    unreadable_count = int(is_unreadable.sum())
    if unreadable_count > max(valid_count, min(MAX_TOLERATED_ROWS, len(fault) / 2)):
        categories = fault.map_values(get_reason_category)
        counts = Counter(categories[is_unreadable].tolist())
        example = np.flatnonzero(is_unreadable & (categories == max(sorted(counts), key=counts.__getitem__)))[
            0
        ]
        raise ParseError(
            f"most of its rows are unreadable ({unreadable_count:,} of {len(fault):,}), such as "
            f"{describe_row(example)}. Correct them, or check the file's columns."
        )
    if is_out_of_scope.any() and (is_out_of_scope | is_unreadable).all():
        election = "presidential" if scope.is_presidential_only else " or ".join(scope.offices)
        raise ParseError(
            f"none of its rows is a poll of the {scope.cycle} {election} election "
            f"({describe_row(np.flatnonzero(is_out_of_scope)[0])}). Check the file, --cycle and --office."
        )
