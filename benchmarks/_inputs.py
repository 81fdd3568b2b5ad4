"""Writes the benchmarks' poll files. It runs in its own process, so its memory does not count toward a command's."""

import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from forecast.config.races import Office
from forecast.config.settings import Settings
from forecast.elections.ballot import build_ballot
from forecast.elections.calendar import get_election_day
from forecast.elections.nominees import resolve_nominees
from forecast.polls.loading import load_polls
from forecast.polls.selection import select_polls

DATE_COLUMNS = ["start_date", "end_date", "published"]
COLUMNS = ["state", "pollster", *DATE_COLUMNS, "dem", "rep", "sample_size", "population"]
REPLACED_FRACTION = 0.3
PUBLIC_COPY_DELAY = pd.Timedelta(days=5)


def load_plain_polls(cycle: int, offices: tuple[Office, ...]) -> pd.DataFrame:
    """Return the polls that counted on election day, in the plain layout."""
    day = get_election_day(cycle)
    data = load_polls(cycle, Settings().polls, False, (), offices)
    contests = build_ballot(cycle, offices, day, ()).contests
    table = select_polls(data, resolve_nominees(cycle, None), "full", day, contests).observations
    race_ids = table["race"].map({contest.key: contest.id for contest in contests})
    return table.assign(state=table["unit"], race=race_ids)[
        [*COLUMNS, *(["office", "race"] if contests else [])]
    ]


def multiply_polls(polls: pd.DataFrame, factor: int) -> pd.DataFrame:
    """Return `polls` and `factor - 1` copies with new sampling errors, twice the pollsters and earlier dates."""
    random, copies = np.random.default_rng(0), [polls]
    for number in range(1, factor):
        error, offset = random.normal(0, 1, len(polls)).round(1), pd.Timedelta(days=number)
        dates = {name: polls[name] - offset for name in DATE_COLUMNS}
        dates["start_date"] -= offset  # otherwise a tracker's copy would duplicate one of its earlier waves
        copies.append(
            polls.assign(
                pollster=polls["pollster"] + " Partners" * (number % 2),
                dem=polls["dem"] + error,
                rep=polls["rep"] - error,
                sample_size=polls["sample_size"] + number,
                **dates,
            )
        )
    return pd.concat(copies, ignore_index=True)


def write_private_inputs(polls: pd.DataFrame, directory: Path) -> None:
    """Write `private.toml`, in which some polls are private for five days before a public copy appears."""
    is_replaced = np.random.default_rng(0).random(len(polls)) < REPLACED_FRACTION
    polls[is_replaced].to_csv(directory / "private.csv", index=False)
    delayed = polls["published"].mask(is_replaced, polls["published"] + PUBLIC_COPY_DELAY)
    polls.assign(published=delayed).to_csv(directory / "public.csv", index=False)
    (directory / "private.toml").write_text(
        'cycle = 2020\n[polls]\nsources = ["public.csv", { location = "private.csv", private = true }]\n'
    )


def write_inputs(directory: Path) -> None:
    """Write three sizes of 2020's presidential polls, and of 2024's polls of all offices."""
    presidential = load_plain_polls(2020, ("president",))
    for prefix, polls in (("", presidential), ("all-", load_plain_polls(2024, get_args(Office)))):
        for name, table in (("tiny", polls[-10:]), ("1x", polls), ("10x", multiply_polls(polls, 10))):
            table.to_csv(directory / f"{prefix}{name}.csv", index=False)
    write_private_inputs(presidential, directory)


if __name__ == "__main__":
    write_inputs(Path(sys.argv[1]))
