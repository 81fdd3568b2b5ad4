"""No published forecast is lost, altered or replaced by a trial."""

import json
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from forecast.storage.history import HISTORY_LOCK_NAME, History
from tests.support import fault_injection, nightly
from tests.support.nightly import (
    get_night,
    read_files,
    read_site_json,
    run_command,
    run_git,
    run_night,
    set_clock,
)

HISTORY, SITE = Path("history"), Path("_site")
FIRST_RECORD = HISTORY / "2028" / f"{get_night(1)}.json"


def read_feed():
    """Return the feed's id, and the id, time and text of each entry."""
    feed = ElementTree.parse(SITE / "feed.xml").getroot()
    entries = feed.findall("{*}entry")
    return feed.findtext("{*}id"), [
        (entry.findtext("{*}id"), entry.findtext("{*}updated"), "".join(entry.itertext()))
        for entry in entries
    ]


def test_a_second_run_is_a_revision_and_the_first_stays_readable(write_settings, server, capsys):
    """Case S8."""
    first = run_night(1, out=SITE)
    morning, site, (_, [(entry_id, updated, _)]) = read_files(HISTORY), read_files(SITE), read_feed()
    run_night(1, hour=6, out=SITE)
    assert (read_files(HISTORY), read_files(SITE)) == (morning, site)

    polls = nightly.make_polls(30)
    polls.loc[0, ["dem", "rep"]] = 52, 42
    server.serve_polls(polls)
    second = run_night(1, hour=23, out=SITE)  # The next day in UTC.
    assert morning.items() < read_files(HISTORY).items()
    day = read_site_json(SITE, "history")["days"][-1]
    (revision,) = day["revisions"]
    assert (revision["p_dem"], revision["cause"]) == (first.p_dem, "1 revised poll")
    assert day["p_dem"] == second.p_dem != first.p_dem
    _, [(new_id, new_updated, text)] = read_feed()
    assert new_id == entry_id and new_updated > updated
    assert "1 revised poll" in text and "1 revised poll" in (SITE / "index.html").read_text()

    assert run_command("history", "list", "--revisions") == 0
    rows = [line.split(",") for line in capsys.readouterr().out.splitlines()[1:]]
    assert [(float(row[1]), row[5]) for row in rows] == [(first.p_dem, "1"), (second.p_dem, "2")]
    assert run_command("history", "reproduce", get_night(1), "--revision", 1) == 0
    assert run_command("history", "rebuild", "--revision", 1) == 0
    assert read_site_json(SITE)["national"]["p_dem"] == first.p_dem


def test_feed_ids_and_labels_outlast_a_new_title_and_the_first_polls(write_settings, server):
    server.serve_polls(nightly.make_polls(4, get_night(2), days=1))
    run_night(1, out=SITE)
    feed_id, [(entry_id, *_)] = read_feed()
    run_night(2, out=SITE, site={"title": "Renamed", "url": "https://example.org/"}, accept=True)
    new_feed_id, [newer, older] = read_feed()
    assert (new_feed_id, older[0]) == (feed_id, entry_id)
    assert "Prior only" in older[2] and "Prior only" not in newer[2]


@pytest.fixture
def remote(write_settings, isolated_git, tmp_path, monkeypatch):
    """A bare repository with the working directory as its clone, and night 1 pushed."""
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Publisher")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "publisher@example.org")
    run_git("init", "--bare", "--initial-branch=main", path := tmp_path / "remote.git")
    run_git("init", "--initial-branch=main")
    run_git("add", "forecast.toml")
    run_git("commit", "--message", "Add settings")
    run_git("remote", "add", "origin", path)
    run_git("push", "--set-upstream", "origin", "main")
    run_night(1)
    assert run_command("history", "push") == 0
    return path


def test_a_trial_in_a_clone_is_neither_stored_nor_pushed(remote, write_settings, capsys):
    """Case S7."""
    published, head = read_files(HISTORY), run_git("rev-parse", "main", directory=remote)
    with set_clock(get_night(1), hour=12):
        assert run_command("run", "--preset", "linzer") == 0
    assert "is a trial" in capsys.readouterr().err and "trial" in read_site_json(SITE)["notes"][-1]
    run_night(2, unskew="carryover")
    write_settings(top_level="seed = 1")
    run_night(2)
    assert run_command("history", "push") == 0
    assert (read_files(HISTORY), run_git("rev-parse", "main", directory=remote)) == (published, head)

    run_git("commit", "--message", "Change the seed", "forecast.toml")
    run_night(2)
    run_night(3, unskew="carryover", record=True)
    assert list(History(HISTORY, 2028).revisions) == [get_night(1), get_night(2), get_night(3)]


def test_only_the_workflow_adds_to_a_history_that_it_writes(write_settings, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GITHUB_ACTIONS", "true")
        run_night(1)
        run_night(2, seed=1)
    published = read_files(HISTORY)
    assert run_night(3, seed=1).document.movement.since == get_night(2)
    assert read_files(HISTORY) == published


def test_a_push_never_commits_an_edit_or_a_deletion(remote, caplog):
    run_night(2)
    FIRST_RECORD.unlink()
    next(HISTORY.glob("2028/inputs/*")).touch()
    assert run_command("history", "push") == 0
    changes = run_git("show", "--name-status", "--format=", "main", directory=remote).splitlines()
    assert f"A\thistory/2028/{get_night(2)}.json" in changes and {line[0] for line in changes} == {"A"}
    assert f"Not committing the edit or deletion of 2028/{get_night(1)}.json" in caplog.text


def test_an_edited_record_is_corrupt_and_a_reformatted_one_is_not(write_settings, capsys):
    """Case S11."""
    run_night(1)
    fields = json.loads(FIRST_RECORD.read_text())
    FIRST_RECORD.write_text(json.dumps(fields, indent=2))
    assert run_command("history", "reproduce", get_night(1)) == 0
    fields["forecast"]["national"]["p_dem"] += 0.0001
    FIRST_RECORD.write_text(json.dumps(fields))
    assert run_command("history", "reproduce", get_night(1)) == run_command("history", "rebuild") == 2
    assert capsys.readouterr().err.count(f"{FIRST_RECORD} is corrupt") == 2


def test_an_edited_correction_is_not_shown(write_settings):
    run_night(1)
    path = History(HISTORY, 2028).store_correction(get_night(1), "One poll was entered twice.")
    path.write_text(path.read_text().replace("twice", "once"))
    index = History(HISTORY, 2028).index
    assert index.corrections == [] and list(index.errors) == [path]


def test_a_record_that_was_moved_away_for_a_night_still_reproduces(write_settings, server):
    """Case S12."""
    run_night(1)
    moved = FIRST_RECORD.rename("moved.json")
    server.serve_polls(nightly.make_polls(30, firm="Other"))
    run_night(2)
    moved.rename(FIRST_RECORD)
    assert run_command("history", "reproduce", get_night(1)) == 0


def test_reading_a_history_writes_nothing_to_it(write_settings):
    """Case S13. Permissions do not bind root, so the test rejects each write itself."""
    run_night(1)
    (HISTORY / HISTORY_LOCK_NAME).unlink(missing_ok=True)

    def read_history():
        commands = (["list"], ["reproduce", get_night(1)], ["rebuild"], ["stale"])
        return max(run_command("history", *arguments) for arguments in commands)

    def is_in_history(_, path):
        return Path(path).absolute().is_relative_to(HISTORY.absolute())

    assert fault_injection.inject_at_step(1, lambda: os._exit(13), read_history, is_in_history) == 0
    assert (SITE / "index.html").exists()
