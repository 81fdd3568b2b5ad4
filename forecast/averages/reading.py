"""Converts a poll file into one typed row per approval, generic-ballot or primary question."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from forecast.averages.questions import APPROVAL, GENERIC_BALLOT, PRIMARY_BY_PARTY, QUESTIONS
from forecast.averages.validation import Answers, find_faults
from forecast.config.polls import Layout, PollSettings, Source
from forecast.elections.states import NATION
from forecast.polls.columns import (
    EncodedColumn,
    Table,
    build_frame,
    factorize_rows,
    find_first_rows,
    map_rows,
    take_rows,
)
from forecast.polls.corrections import Correction, apply_corrections, load_corrections
from forecast.polls.parsing.dates import ONE_DAY
from forecast.polls.parsing.labels import is_false, parse_party, parse_place
from forecast.polls.parsing.layouts import MappedTable, load_bundled_layouts, read_mapped_table
from forecast.polls.parsing.numbers import parse_percent
from forecast.polls.parsing.questions import (
    parse_question_table,
    prepare_questions,
)
from forecast.polls.parsing.text import ParseError, slugify_text
from forecast.polls.pollsters import build_pollster_aliases
from forecast.polls.validation import find_unreadable_publications

ROW_DTYPES = frozendict(
    question="str",
    source="str",
    line="int64",
    reason="str",
    pollster="str",
    pollster_group="str",
    start_date="datetime64[s]",
    end_date="datetime64[s]",
    published="datetime64[s]",
    sample_size="float64",
    population="str",
    partisan="str",
    subject="str",
    answers="str",
    url="str",
)
"""`reason` is why the row can never count, or "". `subject` is the politician in an approval question.
`answers` is a JSON object of percentages by answer, with null for an unreadable one."""

MAX_NAME_COUNT = 500
"""Of pollsters, and of candidates, in one source. A fit's cost is cubic in the first."""

_PRIMARY = "primary"
_QUESTION_KEY = [
    "sheet", "poll_id", "question_id", "place", "pollster", "end_date", "population", "subpopulation", "stage",
    "round", "reallocated",
]  # fmt: skip
_NON_CANDIDATES = frozenset(
    {"", "dontknow", "undecided", "unsure", "notsure", "someoneelse", "other", "others", "none", "wouldnotvote"}
)  # fmt: skip
_MAX_FRACTION_TOTAL = 1.1
"""Answers with a smaller total are fractions, as a workbook stores percentages."""


@dataclass(frozen=True)
class ReadingRules:
    """The publisher's settings for election polls that also apply to the averages."""

    aliases: Mapping[str, str]
    exclusions: tuple[Correction, ...]
    layouts: tuple[Layout, ...]

    @classmethod
    def from_settings(cls, settings: PollSettings) -> Self:
        aliases = build_pollster_aliases(settings.aliases)
        exclusions = tuple(item for item in load_corrections(settings.corrections, aliases) if not item.field)
        layouts = (*settings.layouts, *load_bundled_layouts("average_layouts.toml"), *load_bundled_layouts())
        return cls(aliases, exclusions, layouts)


def create_empty_rows() -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in ROW_DTYPES.items()})


def read_question_rows(
    content: bytes | pd.DataFrame,
    source_name: str,
    rules: ReadingRules | None = None,
    is_truncated: bool = False,
) -> pd.DataFrame:
    """Return the averaged questions in a file, with `ROW_DTYPES`. Raise `ParseError` for an unknown layout.

    With `is_truncated`, the question in the last row does not count.
    """
    rules = rules or ReadingRules.from_settings(PollSettings())
    return parse_question_rows(read_mapped_table(content, rules.layouts, is_truncated), source_name, rules)


def parse_question_rows(table: MappedTable, source_name: str, rules: ReadingRules) -> pd.DataFrame:
    """Return the averaged questions in `table`, with `ROW_DTYPES`. Questions about other races are omitted."""
    fields = table.fields | {
        "place": table.fields["state"].map_values(lambda cell: parse_place(cell or NATION))
    }
    fields["question"] = map_rows(_classify_row, fields["office"], fields["stage"], fields["place"])
    fields = take_rows(fields, (fields["question"] != "") & fields["private"].map_to_array(is_false))
    questions, answers = _group_answers(fields) if "pct" in table.layout.columns else _pair_answers(fields)
    if not answers:
        return create_empty_rows()
    # All but the answers is parsed as for an election poll.
    blank = EncodedColumn.from_constant("", len(answers))
    text = prepare_questions(questions | {"dem": blank, "rep": blank})
    rows = parse_question_table(text, table, Source(location="averages"), rules.aliases)
    if rules.exclusions:
        text = apply_corrections(rules.exclusions, text, rows)[0]
    for noun, names in (
        ("pollsters", rows["pollster_group"].list_unique()),
        ("candidates", set().union(*answers)),
    ):
        if len(names) > MAX_NAME_COUNT:
            raise ParseError(f"it names over {MAX_NAME_COUNT} {noun}, which is the limit. Check its columns.")
    published, end_date = rows["published"], rows["end_date"]
    # A poll with an unreadable publication date may be under embargo, so its figures are withheld.
    is_withheld = find_unreadable_publications(rows, text)
    rows |= {
        "question": text["question"],
        "subject": text["subject"],
        "source": EncodedColumn.from_constant(source_name, len(answers)),
        "reason": find_faults(rows, text, answers),
        "population": rows["population"].map_values(lambda population: population or ""),
        "published": np.where(np.isnat(published), end_date + ONE_DAY, np.fmax(published, end_date)),
        "answers": EncodedColumn.from_cells(list(map(json.dumps, answers))).replace_where(is_withheld, "{}"),
    }
    return build_frame({name: rows[name] for name in ROW_DTYPES})


def _classify_row(office: str, stage: str, place: str) -> str:
    """Return `approval`, `generic_ballot`, `primary`, or "" for any other question."""
    office = slugify_text(office)
    if office == APPROVAL:
        return APPROVAL
    if slugify_text(stage).startswith("prim"):
        return _PRIMARY if "pres" in office or not office else ""
    return GENERIC_BALLOT if "house" in office and place == NATION else ""


def _pair_answers(fields: Table) -> tuple[Table, list[Answers]]:
    """Return the questions and answers of a table with a row per question, and figures under `dem` and `rep`."""
    fields = take_rows(fields, fields["question"] != _PRIMARY)
    shares = (fields[side].map_to_array(_parse_share, float).tolist() for side in ("dem", "rep"))
    answers = [
        _build_answers(zip(QUESTIONS[question].answers, pair, strict=True))
        for question, *pair in zip(fields["question"].tolist(), *shares, strict=True)
    ]
    return fields | {"subject": fields["candidate"]}, answers


def _group_answers(fields: Table) -> tuple[Table, list[Answers]]:
    """Return the questions and answers of a table with a row per answer."""
    group = factorize_rows([fields[name].map_values(slugify_text) for name in _QUESTION_KEY])
    questions = take_rows(fields, find_first_rows(group))
    kinds, defects = questions["question"].tolist(), questions["defect"].tolist()
    for row in np.flatnonzero(fields["defect"] != ""):
        defects[group[row]] = fields["defect"][row]
    party = fields["party"].map_values(parse_party)
    is_candidate = fields["candidate"].map_to_array(lambda name: slugify_text(name) not in _NON_CANDIDATES)
    # `NONE`, the party of answers such as "Neither", is read as a blank cell.
    is_offered = (party != "") | (is_candidate & (fields["party"] != ""))
    name = fields["candidate"].replace_where(~is_candidate | (fields["pct"] == ""), "")
    columns = (group, party, name, fields["pct"].map_to_array(_parse_share, float))
    offered: list[list[Any]] = [[] for _ in kinds]
    for index, *answer in zip(*(column[is_offered].tolist() for column in columns), strict=True):
        offered[index].append(answer)
    named = list(map(_name_answers, kinds, offered, strict=True))
    questions |= {
        "question": EncodedColumn.from_cells([question for question, _ in named]),
        "defect": EncodedColumn.from_cells(defects),
        "subject": EncodedColumn.from_constant("", len(named)),
    }
    return take_rows(questions, questions["question"] != ""), [
        answers for question, answers in named if question
    ]


def _name_answers(kind: str, offered: Sequence[tuple[str, str, float]]) -> tuple[str, Answers]:
    """Return a question's name and its answers, from its (party, candidate or "", share) rows."""
    if kind == GENERIC_BALLOT:
        return kind, _build_answers((party.lower(), share) for party, _, share in offered if party)
    parties = [party for party, _, _ in offered if party]
    question = PRIMARY_BY_PARTY[max(dict.fromkeys(parties), key=parties.count)] if parties else ""
    return question, _build_answers((name, share) for _, name, share in offered if name)


def _parse_share(cell: str) -> float:
    return 0.5 if cell.replace(" ", "") in ("<1", "<1%") else parse_percent(cell)


def _build_answers(pairs: Iterable[tuple[str, float]]) -> Answers:
    """Scale the shares to percent. An answer that is given twice with different shares is unreadable."""
    values: dict[str, float] = {}
    for name, value in pairs:
        values[name] = value if values.get(name, value) == value else math.nan
    scale = 100 if sum(values.values()) <= _MAX_FRACTION_TOTAL else 1
    return {name: round(value * scale, 6) if math.isfinite(value) else None for name, value in values.items()}
