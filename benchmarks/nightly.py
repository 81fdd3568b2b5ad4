"""The size of two years of nightly records, in git and on disk, and the CPU time of the following night.

The feed lists its newest rows first and grows to 5,000 polls of three questions each, most of them late, with
a revised poll every week and nominees in June. Each night's ledger and observations are the real selection. To
save time the model is fitted once a month; on other nights its figures are perturbed at random, which leaves
git as little to share as a new fit would.
"""

import datetime as dt
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import time_machine

import forecast
from forecast.config.settings import Settings
from forecast.elections.calendar import get_election_day
from forecast.elections.states import PLACE_NAMES
from forecast.pipeline import run_pipeline
from forecast.polls.loading import load_polls
from forecast.polls.selection import select_polls
from forecast.storage.blobs import BlobStore
from forecast.storage.capture import build_record
from forecast.storage.history import History
from forecast.storage.record import StoredPosterior
from forecast.storage.revisions import create_feed_id

POLL_COUNT, NIGHT_COUNT, ELECTION_DAY = 5000, 730, get_election_day(2028)
NOMINEES = [{"party": p, "name": f"Candidate {p}", "date": "2028-06-06"} for p in ("dem", "rep")]
SETTINGS = Settings(cycle=2028, offline=True, nominees=NOMINEES, polls={"sources": []})
random = np.random.default_rng(1)


def make_feed():
    age = np.sort(1 + (1300 * random.beta(0.6, 2.5, POLL_COUNT)).astype(int))
    published = pd.Timestamp(ELECTION_DAY) - pd.to_timedelta(age, "D")
    table = pd.DataFrame(
        {
            "state": random.choice([*PLACE_NAMES, *["US"] * 30], POLL_COUNT),
            "pollster": [f"Research Firm {n}" for n in (250 * random.random(POLL_COUNT) ** 3).astype(int)],
            "start_date": published - pd.to_timedelta(random.integers(4, 9, POLL_COUNT), "D"),
            "end_date": published - pd.Timedelta(days=2),
            "published": published,
            "url": [f"https://example.org/polls/{random.bytes(20).hex()}.pdf" for _ in range(POLL_COUNT)],
        }
    ).merge(pd.DataFrame({"population": ["lv", "rv", "a"]}), how="cross")
    shares = random.normal(46, 2, (2, len(table))).round(1)
    return table.assign(dem=shares[0], rep=shares[1], sample_size=random.integers(400, 3000, len(table)))


def perturb_floats(value):
    if isinstance(value, dict):
        return {key: perturb_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [perturb_floats(item) for item in value]
    return round(value * random.uniform(0.9, 1), 6) if isinstance(value, float) else value


def run_git(root, *arguments):
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, "-C", root, *arguments], check=True, capture_output=True)


def measure_megabytes(directory):
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file()) / 1e6


def set_clock(day):
    return time_machine.travel(dt.datetime.combine(day, dt.time(12), dt.UTC))


def derive_record(fitted, day, ledger, blobs):
    """Return the record `fitted` with another date, its own polls, and perturbed figures."""
    mean, cov = fitted.posterior.decode_moments()
    scale = random.uniform(0.999, 1)
    changes = {
        "date": day,
        "made_on": day,
        "settings": fitted.settings | {"as_of": str(day)},
        "day": perturb_floats(fitted.day) | {"date": str(day)},
        "forecast": perturb_floats(fitted.forecast),
        "observations": blobs.add_table(ledger.observations.drop(columns="row")),
        "ledger": blobs.add_table(ledger.public, delta_columns=["line"]),
        "posterior": StoredPosterior.encode_moments(fitted.posterior.races, scale * mean, scale * cov, None),
    }
    return fitted.model_copy(update=changes)


def store_nights(root, feed):
    poll_data = load_polls(2028, SETTINGS.polls, True, [feed])
    history, rows = History(root / "history", 2028), poll_data.rows
    for night in range(NIGHT_COUNT):
        day = ELECTION_DAY - dt.timedelta(NIGHT_COUNT - night)
        public_index = rows.index[rows["published"] <= pd.Timestamp(day)]
        if night % 7 == 0:
            rows.loc[random.choice(public_index), "dem"] += 0.5
        public_rows = (
            rows.loc[public_index].reset_index(drop=True).assign(line=np.arange(len(public_index)) + 2)
        )
        with set_clock(day):
            ledger = select_polls(replace(poll_data, rows=public_rows), SETTINGS.nominees, "full", day)
            if night % 30 == 0:
                report = run_pipeline(SETTINGS, [feed.loc[public_index]])
                fitted, fitted_blobs = build_record(report, create_feed_id(SETTINGS.site, 2028))
            blobs = BlobStore(dict(fitted_blobs))
            record = derive_record(fitted, day, ledger, blobs)
            history.store_record(record, {name: blobs.texts[name] for name in record.blob_names})
        run_git(root, "add", "history/2028")
        run_git(root, "commit", "--message", str(day))


def main():
    with tempfile.TemporaryDirectory() as name:
        root, feed = Path(name), make_feed()
        run_git(root, "init")
        store_nights(root, feed)
        run_git(root, "gc")
        print(f"{NIGHT_COUNT} records of a feed that grows to {len(feed):,} rows")
        for label, path in (("git objects, packed", ".git/objects"), ("working tree", "history")):
            print(f"{label:<40}{measure_megabytes(root / path):8.1f} MB")
        start = time.process_time()
        with set_clock(ELECTION_DAY):
            directories = {"history": root / "history", "out": root / "site"}
            forecast.run(cycle=2028, offline=True, nominees=NOMINEES, polls=feed, accept=True, **directories)
        print(f"{'the next night, with its site':<40}{time.process_time() - start:8.1f} CPU seconds")


if __name__ == "__main__":
    main()
