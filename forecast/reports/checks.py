"""The checks that a forecast must pass before it is published."""

import datetime as dt
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from forecast.analysis.movement import Movement
from forecast.config.nightly import GateSettings
from forecast.config.settings import FitSettings
from forecast.core import ForecastFit
from forecast.elections.contests import Contest
from forecast.elections.nominees import get_matchup, resolve_nominees
from forecast.errors import GateError
from forecast.inputs import ForecastInputs
from forecast.log import logger
from forecast.polls.sources import SourceReport
from forecast.reports.invariants import find_violated_invariants
from forecast.reports.report import ForecastReport
lazy from forecast.inference.stan.agreement import find_disagreements

MAX_IGNORED_LOSS = 2
"""A loss of this many polls is an ordinary correction, unless none is left."""
MAX_LOGGED_OUTLIERS = 5
MAX_QUOTED_DISAGREEMENTS = 3
SINGLE_RUN_CHECKS = frozenset({"convergence", "agreement", "invariants"})
"""Any other check, once accepted, stays accepted in the day's later runs."""
HEADLINE_NAMES = frozendict(
    president="the Democrat's chance", senate="the Democrats' chance of Senate control"
)


@dataclass(frozen=True)
class CheckFailure:
    check: str
    message: str
    """A sentence for the publisher, and for readers if the run is accepted."""


@dataclass(frozen=True)
class LastPublication:
    """What the checks compare a new forecast with."""

    date: dt.date
    settings: FitSettings
    contests: Sequence[Contest]
    source_row_counts: Mapping[str, int]
    poll_counts: Mapping[str, int]
    """As `count_used_polls` returns them."""
    accepted: Mapping[str, str]
    is_model_upgraded: bool
    """Whether the last record before the new forecast's date has an earlier `MODEL_VERSION`."""


def apply_publish_checks(
    report: ForecastReport, last: LastPublication | None, limits: GateSettings, accept: bool
) -> ForecastReport:
    """Run the publish checks. Raise `GateError` on a failure unless `accept` is true."""
    if not report.context:
        return report
    for sentence in report.outliers[:MAX_LOGGED_OUTLIERS]:
        logger.log(logging.WARNING if report.document.live else logging.INFO, "%s", sentence)
    inputs, previous, movement = report.fit.inputs, report.past.previous, report.movement
    failures = list(check_sampler(report.fit))
    failures += [
        CheckFailure("invariants", f"The JSON breaks the rule that {rule}.")
        for rule in find_violated_invariants(report.document, report.offices)
    ]
    failures += check_nominees_polled(last, inputs, report.context.unpolled_nominees)
    if last:
        offices = {name: file.model_dump(include={"races"}) for name, file in report.offices.items()}
        poll_counts = count_used_polls(report.document.polls.used, offices)
        failures += check_poll_losses(last, inputs, report.context.sources, poll_counts, limits.max_poll_loss)
        accepted = last.accepted if last.date == inputs.as_of else {}
        if previous and movement:
            comparisons = list(check_poll_effect(movement, limits.max_poll_effect))
            if not (
                last.is_model_upgraded or inputs.settings.list_model_differences(previous.inputs.settings)
            ):
                comparisons += check_jump(movement, inputs.settings.offices, limits.max_jump)
            failures += [failure for failure in comparisons if failure.check not in accepted]
        if retained := {check: text for check, text in accepted.items() if check not in SINGLE_RUN_CHECKS}:
            report = report.with_accepted(retained)
    return enforce_checks(report, failures, accept)


def enforce_checks(report: ForecastReport, failures: Sequence[CheckFailure], accept: bool) -> ForecastReport:
    """Raise `GateError` if a check failed, unless `accept` is true. Return the report with what was accepted."""
    if not failures:
        return report
    if not accept:
        raise GateError(
            "The publish gate refused this run. The site and the history are as they were.\n"
            + "".join(f"  - {failure.message}\n" for failure in failures)
            + "If the forecast is right, publish it with --accept, or run the workflow by hand with `accept`."
        )
    for failure in failures:
        logger.warning("Accepted by hand: %s", failure.message)
    checks = dict.fromkeys(failure.check for failure in failures)
    messages = {check: " ".join(f.message for f in failures if f.check == check) for check in checks}
    return report.with_accepted({**report.accepted, **messages})


def check_sampler(fit: ForecastFit) -> Iterator[CheckFailure]:
    """Check that Stan converged, and that it agrees with the Kalman engine."""
    if (diagnostics := fit.posterior.diagnostics) is None:
        return
    if not diagnostics.converged:
        yield CheckFailure(
            "convergence",
            f"Stan did not converge, even in a longer second try: R-hat is {diagnostics.r_hat:.3f}, with "
            f"{diagnostics.divergences} divergences.",
        )
    races = fit.inputs.races
    names = [key if key in races.contests else races.names[key] for key in races.free_units]
    chances = (fit.kalman_summary.p_dem, fit.summary.p_dem) if races.units else None
    if disagreements := find_disagreements(fit.kalman_fit.compute_posterior(), fit.posterior, names, chances):
        details = " ".join(disagreements[:MAX_QUOTED_DISAGREEMENTS])
        yield CheckFailure("agreement", f"The engines disagree beyond Monte Carlo error. {details}")


def count_used_polls(total: int, offices: Mapping[str, Mapping[str, Any]]) -> dict[str, int]:
    """Return `total`, and the count in the JSON of each of `offices`, by the noun that names those polls."""
    return {"polls": total} | {
        f"{office} polls": sum(race["polls_used"] for race in file["races"].values())
        for office, file in offices.items()
    }


def check_poll_losses(
    last: LastPublication,
    inputs: ForecastInputs,
    sources: Sequence[SourceReport],
    poll_counts: Mapping[str, int],
    max_poll_loss: float,
) -> Iterator[CheckFailure]:
    """Check each source's rows and, under unchanged rules of selection, `poll_counts` against the last record's."""
    has_same_offices = last.settings.offices == inputs.settings.offices
    counts = [
        (f"The rows of {source.name}", last.source_row_counts.get(source.name, 0), source.rows or 0)
        for source in sources
        if source.was_read and has_same_offices
    ]
    if (
        has_same_offices
        and last.settings.preset == inputs.settings.preset
        and _has_same_nominees(last, inputs)
        and _list_matchups(last.contests, last.date) == _list_matchups(inputs.ballot.contests, inputs.as_of)
    ):
        counts += [
            (f"The {noun} that count", last.poll_counts[noun], count) for noun, count in poll_counts.items()
        ]
    for subject, old_count, new_count in counts:
        loss = old_count - new_count
        if loss > max_poll_loss * old_count and (loss > MAX_IGNORED_LOSS or not new_count):
            yield CheckFailure(
                "losses", f"{subject} fell from {old_count:,} on {last.date} to {new_count:,}."
            )


def check_nominees_polled(
    last: LastPublication | None, inputs: ForecastInputs, notes: Sequence[str]
) -> Iterator[CheckFailure]:
    """Check that polls name each new nominee, since a misspelt name drops all of them."""
    if notes and not (last and _has_same_nominees(last, inputs)):
        yield CheckFailure("nominees", " ".join(notes))


def check_jump(movement: Movement, offices: Sequence[str], max_jump: float) -> Iterator[CheckFailure]:
    """Check the part of each headline's change that polls, indicators, settings and time do not explain."""
    for office in (office for office in offices if office in HEADLINE_NAMES):
        steps = movement.select_target(office).steps
        if abs(change := steps["model"].p_dem + steps["engine"].p_dem) > max_jump:
            yield CheckFailure(
                "jump",
                f"Since {movement.since}, {HEADLINE_NAMES[office]} moved by {100 * change:+.0f} in 100, with no "
                "change in polls, economy or settings to explain it.",
            )


def check_poll_effect(movement: Movement, max_poll_effect: float) -> Iterator[CheckFailure]:
    """Check that no new poll moves a headline far by itself. Accepting one poll does not accept another."""
    if (effect := movement.largest_poll_effect) and abs(effect.p_dem) > max_poll_effect:
        yield CheckFailure(
            f"effect of {effect.description}",
            f"One new poll alone, {effect.description}, moves {HEADLINE_NAMES[effect.office]} by "
            f"{100 * effect.p_dem:+.0f} in 100.",
        )


def _has_same_nominees(last: LastPublication, inputs: ForecastInputs) -> bool:
    settings = last.settings
    nominees = resolve_nominees(settings.cycle, settings.nominees) if settings.has_presidency else ()
    return get_matchup(nominees, last.date).selection_key == inputs.matchup.selection_key


def _list_matchups(contests: Sequence[Contest], day: dt.date) -> list[object]:
    """Return the facts of each contest that decide which of its polls count on `day`."""
    return [(c.key, get_matchup(c.nominees, day).selection_key, c.get_fixed_winner(day)) for c in contests]
