import errno
import json
import os
import signal
import threading
from pathlib import Path

import pytest

from forecast.errors import ForecastError, InputError
from forecast.io import locks
from forecast.website import output_directory
from forecast.website.output_directory import (
    OUTPUT_LOCK_NAME,
    lock_output_directory,
    read_managed_files,
    replace_output,
    update_output,
    write_files,
)
from tests.support.fault_injection import count_steps, kill_at_step
from tests.support.nightly import read_files

OLD = {"index.html": b"old", "states/PA/index.html": b"old PA", "gone/page.html": b"old page"}
NEW = {"index.html": b"new", "states/PA/index.html": b"new PA", "data/forecast.json": b"{}"}


@pytest.fixture(params=["own directory", "working directory", "home", "no exchange", "other directories"])
def out(request, tmp_path, monkeypatch):
    """A directory with a site in it, for each way that the swap can go."""
    directory = tmp_path / "site"
    directory.mkdir()
    if request.param == "working directory":
        monkeypatch.chdir(directory)
    elif request.param == "home":
        monkeypatch.setenv("HOME", str(directory))
    elif request.param == "no exchange":
        monkeypatch.setattr(output_directory, "_exchange_paths", lambda *_: False)
    elif request.param == "other directories":
        (directory / ".git").mkdir()
    replace_output(directory, OLD)
    return directory


def test_the_new_site_replaces_the_old_and_the_publishers_files_stay(out):
    unmanaged = {"CNAME": b"example.org", "states/PA/notes.txt": b"mine", "gone/mine.txt": b"mine too"}
    write_files(out, unmanaged)
    (out / "link").symlink_to("CNAME")
    replace_output(out, NEW)
    assert read_files(out) == NEW | unmanaged | {"link": b"example.org"}
    assert (out / "link").is_symlink()
    assert [path.name for path in out.parent.iterdir()] == ["site"]
    assert {path.name for path in out.glob(".two*")} == {OUTPUT_LOCK_NAME, ".two-seventy.site.json"}


def test_a_directory_that_only_held_old_pages_is_removed(out):
    replace_output(out, NEW)
    assert not (out / "gone").exists()


@pytest.mark.parametrize("inside", [".", "states/PA"])
def test_the_working_directory_is_never_moved(tmp_path, monkeypatch, inside):
    replace_output(tmp_path / "site", OLD)
    monkeypatch.chdir(tmp_path / "site" / inside)
    replace_output(tmp_path / "site", NEW)
    assert Path("index.html").read_bytes().startswith(b"new")


def test_a_directory_keeps_its_permissions_and_a_link_to_it_stays_a_link(tmp_path):
    (tmp_path / "real").mkdir(mode=0o750)
    (tmp_path / "link").symlink_to("real")
    replace_output(tmp_path / "link", NEW)
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o750
    assert read_files(tmp_path / "real") == NEW


@pytest.mark.parametrize(
    "unmanaged", ["index.html", "data/forecast.json", "data", "data/forecast.json/notes"]
)
def test_a_file_that_the_publisher_wrote_or_edited_is_never_overwritten(out, unmanaged):
    write_files(out, {unmanaged: b"mine"})
    with pytest.raises(InputError, match=f"Will not overwrite {unmanaged.removesuffix('/notes')}"):
        replace_output(out, NEW, before_swap=lambda: pytest.fail("a refused site must store no record"))
    assert read_files(out) == OLD | {unmanaged: b"mine"}


def test_an_edited_page_that_the_site_no_longer_has_stays(out):
    write_files(out, {"gone/page.html": b"edited"})
    replace_output(out, NEW)
    assert read_files(out) == NEW | {"gone/page.html": b"edited"}


def test_nothing_is_written_through_a_link_to_another_directory(out, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (out / "data").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="Will not overwrite data"):
        replace_output(out, NEW)
    assert not list((tmp_path / "elsewhere").iterdir())


def test_a_manifest_cannot_claim_a_file_outside_the_directory(out, tmp_path):
    write_files(tmp_path, {"outside": b"old"})
    manifest = json.loads((out / ".two-seventy.site.json").read_text())
    manifest["../outside"] = manifest[str(tmp_path / "outside")] = manifest["index.html"]
    (out / ".two-seventy.site.json").write_text(json.dumps(manifest))
    replace_output(out, NEW)
    assert (tmp_path / "outside").exists()


def test_two_kinds_share_a_directory(out):
    replace_output(out, {"table.csv": b"a,b"}, kind="study")
    replace_output(out, NEW)
    assert read_files(out) == NEW | {"table.csv": b"a,b"}


def test_a_failure_leaves_the_old_site_or_no_directory_at_all(out, tmp_path):
    def raise_disk_full():
        raise OSError(errno.ENOSPC, "No space left on device")

    for directory in (out, tmp_path / "new" / "site"):
        with pytest.raises(OSError, match="No space"):
            replace_output(directory, NEW, before_swap=raise_disk_full)
    assert read_files(out) == OLD
    assert not (tmp_path / "new").exists()


def test_a_file_is_not_a_directory(tmp_path):
    write_files(tmp_path, {"site": b"mine"})
    with pytest.raises(InputError, match="a file is in the way"):
        replace_output(tmp_path / "site", NEW)


def test_a_kill_at_any_step_leaves_one_whole_site(tmp_path):
    out, unmanaged, observed_sites = tmp_path / "site", {"CNAME": b"example.org"}, []
    write_files(out, unmanaged)
    for step in count_steps():
        replace_output(out, OLD)
        assert (read_files(out), os.listdir(tmp_path)) == (OLD | unmanaged, ["site"])  # noqa: PTH208
        if not kill_at_step(step, lambda: replace_output(out, NEW)):
            break
        observed_sites.append(read_files(out))
    assert OLD | unmanaged in observed_sites and NEW | unmanaged in observed_sites
    assert all(site in (OLD | unmanaged, NEW | unmanaged) for site in observed_sites)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_in_the_working_directory_ctrl_c_leaves_one_site_and_a_kill_whole_files(
    tmp_path, monkeypatch, signal_number
):
    monkeypatch.chdir(tmp_path)
    for step in count_steps():
        replace_output(Path(), OLD)
        assert read_files(tmp_path) == OLD
        if not kill_at_step(step, lambda: replace_output(Path(), NEW), signal_number):
            break
        files = read_files(tmp_path)
        assert all(content in (OLD.get(name), NEW.get(name)) for name, content in files.items())
        assert files.keys() >= OLD.keys() & NEW.keys()
        assert signal_number == signal.SIGKILL or files in (OLD, NEW)
    assert step > 10


def test_the_lock_is_held_across_the_swap(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_TIMEOUT", 0.1)
    errors = []

    def start_second_run():
        with pytest.raises(ForecastError, match="Another run") as caught:
            replace_output(tmp_path / "site", OLD)
        errors.append(caught)

    with lock_output_directory(tmp_path / "site"):
        replace_output(tmp_path / "site", NEW)
        (thread := threading.Thread(target=start_second_run)).start()
        thread.join()
    assert errors and read_files(tmp_path / "site") == NEW


def test_managed_files_are_read_back_only_while_all_are_intact(out):
    write_files(out, {"CNAME": b"example.org"})
    assert read_managed_files(out) == OLD
    write_files(out, {"gone/page.html": b"edited"})
    assert read_managed_files(out) == {}


def test_an_update_changes_only_its_files_and_the_next_site_removes_them(out):
    update_output(out, changes := {"index.html": b"updated", "live/index.html": b"live"})
    assert read_managed_files(out) == read_files(out) == OLD | changes
    write_files(out, {"mine.json": b"mine"})
    with pytest.raises(InputError, match=r"Will not overwrite mine\.json"):
        update_output(out, {"mine.json": b"generated"})
    replace_output(out, NEW)
    assert read_files(out) == NEW | {"mine.json": b"mine"}
