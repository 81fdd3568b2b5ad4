"""The manual's commands, examples, links and figures."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer

from forecast import cli
from forecast.config.section import Section
from forecast.config.settings import Settings, load_settings
from forecast.reports.documents import load_track_record

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
MANUAL = "\n".join(PAGES.values())
COMMANDS = sorted({line.strip() for line in re.findall(r"^ {4}forecast ([^#>\n]*)", MANUAL, re.MULTILINE)})
SLOW = r"study (?!randomized)|--engine stan|backtest|calibrate|history|serve"
"""These take minutes or need earlier records, and other tests run them."""


def find_code_blocks(language, text=MANUAL):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("line", COMMANDS)
def test_commands_have_real_options(line):
    command, words = typer.main.get_command(cli.app), shlex.split(line)
    while words and words[0] in getattr(command, "commands", {}):
        command = command.commands[words.pop(0)]
    assert command.callback and not getattr(command, "commands", None)
    command.make_context("forecast", words)


@pytest.mark.parametrize("line", [line for line in COMMANDS if not re.search(SLOW, line)])
def test_commands_run(line, mirror, capsys):
    Path("forecast.toml").write_text("offline = true\nsimulations = 10000\n")
    Path("my-polls.csv").write_text(find_code_blocks("csv", PAGES[ROOT / "docs" / "polls.md"])[0])
    with pytest.raises(SystemExit) as stop:
        cli.main(shlex.split(line))
    printed = capsys.readouterr()
    assert stop.value.code == 0, printed.err
    assert printed.out


def test_the_readme_example_runs(capsys):
    exec(find_code_blocks("python", PAGES[ROOT / "README.md"])[0], {})
    assert [0 < float(figure) < 1 for figure in capsys.readouterr().out.split()] == [True, True]


@pytest.mark.parametrize("example", find_code_blocks("toml"))
def test_settings_examples_load(example):
    Path("forecast.toml").write_text(example)
    assert load_settings() != Settings()


def test_every_setting_is_documented():
    sections = [
        section for section in Section.__subclasses__() if section.__module__.startswith("forecast.config")
    ]
    keys = {key for section in sections for key in section.model_fields}
    assert len(keys) > 40
    assert {key for key in keys if not re.search(rf"`\[*{key}\]*`", MANUAL)} == set()


def test_links_resolve():
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
                assert anchor in {re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles}, anchor


def test_the_stated_scores_are_the_shipped_ones():
    scores = pd.DataFrame(score.model_dump() for score in load_track_record().scores)
    for name in ["FiveThirtyEight", *scores.query("not published")["forecaster"].unique()]:
        own = scores[scores["forecaster"] == name]
        eve, early = own.query("days_out == 0"), own.query("days_out == 60 and cycle >= 2016")
        figures = [
            f"{eve['brier'].mean():.4f}",
            f"{eve.query('cycle >= 2012')['rmse'].mean():.2f}",
            f"{early['rmse'].mean():.2f}",
        ]
        assert f"| {name} | {' | '.join(figures)} |" in PAGES[ROOT / "docs" / "accuracy.md"]
        if name in ("FiveThirtyEight", "Two Seventy"):
            assert all(f"| {figure} |" in PAGES[ROOT / "README.md"] for figure in figures)
