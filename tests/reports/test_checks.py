import datetime as dt
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import forecast
from forecast import core
from forecast.inference.stan.engine import fit_stan_posterior
from forecast.reports import documents, schema
from forecast.reports.invariants import find_violated_invariants
from forecast.reports.schema.offices import SenateFile
from forecast.resources import get_cache_directory
from forecast.simulation.electoral_college import compute_ev_histogram
from tests.support import nightly
from tests.support.nightly import get_night, read_files, read_site_json, run_command, run_night, set_clock

HISTORY = Path("history")


def assert_refused(number, message, **options):
    before = read_files(HISTORY)
    with pytest.raises(forecast.GateError, match=message):
        run_night(number, **options)
    assert read_files(HISTORY) == before


def test_lost_polls_are_refused_until_accepted(write_settings, server):
    feed = nightly.make_polls(30)
    run_night(1)
    server.serve_polls(feed.head(24))
    run_night(2)
    server.serve_polls(feed.head(18))
    assert_refused(3, f"The rows of Feed fell from 24 on {get_night(2)} to 18")
    run_night(3, accept=True)
    assert "accepted this forecast although" in run_night(3).document.notes[-1]
    assert run_night(4).document.notes == []


def test_a_feed_whose_rows_stop_counting_is_refused(write_settings, server):
    run_night(1)
    server.serve_polls(nightly.make_polls(30, state=["PA"] * 20 + ["Atlantis"] * 10))
    assert_refused(2, "The polls that count fell from 30")


def test_an_emptied_feed_is_refused_even_beside_other_polls(write_settings, server):
    write_settings('[[polls.extra]]\nlocation = "ours.csv"')
    nightly.make_polls(30, firm="Ours").to_csv("ours.csv", index=False)
    server.serve_polls(nightly.make_polls(4))
    run_night(1)
    server.serve_polls(nightly.make_polls(4).head(0))
    assert_refused(2, "The rows of Feed fell from 4 on .* to 0")


def test_an_offices_lost_polls_are_refused_among_many_others(write_settings, server):
    senate_feed = f'[[polls.sources]]\nname = "Senate"\nlocation = "{server.url}/senate.csv"\noptional = true'
    write_settings(senate_feed, 'offices = ["senate"]')
    server.serve_polls(nightly.make_polls(4, office="senate", state="GA"), "/senate.csv")
    run_night(1)
    del server.pages["/senate.csv"]
    assert run_night(2).senate.loc["GA-S3", "polls_used"] == 4
    shutil.rmtree(get_cache_directory() / "feeds")
    assert_refused(3, f"The senate polls that count fell from 4 on {get_night(2)} to 0")


def test_a_nominee_whom_no_poll_names_is_refused_until_accepted(write_settings, server):
    server.serve_polls(nightly.make_polls(30, dem_candidate="Gavin Newsom"))
    write_settings(nightly.NOMINEES_TOML.format(day=get_night(1)))
    assert_refused(1, "No question names the nominee Democrat A; the polls ask about Gavin Newsom")
    run_night(1, accept=True)
    assert run_night(2).document.notes == []


def test_a_jump_needs_a_change_in_inputs(write_settings, server, monkeypatch):
    run_night(1)
    assert run_night(2, prior={"national_share": 0.6}).document.movement.total.p_dem > 0.2
    nightly.shift_prior(monkeypatch, -0.4)
    assert_refused(
        3, "moved by -.* with no change in polls, economy or settings", prior={"national_share": 0.6}
    )
    run_night(3, prior={"national_share": 0.6}, accept=True)
    catch_up = run_night(3, prior={"national_share": 0.6})
    assert catch_up._report.history.marks[-1].text.startswith("The model changed: new code; this moved")


@pytest.mark.parametrize("is_private", [False, True])
def test_one_new_poll_that_moves_the_headline_is_refused_until_accepted(write_settings, server, is_private):
    eve = (dt.date(2028, 11, 6) - nightly.FIRST_NIGHT).days
    write_settings(f"private = {str(is_private).lower()}" + nightly.NOMINEES_TOML.format(day=get_night(1)))
    old = nightly.make_polls(1, get_night(100), state="WY", dem=26, rep=68)
    server.serve_polls(old)
    run_night(eve)
    new = nightly.make_polls(1, get_night(eve + 1), 1, firm="Newer", state="US", dem=44, rep=51)
    server.serve_polls(pd.concat([old, new]))
    description = "a private poll" if is_private else "Newer 0's US poll that ended on 2028-11-05"
    assert_refused(
        eve + 1, f"One new poll alone, {description}, moves the Democrat's chance by -[1-9][0-9] in 100"
    )
    run_night(eve + 1, accept=True)
    assert description in run_night(eve + 1, hour=11).document.notes[-1]


def test_one_new_poll_that_moves_senate_control_is_refused(write_settings, server):
    write_settings(top_level='offices = ["senate"]')
    day = dt.date(2026, 11, 1)
    old = nightly.make_polls(1, day, office="senate", state="WY", dem=26, rep=68)
    new = nightly.make_polls(1, day + dt.timedelta(1), 1, office="senate", state="OH", dem=52, rep=42)
    options = {"cycle": 2026, "history": HISTORY, "gate": {"max_poll_effect": 0.02}}
    with set_clock(day):
        forecast.run(polls=old, **options)
    with set_clock(day + dt.timedelta(1)), pytest.raises(forecast.GateError, match=r"Senate control by \+"):
        forecast.run(polls=pd.concat([old, new]), **options)


def test_the_summary_names_outlying_and_vanished_polls(write_settings, server):
    polls = nightly.make_polls(30)
    run_night(1)
    outlier = nightly.make_polls(1, get_night(2), 1, firm="Outlier", state="PA", dem=62, rep=32)
    server.serve_polls(pd.concat([polls.drop(7), outlier]))
    with set_clock(get_night(2)):
        assert run_command("run", "--summary", "summary.md") == 0
    sections = dict(part.split("\n", 1) for part in Path("summary.md").read_text().split("## ")[1:])
    assert "Outlier 0" in sections["Outlying polls"] and "Firm" not in sections["Outlying polls"]
    assert sections["Polls that vanished or no longer count"].strip().startswith("Firm 7, ")


def test_each_invariant_can_fail(write_settings):
    document = run_night(1).document
    assert find_violated_invariants(document, {}) == []
    corruptions = [
        ("every unit", lambda d: d["units"].pop("WY")),
        ("538", lambda d: d["units"]["PA"].update(ev=20)),
        ("loss and tie", lambda d: d["national"].update(p_rep=0.99)),
        ("histogram sums", lambda d: d["ev_histogram"].__setitem__(0, 0.01)),
        ("histogram gives", lambda d: d["ev_histogram"].reverse()),
        ("units' chances", lambda d: d["units"]["PA"].update(p_dem=1)),
        ("tipping", lambda d: d["units"]["PA"].update(tipping_point=0)),
        ("quantiles", lambda d: d["national"]["dem_ev"].update(q10=538)),
        ("between 0 and 1", lambda d: d["units"]["DC"]["dem_share"].update(q975=1.1)),
    ]
    for rule, corrupt in corruptions:
        corrupt(fields := document.model_dump())
        assert rule in " ".join(find_violated_invariants(schema.ForecastFile(**fields), {}))


def test_each_invariant_of_an_office_can_fail(write_settings):
    report = run_night(1, offices="all")._report
    assert find_violated_invariants(report.document, report.offices) == []
    corruptions = [
        ("100 seats", lambda d: d["held_seats"].update(rep=0)),
        ("chances of control", lambda d: d["control"].update(p_rep=0)),
        ("each race's chances", lambda d: d["races"]["GA-S3"].update(p_other=0.5)),
        ("histogram", lambda d: d["seat_histogram"].reverse()),
        ("races' chances", lambda d: d["races"]["GA-S3"].update(p_dem=0, p_rep=1)),
        ("quantiles", lambda d: d["dem_seats"].update(q10=100)),
    ]
    for rule, corrupt in corruptions:
        corrupt(fields := report.offices["senate"].model_dump())
        assert rule in " ".join(find_violated_invariants(report.document, {"senate": SenateFile(**fields)}))


def test_bad_json_is_refused(write_settings, monkeypatch):
    histogram = compute_ev_histogram
    monkeypatch.setattr(documents, "compute_ev_histogram", lambda draws: histogram(draws) / 2)
    assert_refused(1, "breaks the rule that the histogram sums to 1")
    with set_clock(get_night(1)), pytest.raises(forecast.GateError):
        forecast.run().write("site")
    monkeypatch.setattr(documents, "compute_ev_histogram", lambda draws: histogram(draws) * float("nan"))
    assert_refused(1, "fails its schema at ev_histogram", accept=True)


@pytest.mark.usefixtures("shared_stan_cache")
def test_stan_is_published_retried_once_and_checked(monkeypatch, capsys):
    fit, fits, draw_counts, defects = fit_stan_posterior, [], [], []

    def fit_with_defect(spec, settings, *arguments, **options):
        """One real fit, which each later try returns with the next defect."""
        fits[:] = fits or [fit(spec, settings, *arguments, **options)]
        draw_counts.append(settings.draws)
        return defects.pop(0)(fits[0]) if defects else fits[0]

    def set_high_r_hat(posterior):
        return replace(posterior, diagnostics=replace(posterior.diagnostics, r_hat=1.2))

    monkeypatch.setattr(core, "fit_stan_posterior", fit_with_defect)
    defects[:] = [set_high_r_hat, set_high_r_hat]
    assert_refused(1, "did not converge, even in a longer second try: R-hat is 1.200", engine="stan")
    assert len(draw_counts) == 2 and draw_counts[1] > draw_counts[0]
    defects[:] = [lambda posterior: replace(posterior, mean=posterior.mean + 0.1)]
    assert_refused(1, "engines disagree", engine="stan")

    defects[:] = [set_high_r_hat]
    with set_clock(get_night(1)):
        assert run_command("run", "--engine", "stan", "--summary", "summary.md") == 0
    assert (
        read_site_json(Path("_site"))["diagnostics"]["r_hat"] < 1.01
        and "R-hat 1.00" in Path("summary.md").read_text()
    )
    draw_counts.clear()
    assert run_command("history", "rebuild", "--out", "again") == 0
    assert read_files(Path("again")) == read_files(Path("_site")) and draw_counts == []
    assert run_command("history", "reproduce", get_night(1)) == 0 and len(draw_counts) == 1


def test_an_unreachable_feed_fails_unless_it_is_optional(write_settings, server, capsys):
    first = run_night(1)
    before = read_files(HISTORY)
    del server.pages["/polls.csv"]
    with pytest.raises(forecast.SourceError, match="Feed"):
        run_night(2)
    assert read_files(HISTORY) == before
    write_settings("optional = true")
    second = run_night(2)
    fitted_columns = ["adjusted", "residual"]  # these follow each night's own fit
    assert second.polls.drop(columns=fitted_columns).equals(first.polls.drop(columns=fitted_columns))
    assert any("Feed" in note for note in second.document.notes)
    assert run_command("history", "stale") == 0
    assert (
        f"Feed could not be read, so its polls are from a copy made on {get_night(1)}.\n"
        in capsys.readouterr().out
    )
