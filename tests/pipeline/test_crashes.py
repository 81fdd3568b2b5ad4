"""A kill, a full disk and a second run lose nothing."""

import resource
import shutil
import signal
from pathlib import Path

import pytest

from forecast.storage.history import History, lock_history
from forecast.website.output_directory import OUTPUT_LOCK_NAME, STAGING_NAME
from tests.support import fault_injection, nightly
from tests.support.nightly import get_night, read_files, read_site_json, run_command, run_night, set_clock

HISTORY, SITE = Path("history"), Path("_site")


@pytest.fixture
def second_night(write_settings):
    """The files of night 1, with the clock set to night 2. Polls are in a file, as a forked child has no server."""
    Path("forecast.toml").write_text(
        'cycle = 2028\nsimulations = 10000\nhistory = "history"\noffline = true\n[polls]\nsources = "polls.csv"'
    )
    nightly.make_polls(5, days=2).to_csv("polls.csv", index=False)
    run_night(1, out=SITE)
    nightly.make_polls(6, days=2).to_csv("polls.csv", index=False)
    with set_clock(get_night(2)):
        yield read_files(SITE), read_files(HISTORY)


def test_a_kill_at_any_step_of_a_revision_leaves_the_old_or_the_new(write_settings, server):
    run_night(1)
    shutil.copytree(HISTORY, "old")
    server.serve_polls(nightly.make_polls(31))
    run_night(1)
    history, expected = History(HISTORY, 2028), read_files(HISTORY)
    revision = history.load_record(get_night(1))
    blobs, poll_counts = {name: history.read_blob(name) for name in revision.blob_names}, set()

    def store_revision():
        with set_clock(get_night(1)), lock_history(HISTORY, 2028) as locked:
            locked.load_record(get_night(1))
            locked.store_record(revision, blobs)

    for step in fault_injection.count_steps():
        shutil.rmtree(HISTORY)
        shutil.copytree("old", HISTORY)
        was_killed = fault_injection.kill_at_step(step, store_revision)
        poll_counts.add(History(HISTORY, 2028).load_record(get_night(1)).forecast["polls"]["used"])
        store_revision()
        assert read_files(HISTORY) == expected
        if not was_killed:
            break
    assert poll_counts == {30, 31} and step > 5


def test_stopping_a_run_or_filling_the_disk_loses_nothing(second_night):
    site, history = second_night

    def run_forecast():
        return run_command("run")

    def run_with_file_size_limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
        return run_forecast()

    def inject_fault(fault, path_fragment, step=1):
        return fault_injection.inject_at_step(
            step, fault, run_forecast, lambda event, path: path_fragment in path
        )

    trials = [
        (lambda: inject_fault(lambda: signal.raise_signal(signal.SIGTERM), "states/", 20), 130),
        (lambda: fault_injection.wait_for_child(fault_injection.fork_child(run_with_file_size_limit)), 1),
        (lambda: inject_fault(fault_injection.raise_disk_full, ".partial", 1), 1),
    ]
    for trial, status in trials:
        assert trial() == status
        assert read_files(SITE) == site and history.items() <= read_files(HISTORY).items()
        assert not list(HISTORY.glob(f"*/{get_night(2)}.json")) and not (SITE / STAGING_NAME).exists()
    assert inject_fault(lambda: signal.raise_signal(signal.SIGKILL), OUTPUT_LOCK_NAME, 2) == -signal.SIGKILL
    assert read_files(SITE) == site and history.items() < read_files(HISTORY).items()
    assert run_forecast() == 0 and read_site_json(SITE)["as_of"] == str(get_night(2))
    assert sorted(path.name for path in Path().iterdir()) == [
        "_site",
        "forecast.toml",
        "history",
        "polls.csv",
    ]


def test_concurrent_runs_are_serialized(second_night):
    _, files = second_night
    children = [
        fault_injection.fork_child(lambda seed=seed: run_command("run", "--seed", seed, "--record"))
        for seed in (1, 2)
    ]
    assert [fault_injection.wait_for_child(child) for child in children] == [0, 0]
    history = History(HISTORY, 2028)
    assert history.index.errors == {} and files.items() < read_files(HISTORY).items()
    assert history.revisions[get_night(2)] == [1, 2]
    assert history.load_record(get_night(2)).forecast == read_site_json(SITE)
