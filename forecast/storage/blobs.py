"""Content-addressed storage of tables, so that records share the rows that they have in common.

A table is split after each row whose CRC is a multiple of `MEAN_ROWS_PER_BLOB`. The boundaries depend on the
rows alone, so adding, revising or removing a row anywhere creates one new blob and changes no other.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import StringConstraints
lazy import pandas as pd

from forecast.reports.schema import Document

MEAN_ROWS_PER_BLOB = 24

BlobName = Annotated[str, StringConstraints(pattern="^[0-9a-f]{16}$")]
type BlobReader = Callable[[str], str]
"""Returns the text of the blob with a name."""


class StoredTable(Document):
    """A table whose rows are in blobs."""

    columns: dict[str, str]
    """The pandas dtype of each column."""
    blobs: list[BlobName]
    """In row order. Each line of a blob is one row, as a JSON array."""
    delta_columns: list[str] = []
    """Columns stored as the difference from the previous row, which is stable as a feed grows."""
    copied_columns: dict[str, str] = {}
    """Columns that a migration adds, each with the stored column that it equals."""
    constant_columns: dict[str, str | int] = {}
    """Columns that a migration adds, each with its value."""

    def load_table(self, read_blob: BlobReader) -> pd.DataFrame:
        lines = (line for name in self.blobs for line in read_blob(name).splitlines())
        rows = json.loads(f"[{','.join(lines)}]")
        table = pd.DataFrame(rows, columns=list(self.columns), dtype=object).astype(self.columns)
        copies = {name: table[source] for name, source in self.copied_columns.items()}
        sums = {name: table[name].cumsum() for name in self.delta_columns}
        return table.assign(**sums, **copies, **self.constant_columns)


def hash_text(text: str) -> str:
    """Return the first 16 hex digits of the SHA-256 of `text`."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass
class BlobStore:
    """The blobs of a record that is being built, by name."""

    texts: dict[str, str] = field(default_factory=dict)

    def add_text(self, text: str) -> str:
        """Add a blob and return its name."""
        self.texts[name := hash_text(text)] = text
        return name

    def add_table(self, table: pd.DataFrame, delta_columns: Sequence[str] = ()) -> StoredTable:
        table = table.assign(
            **{name: table[name] - table[name].shift(fill_value=0) for name in delta_columns}
        )
        names, pending_lines, lines = [], [], _serialize_rows(table)
        for number, line in enumerate(lines, 1):
            pending_lines.append(line)
            if zlib.crc32(line.encode()) % MEAN_ROWS_PER_BLOB == 0 or number == len(lines):
                names.append(self.add_text("".join(pending_lines)))
                pending_lines = []
        columns = {str(name): str(dtype) for name, dtype in table.dtypes.items()}
        return StoredTable(columns=columns, blobs=names, delta_columns=list(delta_columns))


def _serialize_rows(table: pd.DataFrame) -> list[str]:
    """Return each row as a line of ASCII JSON, from which floats are read back exactly."""
    dates = {str(name): table[name].dt.strftime("%Y-%m-%d") for name in table.select_dtypes("datetime")}
    cells = table.assign(**dates).astype(object).where(table.notna(), None)
    encode = json.JSONEncoder(separators=(",", ":")).encode
    return [encode(row) + "\n" for row in cells.to_numpy().tolist()]
