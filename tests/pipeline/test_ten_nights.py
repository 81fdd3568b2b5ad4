"""Ten nights of the workflow that `forecast init` writes, each in a fresh clone, as on GitFakeGitHub."""

import datetime as dt
import re
from pathlib import Path

import pandas as pd
import pytest

from tests.polls import factories
from tests.support import nightly
from tests.support.averages import make_approval_csv
from tests.support.github import FEED_KEY, FakeGitHub
from tests.support.nightly import (
    get_night,
    read_files,
    read_movement_steps,
    read_site_json,
    run_command,
    run_git,
)

SOURCE = "https://example.org/two-seventy@" + "a" * 40


def convert_to_feed(polls):
    """Return `polls` in the default feed's layout. A firm whose name ends in 1 asks about another Democrat."""
    results = []
    for row in polls.itertuples():
        dates = {"startDate": row.start_date, "endDate": row.end_date, "createdAt": row.published}
        results.append(
            poll := factories.make_feed_poll(row.pollster, pollster=row.pollster, state=row.state, **dates)
        )
        dem, rep, _ = poll["questions"][0]["answers"]
        dem.update(pct=row.dem, candidateName="Democrat B" if row.pollster.endswith("1") else "Democrat A")
        rep.update(pct=row.rep)
        poll["questions"][0]["answers"] = [dem, rep]
    return factories.make_page(results)


@pytest.fixture
def github(tmp_path, monkeypatch, server, write_settings, isolated_git):
    github = FakeGitHub(tmp_path, monkeypatch)
    assert run_command("init", github.clone, "--source", SOURCE) == 0
    settings = github.clone / "forecast.toml"
    settings.write_text(
        settings.read_text()
        .replace('"stan"', '"kalman"\nsimulations = 10000')
        .replace(', "senate", "governor"', "")
    )
    github.push_edit(
        "forecast.toml",
        f"{server.indicator_settings}"
        f'[[polls.sources]]\nname = "Feed"\nlocation = "{server.url}/president"\n'
        f'[[polls.sources]]\nname = "Paid"\nlocation = "{server.url}/paid.csv?key=${{FEED_KEY}}"\nprivate = true\n',
    )
    return github


def test_ten_nights(github, server, capsys):
    feed, paid = nightly.make_polls(30), nightly.make_polls(6, firm="Confidential")
    server.serve_polls(paid, "/paid.csv")
    stored, published = {}, {}

    def check_night(number, status=0, **options):
        """Run a night, and check what must hold after every one."""
        nonlocal stored
        server.pages["/president"] = convert_to_feed(feed)
        before, day = read_files(github.pages), get_night(number)
        assert github.run_workflow(day, **options) == status
        now = github.read_records()
        assert stored.items() <= now.items()
        if status or options.get("preview"):
            assert (now, read_files(github.pages)) == (stored, before)
        else:
            published[str(day)] = read_site_json(github.pages)["national"]["p_dem"]
        stored, days = now, read_site_json(github.pages, "history")["days"]
        assert {d["date"]: d["p_dem"] for d in days if not d["reconstructed"]} == published
        assert (
            read_site_json(github.pages)["as_of"]
            == read_site_json(github.pages, "states/PA")["as_of"]
            == max(published)
        )
        assert len(list(github.pages.glob("states/*/index.html"))) == 57
        moved = {
            cause: step["polls"] for cause, step in read_movement_steps(github.pages).items() if step["polls"]
        }
        assert sum(step["p_dem"] for step in read_movement_steps(github.pages).values()) == pytest.approx(
            read_site_json(github.pages)["movement"]["total"]["p_dem"], abs=1e-5
        )
        return moved

    check_night(1)
    assert read_site_json(github.pages)["polls"]["used"] == 36
    assert read_site_json(github.pages)["fundamentals"]["last_quarter"] == "2028Q1"
    assert {"key": FEED_KEY} in [request.query for request in server.requests]

    feed = pd.concat([nightly.make_polls(3, get_night(2), days=1, firm="Newer"), feed], ignore_index=True)
    assert check_night(
        2, after_forecast=lambda: github.push_edit("README.md", "Pushed during the night")
    ) == {"new_polls": 3}
    assert read_movement_steps(github.pages)["model"]["dem_share"] == 0

    feed.loc[10, ["dem", "rep"]] = 55, 39
    server.failures["/president"] = [429]
    assert check_night(3) == {"revised_polls": 1}

    server.failures["/president"] = [500] * 4
    check_night(4, status=3)
    assert github.list_issues() == ["The nightly forecast failed"]
    assert "Nothing was published (exit status 3)" in github.summary.read_text()
    feed = feed.drop(12)
    assert check_night(4) == {"removed_polls": 1}

    server.failures["/president"] = ["html"]
    check_night(5, status=3)
    server.failures["/paid.csv"] = ["truncated"] * 4
    check_night(6, status=3)

    server.failures["/fred/GDPDEF"] = [500] * 4
    assert check_night(8) == {}
    assert read_site_json(github.pages)["movement"]["since"] == str(get_night(4))
    assert "complete up to March 2028" in (github.pages / "index.html").read_text()
    feed = pd.concat([nightly.make_polls(1, get_night(8), days=1, firm="Later"), feed], ignore_index=True)
    assert check_night(8) == {"new_polls": 1}

    feed = feed.head(12)
    check_night(9, status=4)
    check_night(9, preview=True, accept=True)
    check_night(9, accept=True)
    assert any("rows of Feed fell from 66" in note for note in read_site_json(github.pages)["notes"])

    github.push_edit("forecast.toml", nightly.NOMINEES_TOML.format(day=get_night(10)))
    check_night(10)
    assert read_site_json(github.pages)["polls"]["used"] == 12 + 6 - 2
    assert read_site_json(github.pages)["candidates"] == {"dem": "Democrat A", "rep": "Republican A"}
    marks = read_site_json(github.pages, "history")["marks"]
    assert [(mark["kind"], mark["date"]) for mark in marks] == [("nominee", str(get_night(10)))] * 2
    assert list(published) == [str(get_night(number)) for number in (1, 2, 3, 4, 8, 9, 10)]

    public_bytes = run_git("log", "--patch", "--", "history", directory=github.remote).encode() + b"".join(
        read_files(github.pages).values()
    )
    logs = (github.summary.read_text() + "".join(capsys.readouterr())).encode()
    assert b"Firm 1" in public_bytes
    assert not re.search(f"{FEED_KEY}|confidential".encode(), public_bytes + logs, re.IGNORECASE)
    assert bytes(github.root) not in public_bytes
    assert ".two-seventy" not in run_git("ls-tree", "-r", "main", directory=github.remote)


def test_a_conflicting_push_loses_nothing(github, server):
    server.pages["/president"] = convert_to_feed(nightly.make_polls(2))
    server.serve_polls(nightly.make_polls(2, firm="Confidential"), "/paid.csv")

    def push_conflicting_record():
        (github.clone / "history" / "2028").mkdir(parents=True)
        github.push_edit(f"history/2028/{get_night(1)}.json", "unmanaged")

    assert github.run_workflow(get_night(1), after_forecast=push_conflicting_record) == 1
    assert github.read_records() == {f"2028/{get_night(1)}.json": b"unmanaged"}
    assert run_git("status", "--porcelain") == "" and not github.pages.exists()


def test_a_push_takes_ignored_records_but_no_other_file(github, server):
    server.pages["/president"] = convert_to_feed(nightly.make_polls(2))
    server.serve_polls(nightly.make_polls(2, firm="Confidential"), "/paid.csv")
    github.push_edit(".gitignore", "*.csv\n*.jsonl\n")

    def write_unrelated_files():
        for name in ("paid.csv", "inputs/paid.csv", "notes.json"):
            Path("history/2028", name).write_text("not for the public")

    assert github.run_workflow(get_night(1), after_forecast=write_unrelated_files) == 0
    assert {Path(name).suffix for name in github.read_records()} == {".json", ".jsonl"}
    assert b"not for the public" not in github.read_records().values()


def test_a_stale_series_opens_one_issue_and_each_deployment_has_its_own_commit(github, server):
    server.pages["/president"] = convert_to_feed(nightly.make_polls(2))
    server.serve_polls(nightly.make_polls(2, firm="Confidential"), "/paid.csv")
    server.pages["/approval.csv"] = make_approval_csv(get_night(-26))
    issues = []
    for number in (1, 3, 3):
        assert github.run_workflow(get_night(number)) == 0
        issues.append(github.list_issues())
    title = f"Stale series: the approval average, last updated {get_night(-26)}"
    assert issues == [[], [title], [title]]
    assert len(set(github.deployed_commits)) == 3


def test_a_commit_of_the_results_file_deploys_the_live_page_without_fetching(github, server):
    server.pages["/president"] = convert_to_feed(nightly.make_polls(9))
    server.serve_polls(nightly.make_polls(2, firm="Confidential"), "/paid.csv")
    assert github.run_workflow(dt.date(2028, 11, 6)) == 0
    final, records = read_site_json(github.pages)["national"], github.read_records()
    server.requests.clear()
    github.push_edit("results.csv", "race,winner\nPA,dem\n")
    assert github.run_workflow(dt.date(2028, 11, 7), event="push") == 0
    assert read_site_json(github.pages, "live")["national"]["p_dem"] > final["p_dem"] + 0.1
    assert (read_site_json(github.pages)["national"], github.read_records(), server.requests) == (
        final,
        records,
        [],
    )
