"""`forecast run --results`, from the first call to the morning after."""

import datetime as dt
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast
from forecast import pipeline
from forecast.election_night.final_forecast import FinalForecast
from forecast.election_night.outcome import compute_outcome
from forecast.election_night.results_file import RaceCall
from forecast.elections.results import load_results
from forecast.elections.states import STATES
from tests.support import nightly
from tests.support.nightly import read_files, read_site_json, run_command, set_clock

SITE, HISTORY, RESULTS = Path("_site"), Path("history"), Path("results.csv")
ELECTION_DAY = dt.date(2028, 11, 7)


def load_certified_results(cycle):
    """Return a results table in a plausible order of calls: the widest margins first."""
    table = load_results().query("year == @cycle").rename(columns={"unit": "race"})
    table = table.assign(
        share=table["dem"] / (table["dem"] + table["rep"]), dem_votes=table["dem"], rep_votes=table["rep"]
    )
    table = table.assign(winner=np.where(table["share"] > 0.5, "dem", "rep"))
    return table.sort_values("share", key=lambda share: -abs(share - 0.5), ignore_index=True)


def update_site(text, *arguments, day=ELECTION_DAY):
    RESULTS.write_text(text)
    with set_clock(day, hour=21):
        assert run_command("run", "--results", RESULTS, *arguments) == 0
    return read_site_json(SITE, "live")


def read_data_files():
    return {
        name: content for name, content in read_files(SITE / "data").items() if not name.startswith("live")
    }


@pytest.mark.parametrize(("cycle", "rep_votes"), [(2016, 306), (2024, 312)])
def test_a_past_election_is_rehearsed_call_by_call(mirror, tmp_path, monkeypatch, cycle, rep_votes):
    monkeypatch.chdir(tmp_path)
    result = forecast.run(cycle=cycle, offline=True, simulations=10_000)
    final, table = FinalForecast.from_report(result._report), load_certified_results(cycle)
    calls, previous = {}, compute_outcome(final, {})
    assert previous["national"]["p_dem"] == result.p_dem
    for row in table.itertuples():
        calls[row.race] = RaceCall(row.winner)
        outcome = compute_outcome(final, calls)
        national, called = outcome["national"], table[: row.Index + 1]
        secured = called.groupby("winner")["ev"].sum().reindex(["dem", "rep"], fill_value=0)
        assert national["needed"] == (270 - secured).clip(lower=0).to_dict()
        assert [outcome["units"][race]["p_dem"] for race in called["race"]] == list(called["winner"] == "dem")
        assert (national["winner"] == "rep") == (secured["rep"] >= 270) <= (national["p_rep"] == 1)
        change = national["p_dem"] - previous["national"]["p_dem"]
        assert change * (1 if row.winner == "dem" else -1) > -0.025, row.race
        if previous["units"][row.race][f"p_{row.winner}"] > 0.999:
            assert abs(change) < 0.025, row.race
        previous = outcome
    assert (national["secured"]["rep"], national["p_dem"], national["remaining"]) == (rep_votes, 0, 0)


def test_calls_update_the_live_page_only_and_can_be_retracted(write_settings, server, monkeypatch, capsys):
    with set_clock(ELECTION_DAY - dt.timedelta(1)):
        assert run_command("run") == 0
    data_files, records, final = read_data_files(), read_files(HISTORY), read_site_json(SITE)["national"]
    draws = pd.read_csv(SITE / "data" / "draws.csv.gz")
    votes = pd.Series({code: unit["ev"] for code, unit in read_site_json(SITE)["units"].items()})
    server.requests.clear()
    monkeypatch.setattr(pipeline, "compute_forecast", lambda *_: pytest.fail("an update must not fit"))

    live = update_site("race,winner\nGA,rep\nMI,dem\n")
    matching = draws[(draws["GA"] < 0.5) & (draws["MI"] > 0.5)] > 0.5
    assert live["national"]["p_dem"] == pytest.approx((matching[votes.index] @ votes >= 270).mean(), abs=0.04)
    assert live["units"]["PA"]["p_dem"] == pytest.approx(matching["PA"].mean(), abs=0.04)
    assert live["updated_at"].startswith("2028-11-08T02:00") and not live["rehearsal"] and not live["scores"]
    page = (SITE / "live" / "index.html").read_text()
    assert "9:00 p.m. ET" in page and "255 more needed" in page and "254 more needed" in page
    assert (
        '"../../live/index.html">Follow the live odds' in (SITE / "states" / "PA" / "index.html").read_text()
    )

    site = read_files(SITE)
    RESULTS.write_text("race,winner,dem_votes,rep_votes\nPA,dem,900000,400000\n")
    with set_clock(ELECTION_DAY, hour=22):
        assert run_command("run", "--results", RESULTS) == 2
    assert "not a random sample" in capsys.readouterr().err and read_files(SITE) == site

    live = update_site("race,winner\nGA,\n", day=ELECTION_DAY + dt.timedelta(1))
    assert live["national"]["p_dem"] == final["p_dem"]
    assert "Follow the live odds" not in (SITE / "index.html").read_text()
    assert (read_data_files(), read_files(HISTORY), server.requests) == (data_files, records, [])


def test_the_morning_after_says_what_happened_and_scores_every_night(write_settings):
    nights = {}
    for day in (ELECTION_DAY - dt.timedelta(2), ELECTION_DAY):
        with set_clock(day):
            nights[str(day)] = forecast.run(history=HISTORY).document
    with set_clock(morning := ELECTION_DAY + dt.timedelta(1)):
        assert run_command("run") == 0
    assert "The election is over" in (SITE / "index.html").read_text() and not (SITE / "live").exists()

    table = load_certified_results(2024)
    live = update_site(table[["race", "winner", "dem_votes", "rep_votes"]].to_csv(index=False), day=morning)
    sentence = "The Republican won the presidency, with 312 electoral votes"
    assert live["complete"] and all(
        sentence in (SITE / p).read_text() for p in ("index.html", "live/index.html")
    )
    scores = {score["date"]: score for score in live["scores"] if not score["reconstructed"]}
    assert list(scores) == list(nights) and len(live["scores"]) == len(
        read_site_json(SITE, "history")["days"]
    )
    actual = table.set_index("race")["share"][list(STATES)]
    for date, document in nights.items():
        p_dem, share = np.array(
            [(document.units[s].p_dem, document.units[s].dem_share.mean) for s in STATES]
        ).T
        assert scores[date]["p_winner"] == document.national.p_rep
        assert scores[date]["brier"] == pytest.approx(np.mean((p_dem - (actual > 0.5)) ** 2), abs=1e-5)
        assert scores[date]["rmse"] == pytest.approx(100 * np.sqrt(np.mean((share - actual) ** 2)), abs=1e-3)


def test_results_before_election_day_are_a_rehearsal_and_do_not_stop_the_nightly_forecast(write_settings):
    write_settings(top_level='results = "results.csv"')
    RESULTS.write_text("race,winner\nPA,dem\n")
    for number in (1, 2):
        with set_clock(nightly.get_night(number)):
            assert run_command("run") == 0
    live = read_site_json(SITE, "live")
    assert live["rehearsal"] and live["as_of"] == str(nightly.get_night(2))
    assert "Rehearsal" in (SITE / "index.html").read_text()


def test_electors_and_seats_won_by_others_count_for_neither_party(write_settings):
    with set_clock(ELECTION_DAY):
        final = FinalForecast.from_report(forecast.run(offices="all")._report)
    calls = {row.race: RaceCall(row.winner) for row in load_certified_results(2024).itertuples()}
    national = compute_outcome(final, calls | dict.fromkeys(("TX", "UT"), RaceCall("other")))["national"]
    assert (national["p_tie"], national["winner"], national["secured"]["rep"]) == (1, None, 312 - 46)

    seats, held = [contest.key for contest in final.ballot.get_contests("senate")], final.ballot.held_seats
    tied = {key: RaceCall("dem" if index < 50 - held["dem"] else "rep") for index, key in enumerate(seats)}
    outcome = compute_outcome(final, tied)
    control = outcome["senate"]["control"]
    assert (control["winner"], control["needed"]) == (None, {"dem": 1, "rep": 1})
    assert control["p_dem"] == pytest.approx(outcome["national"]["p_dem"], abs=0.01)
    assert compute_outcome(final, tied | calls)["senate"]["control"]["winner"] == "rep"
    control = compute_outcome(final, tied | calls | {seats[-1]: RaceCall("other")})["senate"]["control"]
    assert (control["secured"], control["winner"], control["p_dem"]) == (
        {"dem": 50, "rep": 49, "other": 1},
        "dem",
        1,
    )


def test_a_midterm_has_a_live_page_and_scores_without_a_history(write_settings):
    day = dt.date(2026, 11, 3)
    nightly.make_polls(5, day, 2, office="senate", state="GA").to_csv("polls.csv", index=False)
    with set_clock(day):
        assert run_command("run", "--cycle", 2026, "--polls", "polls.csv", "--no-history") == 0
    senate, governor = read_site_json(SITE, "senate"), read_site_json(SITE, "governor")
    rows = [
        f"senate,{code},{'dem' if race['p_dem'] > 0.5 else 'rep'}" for code, race in senate["races"].items()
    ]
    text = "\n".join(["office,race,winner", *rows, "governor,TX,dem"])
    live = update_site(text, "--cycle", 2026, "--no-history", day=day)
    assert live["national"] is None and not live["complete"] and live["senate"]["control"]["remaining"] == 0
    assert live["governor"]["races"]["GA"]["p_dem"] > governor["races"]["GA"]["p_dem"]
    assert {score["office"] for score in live["scores"]} == {"senate"}
    assert live["scores"][-1]["races_right"] == live["scores"][-1]["race_count"] > 30
    assert read_site_json(SITE, "senate") == senate


def test_an_update_loads_no_model_and_gives_a_publishers_template_the_history(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("templates").mkdir()
    Path("templates/base.html").write_text(
        '{% extends "default/base.html" %}{% block footer %}Last day: {{ history.days[-1].date }}{% endblock %}'
    )
    Path("forecast.toml").write_text(
        'simulations = 10000\nas_of = 2016-01-10\n[site]\ntemplates = "templates"\n'
    )
    assert run_command("run") == 0
    RESULTS.write_text("race,winner\nPA,dem\n")
    command = [sys.executable, "-X", "importtime", "-m", "forecast", "run", "--results", RESULTS]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "forecast.election_night.outcome" in imports
    assert re.findall(r"forecast\.(?:core|pipeline|inference|model|priors)\b", imports) == []
    assert "Last day: 2016-01-10" in (SITE / "live" / "index.html").read_text()
