"""What a run reports to the publisher: a few lines for the terminal, and Markdown for a job summary."""

import io
import logging
import shlex
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forecast.errors import ForecastError, InputError
from forecast.log import logger
from forecast.reports import schema
from forecast.reports.formatting import build_candidate_names, format_chance, format_count, format_headline
lazy from forecast.reports.report import ForecastReport
lazy from forecast.reports.schema.offices import GovernorFile, SenateFile


def format_run_headline(report: ForecastReport) -> str:
    """Return the date, the poll count and a line or two on each office."""
    document, lines = report.document, []
    if isinstance(document, schema.ForecastFile):
        national, votes = document.national, document.national.dem_ev
        lines += [
            f"{format_headline(national, build_candidate_names(document.candidates))}.",
            f"Democratic electoral votes: {_format_total(votes)}. "
            f"Two-party vote: {national.dem_share.mean:.1%} Democratic.",
        ]
    for office in report.offices.values():
        if isinstance(office, SenateFile):
            lines.append(
                f"Democrats win the Senate in {format_chance(office.control.p_dem)} simulations. "
                f"Their seats: {_format_total(office.dem_seats)}."
            )
        elif isinstance(office, GovernorFile):
            lines.append(
                f"Democratic wins in {len(office.races)} governors' races: {_format_total(office.dem_wins)}."
            )
    if report.context and report.model_changes:
        lines.append(f"The model changed: {'; '.join(report.model_changes)}.")
    poll_count = format_count(document.polls.used, "poll")
    return f"{document.cycle}, as of {document.as_of}, from {poll_count}: " + "\n".join(lines)


def format_view_hint(out: Path, page: str = "index.html") -> str:
    command = "forecast serve" + ("" if out == Path("_site") else f" --out {shlex.quote(str(out))}")
    return f"To view the site, open {out / page} or run `{command}`."


def format_markdown_summary(report: ForecastReport) -> str:
    """Return the headline, why it moved, the sources and notes, and any outlying or vanished polls."""
    document, lines = report.document, [format_run_headline(report), ""]
    movements = {"the Democrat's chance": document.movement} if "president" in document.offices else {}
    earlier_offices = (report.past.previous or report.fit).inputs.settings.offices
    movements |= {
        f"the Democrats' chance ({name})": office.movement
        for name, office in report.offices.items()
        if name in earlier_offices
    }
    for subject, movement in movements.items():
        if movement:
            lines.append(f"Change in {subject} since {movement.since}, in 100:")
            lines += [_format_step(step) for step in movement.steps if step.p_dem or step.polls]
            lines += [f"{100 * movement.total.p_dem:+z7.1f}  in all", ""]
    if stan := document.diagnostics:
        lines.append(
            f"Stan: R-hat {stan.r_hat:.3f}, bulk ESS {stan.ess_bulk:.0f}, {stan.divergences} divergences."
        )
    lines += [
        f"{source.name}: {format_count(source.rows, 'row')}" for source in document.sources if source.rows
    ]
    removed_polls = report.movement.changed_polls["removed"] if report.context and report.movement else []
    sections = {
        f"Forecast of {document.as_of}": [*lines, *document.notes],
        "Outlying polls": report.outliers,
        "Polls that vanished or no longer count": [
            f"{poll['pollster']}, {poll['race']}, ended {poll['end_date']:%Y-%m-%d}" for poll in removed_polls
        ],
    }
    return "".join(format_section(title, "\n".join(body)) for title, body in sections.items() if body)


def format_section(title: str, text: str) -> str:
    """Return a Markdown section with `text` as a code block, in which outside names cannot become markup."""
    return f"## {title}\n\n{textwrap.indent(text, '    ')}\n\n"


def append_summary(path: Path | None, text: str) -> None:
    if path:
        with path.open("a", encoding="utf-8") as file:
            file.write(text)


@contextmanager
def log_warnings_to(path: Path | None) -> Iterator[None]:
    """Append the block's warnings and any `ForecastError` to the summary at `path`, as nightly logs go unread."""
    try:
        append_summary(path, "")
    except OSError as error:
        raise InputError(f"Cannot write the summary to {path}: {error.strerror}. Check the path.") from None
    handler = logging.StreamHandler(warnings := io.StringIO())
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    except ForecastError as error:
        append_summary(
            path, format_section(f"Nothing was published (exit status {error.status})", str(error))
        )
        raise
    finally:
        logger.removeHandler(handler)
        if warnings.getvalue():
            append_summary(path, format_section("Warnings", warnings.getvalue().rstrip()))


def _format_total(total: schema.Summary) -> str:
    return f"{total.mean:.0f} on average (80% range {total.q10:.0f} to {total.q90:.0f})"


def _format_step(step: schema.Step) -> str:
    poll_count = f" ({step.polls})" if step.polls else ""
    return f"{100 * step.p_dem:+z7.1f}  {step.cause.replace('_', ' ')}{poll_count}"
