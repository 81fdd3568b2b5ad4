"""Format detection and decoding: delimited text, workbooks, Parquet and JSON."""

import codecs
import fnmatch
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
lazy import zipfile
lazy import zlib

import pandas as pd
import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from charset_normalizer import from_bytes
lazy from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from forecast.io.limits import MAX_SOURCE_BYTES, TOO_LARGE_MESSAGE
from forecast.polls.parsing.delimited import DELIMITERS, DelimitedText, Row
from forecast.polls.parsing.text import ParseError

MAX_ROWS = 1_000_000
MAX_CELLS = 30_000_000
TOO_MANY_ROWS_MESSAGE = f"it has over {MAX_ROWS:,} rows, which is the limit. Keep only this election's polls."
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_SIGNATURE = b"PAR1"


@dataclass(frozen=True)
class Worksheet:
    """A visible sheet of a workbook."""

    name: str
    grid: Sequence[Sequence[object]]

    def iterate_rows(self) -> Iterator[Row]:
        return ((line, [str(cell) for cell in cells]) for line, cells in enumerate(self.grid, 1))


type Sheet = Worksheet | DelimitedText


def read_sheets(content: bytes) -> Sequence[Sheet] | pd.DataFrame:
    """Return a workbook's visible sheets, a text file under each delimiter, or a Parquet or JSON table."""
    if content.startswith(_WORKBOOK_SIGNATURES):
        return _read_workbook(content)
    if content.startswith(_PARQUET_SIGNATURE):
        return _read_parquet(content)
    content = _convert_to_utf8(content)
    first_character = content[:4096].lstrip()[:1]
    if not first_character:
        raise ParseError("it is empty. It needs at least a header row.")
    if first_character == b"<":
        raise ParseError("it is an HTML page, not data. Check that the address still serves polls.")
    if is_json(content):
        return flatten_answers(parse_json_page(content)["results"])
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if content.count(b"\n") > MAX_ROWS:
        raise ParseError(TOO_MANY_ROWS_MESSAGE)
    return [DelimitedText(content, delimiter) for delimiter in DELIMITERS]


def _convert_to_utf8(content: bytes) -> bytes:
    # With so small a sample, the first encoding that decodes wins. Prose statistics mistake `™` in UTF-8.
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(content, steps=1, chunk_size=8, threshold=1.0, cp_isolation=encodings).best()
    if match is None:
        raise ParseError("it is not text, a workbook or Parquet. Save it as CSV in UTF-8.")
    return str(match).encode()


def _read_workbook(content: bytes) -> list[Worksheet]:
    try:
        if content.startswith(b"PK"):
            _check_workbook_size(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        return [Worksheet(sheet.name, sheet.to_python(skip_empty_area=False)) for sheet in sheets]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ParseError(f"it is not a readable workbook ({error}). Save it again as xlsx.") from error


def _check_workbook_size(content: bytes) -> None:
    """Calamine allocates every cell up to the farthest, so one distant cell could exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        if sum(member.file_size for member in package.infolist()) > MAX_SOURCE_BYTES:
            raise ParseError(TOO_LARGE_MESSAGE)
        for name in fnmatch.filter(package.namelist(), "xl/worksheets/*.xml"):
            with package.open(name) as member:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', member.read(4096))
            if not corner:
                continue
            column_count = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
            if column_count * int(corner[2]) > MAX_CELLS:
                cell = (corner[1] + corner[2]).decode()
                raise ParseError(f"a sheet reaches to cell {cell}. Delete what lies beyond the polls.")


def _read_parquet(content: bytes) -> pd.DataFrame:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        if file.metadata.num_rows > MAX_ROWS:
            raise ParseError(TOO_MANY_ROWS_MESSAGE)
        row_groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in row_groups) > MAX_SOURCE_BYTES:
            raise ParseError(TOO_LARGE_MESSAGE)
        return file.read(use_threads=False).to_pandas(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise ParseError(f"it is not readable Parquet ({error}). Get the file again.") from error


def is_binary(content: bytes) -> bool:
    """Return whether the content has the signature of a workbook or Parquet."""
    return content.startswith((*_WORKBOOK_SIGNATURES, _PARQUET_SIGNATURE))


def is_json(content: bytes) -> bool:
    """Return whether the content starts like a JSON object or a list of objects."""
    prefix = b"".join(content[:4096].removeprefix(codecs.BOM_UTF8).split())
    return prefix.startswith((b"{", b"[{", b"[]"))


def parse_json_page(content: str | bytes) -> dict[str, Any]:
    """Parse a page of a JSON feed into an object with a list of polls under `results`."""
    try:
        parsed = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ParseError(f"its JSON is cut short or malformed ({error}). Get it again.") from error
    page = parsed if isinstance(parsed, dict) else {"results": parsed}
    if not isinstance(page.get("results"), list):
        raise ParseError("its JSON has no list of `results`. Check that the address still serves polls.")
    return page


def flatten_answers(polls: list[Any]) -> pd.DataFrame:
    """Flatten polls with nested questions and answers to one row per answer. An empty level gives one row."""
    rows: list[dict[str, Any]] = []
    for poll_index, poll in enumerate(polls):
        poll_fields = _get_scalar_fields(poll)
        for question_index, question in enumerate(_get_children(poll, "questions")):
            fields = poll_fields | _get_scalar_fields(question)
            if question and not question.get("questionId"):
                fields["questionId"] = f"{poll_index}-{question_index}"
            rows.extend(fields | _get_scalar_fields(answer) for answer in _get_children(question, "answers"))
            if len(rows) > MAX_ROWS:
                raise ParseError(TOO_MANY_ROWS_MESSAGE)
    return pd.DataFrame(rows, dtype=object)


def _get_children(parent: Any, key: str) -> list[dict[str, Any]]:
    children = parent.get(key) if isinstance(parent, dict) else None
    records = [child for child in children if isinstance(child, dict)] if isinstance(children, list) else []
    return records or [{}]


def _get_scalar_fields(record: Any) -> dict[str, str]:
    """Return the scalar fields as text. Unpaired surrogates, which JSON allows, are replaced."""
    items = record.items() if isinstance(record, dict) else ()
    return {
        key: text if (text := str(value)).isascii() else text.encode(errors="replace").decode()
        for key, value in items
        if key.isascii() and not isinstance(value, (list, dict))
    }
