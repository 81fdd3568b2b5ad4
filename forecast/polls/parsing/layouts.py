"""Layout detection, and the mapping of a file's columns to the fields of a poll."""

import difflib
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self, get_args

import numpy as np
import pandas as pd

from forecast.config.polls import Layout, PollField, PollSettings
from forecast.polls.columns import EncodedColumn, Table
from forecast.polls.parsing.tables import (
    PERFECT_SCORE,
    Header,
    HeaderScore,
    find_header,
    read_table,
)
from forecast.polls.parsing.text import ParseError, slugify_text
from forecast.resources import get_resource_directory

POLL_FIELDS = get_args(PollField)
MIN_HEADING_SIMILARITY = 0.85
"""The difflib ratio from which an unknown heading is reported as a likely misspelling."""
TRUNCATED_ROW = "the response ended inside this row, so its last cell may be truncated"


@dataclass(frozen=True)
class MappedTable:
    """A file's cells under the names of `POLL_FIELDS`."""

    fields: Table
    """A text column per field; `line` and `sheet`; and `defect` and `layout_exclusion`, each a reason to drop or ""."""
    layout: Layout
    in_workbook: bool
    warnings: tuple[str, ...] = ()
    """Clauses that describe parts of the file that were not read."""


@cache
def load_bundled_layouts(file_name: str = "poll_layouts.toml") -> tuple[Layout, ...]:
    """Load the layouts of a file in `data/`."""
    text = (get_resource_directory("data") / file_name).read_text(encoding="utf-8")
    return PollSettings.model_validate(tomllib.loads(text)).layouts


def read_mapped_table(
    content: bytes | pd.DataFrame, layouts: Sequence[Layout], is_truncated: bool = False
) -> MappedTable:
    """Read a file in the first of `layouts` whose required columns it has.

    With `is_truncated`, its last row gets the defect `TRUNCATED_ROW`.
    """
    matchers = [_LayoutMatcher.from_layout(layout) for layout in layouts]
    known_slugs = set().union(*(matcher.slugs for matcher in matchers))

    def score_header(headings: set[str]) -> HeaderScore:
        if headings.isdisjoint(known_slugs):
            return (0, float("-inf"))
        return max(matcher.score_header(headings) for matcher in matchers)

    def select_matcher(header: Header) -> _LayoutMatcher:
        headings = set(header.headings)
        return max(matchers, key=lambda matcher: matcher.score_header(headings))

    header = find_header(content, score_header)
    matcher = select_matcher(header)
    is_empty_feed = isinstance(header.body, pd.DataFrame) and header.body.shape == (0, 0)
    if matcher.list_missing_columns(set(header.headings)) and not is_empty_feed:
        raise ParseError(_describe_missing_columns(matcher, header))
    for sibling in header.siblings:
        if select_matcher(sibling) is not matcher:
            raise ParseError(
                f"its sheets '{header.sheet_name}' and '{sibling.sheet_name}' have different layouts. "
                "Save them as separate files."
            )
    warnings = [
        f"its sheet '{other.sheet_name}' is not read: {_describe_missing_columns(matcher, other)}"
        for other in header.skipped
        if matcher.is_near_match(other)
    ]
    warnings += _describe_misspelt_headings(header, matcher)
    if "weight" in header.headings and "weight" not in matcher.slugs:
        warnings.append(
            "its `weight` column is ignored, since weights are computed. To give a poll less weight, "
            "lower its sample_size or raise its moe."
        )
    fields = _map_fields(read_table(header, matcher.slugs), matcher.layout)
    if is_truncated:
        is_last = np.arange(len(fields["line"]), 0, -1) == 1
        fields["defect"] = fields["defect"].replace_where(is_last, TRUNCATED_ROW)
    return MappedTable(fields, matcher.layout, header.in_workbook, tuple(warnings))


@dataclass(frozen=True)
class _LayoutMatcher:
    """A layout's headings, as slugs."""

    layout: Layout
    required_slugs: dict[str, set[str]]
    """The alternative slugs of each required column, by its usual heading."""
    slugs: set[str]

    @classmethod
    def from_layout(cls, layout: Layout) -> Self:
        alternatives = [layout.columns[field] for field in layout.required_fields]
        alternatives += [(heading,) for heading in (*layout.keep, *layout.marks)]
        required_slugs = {
            min(names, key=lambda name: name not in POLL_FIELDS): set(map(slugify_text, names))
            for names in alternatives
        }
        slugs = {slugify_text(name) for names in layout.columns.values() for name in names}
        return cls(layout, required_slugs, slugs.union(*required_slugs.values()))

    def list_missing_columns(self, headings: set[str]) -> list[str]:
        return [name for name, slugs in self.required_slugs.items() if slugs.isdisjoint(headings)]

    def is_near_match(self, header: Header) -> bool:
        """Return whether `header` has at least half of the required columns."""
        return len(self.list_missing_columns(set(header.headings))) <= len(self.required_slugs) / 2

    def score_header(self, headings: set[str]) -> HeaderScore:
        """All complete matches tie, so that the first layout wins. Others rank by the headings they match."""
        missing_count = len(self.list_missing_columns(headings))
        return (0, len(self.slugs & headings) - missing_count) if missing_count else PERFECT_SCORE


def _describe_missing_columns(matcher: _LayoutMatcher, header: Header) -> str:
    if not matcher.is_near_match(header):
        return (
            "it has no header in a known layout. A plain poll file needs the columns state, pollster, "
            "start_date, end_date, dem, rep and sample_size."
        )
    missing = " or ".join(map(repr, matcher.list_missing_columns(set(header.headings))))
    present = ", ".join(cell.strip()[:30] for cell in header.cells[:60] if cell.strip())
    return (
        f"it has no column {missing}, which the {matcher.layout.name} layout needs (its header has: "
        f"{present}). Add or rename it, or declare the file's layout under [[polls.layouts]]."
    )


def _describe_misspelt_headings(header: Header, matcher: _LayoutMatcher) -> list[str]:
    """Describe each unknown column whose heading is nearly that of an optional column that the file lacks."""
    headings = header.headings
    absent = {
        slugify_text(names[0]): names[0]
        for names in matcher.layout.columns.values()
        if set(headings).isdisjoint(map(slugify_text, names))
    }
    return [
        f"its column '{cell.strip()}' is not read; did you mean '{absent[similar[0]]}'?"
        for cell, slug in zip(header.cells[:200], headings, strict=False)
        if slug not in matcher.slugs
        and (similar := difflib.get_close_matches(slug[:40], absent, n=1, cutoff=MIN_HEADING_SIMILARITY))
    ]


def _map_fields(table: Table, layout: Layout) -> Table:
    row_count = len(table["_line"])
    blank = exclusion = EncodedColumn.from_constant("", row_count)
    for heading, value in reversed(layout.keep.items()):
        is_excluded = table.get(slugify_text(heading), blank).map_values(slugify_text) != slugify_text(value)
        exclusion = exclusion.replace_where(is_excluded, f"{heading} is not {value}")
    fields = {name: table[f"_{name}"] for name in ("line", "sheet", "defect")} | {
        "layout_exclusion": exclusion
    }
    for field in POLL_FIELDS:
        slugs = map(slugify_text, layout.columns.get(field, ()))
        alternatives = [table[slug] for slug in slugs if slug in table]
        if field in layout.constants:
            alternatives.append(EncodedColumn.from_constant(layout.constants[field], row_count))
        fields[field], *fallbacks = alternatives or [blank]
        for fallback in fallbacks:
            fields[field] = fields[field].replace_where(fields[field] == "", fallback)
    candidates = fields["candidate"]
    parties = candidates.map_values(lambda name: layout.parties.get(name, ""))
    return fields | {"party": fields["party"].replace_where(candidates.isin(layout.parties), parties)}
