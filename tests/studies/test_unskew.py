import datetime as dt

import numpy as np
import pandas as pd
import pytest

from forecast.config.settings import Settings
from forecast.config.site import SiteSettings
from forecast.elections import results
from forecast.elections.calendar import get_election_day
from forecast.elections.results import compute_dem_shares, load_results
from forecast.errors import InputError
from forecast.model.unskew.defect import load_defect_effects
from forecast.studies.sampling import Sampler
from forecast.studies.unskew import effects
from forecast.studies.unskew.campaigns import (
    build_campaign_pair,
    find_closest_states,
    list_supported_cycles,
    load_campaign_pair,
)
from forecast.studies.unskew.effects import compute_final_errors, refit_defect_effects
from forecast.studies.unskew.models import DDC_BOUND, add_defects, compute_ddc_bound
from forecast.studies.unskew.paper import PAPER_POLLSTERS, PAPER_STATES, load_paper_campaigns
from forecast.studies.unskew.study import run_unskew_study
from forecast.studies.unskew.tables import compute_variance_shares, pivot_estimates, summarize_levels
from forecast.website.studies import build_unskew_files, write_study
from tests.website import support

SMALL_SAMPLER = Sampler(draws=100, chains=2)
# Isakov and Kuriwaki (2020), Table 1: polls in 2016 and in 2020,
# in the order of `PAPER_STATES` and `PAPER_POLLSTERS`.
BY_STATE = [32, 58, 27, 23, 33, 18, 61, 51, 50, 54, 22, 29], [17, 14, 11, 8, 14, 7, 18, 5, 6, 22, 10, 18]
BY_POLLSTER = (
    [10, 7, 28, 25, 165, 15, 4, 13, 16, 26, 23, 57, 6, 9, 8, 11, 35],
    [4, 3, 13, 1, 24, 4, 3, 1, 11, 11, 12, 8, 18, 6, 6, 2, 23],
)
STATE_ERRORS = {"MI": -3.0, "OH": -3.0, "PA": 1.0}
SWING = 2.0
POLLSTER_GRADES = {"Acme": "A", "</script><b>Birch": "A", "=Cedar": "D", "Dogwood": ""}


def simulate_polls(random, year, swing):
    """Return polls that overstate the Republican by `STATE_ERRORS`, in an election `swing` points off 2016."""
    previous = 100 * (1 - compute_dem_shares(load_results()).loc[2016])
    rows = [
        (
            state,
            pollster,
            grade,
            pd.Timestamp(year, 11, 1) - pd.Timedelta(days=10 * wave),
            previous[state] + swing + error,
        )
        for state, error in STATE_ERRORS.items()
        for pollster, grade in POLLSTER_GRADES.items()
        for wave in range(4)
    ]
    table = pd.DataFrame(rows, columns=["state", "pollster", "grade", "end_date", "rep"])
    table["rep"] += random.normal(0, 1, len(table))
    return table.assign(dem=100 - table["rep"], sample_size=900)


def simulate_pair():
    random = np.random.default_rng(1)
    return build_campaign_pair(simulate_polls(random, 2016, 0), simulate_polls(random, 2020, SWING), 2020, "")


@pytest.fixture(scope="module")
def synthetic_study():
    return run_unskew_study(simulate_pair(), SMALL_SAMPLER, sweep=[4])


def test_counts_and_errors_match_tables_1_and_2_of_the_paper(mirror):
    pair = load_paper_campaigns(offline=True)
    past = add_defects(pair.past)
    levels = summarize_levels(past, pair.upcoming).set_index("level")
    counts = levels[["past_polls", "polls"]]
    assert counts.loc["All"].tolist() == [458, 150]
    assert tuple(counts.loc[list(PAPER_STATES)].T.to_numpy().tolist()) == BY_STATE
    assert tuple(counts.loc[list(PAPER_POLLSTERS)].T.to_numpy().tolist()) == BY_POLLSTER
    assert levels["error"]["All"] == pytest.approx(-2.4, abs=0.05)
    errors = [0.2, -1.6, 0.5, -4.1, -2.8, -3.8, -3.2, -3.2, -4.6, -2.9, 2.6, -3.0]
    assert levels["error"][list(PAPER_STATES)].tolist() == pytest.approx(errors, abs=0.1)
    assert compute_variance_shares(past, "wdc") == pytest.approx({"state": 0.41, "pollster": 0.16}, abs=0.01)
    assert compute_ddc_bound(past, pair.upcoming) == 0.011


@pytest.mark.full
def test_the_shift_and_uncertainty_match_the_paper(mirror):
    study = run_unskew_study(
        load_paper_campaigns(offline=True), Sampler(seed=270, draws=1500), sweep=(), checks=False
    )
    summary = study.tables["summary"].set_index("model")
    print(summary, pivot_estimates(study.tables["estimates"]), study.tables["diagnostics"], sep="\n")
    assert summary["shift"]["wdc"] == pytest.approx(0.8, abs=0.2)
    assert summary["sd_ratio"]["wdc"] == pytest.approx(2, abs=0.3)
    assert study.tables["diagnostics"]["r_hat"].max() < 1.02


def test_the_defects_of_one_poll_match_their_formulas():
    poll = pd.DataFrame(
        [{"share": 0.47, "result": 0.5, "respondents": 400, "voters": 1_000_400, "sigma": 0.5}]
    )
    actual = add_defects(poll).iloc[0]
    assert actual["ddc"] == pytest.approx(-0.03 / (0.5 * 50))
    assert actual["wdc"] == pytest.approx(-0.03 / (0.25 * 2501))


def test_a_recurring_error_biases_the_baseline_and_not_the_corrections(synthetic_study):
    previous = 100 * (1 - compute_dem_shares(load_results()).loc[2016, list(STATE_ERRORS)])
    table = pivot_estimates(synthetic_study.tables["estimates"]).set_index("state")
    # Sixteen polls with an sd of 1 give a mean to 0.25, and a difference of two means to 0.35.
    assert (table["baseline"] - previous - SWING).to_dict() == pytest.approx(STATE_ERRORS, abs=0.8)
    for model in ("wdc", "ddc"):
        assert (table[model] - previous).to_numpy() == pytest.approx(SWING, abs=1.2)
        assert (table[f"{model}_sd"] > table["baseline_sd"]).all()


def test_lambda_widens_and_turnout_strengthens_the_correction(synthetic_study):
    sd = synthetic_study.tables["sweep"].groupby(["model", "lambda"])["sd"].mean()
    assert sd["wdc", 4] > 1.2 * sd["wdc", 1]
    assert sd["ddc", 4] > 1.2 * sd["ddc", 1]
    low_turnout = run_unskew_study(simulate_pair(), SMALL_SAMPLER, turnout=0.5, sweep=(), checks=False)
    assert (
        synthetic_study.tables["summary"]["shift"][:2] > 1.1 * low_turnout.tables["summary"]["shift"]
    ).all()


def test_the_checks_leave_out_a_grade_that_has_no_polls(synthetic_study):
    sd = (
        synthetic_study.tables["checks"]
        .query("model == 'baseline'")
        .groupby("check", sort=False)["sd"]
        .mean()
    )
    assert list(sd.index) == ["All polls", "Grade A", "Last three weeks", "Turnout 10% higher"]
    assert sd["Grade A"] > sd["All polls"]


def test_the_bound_widens_for_polls_that_exceed_it():
    polls = simulate_polls(np.random.default_rng(1), 2016, 0).assign(state="WY", sample_size=20_000)
    pair = build_campaign_pair(polls, polls, 2020, "")
    past = add_defects(pair.past)
    assert compute_ddc_bound(past, pair.upcoming) > past["ddc"].abs().max() > DDC_BOUND


def test_the_page_draws_from_disk_and_outside_text_stays_text(synthetic_study, tmp_path):
    write_study(build_unskew_files(synthetic_study, SiteSettings()), tmp_path, "unskew")
    assert "'=Cedar" in (tmp_path / "defects.csv").read_text()
    errors = []
    with support.launch_chromium() as browser:
        if not browser:
            pytest.skip("needs Chromium: install it, or run `playwright install --with-deps chromium`")
        page = browser.new_page(viewport={"width": 360, "height": 800})
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith(tmp_path.as_uri()) or errors.append(request.url)
        )
        page.goto((tmp_path / "index.html").as_uri())
        assert page.locator(".estimate").count() == page.locator("#sweep-chart .series").count() == 9
        assert page.locator("#pollster-chart .poll").count() == 48
        assert "</script><b>Birch" in page.locator("#pollster-chart").text_content()
        for button, chart in (("Grade A", "#estimates-chart"), ("WDC", "#state-chart")):
            before = page.inner_html(chart)
            page.get_by_role("button", name=button).click()
            assert page.inner_html(chart) != before
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not errors


def test_a_file_that_the_study_did_not_write_is_never_overwritten(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match=r"summary\.csv"):
        write_study({"summary.csv": b"the study's"}, tmp_path, "unskew")
    assert (tmp_path / "summary.csv").read_text() == "mine"


@pytest.mark.parametrize("cycle", [2012, 2016])
def test_other_cycles_use_only_polls_public_on_the_as_of_date(mirror, cycle):
    as_of = get_election_day(cycle) - dt.timedelta(10)
    pair = load_campaign_pair(Settings(cycle=cycle, offline=True), as_of)
    assert set(pair.past["pollster"]) == set(pair.upcoming["pollster"])
    assert min(len(pair.past), len(pair.upcoming)) > 50
    assert pair.upcoming["end_date"].max() < pd.Timestamp(as_of)
    assert set(pair.upcoming["state"]) <= set(find_closest_states(cycle - 4))
    assert ("A" in set(pair.upcoming["grade"])) == (cycle > 2012)


def test_the_command_takes_a_publishers_polls_of_a_coming_election(mirror, run_study, tmp_path):
    rows = [f"WI,Emerson College,2026-10-{day},2026-10-{day},49,47,800" for day in (10, 20)]
    (tmp_path / "p.csv").write_text(
        "\n".join(["state,pollster,start_date,end_date,dem,rep,sample_size", *rows])
    )
    command = ["unskew", "--cycle", 2028, "--as-of", "2026-11-01", "--polls", "p.csv", "--offline"]
    output = run_study(*command, "--state", "Wisconsin", "--no-sweep", "--no-checks", "--draws", 100)
    assert "2 of 2028" in output.out
    estimates = pd.read_csv(tmp_path / "_studies/unskew/estimates.csv", index_col="model")
    assert estimates["mean"]["baseline"] == pytest.approx(100 * 47 / 96, abs=1)
    assert estimates["result"].isna().all()
    assert "as wrong as those of 2024" in (tmp_path / "_studies/unskew/index.html").read_text()
    assert "No pollster has polled OH" in run_study(*command, "--state", "OH", status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["unskew", "--cycle", 2008], "2012, 2016"),
        (["unskew-effects", "--cycle", 2021], "2012, 2016"),
        (["unskew", "--turnout", 66], "write 1.1"),
        (["unskew", "--lambda", 0], "Lambda"),
        (["unskew", "--state", "Ohoi"], "'Ohoi' is not a state"),
    ],
)
def test_bad_options_are_refused(run_study, arguments, message):
    assert message in run_study(*arguments, "--offline", status=2).err


def test_late_movement_is_not_carried_as_bias():
    day = pd.Timestamp(get_election_day(2016))
    result = 100 * compute_dem_shares(load_results()).loc[2016, "OH"]
    # Two pollsters, 1 and 3 points off; the second polls only early, while opinion falls 0.2 points a day.
    rows = [("Acme", 1, days) for days in (2, 6, 10)] + [("Birch", 3, days) for days in (16, 20, 40)]
    polls = pd.DataFrame(
        {
            "state": "OH",
            "pollster": pollster,
            "end_date": day - pd.Timedelta(days=days),
            "dem": result + error + 0.2 * days,
        }
        for pollster, error, days in rows
    )
    polls = polls.assign(start_date=polls["end_date"], rep=100 - polls["dem"], sample_size=800, weight=1.0)
    assert compute_final_errors(polls, 2016)["error"].tolist() == pytest.approx([1, 1, 1, 3, 3])


@pytest.mark.parametrize(
    "cycle", [2012, *(pytest.param(c, marks=pytest.mark.full) for c in list_supported_cycles()[1:])]
)
def test_the_bundled_effects_come_from_the_previous_election_alone(mirror, monkeypatch, cycle):
    bundled, scrambled = load_defect_effects(cycle), load_results().copy()
    later = scrambled["year"] >= cycle
    scrambled.loc[later, ["dem", "rep"]] = scrambled.loc[later, ["rep", "dem"]].to_numpy()
    for module in (results, effects):
        monkeypatch.setattr(module, "load_results", lambda: scrambled)
    refitted = refit_defect_effects(
        cycle, Sampler(draws=200, chains=1 if cycle == 2012 else 2, offline=True)
    ).set_index(bundled.index.names)
    assert sorted(refitted.index) == list(bundled.index)
    # A hundred effective draws estimate a mean to a tenth of its sd.
    assert ((refitted["bias"] - bundled["bias"]).abs() / bundled["bias_sd"]).max() < 0.5
