"""Dictionary-encoded columns, and tables of them.

Poll files repeat few distinct values, so text is hashed once and later steps work on integer codes. A table is a
plain dict, since the fixed cost of pandas calls would exceed the work on a file of thousands of rows.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from forecast.arrays import Booleans, Integers

_STRING_DTYPE = pd.StringDtype("pyarrow", np.nan)

type Table = dict[str, Any]
"""Columns of equal length by name: an `EncodedColumn` for text, else an array."""


@dataclass(frozen=True, eq=False, slots=True)
class EncodedColumn:
    """A column whose row `i` is `values[codes[i]]`. It is indexed and compared like a NumPy array."""

    codes: Integers
    values: list[Any]
    """Distinct. Some may be in no row."""

    @classmethod
    def from_codes(cls, codes: Integers, values: list[Any]) -> Self:
        """Build the column from `values` that may repeat."""
        if len(set(values)) == len(values):
            return cls(codes, values)
        indices: dict[Hashable, int] = {}
        new_codes = np.array([indices.setdefault(value, len(indices)) for value in values])
        return cls(new_codes[codes], list(indices))

    @classmethod
    def from_cells(cls, cells: list[Any]) -> Self:
        return cls.from_codes(np.arange(len(cells)), cells)

    @classmethod
    def from_constant(cls, value: Hashable, row_count: int) -> Self:
        return cls(np.zeros(row_count, int), [value])

    @classmethod
    def from_dates(cls, dates: np.ndarray) -> Self:
        """Build the column of `dates` as YYYY-MM-DD, or `NaT`."""
        codes, days = pd.factorize(dates.astype("datetime64[D]").view(np.int64))
        return cls(codes, days.view("datetime64[D]").astype(str).tolist())

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Any:
        codes = self.codes[rows]
        return EncodedColumn(codes, self.values) if codes.ndim else self.values[codes]

    def __eq__(self, value: object) -> Booleans:  # type: ignore[override]
        return self.codes == (self.values.index(value) if value in self.values else -1)

    def __ne__(self, value: object) -> Booleans:  # type: ignore[override]
        return ~(self == value)

    def isin(self, values: Collection[Hashable]) -> Booleans:
        return self.map_to_array(frozenset(values).__contains__)

    def map_values(self, function: Callable[[Any], Hashable]) -> EncodedColumn:
        """Map `function` over the rows, calling it once per distinct value."""
        return EncodedColumn.from_codes(self.codes, list(map(function, self.values)))

    def map_to_array(self, function: Callable[[Any], object], dtype: Any = bool) -> np.ndarray:
        """Like `map_values`, for results that are not text."""
        return np.fromiter(map(function, self.values), dtype, len(self.values))[self.codes]

    def replace_where(self, mask: Booleans, other: EncodedColumn | str) -> EncodedColumn:
        """Return the column with the rows in `mask` taken from `other`."""
        if not mask.any():
            return self
        codes, values = (0, [other]) if isinstance(other, str) else (other.codes, other.values)
        return EncodedColumn.from_codes(
            np.where(mask, codes + len(self.values), self.codes), self.values + values
        )

    def list_unique(self) -> list[Any]:
        """Return the values that some row has, in order of appearance."""
        return [self.values[code] for code in pd.unique(self.codes).tolist()]

    def group_rows(self) -> dict[Any, Integers]:
        """Return the ascending indices of the rows with each value."""
        order = self.codes.argsort(stable=True)
        sizes = np.bincount(self.codes, minlength=len(self.values))
        bounds = zip(self.values, sizes.tolist(), sizes.cumsum().tolist(), strict=True)
        return {value: order[end - size : end] for value, size, end in bounds if size}

    def tolist(self) -> list[Any]:
        return np.fromiter(self.values, object, len(self.values))[self.codes].tolist()

    def to_strings(self) -> Any:
        """Return a pandas array of dtype `str`, in which None is missing."""
        cells = pa.array(self.values, pa.large_string()).take(self.codes)
        return pd.array(cells, dtype=_STRING_DTYPE)


def zip_columns(*columns: EncodedColumn) -> EncodedColumn:
    """Return the column of each row's values as a tuple."""
    codes = factorize_rows(columns)
    first_rows = find_first_rows(codes)
    return EncodedColumn(codes, list(zip(*(column[first_rows].tolist() for column in columns), strict=True)))


def map_rows(function: Callable[..., Hashable], *columns: EncodedColumn) -> EncodedColumn:
    """Map `function` over several columns, calling it once per distinct combination of values."""
    return zip_columns(*columns).map_values(lambda row: function(*row))


def factorize_rows(columns: Sequence[EncodedColumn | np.ndarray]) -> Integers:
    """Number the distinct combinations of values from 0, in order of appearance. Missing values are equal."""
    codes: Integers = np.zeros(len(columns[0]), dtype=np.int64)
    size = 1
    for column in columns:
        column_codes, values = (
            (column.codes, column.values)
            if isinstance(column, EncodedColumn)
            else pd.factorize(column, use_na_sentinel=False)
        )
        if size * len(values) >= 2**62:
            codes, size = pd.factorize(codes)[0], len(codes)
        if len(values) > 1:
            codes, size = codes * len(values) + column_codes, size * len(values)
    return pd.factorize(codes)[0]


def find_first_rows(codes: Integers) -> Integers:
    """Return the index of the first row with each of the `codes` that `factorize_rows` gave."""
    return np.flatnonzero(_is_first_row(codes))


def find_repeated_rows(columns: Sequence[EncodedColumn | np.ndarray]) -> Booleans:
    """Return the mask of rows that equal an earlier row in all `columns`."""
    return ~_is_first_row(factorize_rows(columns))


def _is_first_row(codes: Integers) -> Booleans:
    return codes > np.concatenate([[-1], np.maximum.accumulate(codes)[:-1]])


def argsort_rows(keys: Sequence[Any]) -> Integers:
    """Return the stable order of the rows under the columns `keys`, the first of which matters most."""
    return np.lexsort([_get_sort_key(key) for key in reversed(keys)])


def rank_rows(keys: Sequence[Any]) -> Integers:
    """Return each row's dense rank under the columns `keys`, which hold no floats."""
    sort_keys = [_get_sort_key(key).astype(np.int64) for key in keys]
    order = argsort_rows(sort_keys)
    ranks = np.zeros(len(order), dtype=int)
    ranks[order[1:]] = np.logical_or.reduce([np.diff(key[order]) != 0 for key in sort_keys]).cumsum()
    return ranks


def _get_sort_key(column: Any) -> np.ndarray:
    if isinstance(column, EncodedColumn):
        order = sorted(range(len(column.values)), key=column.values.__getitem__)
        return np.argsort(order)[column.codes]
    return column if isinstance(column, np.ndarray) else pd.factorize(column, sort=True)[0]


def reduce_dates(function: np.ufunc, dates: np.ndarray, is_counted: Booleans, groups: Integers) -> np.ndarray:
    """Return, for each row, `np.fmin` or `np.fmax` of the counted `dates` in its group, or NaT."""
    results = np.full(groups.max(initial=0) + 1, "NaT", dates.dtype)
    function.at(results, groups[is_counted], dates[is_counted])
    return results[groups]


def take_rows(table: Table, rows: Booleans | Integers, names: Iterable[str] | None = None) -> Table:
    """Return the `rows` of the columns in `names`, by default all."""
    indices = np.flatnonzero(rows) if rows.dtype == bool else rows
    return {name: table[name][indices] for name in (table if names is None else names)}


def concatenate_tables(tables: Sequence[Table]) -> Table:
    """Append the rows of `tables`, which have the columns of the first."""

    def concatenate_columns(columns: Sequence[Any]) -> Any:
        if not isinstance(columns[0], EncodedColumn):
            return np.concatenate(columns)
        codes, values = [], list[Any]()
        for column in columns:
            codes.append(column.codes + len(values))
            values += column.values
        return EncodedColumn.from_codes(np.concatenate(codes), values)

    if len(tables) == 1:
        return tables[0]
    return {name: concatenate_columns([table[name] for table in tables]) for name in tables[0]}


def build_frame(table: Table, is_categorical: bool = False) -> pd.DataFrame:
    """Convert `table`. Its text gets the dtype `str`, or with `is_categorical` keeps its codes."""

    def convert_column(column: Any) -> Any:
        if not isinstance(column, EncodedColumn):
            return column
        if not is_categorical:
            return column.to_strings()
        dtype = pd.CategoricalDtype(pd.Index(column.values, dtype=object))
        return pd.Categorical.from_codes(column.codes, dtype=dtype, validate=False)

    return pd.DataFrame({name: convert_column(column) for name, column in table.items()}, copy=False)


def encode_frame(frame: pd.DataFrame) -> Table:
    """Invert `build_frame`."""

    def convert_column(column: pd.Series) -> Any:
        if isinstance(cells := column.array, pd.Categorical):
            return EncodedColumn(cells.codes.astype(int), cells.categories.tolist())
        if isinstance(column.dtype, pd.StringDtype):
            codes, values = cells.factorize(use_na_sentinel=False)
            return EncodedColumn(codes, values.tolist())
        return column.to_numpy()

    return {str(name): convert_column(column) for name, column in frame.items()}
