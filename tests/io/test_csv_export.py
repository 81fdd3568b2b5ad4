import csv
import io
import re

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from forecast.io.csv_export import format_csv


def test_matches_pandas_on_every_dtype():
    table = pd.DataFrame(
        {
            "float": [0.1, np.nan, -1e-7],
            "float32": np.array([48.1, np.nan, 2], dtype="float32"),
            "int": [1, -2, 3],
            "nullable": pd.array([1, None, 3], dtype="Int64"),
            "bool": [True, False, True],
            "date": pd.to_datetime(["2028-01-02", None, "2028-11-07"]),
            "text": ["a,b", None, 'say "x"\nagain'],
            "object": [1, True, None],
            "category": pd.Categorical(["x", None, "y"]),
        }
    )
    for subset in (table, table[["float"]], table.iloc[:0]):
        assert format_csv(subset) == subset.to_csv(index=False, lineterminator="\n")


def test_a_semicolon_is_quoted_and_no_formula_follows_it():
    table = pd.DataFrame({"pollster": ["Acme;=4+4;x", "a;b", "=1", " @x"]})
    assert format_csv(table).splitlines()[1:] == ['"Acme;\'=4+4;x"', '"a;b"', "'=1", "' @x"]


@given(st.text(alphabet='a =+-@;,\t\n"', min_size=1, max_size=8))
def test_text_stays_one_cell_and_no_delimiter_exposes_a_formula(text):
    output = format_csv(pd.DataFrame({"first": ["x"], "text": [text]}))
    _, (_, cell) = csv.reader(io.StringIO(output))
    assert cell.replace("'", "") == text
    assert not any(part.lstrip(' "').startswith(tuple("=+-@")) for part in re.split("[;\t\n]", cell)[1:])
    assert not cell.lstrip().startswith(tuple("=+-@"))
