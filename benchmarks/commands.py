"""Wall time, CPU time and peak memory of each command and API call, each in a new process.

The real cycles need their archives. Run it twice if Stan's programs are not compiled yet.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SIZES = ("tiny", "1x", "10x")
HORIZONS = "--days-out 0 --days-out 30 --days-out 60 --days-out 120"
RELEASED_COMMANDS = [
    "--help",
    "run --cycle 2020 --polls tiny.csv",
    "run",
    "run --cycle 2024",
    "run --cycle 2028 --offline",
    "run --cycle 2020 --polls 1x.csv",
    "run --cycle 2020 --polls 10x.csv",
    "run --config private.toml",
    "run --unskew ddc",
    "run --preset linzer",
    "run --engine stan",
    "run --cycle 2020 --polls 10x.csv --engine stan",
    "run --history records",
    "history reproduce 2016-11-08 --history records",
    "history rebuild --history records",
    "polls --cycle 2024",
    "polls 10x.csv --cycle 2020",
    f"backtest {HORIZONS}",
    "calibrate --before 2028",
    "study bias-variance",
    "study unskew",
]
NEW_COMMANDS = [
    "run --cycle 2024 --office all",
    *(f"run --cycle 2024 --office all --polls all-{size}.csv" for size in SIZES),
    "run --cycle 2022",
    "run --cycle 2028 --office all --offline",
    "averages --offline",
    *(f"explain --cycle 2020 --polls {size}.csv --since 2020-10-27" for size in SIZES),
    "backtest --office senate",
]
RELEASED_CALLS = ["forecast.run().units", "forecast.run(cycle=2020, polls='10x.csv').units"]
NEW_CALLS = ["forecast.run().condition_on(winners={'FL': 'rep'}).p_dem"]
COMPILE_PACKAGE = "import compileall, forecast; compileall.compile_dir(forecast.__path__[0], quiet=1)"
"""As pip does when it installs a wheel."""


@dataclass(frozen=True, order=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def measure_command(command: list[str], directory: Path) -> Measurement:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{shlex.join(command)} failed:\n{errors.read()}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measurement(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)


def list_jobs(commands: list[str], calls: list[str]) -> dict[str, list[str]]:
    """Return the interpreter's arguments by job name."""
    jobs = {f"forecast {line}": ["-m", "forecast", *line.split()] for line in commands}
    return jobs | {call: ["-c", f"import forecast; {call}"] for call in calls}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="Run only the jobs whose names contain one of these.")
    parser.add_argument("--skip", action="append", default=[], help="Skip the jobs whose names contain this.")
    parser.add_argument(
        "--release", help="The Python interpreter of an installed release, to run alternately."
    )
    parser.add_argument("--repeat", type=int, default=1, help="Report the fastest of this many runs.")
    options, released_jobs = parser.parse_args(), list_jobs(RELEASED_COMMANDS, RELEASED_CALLS)
    print("| Job | Seconds | CPU seconds | Peak MB | Release: seconds | Release: MB | Times as fast |")
    print("| --- |" + " ---: |" * 6)
    with tempfile.TemporaryDirectory() as temporary:
        directory, release_directory = Path(temporary, "current"), Path(temporary, "release")
        directory.mkdir()
        subprocess.run([sys.executable, "-m", "benchmarks._inputs", directory], check=True)
        shutil.copytree(directory, release_directory)
        for python in filter(None, (sys.executable, options.release)):
            subprocess.run([python, "-c", COMPILE_PACKAGE], cwd=directory, check=True)
        for name, arguments in (released_jobs | list_jobs(NEW_COMMANDS, NEW_CALLS)).items():
            if any(word in name for word in options.skip) or not any(
                word in name for word in options.words or [""]
            ):
                continue
            runs, release_runs = [], []
            for _ in range(options.repeat):
                runs.append(measure_command([sys.executable, *arguments], directory))
                if options.release and name in released_jobs:
                    release_runs.append(measure_command([options.release, *arguments], release_directory))
            best, comparison = min(runs), "| |"
            if release := min(release_runs, default=None):
                ratio = release.seconds / best.seconds
                comparison = f"{release.seconds:.1f} | {release.peak_megabytes:.0f} | {ratio:.1f}"
            figures = f"{best.seconds:.1f} | {best.cpu_seconds:.1f} | {best.peak_megabytes:.0f}"
            print(f"| `{name}` | {figures} | {comparison} |", flush=True)


if __name__ == "__main__":
    main()
