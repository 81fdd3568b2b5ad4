"""Rules that the figures of the published JSON must satisfy together."""

import math
from collections.abc import Iterable, Mapping, Sequence

from forecast.elections.races import build_presidential_races
from forecast.elections.states import ELECTORAL_MAJORITY, TOTAL_ELECTORAL_VOTES
from forecast.reports import schema
lazy from forecast.reports.schema.offices import GovernorFile, OfficeFile, SenateFile

ROUNDING_TOLERANCE = 3e-4
"""The largest total error of 539 probabilities that were rounded to six digits."""
SENATE_SEAT_COUNT = 100


def find_violated_invariants(document: schema.RunFile, offices: Mapping[str, OfficeFile]) -> list[str]:
    """Return a clause for each rule that forecast.json or an office's file breaks."""
    rules = _evaluate_presidency(document) if isinstance(document, schema.ForecastFile) else {}
    for office, office_file in offices.items():
        rules |= {f"{rule} in {office}.json": holds for rule, holds in _evaluate_office(office_file).items()}
    return [rule for rule, holds in rules.items() if not holds]


def _evaluate_presidency(document: schema.ForecastFile) -> dict[str, bool]:
    national = document.national
    units = list(document.units.values())
    histogram = document.ev_histogram
    shares = [national.dem_share, *(unit.dem_share for unit in units)]
    return {
        "every unit is there": list(document.units) == list(build_presidential_races().units),
        "there are 538 electoral votes": sum(unit.ev for unit in units) == TOTAL_ELECTORAL_VOTES,
        "win, loss and tie sum to 1": _is_close(national.p_dem + national.p_rep + national.p_tie, 1),
        "the histogram sums to 1": _is_close(sum(histogram), 1),
        "the histogram gives the headline": _is_close(sum(histogram[ELECTORAL_MAJORITY:]), national.p_dem)
        and _is_close(histogram[ELECTORAL_MAJORITY - 1], national.p_tie)
        and _is_close(_compute_mean(histogram), national.dem_ev.mean, TOTAL_ELECTORAL_VOTES),
        "the units' chances give the mean electoral vote": _is_close(
            sum(unit.ev * unit.p_dem for unit in units), national.dem_ev.mean, TOTAL_ELECTORAL_VOTES
        ),
        "tipping points and a tie sum to 1": _is_close(
            sum(u.tipping_point for u in units) + national.p_tie, 1
        ),
        "quantiles are in order": _are_ordered([national.dem_ev, *shares]),
        "shares lie between 0 and 1": all(share.q025 >= 0 and share.q975 <= 1 for share in shares),
    }


def _evaluate_office(office: OfficeFile) -> dict[str, bool]:
    races, rules = office.races.values(), {}
    if isinstance(office, SenateFile):
        histogram, seats, held_count = office.seat_histogram, office.dem_seats, office.held_seats["dem"]
        rules["there are 100 seats"] = sum(office.held_seats.values()) + len(races) == SENATE_SEAT_COUNT
        rules["the chances of control sum to 1"] = _is_close(office.control.p_dem + office.control.p_rep, 1)
    else:
        assert isinstance(office, GovernorFile)
        histogram, seats, held_count = office.win_histogram, office.dem_wins, 0
    return rules | {
        "each race's chances sum to 1": all(_is_close(r.p_dem + r.p_rep + r.p_other, 1) for r in races),
        "the histogram gives the mean seats": _is_close(sum(histogram), 1)
        and _is_close(_compute_mean(histogram), seats.mean, SENATE_SEAT_COUNT),
        "the races' chances give the mean seats": _is_close(
            held_count + sum(r.p_dem for r in races), seats.mean
        ),
        "quantiles are in order": _are_ordered([seats, *(race.dem_share for race in races)]),
    }


def _compute_mean(histogram: Sequence[float]) -> float:
    return sum(count * chance for count, chance in enumerate(histogram))


def _are_ordered(summaries: Iterable[schema.Summary]) -> bool:
    return all(s.q025 <= s.q10 <= s.q50 <= s.q90 <= s.q975 for s in summaries)


def _is_close(first: float, second: float, scale: float = 1) -> bool:
    return math.isclose(first, second, abs_tol=ROUNDING_TOLERANCE * scale)
