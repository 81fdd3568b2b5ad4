"""The CPU time to load, select and export polls, and the peak memory of refusing an endless feed.

The archives need the network, the cache or FORECAST_MIRROR.
"""

import csv
import io
import itertools
import logging
import os
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from forecast.config.polls import PollSettings
from forecast.config.races import OFFICES
from forecast.elections.ballot import build_ballot
from forecast.elections.calendar import get_election_day
from forecast.elections.nominees import load_bundled_nominees
from forecast.errors import SourceError
from forecast.io.archives import fetch_archive
from forecast.io.csv_export import format_csv
from forecast.polls.loading import load_polls
from forecast.polls.selection import select_polls
from tests.support.server import MockResponse, run_server

ARCHIVE = "polls/2024_538_president_polls_asof_2024-07-30.csv"


def measure_cpu_seconds(function: Callable[[], object], repeat_count: int = 3) -> float:
    """Return the minimum CPU time of `repeat_count` calls."""
    durations = []
    for _ in range(repeat_count):
        start = time.process_time()
        function()
        durations.append(time.process_time() - start)
    return min(durations)


def write_tenfold_copy(path: Path, directory: Path) -> Path:
    """Write ten copies of the archive's rows, as distinct polls of distinct pollsters."""
    rows = list(csv.DictReader(io.StringIO(path.read_text())))
    with (directory / "tenfold.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for copy, row in itertools.product(range(10), rows):
            ids = {name: f"{row[name]}{copy}" for name in ("poll_id", "question_id")}
            names = dict.fromkeys(("pollster", "pollster_rating_name"), f"Firm {row['pollster_id']}-{copy}")
            writer.writerow(row | ids | names)
    return directory / "tenfold.csv"


def print_timings(
    label: str, cycle: int, settings: PollSettings, offices: Sequence[str] = ("president",)
) -> None:
    day = get_election_day(cycle)
    load = partial(load_polls, cycle, settings, False, offices=offices)
    contests = build_ballot(cycle, offices, day).contests
    select = partial(select_polls, load(), load_bundled_nominees(cycle), "full", day, contests)
    table = select().table
    durations = map(measure_cpu_seconds, (load, select, partial(format_csv, table)))
    print(f"{label:<24}{len(table):>10,}" + "".join(f"{seconds:>10.3f}" for seconds in durations))


def measure_refusal_megabytes() -> float:
    """Return the peak memory allocated while an endless feed is refused."""
    with run_server() as server:
        server.queue_responses(MockResponse(itertools.repeat(bytes(2**20))))
        tracemalloc.start()
        with suppress(SourceError):
            load_polls(2028, PollSettings(sources=[server.url]), False)
        return tracemalloc.get_traced_memory()[1] / 2**20


def main() -> None:
    logging.disable(logging.WARNING)  # The archive has rows that do not count.
    os.environ["NO_PROXY"] = "127.0.0.1"
    print(f"{'CPU seconds':<24}{'questions':>10}{'load':>10}{'select':>10}{'export':>10}")
    for cycle in (2016, 2020, 2024):
        print_timings(f"{cycle} president", cycle, PollSettings())
    print_timings("2024, all offices", 2024, PollSettings(), OFFICES)
    archive = fetch_archive(ARCHIVE)
    with tempfile.TemporaryDirectory() as directory:
        for label, path in (
            ("4 MB archive", archive),
            ("ten times that", write_tenfold_copy(archive, Path(directory))),
        ):
            print_timings(label, 2024, PollSettings(sources=[path]))
    print(f"An endless feed is refused with {measure_refusal_megabytes():.0f} MB in use.")


if __name__ == "__main__":
    main()
