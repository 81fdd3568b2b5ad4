"""Conversion of a mapped table to one typed row per question."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial
from operator import attrgetter

import numpy as np
import pandas as pd

from forecast.arrays import Integers
from forecast.config.polls import FrameSource, Source
from forecast.config.races import CONTEST_OFFICES
from forecast.elections.states import NATION, PLACE_NAMES, STATES
from forecast.polls.columns import (
    EncodedColumn,
    Table,
    argsort_rows,
    factorize_rows,
    find_first_rows,
    map_rows,
    take_rows,
)
from forecast.polls.parsing.dates import DATE_FIELDS, ONE_DAY, infer_day_first, parse_dates, split_date_range
from forecast.polls.parsing.labels import (
    is_true,
    parse_mode,
    parse_party,
    parse_place,
    parse_pollster_district,
    parse_population,
    parse_seat_district,
)
from forecast.polls.parsing.layouts import MappedTable
from forecast.polls.parsing.numbers import (
    build_sample_size_parser,
    parse_margin_of_error,
    parse_percent,
    parse_probability,
    parse_sample_label,
)
from forecast.polls.parsing.races import OTHER_OFFICE, RaceLabel, parse_office, parse_race
from forecast.polls.parsing.text import ParseError
from forecast.polls.pollsters import parse_party_mark, resolve_pollster_group, strip_pollster_marks

UNREADABLE_CLASS = -1
"""The `senate_class` of a row whose race or seat is unreadable or contradicts its office or state."""

_QUESTION_KEY = ["poll_id", "question_id", "state", "office", "pollster", "round", "reallocated"]
_SAMPLE_KEY = ["start_date", "end_date", "population", "sample_size", "race", "seat"]
_VERBATIM_FIELDS = [
    "line", "sheet", "poll_id", "question_id", "dem_candidate", "rep_candidate", "url", "answer_count",
    "correction", "unverified_correction",
]  # fmt: skip


def build_question_table(mapped: MappedTable) -> Table:
    """Return the text fields with one row per question, and the columns that `prepare_questions` adds."""
    fields = mapped.fields
    if "pct" not in mapped.layout.columns:
        return prepare_questions(fields)
    party = fields["party"].map_values(parse_party)
    sides = {"dem": party == "DEM", "rep": party == "REP"}
    question = _number_questions(fields)
    # A feed that repeats a question names its candidates again. Each repeat is a separate row of the ledger.
    repeat = _count_earlier_rows(factorize_rows([question, party, fields["candidate"]]))
    copy = factorize_rows([question, repeat * (sides["dem"] | sides["rep"])])
    first_rows = find_first_rows(copy)
    is_named = (fields["party"] != "") & (repeat == 0)
    text = prepare_questions(take_rows(fields, first_rows))
    text["answer_count"] = np.bincount(question, is_named).astype(int)[question[first_rows]]
    text["answers"] = _collect_answers(fields, copy, len(first_rows))
    for side, is_side in sides.items():
        answer_rows = np.zeros(len(first_rows), int)
        answer_rows[copy[is_side]] = np.flatnonzero(is_side)
        has_one_answer = np.bincount(copy[is_side], minlength=len(first_rows)) == 1
        text["two_sided"] &= has_one_answer
        for name, field in ((side, "pct"), (f"{side}_candidate", "candidate")):
            text[name] = fields[field][answer_rows].replace_where(~has_one_answer, "")
    return text | {"state": text["state"].replace_where((text["state"] == "") & (text["race"] == ""), NATION)}


def prepare_questions(fields: Table) -> Table:
    """Split the date ranges of `fields` that have one row per question, and add the defaults of these columns.

    `two_sided` is whether a question has exactly one Democrat and one Republican. `answer_count` and `answers`,
    a tuple of (candidate, party, pct) as text, are for files with one row per answer. `excluded`, `correction`
    and `unverified_correction` are for `apply_corrections`.
    """
    row_count = len(fields["line"])
    return {
        **fields,
        **_split_date_ranges(fields["start_date"], fields["end_date"]),
        **dict.fromkeys(
            ("excluded", "correction", "unverified_correction"), EncodedColumn.from_constant("", row_count)
        ),
        "two_sided": np.ones(row_count, bool),
        "answer_count": np.zeros(row_count, int),
        "answers": np.full(row_count, None),
    }


def _number_questions(fields: Table) -> Integers:
    """Number the questions. Without an id, the sample and dates identify one. A malformed row is alone."""
    keys = [fields[name] for name in _QUESTION_KEY] + [fields["line"] * (fields["defect"] != "")]
    if (has_no_id := fields["question_id"] == "").any():
        keys += [fields[name].replace_where(~has_no_id, "") for name in _SAMPLE_KEY]
    return factorize_rows([*keys, fields["sheet"]])


def _count_earlier_rows(groups: Integers) -> Integers:
    """Return the number of earlier rows in each row's group."""
    order = argsort_rows([groups])
    sizes = np.bincount(groups)
    counts = np.empty_like(groups)
    counts[order] = np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups[order]]
    return counts


def _collect_answers(fields: Table, question: Integers, question_count: int) -> np.ndarray:
    """Return each question's answers. Presidential sides go by party alone, so those questions get None."""
    is_kept = fields["office"].map_values(parse_office) != "president"
    cells = (fields[name][is_kept].tolist() for name in ("candidate", "party", "pct"))
    by_question: dict[int, dict[tuple[str, ...], None]] = defaultdict(dict)
    for index, answer in zip(question[is_kept].tolist(), zip(*cells, strict=True), strict=True):
        by_question[index][answer] = None
    answers = np.full(question_count, None)
    for index, distinct_answers in by_question.items():
        answers[index] = tuple(distinct_answers)
    return answers


def _split_date_ranges(start: EncodedColumn, end: EncodedColumn) -> Table:
    """Replace a range in `start` or `end` by its matching bound. It also fills the other if blank."""
    ranges = {cell: bounds for cell in {*start.values, *end.values} if (bounds := split_date_range(cell))}
    if not ranges:
        return {}

    def get_bound(index: int, cell: str, other_cell: str) -> str:
        bounds = ranges.get(cell or other_cell)
        return bounds[index] if bounds else cell

    return {
        "start_date": map_rows(partial(get_bound, 0), start, end),
        "end_date": map_rows(partial(get_bound, 1), end, start),
    }


def parse_question_table(
    text: Table, mapped: MappedTable, source: Source, aliases: Mapping[str, str]
) -> Table:
    """Parse the output of `build_question_table`. A blank or unreadable value is NaN, NaT or "".

    The `population` of a subgroup is None.
    """
    day_first = _resolve_day_first(text, mapped, source)
    fractions = source.fractions or mapped.in_workbook
    parse_share = partial(parse_percent, fractions=fractions)
    moe = text["moe"].map_to_array(partial(parse_margin_of_error, fractions=fractions), float)
    pollster, sample_size = text["pollster"], text["sample_size"]
    rows: Table = {name: text[name] for name in _VERBATIM_FIELDS} | {
        **_parse_races(text, source.office or "president"),
        **{name: parse_dates(text[name], day_first, name == "published") for name in DATE_FIELDS},
        **{side: text[side].map_to_array(parse_share, float) for side in ("dem", "rep")},
        **{f"corrected_{side}": np.full(len(moe), np.nan) for side in ("dem", "rep")},
        "pollster": pollster.map_values(strip_pollster_marks),
        "pollster_group": map_rows(
            partial(resolve_pollster_group, aliases=aliases), pollster, text["pollster_group"]
        ),
        "sample_size": sample_size.map_to_array(build_sample_size_parser(sample_size.list_unique()), float),
        "moe": np.where((moe > 0) & (moe < 50), moe, np.nan),
        "population": _parse_populations(text["population"], sample_size),
        "mode": text["mode"].map_values(parse_mode),
        "partisan": map_rows(_parse_partisanship, text["partisan"], pollster),
        "truth_probability": text["truth_probability"].map_to_array(parse_probability, float),
        "tracking": text["tracking"].map_to_array(is_true),
        "is_all_party_round": text["stage"].map_to_array(lambda cell: "jungle" in cell.lower()),
    }
    rows["answers"] = _parse_answers(text["answers"], rows["office"], fractions)
    if mapped.layout.release_lag is not None:
        is_state, released = rows["unit"] != NATION, rows["start_date"]
        rows["end_date"] = np.where(is_state, released, rows["end_date"])
        rows["start_date"] = released - is_state * mapped.layout.release_lag * ONE_DAY
    _check_share_scale(rows, source)
    return rows


def _describe_option(source: Source, option: str) -> str:
    if isinstance(source, FrameSource):
        return (
            f'pass the DataFrame as {{"location": frame, "{option}": True}} in polls["sources"] or ["extra"]'
        )
    return f'list the source in the settings as {{ location = "...", {option} = true }}'


def _resolve_day_first(text: Table, mapped: MappedTable, source: Source) -> bool:
    if source.day_first is not None:
        return source.day_first
    cells = {cell for name in DATE_FIELDS for cell in text[name].list_unique()}
    remedy = f"Write dates as YYYY-MM-DD, or {_describe_option(source, 'day_first')} (or false)."
    return infer_day_first(cells, remedy, mapped.layout.day_first)


def _parse_races(text: Table, default_office: str) -> Table:
    """Return each row's `office`, `unit`, `senate_class` (0 if unstated) and `is_special`."""
    cells = (text[name] for name in ("office", "race", "seat", "state", "sheet"))
    labels = map_rows(
        partial(_parse_row_race, default_office), *cells, text["pollster"].map_values(parse_pollster_district)
    )
    return {
        "office": labels.map_values(attrgetter("office")),
        "unit": labels.map_values(attrgetter("place")),
        "senate_class": labels.map_to_array(attrgetter("senate_class"), int),
        "is_special": labels.map_to_array(attrgetter("is_special")),
    }


def _parse_row_race(
    default_office: str,
    office_cell: str,
    race_cell: str,
    seat_cell: str,
    state: str,
    sheet: str,
    district: str,
) -> RaceLabel:
    """Combine the cells that describe a row's race. A presidential row ignores an unreadable `race_cell`."""
    race, seat = parse_race(race_cell), parse_race(seat_cell)
    race_office, race_place, race_class, race_is_special = race or RaceLabel()
    sheet_office = parse_office(sheet) if len(sheet) > 2 else ""
    office = parse_office(office_cell) if office_cell else race_office or sheet_office or default_office
    place = parse_place(state) if state else race_place
    is_consistent = race_office in ("", office) and race_place[:2] in ("", place[:2])
    if office in ("president", OTHER_OFFICE, ""):
        place = max(place, race_place, key=len) if is_consistent else place
        unit = place + (district or parse_seat_district(seat_cell)) * (place in STATES)
        return RaceLabel(
            office, unit if unit in PLACE_NAMES else "", 0 if is_consistent else UNREADABLE_CLASS
        )
    if not (race and seat and is_consistent) or district or "-" in race_place:
        return RaceLabel(office, place, UNREADABLE_CLASS)
    senate_class = race_class or seat.senate_class if office == "senate" else 0
    return RaceLabel(office, place, senate_class, race_is_special or seat.is_special)


def _parse_answers(answers: np.ndarray, office: EncodedColumn, fractions: bool) -> np.ndarray:
    """Parse the answers of Senate and governor questions to (candidate, side or "", share in percent)."""
    parsed = np.full(len(answers), None)
    parse_share = cache(partial(parse_percent, fractions=fractions))
    for index in np.flatnonzero(office.isin(CONTEST_OFFICES) & pd.notna(answers)).tolist():
        parsed[index] = tuple(
            (name, parse_party(party).lower(), parse_share(pct)) for name, party, pct in answers[index]
        )
    return parsed


def _parse_populations(cells: EncodedColumn, sample_sizes: EncodedColumn) -> EncodedColumn:
    """Parse the population, or else the label of a sample size such as `1204 LV`. A subgroup gives None."""
    labels = sample_sizes.map_values(parse_sample_label).map_values(
        lambda label: parse_population(label) or ""
    )
    return cells.map_values(parse_population).replace_where(cells == "", labels)


def _parse_partisanship(cell: str, pollster: str) -> str:
    return parse_party(cell) or parse_party_mark(pollster)


def _check_share_scale(rows: Table, source: Source) -> None:
    total = rows["dem"] + rows["rep"]
    fractional_lines = rows["line"][(total > 0) & (total <= 1.02)]
    if len(fractional_lines) > np.count_nonzero(~np.isnan(total)) / 2:
        raise ParseError(
            f"its shares look like fractions, not percent, as in row {fractional_lines[0]}. "
            f"Write 48 for 48%, or {_describe_option(source, 'fractions')}."
        )
