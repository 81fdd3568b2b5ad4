"""The files under data/: JSON documents, CSV tables, draws, the JSON Schema and the column dictionary."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from isal import isal_zlib
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from forecast.io.csv_export import format_csv
from forecast.reports import schema
from forecast.resources import get_resource_directory

MAX_PUBLISHED_DRAWS = 50_000
"""A run with more simulations publishes only the first of them."""
_SHARE_STEPS = 10_000
_ROWS_PER_CHUNK = 1_000


@dataclass(frozen=True)
class DataFile:
    """One file under data/."""

    name: str
    content: BaseModel | pd.DataFrame | bytes
    """A model is written as JSON and added to schema.json. A table is written as CSV or, if `name` ends in
    `.csv.gz`, as draws: a row per simulation, a column per race and a Democratic share in each cell."""
    description: str = ""
    """The text on the downloads page, which does not list a file without one."""
    columns: Mapping[str, str] = frozendict()
    """The meaning of each CSV column that data/columns.csv lacks, or defines differently."""

    @property
    def is_draws(self) -> bool:
        return self.name.endswith(".csv.gz")


def add_metadata_files(files: Sequence[DataFile]) -> list[DataFile]:
    """Return `files`, followed by the schema of their JSON and the dictionary of their CSV columns."""
    models = dict.fromkeys(type(file.content) for file in files if isinstance(file.content, BaseModel))
    return [
        *files,
        DataFile(
            "schema.json",
            json.dumps(_build_json_schema(list(models)), separators=(",", ":")).encode(),
            "The JSON Schema of forecast.json, with those of the other JSON files under $defs.",
        ),
        DataFile("columns.csv", _build_column_dictionary(files), "What every column of the CSV files means."),
    ]


def encode_data_file(file: DataFile) -> bytes:
    if isinstance(file.content, BaseModel):
        return file.content.model_dump_json().encode()
    if isinstance(file.content, pd.DataFrame):
        return _encode_draws(file.content) if file.is_draws else format_csv(file.content).encode()
    return file.content


def select_published_draws(draws: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """Return `columns` of the simulations that readers get."""
    return draws.iloc[:MAX_PUBLISHED_DRAWS][list(columns)]


def _build_json_schema(models: Sequence[type[BaseModel]]) -> dict[str, object]:
    """Return a schema whose root is the first of `models`, with the others under `$defs`."""
    definitions = models_json_schema([(model, "serialization") for model in models])[1]["$defs"]
    root = definitions.pop(models[0].__name__)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": definitions}


def _build_column_dictionary(files: Iterable[DataFile]) -> pd.DataFrame:
    """data/columns.csv defines each name once, and again as `file:name` where a file differs."""
    with (get_resource_directory("data") / "columns.csv").open(encoding="utf-8") as stream:
        bundled = {row["column"]: row["meaning"] for row in csv.DictReader(stream)}

    def get_meaning(file: DataFile, column: str) -> str:
        if meaning := file.columns.get(column) or bundled.get(f"{file.name}:{column}") or bundled.get(column):
            return meaning
        stem, _, statistic = column.rpartition("_")
        if statistic in schema.Summary.model_fields and (meaning := get_meaning(file, stem)):
            return f"{meaning} {bundled[statistic]}"
        return ""

    rows = []
    for file in files:
        if isinstance(file.content, pd.DataFrame):
            columns = list(file.content.columns)
            if not file.is_draws:
                rows += [(file.name, column, get_meaning(file, column)) for column in columns]
            elif columns:
                rows.append((file.name, f"{columns[0]} to {columns[-1]}", bundled["draws"]))
    return pd.DataFrame(rows, columns=["file", "column", "meaning"])


def _encode_draws(draws: pd.DataFrame) -> bytes:
    """Return gzipped CSV with shares to four decimal places, never rounded to 0.5.

    A lookup table for the cells' text, chunks that fit in the CPU cache and ISA-L's deflate make this many times
    as fast as pandas and gzip.
    """
    shares = draws.iloc[:MAX_PUBLISHED_DRAWS].to_numpy()
    cell_texts = np.array([b"%.4f," % (step / _SHARE_STEPS) for step in range(_SHARE_STEPS + 1)])
    compressor = isal_zlib.compressobj(level=2, wbits=31)
    parts = [compressor.compress(f"{','.join(draws.columns)}\n".encode())]
    for start in range(0, len(shares), _ROWS_PER_CHUNK):
        chunk = np.ascontiguousarray(shares[start : start + _ROWS_PER_CHUNK])
        steps = np.rint(chunk * _SHARE_STEPS).astype(np.intp)
        is_tied = steps == _SHARE_STEPS // 2
        steps[is_tied] += np.where(chunk[is_tied] > 0.5, 1, -1)
        text = cell_texts.take(steps).view(np.uint8)
        text[:, -1] = ord("\n")
        parts.append(compressor.compress(text.data))
    return b"".join([*parts, compressor.flush()])
