"""The publisher's file of corrections and exclusions."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from forecast.arrays import Integers
from forecast.config.races import OFFICES
from forecast.errors import InputError
from forecast.polls.columns import EncodedColumn, Table, map_rows
from forecast.polls.parsing.dates import DATE_FIELDS, infer_day_first, parse_date
from forecast.polls.parsing.labels import parse_mode, parse_party, parse_place, parse_population
from forecast.polls.parsing.numbers import (
    build_sample_size_parser,
    parse_decimal,
    parse_percent,
)
from forecast.polls.parsing.races import parse_office, parse_race
from forecast.polls.parsing.tables import Header, find_header, read_columns
from forecast.polls.parsing.text import ParseError, slugify_text
from forecast.polls.pollsters import normalize_pollster, resolve_pollster, strip_pollster_marks
from forecast.polls.sources import read_file

MAX_CORRECTIONS = 10_000
SELECTORS = (
    "poll_id", "question_id", "pollster", "state", "office", "race", "start_date", "end_date", "population"
)  # fmt: skip
CORRECTABLE_FIELDS = (
    "pollster", "state", "office", "race", *DATE_FIELDS, "dem", "rep", "sample_size", "moe",
    "truth_probability", "population", "mode", "partisan", "url", "dem_candidate", "rep_candidate",
)  # fmt: skip
_COLUMNS = ("action", *SELECTORS, "field", "value", "note")

type CorrectionMatches = dict[str, int]
"""For the label of each correction that matched a question, the number of distinct shares it replaced."""


@dataclass(frozen=True)
class Correction:
    """One row of the file."""

    label: str
    """The row number, with the sheet's name in a workbook of several."""
    selectors: Mapping[str, set[str]]
    """For each key of `_index_rows`, the normalized values of which a question must have one."""
    field: str
    """The field to change, or "" to exclude the question."""
    value: str
    note: str
    senate_class: int = 0
    """The class that `race` selects, or 0."""


def load_corrections(path: Path | None, aliases: Mapping[str, str]) -> tuple[Correction, ...]:
    """Load a CSV file or workbook of corrections. Raise InputError for any row that cannot be applied."""
    try:
        return _parse_corrections(read_file(path), aliases) if path else ()
    except ParseError as error:
        raise InputError(f"Cannot use the corrections in {path}: {error}") from None


def _parse_corrections(content: bytes, aliases: Mapping[str, str]) -> tuple[Correction, ...]:
    columns = {slugify_text(name): name for name in _COLUMNS}
    header = find_header(content, lambda headings: ("action" in headings, len(headings & set(columns))))
    if "action" not in header.headings:
        raise ParseError("it has no column 'action'. Add one that says exclude or correct in each row.")
    for sheet_header in (header, *header.siblings):
        _check_selector_spelling(sheet_header)
    table = read_columns(header, columns).rename(columns=columns)
    if len(table) > MAX_CORRECTIONS:
        raise ParseError(f"it has over {MAX_CORRECTIONS:,} rows, which is the limit. Correct the source.")
    table = table.reindex(columns=[*_COLUMNS, "_line", "_sheet", "_defect"], fill_value="")
    day_first = infer_day_first(
        {*table["start_date"], *table["end_date"], *table["value"]}, "Write dates as YYYY-MM-DD."
    )
    corrections = []
    for row in table.to_dict("records"):
        label = f"{row['_line']} of sheet '{row['_sheet']}'" if header.siblings else str(row["_line"])
        try:
            corrections.append(_parse_correction(row, label, day_first, header.in_workbook, aliases))
        except ParseError as error:
            raise ParseError(f"row {label}: {error}.") from None
    return tuple(corrections)


def _check_selector_spelling(header: Header) -> None:
    """Refuse a misspelt selector column, since ignoring it would apply corrections to more polls."""
    absent = {slugify_text(name): name for name in SELECTORS if slugify_text(name) not in header.headings}
    for cell, slug in zip(header.cells, header.headings, strict=True):
        similar = difflib.get_close_matches(slug, absent, n=1, cutoff=0.7)
        if similar and slug not in map(slugify_text, _COLUMNS):
            raise ParseError(f"it has a column '{cell}'; did you mean '{absent[similar[0]]}'?")


def _parse_correction(
    row: Mapping[Any, str], label: str, day_first: bool, in_workbook: bool, aliases: Mapping[str, str]
) -> Correction:
    if row["_defect"]:
        raise ParseError(row["_defect"])
    action = slugify_text(row["action"])
    if action not in {"exclude", "correct"}:
        raise ParseError(f"the action must be exclude or correct, not '{row['action']}'")
    selectors = {
        name: _normalize_selector(name, row[name], day_first, aliases) for name in SELECTORS if row[name]
    }
    if not selectors:
        raise ParseError(f"say which polls it applies to, with any of {', '.join(SELECTORS)}")
    senate_class = race.senate_class if (race := parse_race(row["race"])) else 0
    if action == "exclude":
        return Correction(label, selectors, "", "", row["note"], senate_class)
    field = {slugify_text(name): name for name in CORRECTABLE_FIELDS}.get(slugify_text(row["field"]))
    if not field:
        raise ParseError(f"the field must be one of {', '.join(CORRECTABLE_FIELDS)}, not '{row['field']}'")
    if (value := _normalize_value(field, row["value"], day_first, in_workbook)) is None:
        raise ParseError(f"'{row['value']}' cannot be read as the new {field}")
    return Correction(label, selectors, field, value, row["note"], senate_class)


def _normalize_selector(name: str, cell: str, day_first: bool, aliases: Mapping[str, str]) -> set[str]:
    """Return the values that the selector matches. An unreadable one matches the source's own text."""
    match name:
        case "pollster":
            return {
                normalize_pollster(strip_pollster_marks(cell)),
                normalize_pollster(resolve_pollster(cell, aliases)),
            }
        case "start_date" | "end_date":
            return {str(parse_date(cell, day_first) or cell)}
        case "state":
            return {parse_place(cell) or cell}
        case "population":
            return {parse_population(cell) or cell}
        case "office":
            return {office if (office := parse_office(cell)) in OFFICES else cell}
        case "race":
            race = parse_race(cell)
            if race and race.place and race.senate_class:
                return {f"{race.place}-S{race.senate_class}", f"{race.place}-S0"}
            if not (place := parse_place(cell)):
                raise ParseError(f"the race must be an ID such as GA-S3 or GA, not '{cell}'")
            return {place}
    return {cell}


def _normalize_value(field: str, cell: str, day_first: bool, in_workbook: bool) -> str | None:
    """Return the new value in a spelling that every source parses alike, or None if it is invalid."""
    match field:
        case "start_date" | "end_date" | "published":
            day = parse_date(cell, day_first)
            return day.isoformat() if day else None
        case "sample_size":
            size = build_sample_size_parser([cell])(cell)
            return f"{size:.0f}" if size > 0 else None
        case "dem" | "rep":
            if in_workbook and parse_decimal(cell) < 1:
                cell = f"{parse_percent(cell, fractions=True):g}"
            return cell if 1 <= parse_decimal(cell) < 100 else None
        case "moe" | "truth_probability":
            return cell if not cell or parse_decimal(cell) >= 0 else None
    is_valid = {
        "state": parse_place(cell),
        "office": parse_office(cell),
        "race": parse_race(cell) is not None,
        "pollster": cell,
        "population": parse_population(cell) is not None,
        "mode": not cell or parse_mode(cell),
        "partisan": not cell or parse_party(cell),
    }
    return cell if is_valid.get(field, True) else None


def apply_corrections(
    corrections: Sequence[Correction], text: Table, rows: Table
) -> tuple[Table, CorrectionMatches]:
    """Return the corrected `text`, and the corrections that matched. `rows` is `text`, parsed.

    Selectors see the values from before any correction. The column `unverified_correction` gets the label of a
    correction that selects a Senate class and matched a row that states none.
    """
    index = _index_rows(text, rows)
    names = (*CORRECTABLE_FIELDS, "pollster_group", "seat", "excluded", "correction", "unverified_correction")
    columns = {name: np.array(text[name].tolist(), object) for name in names}
    shares = {side: rows[side] for side in ("dem", "rep")}
    is_two_sided, has_no_class = text["two_sided"], rows["senate_class"] == 0
    matches = {}
    for correction in corrections:
        selections = (
            np.concatenate([index[name].get(value, np.empty(0, int)) for value in values])
            for name, values in correction.selectors.items()
        )
        selected = np.unique(reduce(np.intersect1d, selections))
        if not len(selected):
            continue
        field, value = correction.field, correction.value
        replaced = shares[field][selected[is_two_sided[selected]]] if field in shares else []
        matches[correction.label] = len(np.unique(replaced))
        if correction.senate_class:
            columns["unverified_correction"][selected[has_no_class[selected]]] = correction.label
        if not field:
            columns["excluded"][selected] = correction.note or "no reason given"
            continue
        note = f" ({correction.note})" if correction.note else ""
        columns["correction"][selected] += f"; {field} set to {value or 'blank'}{note}"
        columns[field][selected] = value
        if derived_field := {"pollster": "pollster_group", "race": "seat"}.get(field):
            columns[derived_field][selected] = ""
    text = text | {name: EncodedColumn.from_cells(cells.tolist()) for name, cells in columns.items()}
    return text | {"correction": text["correction"].map_values(lambda note: note.removeprefix("; "))}, matches


def _index_rows(text: Table, rows: Table) -> dict[str, dict[str, Integers]]:
    """Return, for each selector, the indices of the rows with each value. A pollster also has its group's.

    An unreadable value is indexed by its text.
    """
    unit = rows["unit"]
    seat = map_rows("{}-S{}".format, unit, EncodedColumn.from_cells(rows["senate_class"].tolist()))
    columns = {name: rows[name] for name in ("poll_id", "question_id")} | {
        "population": rows["population"].replace_where(rows["population"].isin([None]), text["population"]),
        "state": unit.replace_where(unit == "", text["state"]),
        "office": rows["office"].replace_where(~rows["office"].isin(OFFICES), text["office"]),
        "race": unit.replace_where(rows["office"] == "senate", seat),
        **{
            name: EncodedColumn.from_dates(rows[name]).replace_where(np.isnat(rows[name]), text[name])
            for name in ("start_date", "end_date")
        },
        **{name: rows[name].map_values(normalize_pollster) for name in ("pollster", "pollster_group")},
    }
    index = {name: column.group_rows() for name, column in columns.items()}
    for group, indices in index["pollster_group"].items():
        index["pollster"][group] = np.union1d(index["pollster"].get(group, indices), indices)
    return index
