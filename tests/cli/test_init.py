import io
from pathlib import Path

import pandas as pd
import pytest
import yaml

from forecast.cli.starter import (
    PLACEHOLDER_LOCATION,
    WORKFLOW_PATH,
    WORKFLOW_REPLACEMENTS,
    build_starter_files,
    pin_install_location,
)
from forecast.config.settings import load_settings
from forecast.storage.provenance import parse_install_origin
from tests.support.nightly import get_night, run_command, run_git, set_clock

ROOT, COMMIT = Path(__file__).parents[2], "c" * 40


def pin_origin(**direct_url):
    return pin_install_location(parse_install_origin(direct_url))


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/owner/two-seventy.git",
        "https://user:token@example.org/owner/two-seventy.git",
        "ssh://git@example.org/owner/two-seventy.git",
    ],
)
def test_an_install_from_git_is_pinned_to_its_commit_without_credentials(url):
    pinned = pin_origin(url=url, vcs_info={"vcs": "git", "commit_id": COMMIT, "requested_revision": "main"})
    assert pinned == (f"git+https://example.org/owner/two-seventy.git@{COMMIT}", "")


def test_an_archive_is_pinned_to_its_hash():
    archive = {"hashes": {"sha256": "ab"}}
    assert pin_origin(url="https://example.org/a.whl", archive_info=archive) == (
        "https://example.org/a.whl#sha256=ab",
        "",
    )
    assert "GitHub cannot reach" in pin_origin(url="file:///downloads/a.whl", archive_info=archive)[1]


def test_an_unknown_origin_never_resolves_to_pypi():
    location, warning = pin_origin()
    assert ".invalid/" in location and "requirements.txt" in warning


def test_a_checkout_is_pinned_to_its_remote(tmp_path, isolated_git):
    run_git("init", tmp_path)
    (tmp_path / "model.py").write_text("")
    run_git("add", ".", directory=tmp_path)
    run_git("commit", "--message", "Start", directory=tmp_path)
    head = run_git("rev-parse", "HEAD", directory=tmp_path).strip()
    editable = {"url": tmp_path.as_uri(), "dir_info": {"editable": True}}
    assert "GitHub cannot reach" in pin_origin(**editable)[1]
    run_git("remote", "add", "origin", "git@example.org:owner/fork.git", directory=tmp_path)
    assert "Push it" in pin_origin(**editable)[1]
    run_git("update-ref", "refs/remotes/origin/main", head, directory=tmp_path)
    assert pin_origin(**editable) == (f"git+https://example.org/owner/fork.git@{head}", "")
    (tmp_path / "model.py").write_text("changed")
    assert "uncommitted" in pin_origin(**editable)[1]
    assert (
        pin_origin(url=tmp_path.as_uri(), dir_info={})[0] == PLACEHOLDER_LOCATION
    )  # a copy of other code than is there now


def test_init_writes_what_a_night_needs_and_never_overwrites(tmp_path, capsys):
    assert run_command("init", tmp_path / "new") == 0
    settings = load_settings(tmp_path / "new" / "forecast.toml")
    assert (settings.cycle, settings.engine, settings.history) == (2028, "stan", tmp_path / "new" / "history")
    requirements = (tmp_path / "new" / "requirements.txt").read_text().splitlines()[1:]
    assert requirements[0].startswith("two-seventy @ ") and all("==" in line for line in requirements[1:])

    (tmp_path / "new" / "requirements.txt").write_text("mine")
    (tmp_path / "new" / WORKFLOW_PATH).unlink()
    assert run_command("init", tmp_path / "new", "--source", f"https://example.org/fork@{COMMIT}") == 0
    assert (tmp_path / "new" / "requirements.txt").read_text() == "mine"
    assert (tmp_path / "new" / WORKFLOW_PATH).exists()
    assert f"needs the line: two-seventy @ git+https://example.org/fork@{COMMIT}" in capsys.readouterr().err


def test_init_asks_only_for_what_existing_files_lack(tmp_path, capsys):
    arguments = ("init", tmp_path, "--source", f"https://example.org/fork@{COMMIT}")
    (tmp_path / "forecast.toml").write_text("cycle = 2028\n")
    (tmp_path / ".gitignore").write_text("drafts/\n/_site/\n")
    assert run_command(*arguments) == 0
    assert capsys.readouterr().err.splitlines() == [
        "Warning: .gitignore needs the line: .two-seventy.*",
        'Warning: forecast.toml needs the line: history = "history"',
    ]
    (tmp_path / "forecast.toml").write_text('cycle = 2028\nhistory = "records"\n')
    (tmp_path / ".gitignore").write_text(".two-seventy.*\n/_site/\n")
    (tmp_path / WORKFLOW_PATH).write_text("name: An earlier workflow\n")
    assert run_command(*arguments) == 0
    output = capsys.readouterr()
    assert "Wrote" not in output.out
    assert output.err.count("Warning") == 1 and f"{WORKFLOW_PATH} differs" in output.err


def test_the_starter_workflow_is_the_repositorys_with_a_publishers_paths():
    original, derived = (ROOT / WORKFLOW_PATH).read_text(), build_starter_files("anywhere")[WORKFLOW_PATH]
    assert all(old in original and old not in derived for old in WORKFLOW_REPLACEMENTS)
    assert yaml.safe_load(derived)["env"] == {"SETTINGS": "forecast.toml", "RESULTS": "results.csv"}
    assert f'python-version: "{(ROOT / ".python-version").read_text().strip()}"' in derived
    assert not (ROOT / "forecast.toml").exists()


def test_the_sample_files_count_only_once_they_are_enabled(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run_command("init") == 0
    settings = load_settings()
    assert settings.offices == ("president", "senate", "governor") and not settings.polls.extra
    text, _, commented = Path("forecast.toml").read_text().partition("# [polls]")
    Path("forecast.toml").write_text(text + "[polls]\nsources = []" + commented.replace("# ", ""))
    capsys.readouterr()
    with set_clock(get_night(10)):
        assert run_command("polls", "--offline") == 0
    ledger = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert ledger[["race", "status", "sample_size"]].to_numpy().tolist() == [
        ["PA", "used", 850],
        ["GA-S3", "dropped", 600],
    ]


def test_the_workflow_has_least_permissions_and_keeps_private_copies_out_of_caches():
    workflow = yaml.safe_load(build_starter_files("anywhere")[WORKFLOW_PATH])
    assert workflow["permissions"] == {} and workflow["concurrency"]["cancel-in-progress"] is False
    writes = {
        name: [k for k, v in job["permissions"].items() if v == "write"]
        for name, job in workflow["jobs"].items()
    }
    assert writes == {"forecast": ["contents"], "deploy": ["pages", "id-token"], "report": ["issues"]}
    steps = [step for job in workflow["jobs"].values() for step in job["steps"]]
    assert not any("${{" in step.get("run", "") for step in steps)
    cached = [step["with"]["path"] for step in steps if step.get("uses", "").startswith("actions/cache")]
    assert [path.rpartition("/")[2] for path in cached] == ["stan", "feeds"]
