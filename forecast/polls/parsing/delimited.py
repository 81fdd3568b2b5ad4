"""Readers for CSV and other delimited text."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
lazy import pyarrow.csv as arrow_csv

DELIMITERS = ",;\t|"

type Row = tuple[int, Sequence[str] | None]
"""A row's line number and its cells. The cells are None if its quotes are unbalanced."""


@dataclass(frozen=True)
class DelimitedText:
    """A text file under one delimiter."""

    content: bytes
    """UTF-8, with LF line endings."""
    delimiter: str

    def iterate_rows(self) -> Iterator[Row]:
        """Yield every row. Lines that an unbalanced quote joins are parsed singly, so each is read at most twice."""
        record_lines: list[str] = []

        def iterate_lines() -> Iterator[str]:
            for line in io.TextIOWrapper(io.BytesIO(self.content), "utf-8"):
                record_lines.append(line)
                yield line

        reader = csv.reader(iterate_lines(), delimiter=self.delimiter, skipinitialspace=True, strict=True)
        while True:
            record_lines.clear()
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                cells = None
            first_line = reader.line_num - len(record_lines) + 1
            if cells is None or self._are_separate_rows(record_lines, len(cells)):
                yield from enumerate(map(self._parse_line, record_lines), first_line)
            else:
                yield first_line, cells

    def read_regular_columns(self, header_line: int, width: int, indices: Sequence[int]) -> pa.Table | None:
        """Read the columns at `indices` with Arrow, dictionary-encoded. It is far faster than `iterate_rows`.

        Return None unless each line after the header is one row of `width` cells.
        """
        if f'{self.delimiter} "'.encode() in self.content or b'\n "' in self.content:
            return None
        names = [str(index) for index in range(width)]
        selected = [names[index] for index in indices]
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(self.content),
                arrow_csv.ReadOptions(use_threads=False, skip_rows=header_line, column_names=names),
                arrow_csv.ParseOptions(delimiter=self.delimiter),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(selected, pa.dictionary(pa.int32(), pa.string())),
                    include_columns=selected,
                ),
            )
        except pa.ArrowInvalid:
            return None
        line_count = self.content.count(b"\n") + (not self.content.endswith(b"\n"))
        last_line = self.content[self.content.rfind(b"\n", 0, -1) + 1 :]
        return table if len(table) == line_count - header_line and last_line.count(b'"') % 2 == 0 else None

    def _are_separate_rows(self, lines: Sequence[str], cell_count: int) -> bool:
        """Return whether each line of a multi-line record has enough delimiters to be a row itself."""
        return len(lines) > 1 and all(
            line.count(self.delimiter) >= max(cell_count - 1, 1) for line in lines if line.strip()
        )

    def _parse_line(self, line: str) -> list[str] | None:
        """Parse one line leniently, allowing text after a closing quote, as in `"Acme" , 48`."""
        if line.count('"') % 2 or len(line) > csv.field_size_limit():
            return None
        cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
        return None if cells and cells[-1].endswith("\n") else cells
