"""CSV output that is safe to open in a spreadsheet."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

# Spreadsheets in many locales split on semicolons and tabs, even inside quotes that open mid-cell.
_FORMULA_START = re.compile(r'^(?=[\t\r])|(?:^|(?<=[;\t\r\n]))(?=[\s"]{0,99}+[=+\-@])')
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def format_csv(table: pd.DataFrame) -> str:
    """Format `table` as CSV, without its index. Text that could run as a formula gains an apostrophe."""
    header = ",".join(_format_text(str(name)) for name in table.columns)
    rows = zip(*(_format_column(column) for _, column in table.items()), strict=True)
    return "\n".join([header, *(",".join(cells) or '""' for cells in rows), ""])


def _format_column(column: pd.Series) -> list[str]:
    """Format each distinct value once. A missing value has code -1, which selects the trailing blank."""
    is_text = not (is_numeric_dtype(column) or is_datetime64_any_dtype(column))
    codes, values = (column.astype("str") if is_text else column).factorize()
    cells = (
        map(repr, values.tolist()) if column.dtype == np.float64 else pd.Series(values).astype("str").tolist()
    )
    return np.array([*(map(_format_text, cells) if is_text else cells), ""], dtype=object)[codes].tolist()


def _format_text(text: str) -> str:
    if _NEEDS_QUOTES.search(text):
        return '"' + _FORMULA_START.sub("'", text).replace('"', '""') + '"'
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
