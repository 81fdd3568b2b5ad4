"""The faults that keep a question out of every day's average."""

import re
from collections.abc import Mapping, Sequence

from forecast.averages.questions import PRIMARY_BY_PARTY, QUESTIONS
from forecast.elections.states import NATION
from forecast.polls.columns import EncodedColumn, Table
from forecast.polls.parsing.dates import ONE_DAY
from forecast.polls.parsing.labels import parse_party
from forecast.polls.parsing.numbers import has_digit
from forecast.polls.reasons import MAX_QUOTED_LENGTH, DropReasons
from forecast.polls.validation import (
    EXCLUDED,
    REALLOCATED,
    SAMPLE_SIZE_RANGE,
    SUBGROUP,
    check_dates,
    find_reallocations,
    find_subgroups,
)

MAX_FIELD_DAYS = 120
PAIR_TOTAL_RANGE = (50, 102)
"""Of the two percentages in an approval or generic-ballot question."""
MIN_PAIR_PERCENT = 1
PRIMARY_TOTAL_RANGE = (10, 110)
"""Of the candidates' percentages. Rounding two dozen of them can add several points."""

_LOCAL = "not a national poll"
_OTHER_WORDING = "a head-to-head, open-ended or second-choice question"
OTHER_QUESTION_REASONS = (EXCLUDED, _LOCAL, SUBGROUP, REALLOCATED, _OTHER_WORDING)
"""The reasons that do not suggest a typing error."""
_OTHER_FORMAT = re.compile("head.to.head|open.ended|second.choice", re.IGNORECASE)

type Answers = Mapping[str, float | None]
"""The percentage of each answer, or None if it is unreadable."""


def find_faults(rows: Table, text: Table, answers: Sequence[Answers]) -> EncodedColumn:
    """Return the first fault of each of the typed `rows`, or "". `text` holds the same rows' cells."""
    is_primary = text["question"].isin(PRIMARY_BY_PARTY.values())
    is_party_sample = is_primary & (text["subpopulation"].map_values(parse_party) != "")
    has_other_wording = text["notes"].map_to_array(lambda note: bool(_OTHER_FORMAT.search(note)))
    is_too_long = rows["end_date"] - rows["start_date"] > MAX_FIELD_DAYS * ONE_DAY
    reasons = DropReasons(EncodedColumn.from_constant("", len(answers)))
    reasons.apply_checks(
        [
            ("unreadable row", text["defect"] != "", text["defect"]),
            (EXCLUDED, text["excluded"] != "", text["excluded"]),
            (_LOCAL, text["place"] != NATION, text["state"]),
            (SUBGROUP, find_subgroups(text) & ~is_party_sample, text["subpopulation"]),
            (REALLOCATED, find_reallocations(text), None),
            (_OTHER_WORDING, is_primary & has_other_wording, None),
            ("no pollster", rows["pollster"] == "", None),
            *check_dates(rows, text),
            (f"over {MAX_FIELD_DAYS} field days", is_too_long, None),
            ("published before its fieldwork", rows["published"] < rows["start_date"], None),
        ]
    )
    faults = EncodedColumn.from_cells(
        list(map(_find_answer_fault, text["question"].tolist(), answers, strict=True))
    )
    reasons.drop_rows(faults != "", faults)
    size, size_text = rows["sample_size"], text["sample_size"]
    is_possible_size = (size >= SAMPLE_SIZE_RANGE[0]) & (size <= SAMPLE_SIZE_RANGE[1])
    reasons.apply_checks(
        [
            ("impossible sample size", size_text.map_to_array(has_digit) & ~is_possible_size, size_text),
            ("a subgroup or unknown population", rows["population"].isin([None]), text["population"]),
        ]
    )
    return reasons.column


def _find_answer_fault(question: str, answers: Answers) -> str:
    fixed_answers = QUESTIONS[question].answers
    if unreadable := [name for name in fixed_answers or answers if answers.get(name) is None]:
        return f"missing, unreadable or conflicting share: {unreadable[0][:MAX_QUOTED_LENGTH]}"
    percentages = [value for value in answers.values() if value is not None]
    if len(percentages) < 2:
        return "fewer than two candidates"
    if min(percentages) < (MIN_PAIR_PERCENT if fixed_answers else 0) or max(percentages) > 100:
        return "impossible share"
    low, high = PAIR_TOTAL_RANGE if fixed_answers else PRIMARY_TOTAL_RANGE
    return "" if low <= sum(percentages) <= high else f"shares do not add to between {low} and {high}"
