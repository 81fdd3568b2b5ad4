"""A publisher's directory as version 0.1.0 left it. The fixture is never regenerated."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import forecast
from forecast.storage.history import History
from tests.support.nightly import (
    get_night,
    read_files,
    read_site_json,
    run_command,
    run_night,
    set_clock,
    shift_prior,
)

FIXTURE = Path(__file__).parent / "fixtures" / "released_site"
HISTORY, SITE = Path("history"), Path("_site")
RELEASED_FEED_ID = "urn:uuid:07862855-b577-52ec-9f3b-86c485a23770"
RELEASED_LAST_ENTRY_ID = "urn:uuid:83a5e69b-df8a-590a-99dc-86a1484dd0dc"
RELEASED_FIRST_DRAW = {"AK": 0.3776, "GA": 0.4046, "ME": 0.4202, "PA": 0.3813, "WY": 0.1737}


@pytest.fixture(autouse=True)
def released_directory(write_settings):
    """Copy the fixture, and check after the test that none of its history files has changed."""
    shutil.copytree(FIXTURE, Path(), dirs_exist_ok=True)
    yield
    assert read_files(FIXTURE / "history").items() <= read_files(HISTORY).items()


def read_stored_json(number):
    return json.loads((FIXTURE / "history" / "2028" / f"{get_night(number)}.json").read_text())


def assert_contains(actual, expected):
    """Assert that `actual` has every value of the JSON `expected`, and perhaps further keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for actual_item, value in zip(actual, expected, strict=True):
            assert_contains(actual_item, value)
    else:
        assert actual == expected


def test_it_lists_its_published_headlines(capsys):
    assert run_command("history", "list") == 0
    nationals = {get_night(number): read_stored_json(number)["forecast"]["national"] for number in (1, 2, 3)}
    assert capsys.readouterr().out.splitlines() == [
        "date,p_dem,dem_ev,dem_share,reconstructed",
        *(
            f"{d},{n['p_dem']},{n['dem_ev']['mean']},{n['dem_share']['mean']},False"
            for d, n in nationals.items()
        ),
    ]


def test_it_rebuilds_with_its_published_figures_draws_and_feed_ids():
    with set_clock(get_night(4)):
        assert run_command("history", "rebuild") == 0
    expected, document = read_stored_json(3)["forecast"], read_site_json(SITE)
    assert set(expected.pop("notes")) < set(document["notes"])
    assert_contains(document, expected)
    assert "refitting it needs that version" in " ".join(document["notes"])

    draws = pd.read_csv(SITE / "data" / "draws.csv.gz")
    assert draws.iloc[0][list(RELEASED_FIRST_DRAW)].to_dict() == pytest.approx(RELEASED_FIRST_DRAW, abs=1e-4)
    for code, unit in expected["units"].items():
        assert draws[code].mean() == pytest.approx(unit["dem_share"]["mean"], abs=3e-6)

    feed = (SITE / "feed.xml").read_text()
    assert RELEASED_FEED_ID in feed and RELEASED_LAST_ENTRY_ID in feed
    assert "sample size was mistyped" in (SITE / "index.html").read_text()
    assert "Typo in the source" in (SITE / "data" / "polls.csv").read_text()


def test_its_settings_and_tables_keep_their_meaning():
    history = History(HISTORY, 2028)
    record = history.load_record(get_night(3))
    settings, observations = record.load_settings(), record.observations.load_table(history.read_blob)
    assert (settings.prior.model, settings.offices) == ("fair", ("president",))
    assert observations["race"].tolist() == ["MI", "WI", "GA", "AZ", "AZ", "AZ", "GA", "MI"]
    assert set(observations["office"]) == {"president"}
    assert record.load_day().labels == ["Nominees unknown"]


def test_reproduce_names_the_version_that_it_needs(capsys):
    assert run_command("history", "reproduce", get_night(2)) == 1
    assert "Reproducing it needs Two Seventy 0.1.0 at commit 6860eb34" in capsys.readouterr().err


def test_a_past_day_is_rebuilt_under_unchanged_settings():
    assert run_night(4, as_of=get_night(2)).p_dem == read_stored_json(2)["published"]["p_dem"]


def test_the_next_night_is_a_marked_model_change_and_a_later_undeclared_one_is_refused(monkeypatch):
    with set_clock(get_night(4)):
        assert run_command("run", "--site-url", "https://example.org/") == 0
    document, timeline = read_site_json(SITE), read_site_json(SITE, "history")
    steps = {step["cause"]: step for step in document["movement"]["steps"]}
    change = document["national"]["p_dem"] - read_stored_json(3)["published"]["p_dem"]
    assert abs(change) > 0.05 and steps["model"]["p_dem"] == pytest.approx(change, abs=0.005)
    assert not any(step["polls"] for step in steps.values())
    assert not any("accepted" in note for note in document["notes"])
    (mark,) = [mark for mark in timeline["marks"] if mark["kind"] == "model"]
    assert mark["date"] == str(get_night(4)) and f"{100 * change:+.0f} in 100".replace("-", "−") in mark[
        "text"
    ].replace("-", "−")
    assert [day["p_dem"] for day in timeline["days"][-4:-1]] == [
        read_stored_json(number)["published"]["p_dem"] for number in (1, 2, 3)
    ]

    shift_prior(monkeypatch, 0.4)
    with pytest.raises(forecast.GateError, match="with no change in"):
        run_night(5)


def test_a_second_run_on_its_last_day_is_a_revision():
    revised = run_night(3, hour=11)
    (first,) = History(HISTORY, 2028).load_record(get_night(3)).load_day().revisions
    assert first.p_dem == read_stored_json(3)["published"]["p_dem"] != revised.p_dem


@pytest.mark.parametrize(
    "edit",
    [
        lambda record: record["forecast"]["national"].update(p_dem=0.18),
        lambda record: (
            record["forecast"]["national"].update(p_dem=0.18),
            record["published"].update(p_dem=0.18),
        ),
        lambda record: record["forecast"]["units"]["PA"].update(p_dem=0.23),
        lambda record: record["forecast"]["units"]["PA"]["dem_share"].update(mean=0.48),
        lambda record: record["forecast"]["units"]["PA"]["dem_share"].update(q90=0.55),
    ],
)
def test_an_edited_figure_is_reported_as_corrupt(edit, tmp_path, capsys):
    shutil.copytree(HISTORY, edited := tmp_path / "edited")
    edit(record := read_stored_json(3))
    (edited / "2028" / f"{get_night(3)}.json").write_text(json.dumps(record))
    assert run_command("history", "rebuild", "--history", edited) == 2
    assert f"{get_night(3)}.json is corrupt" in capsys.readouterr().err
