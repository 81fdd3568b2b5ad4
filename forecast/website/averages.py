"""The pages and downloads of the polling averages."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from forecast.averages.questions import APPROVAL, GENERIC_BALLOT, QUESTIONS
from forecast.elections.calendar import is_midterm
from forecast.reports.downloads import DataFile
from forecast.reports.formatting import (
    extract_surname,
    format_count,
    format_lead,
    format_short_date,
    format_signed,
)
from forecast.website.pages import Page
lazy from forecast.averages.model import tabulate_shares
lazy from forecast.averages.results import PollingAverages
lazy from forecast.reports.averages import CHANGE_DAYS, AverageSummary, summarize_average
lazy from forecast.reports.report import ForecastReport

COLOUR_COUNT = 6
"""The leading candidates each have a colour; averages.css defines them."""
MIN_CHARTED_SHARE = 0.02
"""Any other candidate is charted only after reaching this share."""
SPARKLINE_COUNT, SPARKLINE_POINT_COUNT = 3, 51
ANSWER_LABELS = frozendict(approve="Approve", disapprove="Disapprove", dem="Democrats", rep="Republicans")
PAGE_TITLES = frozendict(
    approval="Presidential approval",
    generic_ballot="Generic ballot",
    primary_dem="Democratic primary",
    primary_rep="Republican primary",
)
_SERIES_COLUMNS = frozendict(
    question="approval, generic_ballot, primary_dem or primary_rep, each for the nation.",
    date="The day. Its figures use only the polls published by then.",
    answer="approve or disapprove; dem or rep; or a candidate’s name.",
    mean="The average share of all respondents, undecided included, from 0 to 1.",
    q10="The low end of the average’s 80% range.",
    q90="The high end of the average’s 80% range.",
)
_LEDGER_COLUMNS = frozendict(
    question=_SERIES_COLUMNS["question"],
    pollster_group="The firm whose house effect the poll shares.",
    published="The day of publication or, where none is given, the day after the fieldwork.",
    subject="The politician whom an approval question names.",
    answers="Each answer’s percentage as published, as a JSON object.",
)


@dataclass(frozen=True)
class AverageView:
    """What the templates show of one average."""

    summary: AverageSummary
    title: str
    path: str
    figure: str
    """The average in a few characters, such as `D +3.1`. Empty if there is none."""
    labels: dict[str, str]
    """The short name of each answer."""
    colours: dict[str, str]
    """The CSS class of each answer that has a colour."""
    sparklines: list[tuple[str, str]]
    """The CSS class and the SVG points of each leading answer's last year, in a 100 by 30 box."""

    @property
    def is_primary(self) -> bool:
        return not QUESTIONS[self.summary.question].answers


class LedgerRow(NamedTuple):
    pollster: str
    url: str
    details: str
    end_ordinal: int | str
    end_text: str
    result: str
    status: str
    reason: str


def build_pages(report: ForecastReport) -> Iterator[Page]:
    averages = _get_averages(report)
    questions = [name for name in QUESTIONS if QUESTIONS[name].answers or not is_midterm(averages.cycle)]
    views = [_build_view(summarize_average(averages, question)) for question in questions]
    for view in views:
        question, is_first = view.summary.question, view is views[0]
        context = {
            "view": view,
            "views": views,
            "change_days": CHANGE_DAYS,
            "rows": _build_ledger_rows(averages.get_rows(question), view),
            "chart_data": _build_chart_data(averages, view),
        }
        yield Page(
            view.path,
            "averages/question.html",
            context,
            menu_label="Averages" if is_first else None,
            search_name=view.title,
            front_template="averages/front.html" if is_first else None,
            styles=("averages/averages.css",),
        )


def build_data_files(report: ForecastReport) -> Iterator[DataFile]:
    averages = _get_averages(report)
    yield DataFile(
        "averages.csv",
        averages.build_table(),
        "The polling averages of approval, the generic ballot and the primaries, by day.",
        _SERIES_COLUMNS,
    )
    yield DataFile(
        "averages-polls.csv",
        averages.ledger,
        "Every poll behind the averages, used or dropped, with the reason.",
        _LEDGER_COLUMNS,
    )


def _get_averages(report: ForecastReport) -> PollingAverages:
    """A record made before the averages existed has only the bundled ones."""
    return report.averages or PollingAverages(report.document.cycle, report.document.as_of)


def _build_view(summary: AverageSummary) -> AverageView:
    question, title = summary.question, PAGE_TITLES[summary.question]
    slug = "approval" if question == APPROVAL else title.lower().replace(" ", "-")
    path = f"averages/{slug}/index.html"
    if not summary.standings:
        return AverageView(summary, title, path, "", {}, {}, [])
    means = summary.tables["mean"]
    if answers := QUESTIONS[question].answers:
        labels = {answer: ANSWER_LABELS[answer] for answer in answers}
        colours = {answer: answer for answer in answers}
    else:
        surnames = [extract_surname(name) for name in means.columns]
        labels = {
            name: surname if surnames.count(surname) == 1 else name
            for name, surname in zip(means.columns, surnames, strict=True)
        }
        leaders = summary.standings[:COLOUR_COUNT]
        colours = {standing.answer: f"candidate{rank}" for rank, standing in enumerate(leaders, 1)}
    sparklines = _build_sparklines(means, dict(list(colours.items())[:SPARKLINE_COUNT]))
    return AverageView(summary, title, path, _format_figure(summary, labels), labels, colours, sparklines)


def _format_figure(summary: AverageSummary, labels: dict[str, str]) -> str:
    if answers := QUESTIONS[summary.question].answers:
        first, second = (round(100 * summary.get_standing(answer).mean, 1) for answer in answers)
        lead = first - second
        return format_lead(lead) if summary.question == GENERIC_BALLOT else f"Net {format_signed(lead)}"
    leader = summary.standings[0]
    return f"{labels[leader.answer]} {leader.mean:.0%}"


def _build_sparklines(means: pd.DataFrame, colours: dict[str, str]) -> list[tuple[str, str]]:
    recent = means.loc[means.index[-1] - pd.Timedelta(days=365) :, list(colours)].to_numpy()
    recent = recent[np.linspace(0, len(recent) - 1, SPARKLINE_POINT_COUNT).round().astype(int)]
    low, high = np.nanmin(recent) - 0.01, np.nanmax(recent) + 0.01
    xs, heights = np.linspace(0, 100, SPARKLINE_POINT_COUNT), 30 * (high - recent.T) / (high - low)
    return [
        (colour, " ".join(f"{x:.0f},{y:.1f}" for x, y in zip(xs, ys, strict=True) if not math.isnan(y)))
        for colour, ys in zip(colours.values(), heights, strict=True)
    ]


def _build_chart_data(averages: PollingAverages, view: AverageView) -> dict[str, Any]:
    """Return days since 1970 and shares in tenths of a point, which keep the page small."""
    if not view.figure:
        return {}
    question, tables = QUESTIONS[view.summary.question], view.summary.tables
    polls, peaks = averages.get_polls(question.name), tables["mean"].max()
    columns = tables | {"polls": tabulate_shares(polls, question)}
    others = [name for name in peaks.index if name not in view.colours and peaks[name] >= MIN_CHARTED_SHARE]
    return {
        "days": _encode_days(tables["mean"].index),
        "answers": [
            {
                "name": view.labels[answer] if question.answers else answer,
                "label": view.labels[answer],
                "colour": view.colours.get(answer, ""),
                **{name: _encode_shares(table[answer]) for name, table in columns.items()},
            }
            for answer in [*view.colours, *others]
        ],
        "polls": {
            "pollster": polls["pollster"].tolist(),
            "start": _encode_days(polls["start_date"]),
            "end": _encode_days(polls["end_date"]),
        },
    }


def _encode_days(dates: pd.Series | pd.Index) -> list[int]:
    return dates.to_numpy("datetime64[D]").astype(int).tolist()


def _encode_shares(shares: pd.Series) -> list[int | None]:
    """Round as the text does: `round(1000 * value)` can differ from it at a tie."""
    return [None if math.isnan(value) else round(10 * round(100 * value, 1)) for value in shares.tolist()]


def _build_ledger_rows(rows: pd.DataFrame, view: AverageView) -> list[LedgerRow]:
    """Return the rows newest first. A dropped row may lack any of its cells."""
    if rows.empty:
        return []
    cells = rows.iloc[::-1].sort_values("end_date", ascending=False, kind="stable").astype(object)
    return [_build_ledger_row(row, view) for row in cells.where(cells.notna(), "").itertuples()]


def _build_ledger_row(row: Any, view: AverageView) -> LedgerRow:
    sample = f"{row.sample_size and format_count(row.sample_size)} {row.population.upper()}".strip()
    values = json.loads(row.answers)
    cells = {name: "?" if value is None else f"{round(value, 1):g}" for name, value in values.items()}
    if answers := QUESTIONS[row.question].answers:
        result = "–".join(cells.get(answer, "?") for answer in answers)
    else:
        ranked = sorted(values, key=lambda name: -(values[name] or 0))
        result = ", ".join(f"{view.labels.get(name, name)}\u00a0{cells[name]}" for name in ranked)
    return LedgerRow(
        pollster=row.pollster or "No pollster",
        url=row.url,
        details=" · ".join(filter(None, [sample, row.partisan and f"{row.partisan} sponsor"])),
        end_ordinal=row.end_date and row.end_date.toordinal(),
        end_text=row.end_date and format_short_date(row.end_date),
        result=result,
        status=row.status.capitalize(),
        reason=row.reason or (f"weight {row.weight:.2f}" if row.weight < 0.995 else ""),
    )
