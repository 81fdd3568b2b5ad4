"""How the cost of the Kalman fit and of the simulation grows with polls, pollsters and races."""

import time
import timeit
from collections.abc import Callable

from forecast.config.settings import FitSettings
from forecast.core import compute_forecast
from forecast.elections.ballot import build_ballot
from forecast.elections.calendar import get_election_day
from forecast.elections.contests import Ballot
from forecast.evaluation.synthetic import simulate_campaign
from forecast.inputs import ForecastInputs
from forecast.threads import limit_blas_threads

POLL_SIZES = [(420, 200), (4208, 200), (42_080, 200), (42_080, 2000)]
"""Polls and pollsters. The last has as many pollsters as a run accepts."""
RACE_COUNTS = [50, 125, 250, 500]
POLLS_PER_RACE = 20
MIDTERM = FitSettings(cycle=2022, offices=("senate",))


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    with limit_blas_threads():
        return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=3))


def build_large_ballot(race_count: int) -> Ballot:
    """Return the midterm's Senate ballot, with its contests repeated under new IDs."""
    ballot = build_ballot(MIDTERM.cycle, MIDTERM.offices, get_election_day(MIDTERM.cycle))
    contests = [ballot.contests[index % len(ballot.contests)] for index in range(race_count)]
    copies = [
        contest.model_copy(update={"id": f"{contest.state}-S{n}"}) for n, contest in enumerate(contests)
    ]
    return ballot.model_copy(update={"contests": tuple(sorted(copies, key=lambda contest: contest.id))})


def print_row(inputs: ForecastInputs, pollster_count: int) -> None:
    fit = compute_forecast(inputs)
    fit_seconds = measure_cpu_seconds(lambda: compute_forecast(inputs))
    draw_seconds = measure_cpu_seconds(
        lambda: fit.simulator.draw_elections(fit.posterior.mean, fit.posterior.cov)
    )
    sizes = f"{len(inputs.observations):,} | {pollster_count:,} | {len(inputs.races.free_units)}"
    print(f"| {sizes} | {fit_seconds:.2f} | {draw_seconds:.2f} |", flush=True)


def main() -> None:
    print("| Polls | Pollsters | Races | Fit | Simulation |\n|" + " ---: |" * 5)
    for poll_count, pollster_count in POLL_SIZES:
        print_row(simulate_campaign(1, poll_count, 368, pollster_count).inputs, pollster_count)
    for race_count in RACE_COUNTS:
        ballot = build_large_ballot(race_count)
        print_row(
            simulate_campaign(1, POLLS_PER_RACE * race_count, 368, 200, MIDTERM, ballot=ballot).inputs, 200
        )


if __name__ == "__main__":
    main()
