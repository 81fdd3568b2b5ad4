"""The recording of why rows are dropped."""

from collections.abc import Iterable

import numpy as np

from forecast.arrays import Booleans, Integers
from forecast.polls.columns import EncodedColumn

MAX_QUOTED_LENGTH = 200

type Check = tuple[str, Booleans, EncodedColumn | None]
"""A reason, the mask of the rows that fail, and the cells to quote after the reason."""


class DropReasons:
    """The first reason recorded for each row, or ""."""

    def __init__(self, initial: EncodedColumn) -> None:
        self.column = initial
        self.is_eligible = initial == ""

    def drop_rows(self, mask: Booleans, reason: EncodedColumn | str) -> None:
        self.column = self.column.replace_where(mask & self.is_eligible, reason)
        self.is_eligible = self.is_eligible & ~mask

    def drop_indices(self, indices: Integers, reason: str) -> None:
        self.drop_rows(np.bincount(indices, minlength=len(self.column)) > 0, reason)

    def apply_checks(self, checks: Iterable[Check]) -> Booleans:
        """Drop the rows that fail one of `checks`, and return the mask of those that were eligible before."""
        was_eligible = self.is_eligible
        for reason, fails, quoted in checks:
            if (fails & self.is_eligible).any():
                self.drop_rows(fails, reason if quoted is None else _quote_cells(reason, quoted))
        return was_eligible & ~self.is_eligible


def _quote_cells(reason: str, cells: EncodedColumn) -> EncodedColumn:
    return cells.map_values(lambda cell: f"{reason}: {cell[:MAX_QUOTED_LENGTH]}" if cell else reason)
