"""The reading of one source: parsing, corrections and validation."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from forecast.config.polls import Layout, Source
from forecast.errors import InputError
from forecast.polls.columns import EncodedColumn, Table, take_rows, zip_columns
from forecast.polls.corrections import Correction, CorrectionMatches, apply_corrections
from forecast.polls.parsing.files import is_binary
from forecast.polls.parsing.labels import is_false, is_true
from forecast.polls.parsing.layouts import MappedTable, read_mapped_table
from forecast.polls.parsing.questions import (
    build_question_table,
    parse_question_table,
)
from forecast.polls.sources import is_default_source, is_own_source
from forecast.polls.validation import RunScope, find_ignored_cells, find_other_cycles, validate_rows
lazy from forecast.io.endpoints import Endpoint


@dataclass(frozen=True, eq=False)
class ParsedSource:
    """The typed and validated rows of one source."""

    rows: Table
    correction_matches: CorrectionMatches = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    """Clauses that describe parts of the file that were not read."""
    primary_table: MappedTable | None = None
    """The public answer rows of primary questions, if there are any."""

    @property
    def has_valid_rows(self) -> bool:
        return bool((self.rows["fault"] == "").any())


@dataclass(frozen=True)
class SourceReader:
    """Reads the sources of one run."""

    scope: RunScope
    layouts: tuple[Layout, ...]
    pollster_aliases: Mapping[str, str]
    has_several_sources: bool = False
    """If true, a source may hold only polls of offices outside the run."""
    corrections: tuple[Correction, ...] = ()

    def read_source(
        self, content: bytes | pd.DataFrame, source: Source, is_truncated: bool = False
    ) -> ParsedSource:
        """Parse, correct and validate `content`. With `is_truncated`, its last row does not count."""
        mapped = self._read_table(content, source, is_truncated)
        text = build_question_table(mapped)
        rows = parse_question_table(text, mapped, source, self.pollster_aliases)
        matches: CorrectionMatches = {}
        if self.corrections:
            corrected_text, matches = apply_corrections(self.corrections, text, rows)
            if matches:
                rows = parse_question_table(corrected_text, mapped, source, self.pollster_aliases)
                _carry_corrections_into_answers(rows, text, corrected_text)
                text = corrected_text
        is_marked_private = ~text["private"].map_to_array(is_false)
        # The cells of a malformed row may be shifted, so its own flag cannot be trusted.
        rows["private"] = (
            is_marked_private | ((text["defect"] != "") & is_marked_private.any()) | source.private
        )
        is_own = is_own_source(source, self.scope.cycle)
        row_count = len(is_marked_private)
        may_be_out_of_scope = ["office"] * self.has_several_sources
        if is_default_source(source, self.scope.cycle):
            may_be_out_of_scope = ["cycle", "office"]
        rows |= validate_rows(rows, text, self.scope, may_be_out_of_scope) | {
            "ignored_cell": find_ignored_cells(rows, text)
            if is_own
            else EncodedColumn.from_constant("", row_count),
            "population": rows["population"].map_values(lambda population: population or ""),
            "id_namespace": EncodedColumn.from_constant(mapped.layout.ids, row_count),
            "is_publication_assumed": text["published_known"].map_to_array(
                lambda cell: cell != "" and not is_true(cell)
            ),
            "not_before": np.full(row_count, np.datetime64(source.not_before, "s")),
            "is_own": np.full(row_count, is_own),
        }
        primary_table = None if source.private else _select_primary_rows(mapped, source.day_first)
        return ParsedSource(rows, matches, mapped.warnings if is_own else (), primary_table)

    def select_layouts(self, source: Source) -> tuple[Layout, ...]:
        """Return the layout that `source` names, or all layouts if it names none."""
        layouts = tuple(layout for layout in self.layouts if source.layout in (None, layout.name))
        if not layouts:
            names = ", ".join(layout.name for layout in self.layouts)
            raise InputError(f"polls: there is no layout named '{source.layout}'. Choose from {names}.")
        return layouts

    def _read_table(self, content: bytes | pd.DataFrame, source: Source, is_truncated: bool) -> MappedTable:
        mapped = read_mapped_table(content, self.select_layouts(source), is_truncated)
        fields = mapped.fields
        if source.is_remote and isinstance(content, bytes) and is_binary(content):
            fields = _redact_cells(fields, source)
        if is_default_source(source, self.scope.cycle):
            # These span several elections, whose rows would swamp the ledger.
            fields = take_rows(fields, ~find_other_cycles(fields, self.scope.cycle))
        return replace(mapped, fields=fields)


def _redact_cells(fields: Table, source: Source) -> Table:
    """Remove echoed secrets from a compressed response, in whose bytes they could not be found."""
    endpoint = Endpoint(source.location, source.headers)

    def redact_cell(cell: str) -> str:
        return endpoint.redact_secrets(cell.encode()).decode()

    return fields | {name: cells.map_values(redact_cell) for name, cells in fields.items() if name != "line"}


def _carry_corrections_into_answers(rows: Table, text: Table, corrected_text: Table) -> None:
    """Prepare corrected rows for `assign_contests`, which takes names and shares from `answers`."""
    answers = rows["answers"]
    for side in ("dem", "rep"):
        is_corrected = zip_columns(text[side], corrected_text[side]).map_to_array(
            lambda pair: pair[0] != pair[1]
        )
        rows[f"corrected_{side}"] = np.where(is_corrected, rows[side], np.nan)
        names = zip_columns(text[f"{side}_candidate"], corrected_text[f"{side}_candidate"])
        for index in np.flatnonzero(names.map_to_array(lambda pair: pair[0] != pair[1]) & pd.notna(answers)):
            renamed = dict([names[index]])
            answers[index] = tuple((renamed.get(name, name), *values) for name, *values in answers[index])


def _select_primary_rows(mapped: MappedTable, day_first: bool | None) -> MappedTable | None:
    fields = mapped.fields
    is_primary = fields["stage"].map_to_array(lambda cell: cell.lower().startswith("prim"))
    if not is_primary.any():
        return None
    layout = mapped.layout if day_first is None else mapped.layout.model_copy(update={"day_first": day_first})
    return replace(
        mapped, fields=take_rows(fields, is_primary & fields["private"].map_to_array(is_false)), layout=layout
    )
