"""Header detection, and the reading of selected columns as normalized text."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecast.polls.columns import EncodedColumn, Table, build_frame, concatenate_tables, take_rows
from forecast.polls.parsing.delimited import DelimitedText
from forecast.polls.parsing.files import MAX_ROWS, TOO_MANY_ROWS_MESSAGE, Sheet, Worksheet, read_sheets
from forecast.polls.parsing.text import (
    UNNORMALIZED_PATTERN,
    ParseError,
    normalize_cell,
    slugify_text,
)

MAX_HEADER_ROW = 50
"""The number of leading rows that are searched for a header."""
_BATCH_SIZE = 20_000

type HeaderScore = tuple[float, ...]
"""How well a row fits as a header. The first element is non-zero if the row has the required columns."""
PERFECT_SCORE: HeaderScore = (1, math.inf)
"""The score that ends the search for a header."""


@dataclass(frozen=True)
class Header:
    """A header row, and the table under it."""

    cells: tuple[str, ...]
    line: int
    body: Sheet | pd.DataFrame
    siblings: tuple[Header, ...] = ()
    """The headers of the workbook's other visible sheets that have the required columns."""
    skipped: tuple[Header, ...] = ()
    """The best candidate of each of its remaining visible sheets."""

    @cached_property
    def headings(self) -> list[str]:
        """The slug of each column's heading."""
        return [slugify_text(normalize_cell(cell)) for cell in self.cells]

    @property
    def in_workbook(self) -> bool:
        """Whether the cells come from a workbook, which stores 48% as 0.48."""
        return isinstance(self.body, Worksheet)

    @property
    def sheet_name(self) -> str:
        return self.body.name if isinstance(self.body, Worksheet) else ""


def find_header(content: bytes | pd.DataFrame, score: Callable[[set[str]], HeaderScore]) -> Header:
    """Return the first leading row, of any sheet and under any delimiter, with the highest `score`."""
    sheets = content if isinstance(content, pd.DataFrame) else read_sheets(content)
    if isinstance(sheets, pd.DataFrame):
        has_named_index = bool(set(sheets.index.names) - {None, *sheets.columns})
        frame = sheets.reset_index(drop=not has_named_index, allow_duplicates=True)
        return Header(tuple(str(name) for name in frame.columns), 0, frame)

    def score_header(header: Header) -> HeaderScore:
        return score(set(header.headings))

    candidates = []
    for sheet in sheets:
        if header := _find_sheet_header(sheet, score_header):
            if not header.in_workbook and score_header(header) == PERFECT_SCORE:
                return header
            candidates.append(header)
    if not candidates:
        raise ParseError("it has no header row. Its first row should name the columns.")
    best = max(candidates, key=score_header)
    others = [header for header in candidates if header is not best and header.in_workbook]
    matches = [score_header(header)[0] == score_header(best)[0] > 0 for header in others]
    return replace(
        best,
        siblings=tuple(header for header, is_match in zip(others, matches, strict=True) if is_match),
        skipped=tuple(header for header, is_match in zip(others, matches, strict=True) if not is_match),
    )


def _find_sheet_header(sheet: Sheet, score_header: Callable[[Header], HeaderScore]) -> Header | None:
    headers = []
    for line, cells in islice(sheet.iterate_rows(), MAX_HEADER_ROW):
        if cells and any(cells):
            headers.append(header := Header(tuple(cells), line, sheet))
            if score_header(header) == PERFECT_SCORE:
                return header
    return max(headers, key=score_header, default=None)


def read_table(header: Header, headings: Collection[str]) -> Table:
    """Read the columns whose slugs are in `headings`, from the header's sheet and its siblings, as text.

    The table also has each row's `_line`, its `_sheet` name, and `_defect`, which describes a malformed row.
    A missing value is "". Blank rows and repeated headers are omitted.
    """
    tables = [_read_sheet_columns(sheet_header, headings) for sheet_header in (header, *header.siblings)]
    names = [name for table in tables for name in table]
    blanks = (EncodedColumn.from_constant("", len(table["_line"])) for table in tables)
    return concatenate_tables(
        [dict.fromkeys(names, blank) | table for table, blank in zip(tables, blanks, strict=True)]
    )


def read_columns(header: Header, headings: Collection[str]) -> pd.DataFrame:
    """Return `read_table` as a DataFrame."""
    return build_frame(read_table(header, headings))


def _read_sheet_columns(header: Header, headings: Collection[str]) -> Table:
    slugs = header.headings
    indices = {slug: index for index, slug in enumerate(slugs) if slug in headings}
    if repeated := [index for slug, index in indices.items() if slugs.count(slug) > 1]:
        raise ParseError(f"it has two columns named '{header.cells[repeated[0]]}'. Remove or rename one.")
    raw = _read_raw_columns(header, indices)
    table: Table = {slug: _normalize_column(raw[slug]) for slug in indices}
    is_blank, is_header = raw["_defect"] == "", np.ones(len(raw["_line"]), dtype=bool)
    for slug, cells in table.items():
        is_blank &= cells == ""
        is_header &= cells == normalize_cell(header.cells[indices[slug]])
    sheet = EncodedColumn.from_constant(header.sheet_name, len(is_blank))
    table |= {"_line": raw["_line"], "_defect": raw["_defect"], "_sheet": sheet}
    return take_rows(table, ~(is_blank | is_header))


def _normalize_column(cells: pd.Series | pa.ChunkedArray) -> EncodedColumn:
    """Apply `normalize_cell`, calling it only for the distinct values that it may change."""
    if isinstance(cells, pd.Series):
        # Objects may be unhashable, and widening a float32 would turn 48.1 into 48.09999847.
        series = cells.astype("str") if cells.dtype in (object, np.float32) else cells
        codes, distinct = series.array.factorize()
        values = [*map(str, distinct.tolist()), ""]
        codes, dictionary = codes % len(values), pa.array(values)  # A missing value has the code -1.
    else:
        encoded = cells.combine_chunks()
        codes, dictionary = encoded.indices.to_numpy().astype(int), encoded.dictionary
        values = dictionary.to_pylist()
    for index in pc.indices_nonzero(pc.match_substring_regex(dictionary, UNNORMALIZED_PATTERN)).to_pylist():
        values[index] = normalize_cell(values[index])
    return EncodedColumn.from_codes(codes, values)


def _read_raw_columns(header: Header, indices: dict[str, int]) -> dict[str, Any]:
    """Return `_line`, `_defect`, and each column in `indices` as a Series or a dictionary-encoded Arrow array."""
    body, column_indices = header.body, list(indices.values())
    if isinstance(body, pd.DataFrame):
        row_count, columns = len(body), [body.iloc[:, index] for index in column_indices]
    elif isinstance(body, DelimitedText) and (
        arrow_table := body.read_regular_columns(header.line, len(header.cells), column_indices)
    ):
        row_count, columns = len(arrow_table), arrow_table.columns
    else:
        frame = _read_row_by_row(header, body, indices)
        defects = EncodedColumn.from_cells(frame["_defect"].tolist())
        return {slug: frame[slug] for slug in indices} | {
            "_line": frame["_line"].to_numpy(),
            "_defect": defects,
        }
    if row_count > MAX_ROWS:
        raise ParseError(TOO_MANY_ROWS_MESSAGE)
    lines = np.arange(row_count) + header.line + 1
    defects = EncodedColumn.from_constant("", row_count)
    return dict(zip(indices, columns, strict=False)) | {"_line": lines, "_defect": defects}


def _read_row_by_row(header: Header, sheet: Sheet, indices: dict[str, int]) -> pd.DataFrame:
    width = len(header.cells)
    if not header.in_workbook:
        width = max((number for number, cell in enumerate(header.cells, 1) if cell.strip()), default=width)
    column_indices = list(indices.values())

    def build_record(line: int, cells: Sequence[str] | None) -> list[object]:
        defect = ""
        if cells is None:
            cells, defect = [], "its quotes do not pair up"
        elif len(cells) > len(header.cells) and any(cell.strip() for cell in cells[width:]):
            defect = "it has more cells than the header; quote any value that holds the delimiter"
        padded = cells if len(cells) >= width else [*cells, *[""] * width]
        return [line, defect, *map(padded.__getitem__, column_indices)]

    records = (
        build_record(line, cells)
        for line, cells in sheet.iterate_rows()
        if line > header.line and cells != []
    )
    dtypes = {"_line": "int64", "_defect": "str"} | dict.fromkeys(indices, "str")
    batches: list[pd.DataFrame] = []
    while not batches or len(batches[-1]) == _BATCH_SIZE:
        batches.append(pd.DataFrame(list(islice(records, _BATCH_SIZE)), columns=list(dtypes)))
        if sum(map(len, batches)) > MAX_ROWS:
            raise ParseError(TOO_MANY_ROWS_MESSAGE)
    return pd.concat(batches, ignore_index=True).astype(dtypes)
