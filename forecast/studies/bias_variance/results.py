"""Election results: a row per election, with `office`, `state`, `election_date` and `result`."""

import re
from pathlib import Path

import pandas as pd

from forecast.elections.calendar import get_election_day
from forecast.elections.results import compute_dem_shares, load_results
from forecast.errors import InputError
from forecast.polls.parsing.dates import DATE_DTYPE, infer_day_first, parse_date_column
from forecast.polls.parsing.labels import parse_place
from forecast.polls.parsing.numbers import parse_percent, parse_sample_sizes
from forecast.polls.parsing.tables import find_header, read_columns
from forecast.polls.parsing.text import ParseError, map_unique_values, slugify_text
from forecast.polls.sources import read_file

COLUMN_ALIASES = {
    "state": ("state", "unit"),
    "dem": ("dem", "democrat", "demvotes", "dempct"),
    "rep": ("rep", "republican", "repvotes", "reppct"),
    "year": ("year", "cycle"),
    "election_date": ("electiondate", "date"),
    "office": ("office",),
}
KNOWN_HEADINGS = {heading for headings in COLUMN_ALIASES.values() for heading in headings}
OFFICE_PREFIXES = {"pres": "President", "sen": "Senate", "gov": "Governor", "gubern": "Governor"}
DECIMAL_PATTERN = re.compile(r".*(%|[.,](\d\d?|\d{4,})|[eE][+-]?\d+)")


def parse_office(cell: str) -> str:
    """Return `Senate` for `U.S. Senate` or `sen`, and so on. Any other office is title-cased."""
    key = slugify_text(cell).removeprefix("us")
    return next((name for start, name in OFFICE_PREFIXES.items() if key.startswith(start)), cell.title())


def load_presidential_results() -> pd.DataFrame:
    """Return the bundled results of every unit and the nation."""
    shares = (
        compute_dem_shares(load_results()).melt(var_name="state", ignore_index=False).dropna().reset_index()
    )
    return (
        shares[["state"]]
        .astype("str")
        .assign(
            office="President",
            election_date=map_unique_values(shares["year"], get_election_day, DATE_DTYPE),
            result=1 - shares["value"],
        )
    )


def read_results_file(path: Path) -> pd.DataFrame:
    """Read a user's results. An invalid row raises `InputError`, since it affects every poll of its election."""
    try:
        return _parse_results(_read_cells(read_file(path)))
    except ParseError as error:
        raise InputError(f"Cannot use {path}: {error}") from None


def _read_cells(content: bytes) -> pd.DataFrame:
    header = find_header(content, lambda headings: (len(headings & KNOWN_HEADINGS),))
    table = read_columns(header, KNOWN_HEADINGS)
    matched = {
        name: next((h for h in headings if h in table), None) for name, headings in COLUMN_ALIASES.items()
    }
    required = ("state", "dem", "rep") if matched["election_date"] else ("state", "year", "dem", "rep")
    if missing := [name for name in required if not matched[name]]:
        raise ParseError(
            f"it has no column {' or '.join(map(repr, missing))}. A results file needs state, year (or "
            "election_date), dem and rep."
        )
    if table.empty:
        raise ParseError("it has no results. Add a row for each election under the header.")
    return table[["_line", "_defect"]].assign(
        **{name: table.get(matched[name], "") for name in COLUMN_ALIASES}
    )


def _parse_results(text: pd.DataFrame) -> pd.DataFrame:
    day_first = infer_day_first(text["election_date"].unique(), "Write dates as YYYY-MM-DD.")
    general_election_date = map_unique_values(
        text["year"], lambda y: get_election_day(int(y)) if _is_year(y) else None, DATE_DTYPE
    )
    dem, rep = _parse_votes(text["dem"], text["rep"])
    rows = pd.DataFrame(
        {
            "office": map_unique_values(text["office"], parse_office),
            "state": map_unique_values(text["state"], parse_place),
            "election_date": parse_date_column(text["election_date"], day_first).where(
                text["election_date"] != "", general_election_date
            ),
            "result": rep / (dem + rep),
        }
    )
    rules = {
        "{_defect}": text["_defect"] != "",
        "'{state}' is not a state": rows["state"] == "",
        "it needs a year, such as 2016, or a whole election_date": rows["election_date"].isna(),
        "dem ('{dem}') and rep ('{rep}') must both be votes or both percentages, of a contested race": ~(
            rows["result"].between(0.01, 0.99) & (dem > 0)
        ),
        "an earlier row has another result for that state, office and day": ~rows.duplicated()
        & rows.duplicated(["office", "state", "election_date"]),
    }
    for message, is_violated in rules.items():
        if is_violated.any():
            row = text[is_violated].iloc[0]
            raise ParseError(f"in row {row['_line']}, {message.format_map(row)}. Correct or remove that row.")
    return rows.drop_duplicates()


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch("(19|20)[0-9]{2}", cell))


def _parse_votes(dem: pd.Series, rep: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Parse both columns as vote counts, or as percentages if any cell can only be a decimal."""
    cells = pd.concat([dem, rep], keys=["dem", "rep"])
    are_decimals = any(DECIMAL_PATTERN.fullmatch(cell[-40:]) for cell in cells.unique())
    # A workbook holds 48% as 0.48, so the two spellings must parse alike.
    values = (
        map_unique_values(cells, lambda c: parse_percent(c, fractions=True), float)
        if are_decimals
        else parse_sample_sizes(cells)
    )
    return values.loc["dem"], values.loc["rep"]
