"""Reads the publisher's file of calls and final vote counts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from forecast.config.races import Office, Party
from forecast.elections.states import NATION
from forecast.errors import InputError
from forecast.log import logger
from forecast.polls.parsing.labels import parse_party
from forecast.polls.parsing.numbers import parse_decimal, parse_sample_sizes
from forecast.polls.parsing.races import RaceLabel, parse_office, parse_race
from forecast.polls.parsing.tables import find_header, read_columns
from forecast.polls.parsing.text import ParseError, slugify_text
from forecast.polls.sources import read_file

MAX_RESULT_ROWS = 2000
COLUMNS = ("race", "winner", "office", "demvotes", "repvotes")
PARTIAL_COUNT_ADVICE = (
    "A partial count is not used, because the votes counted first are not a random sample. "
    "Leave dem_votes and rep_votes blank until the count is final."
)
_PROGRESS_HEADING = re.compile(
    r"(percent|pct|precincts|votes?|expected)*(reporting|reported|counted|in)(pct|percent)?"
)
_OTHER_WINNERS = frozenset({"other", "o", "independent", "ind", "i"})


@dataclass(frozen=True)
class CallableRace:
    """A race that the results file may name."""

    key: str
    office: Office
    id: str
    """The public ID: `PA`, `GA-S3`, or `GA` for a governor."""
    min_votes: float
    """The fewest two-party votes that a final count can plausibly have."""


@dataclass(frozen=True)
class RaceCall:
    winner: Party
    dem_share: float | None = None
    """The Democratic share of the final two-party count, if that is known."""


@dataclass(frozen=True)
class ResultsFile:
    """The called rows of a CSV file or workbook, before they are matched to races."""

    path: Path
    rows: list[tuple[Mapping, RaceCall]]

    @classmethod
    def read_path(cls, path: Path) -> ResultsFile:
        """Raise `InputError` if the file or any row is invalid."""
        with _convert_parse_errors(path):
            table = _read_rows(read_file(path))
        rows: list[tuple[Mapping, RaceCall]] = []
        for row in table.to_dict("records"):
            with _convert_parse_errors(path, row):
                rows += [(row, call)] if (call := _parse_call(row)) else []
        return cls(path, rows)

    def match_races(self, races: Sequence[CallableRace]) -> dict[str, RaceCall]:
        """Return the calls by race key. Raise `InputError` for an unknown race or a partial count."""
        calls: dict[str, RaceCall] = {}
        for row, call in self.rows:
            with _convert_parse_errors(self.path, row):
                if race := _find_race(row, races):
                    _validate_turnout(row, race)
                    if calls.setdefault(race.key, call) != call:
                        raise ParseError(f"an earlier row gives {race.id} another result. Delete one.")
        return calls


@contextmanager
def _convert_parse_errors(path: Path, row: Mapping | None = None) -> Iterator[None]:
    try:
        yield
    except ParseError as error:
        line = f", line {row['_line']}" if row else ""
        raise InputError(f"Cannot use the results in {path}{line}: {error}") from None


def _read_rows(content: bytes) -> pd.DataFrame:
    """Return `COLUMNS` as text, `dem_count` and `rep_count` as numbers, and `progress` as text."""
    header = find_header(content, lambda headings: (len(headings & set(COLUMNS)),))
    if missing := [name for name in ("race", "winner") if name not in header.headings]:
        raise ParseError(f"it has no column '{missing[0]}'. It needs race and winner.")
    progress = next(filter(_PROGRESS_HEADING.fullmatch, header.headings), "progress")
    known = (*COLUMNS, progress)
    if ignored := [name for name in header.cells if slugify_text(name) not in (*known, "")]:
        logger.warning("The results file's columns %s are not used.", ", ".join(ignored))
    table = read_columns(header, known).rename(columns={progress: "progress"})
    if len(table) > MAX_RESULT_ROWS:
        raise ParseError(f"it has over {MAX_RESULT_ROWS:,} rows, which is the limit. Give one row per race.")
    table = table.reindex(columns=[*COLUMNS, "progress", "_line", "_defect"], fill_value="")
    return table.assign(
        **{f"{side}_count": parse_sample_sizes(table[f"{side}votes"]) for side in ("dem", "rep")}
    )


def _parse_call(row: Mapping) -> RaceCall | None:
    """Return the row's result, or None for a race that is listed but not called."""
    if row["_defect"]:
        raise ParseError(f"{row['_defect']}.")
    has_votes = bool(row["demvotes"] or row["repvotes"])
    if not row["winner"]:
        if has_votes and slugify_text(row["race"] or row["office"]) not in ("total", "totals"):
            raise ParseError(f"{row['race']} has votes but no winner. {PARTIAL_COUNT_ADVICE}")
        return None
    winner = _parse_winner(row["winner"])
    if not has_votes:
        return RaceCall(winner)
    if row["progress"] and not _is_fully_counted(row["progress"]):
        raise ParseError(f"{row['race']} is only {row['progress']} counted. {PARTIAL_COUNT_ADVICE}")
    for side in ("dem", "rep"):
        if not (row[f"{side}_count"] >= 0 and row[f"{side}_count"].is_integer()):
            raise ParseError(
                f"{side}_votes is '{row[f'{side}votes']}', not a number of votes. Give both counts, or neither."
            )
    dem_count, rep_count = row["dem_count"], row["rep_count"]
    if winner != "other" and (dem_count == rep_count or (dem_count > rep_count) != (winner == "dem")):
        raise ParseError(
            f"the winner of {row['race']} is {winner}, but the votes are {dem_count:,.0f} to {rep_count:,.0f}. "
            f"{PARTIAL_COUNT_ADVICE} After a run-off, give its votes."
        )
    return RaceCall(winner, dem_count / (dem_count + rep_count) if dem_count and rep_count else None)


def _parse_winner(cell: str) -> Party:
    if party := parse_party(cell):
        return "dem" if party == "DEM" else "rep"
    if slugify_text(cell) in _OTHER_WINNERS:
        return "other"
    raise ParseError(f"the winner is '{cell}'. Give dem, rep or other, or leave it blank until the call.")


def _is_fully_counted(cell: str) -> bool:
    value = parse_decimal(cell.lstrip("> "))
    return value >= 99 or ("%" not in cell and 0.99 <= value <= 1)


def _find_race(row: Mapping, races: Sequence[CallableRace]) -> CallableRace | None:
    """Return the race that a row names or, with a warning, None if the forecast does not cover it."""
    label = parse_race(row["race"]) or RaceLabel()
    stated_office = parse_office(row["office"])
    if row["office"] and not stated_office:
        raise ParseError(f"the office is '{row['office']}'. Give president, senate or governor.")
    if label.office and stated_office and label.office != stated_office:
        raise ParseError(f"the race {row['race']} contradicts the office {row['office']}.")
    office = stated_office or label.office or "president"
    candidates = [race for race in races if race.office == office]
    if not (candidates or stated_office or label.office):
        raise ParseError(
            f"{row['race']} needs an office, senate or governor: this election has no presidency."
        )
    if not candidates or (label.place, office) == (NATION, "president"):
        reason = (
            "the national result follows from the states'" if candidates else f"the run has no {office} races"
        )
        logger.warning("Line %d of the results is not used: %s.", row["_line"], reason)
        return None
    seat_classes = [label.senate_class] if label.senate_class else [1, 2, 3]
    race_ids = (
        [f"{label.place}-S{number}" for number in seat_classes] if office == "senate" else [label.place]
    )
    matches = [race for race in candidates if race.id in race_ids]
    if len(matches) > 1:
        raise ParseError(f"{row['race']} has two Senate races. Give {' or '.join(r.id for r in matches)}.")
    if not matches:
        raise ParseError(
            f"'{row['race']}' is not a {office} race of this election, such as {candidates[0].id}."
        )
    return matches[0]


def _validate_turnout(row: Mapping, race: CallableRace) -> None:
    total = row["dem_count"] + row["rep_count"]
    if row["dem_count"] > 0 and row["rep_count"] > 0 and total < race.min_votes:
        raise ParseError(
            f"{row['race']} has {total:,.0f} votes, and its final count should have over {race.min_votes:,.0f}. "
            f"{PARTIAL_COUNT_ADVICE}"
        )
