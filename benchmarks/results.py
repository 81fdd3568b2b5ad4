"""CPU seconds of a result's methods and of an election-night update, on three sizes of 2020's polls."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import forecast
from benchmarks.commands import measure_command
from forecast.elections.results import load_results

CYCLE, SIZES, REPEAT_COUNT = 2020, ("tiny", "1x", "10x"), 3
RESULTS = load_results().query("year == @CYCLE")
WINNERS = {row.unit: "dem" if row.dem > row.rep else "rep" for row in RESULTS.itertuples()}
CALLS: dict[str, Callable[[forecast.Result], object]] = {
    "`condition_on`, one winner": lambda result: result.condition_on(winners={"FL": "rep"}).units,
    "`condition_on`, all 56": lambda result: result.condition_on(winners=WINNERS).units,
    "`explain_change`": lambda result: result.explain_change(unit="PA"),
    "`to_arviz`": lambda result: result.to_arviz(),
    '`render_chart("map")`': lambda result: result.render_chart("map"),
    '`render_chart("opinion")`': lambda result: result.render_chart("opinion", "PA"),
    '`render_chart("history")`': lambda result: result.render_chart("history"),
}


def measure_call(call: Callable[[forecast.Result], object], polls: Path) -> float:
    """Return the CPU seconds of `call` on a new result, which has computed only its fit."""
    result = forecast.run(cycle=CYCLE, polls=polls)
    start = time.process_time()
    call(result)
    return time.process_time() - start


def measure_updates(polls: Path) -> dict[str, float]:
    """Return the least CPU seconds of `forecast run --results`, in a new process, on a built site."""
    forecast.run(cycle=CYCLE, polls=polls, out=polls.parent / "_site")
    command, seconds = [sys.executable, "-m", "forecast", "run", "--results", "results.csv"], {}
    for label, call_count in (("three calls", 3), ("all calls, with scores", len(WINNERS))):
        calls = pd.DataFrame(list(WINNERS.items())[:call_count], columns=["race", "winner"])
        calls.to_csv(polls.parent / "results.csv", index=False)
        runs = (measure_command(command, polls.parent).cpu_seconds for _ in range(REPEAT_COUNT))
        seconds[f"`--results`, {label}"] = min(runs)
    return seconds


def main() -> None:
    with TemporaryDirectory() as directory:
        subprocess.run([sys.executable, "-m", "benchmarks._inputs", directory], check=True)
        paths = [Path(directory, f"{size}.csv") for size in SIZES]
        for call in CALLS.values():
            measure_call(call, paths[0])  # Loads its lazy imports.
        columns = [
            {label: measure_call(call, path) for label, call in CALLS.items()} | measure_updates(path)
            for path in paths
        ]
    print(f"| CPU seconds | {' | '.join(SIZES)} |\n| --- |{' ---: |' * len(SIZES)}")
    for label in columns[0]:
        print(f"| {label} | {' | '.join(f'{column[label]:.2f}' for column in columns)} |")


if __name__ == "__main__":
    main()
