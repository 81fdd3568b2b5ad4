"""CPU time to unskew a campaign's polls, and to read a user's polls for the bias-variance study."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.fit import measure_cpu_seconds
from forecast.core import build_specification
from forecast.evaluation.synthetic import simulate_campaign
from forecast.model.unskew.defect import apply_defect_adjustment
from forecast.studies.bias_variance.sources import build_study_ledger

COLUMNS = ["unit", "pollster", "start_date", "end_date", "dem", "rep", "sample_size"]


def main() -> None:
    print(f"{'polls':>8}{'wdc adjustment':>18}{'reading a file':>18}")
    for poll_count in (400, 4_000, 40_000):
        inputs = simulate_campaign(1, poll_count, 200, 200).inputs
        arguments = (inputs.observations, inputs.geography, inputs.settings.cycle, "wdc", 0.0)
        adjusting = measure_cpu_seconds(
            partial(apply_defect_adjustment, build_specification(inputs), *arguments)
        )
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / "polls.csv"
            inputs.observations[COLUMNS].round({"dem": 1, "rep": 1}).to_csv(path, index=False)
            reading = measure_cpu_seconds(partial(build_study_ledger, path, None))
        print(f"{poll_count:>8,}{adjusting:>16.3f} s{reading:>16.3f} s")


if __name__ == "__main__":
    main()
