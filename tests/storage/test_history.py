import datetime as dt
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import forecast
from forecast import pipeline
from forecast.config.polls import PollSettings
from forecast.core import compute_forecast
from forecast.elections.nominees import resolve_nominees
from forecast.polls.loading import load_polls
from forecast.polls.selection import select_polls
from forecast.storage import record
from forecast.storage.blobs import BlobStore
from tests.support import nightly
from tests.support.nightly import get_night, read_files, read_site_json, run_command, run_night, set_clock

HISTORY, SITE = Path("history"), Path("_site")
ELECTION_DAY = dt.date(2028, 11, 7)
RACES = {2028: [("senate", "GA"), ("governor", "NC")], 2026: [("senate", "GA"), ("governor", "AZ")]}
PRIVATE_SOURCE = '[[polls.sources]]\nname = "Paid"\nlocation = "paid.csv"\nprivate = true\n'


def get_record_path(number):
    return HISTORY / "2028" / f"{get_night(number)}.json"


def list_published_days(result):
    return [day.date() for day in result.history.query("not reconstructed").index]


def list_marks(result):
    return [(mark.date, mark.kind, mark.text) for mark in result._report.history.marks]


@given(
    st.lists(st.tuples(st.text(), st.floats(allow_infinity=False), st.none() | st.dates(dt.date(1000, 1, 1))))
)
def test_any_table_is_read_back_exactly(rows):
    types = {"text": "str", "number": "float64", "day": "datetime64[s]"}
    table, blobs = pd.DataFrame(rows, columns=list(types), dtype=object).astype(types), BlobStore()
    pd.testing.assert_frame_equal(blobs.add_table(table).load_table(blobs.texts.get), table, check_exact=True)


@pytest.mark.parametrize("cycle", [2008, 2024])
def test_real_ledgers_are_read_back_exactly(mirror, cycle):
    poll_data, blobs = load_polls(cycle, PollSettings(), offline=True), BlobStore()
    ledger = select_polls(poll_data, resolve_nominees(cycle, None), "full", dt.date(cycle, 10, 1))
    for table in (ledger.public, ledger.observations):
        pd.testing.assert_frame_equal(
            blobs.add_table(table).load_table(blobs.texts.get), table, check_exact=True
        )


def test_a_new_poll_at_the_top_of_a_long_feed_stores_few_rows_again(write_settings, server):
    server.serve_polls(feed := nightly.make_polls(600, days=3))
    run_night(1)
    before = read_files(HISTORY)
    server.serve_polls(pd.concat([nightly.make_polls(1, get_night(2), days=1, firm="Newer"), feed]))
    run_night(2)
    added = [text for name, text in read_files(HISTORY).items() if name not in before and "inputs" in name]
    assert 2 <= sum(text.count(b"\n") for text in added) < 200


def test_a_record_closes_at_the_end_of_its_eastern_date(write_settings, server, caplog):
    evening = run_night(1, hour=23)
    closed = read_files(HISTORY)
    server.serve_polls(nightly.make_polls(40))
    server.requests.clear()
    assert run_night(2, as_of=get_night(1)).document == evening.document
    assert "is closed" in caplog.text and server.requests == []
    with pytest.raises(forecast.InputError, match="closed, and was made with another preset"):
        run_night(2, as_of=get_night(1), preset="linzer")
    assert read_files(HISTORY) == closed


def test_a_run_that_passes_midnight_does_not_revise_the_record(write_settings, server, monkeypatch):
    run_night(1)
    before, fit = read_files(HISTORY), compute_forecast
    server.serve_polls(nightly.make_polls(31))
    with (
        set_clock(get_night(1), hour=23) as clock,
        pytest.raises(forecast.InputError, match="closed at midnight"),
    ):
        monkeypatch.setattr(pipeline, "compute_forecast", lambda *args: (clock.shift(3600), fit(*args))[1])
        forecast.run(history=HISTORY)
    assert read_files(HISTORY) == before


def test_a_missed_night_is_a_gap_and_filling_it_later_is_labelled(write_settings):
    first = run_night(1)
    third = run_night(3)
    assert (
        list_published_days(third) == [get_night(1), get_night(3)]
        and pd.Timestamp(get_night(2)) not in third.history.index
    )
    assert (third.document.movement.since, third.document.movement.reconstructed) == (get_night(1), False)
    pd.testing.assert_frame_equal(third.history.iloc[:-1], first.history)
    with set_clock(get_night(3)):
        earlier = forecast.run(as_of=get_night(-5))
    # A replay has its own draws, so the tolerances are three standard errors of the run's 10,000.
    replayed = third.history.loc[str(get_night(-5))]
    assert replayed["p_dem"] == pytest.approx(earlier.p_dem, abs=0.015)
    assert replayed["dem_share"] == pytest.approx(earlier.document.national.dem_share.mean, abs=0.001)

    assert run_night(3, as_of=get_night(2)).history.index[-1].date() == get_night(2)
    later = run_night(4)
    assert (
        list_published_days(later) == [get_night(1), get_night(3), get_night(4)]
        and later.history["reconstructed"][str(get_night(2))]
    )


def test_an_unpublishable_as_of_date_stores_no_record(write_settings):
    write_settings('[polls]\ncorrections = "corrections.csv"')
    Path("corrections.csv").write_text("action,pollster\nexclude,Nobody\n")
    run_night(1)
    before = read_files(HISTORY)
    for day, message in ((get_night(2), "still to come"), (get_night(0), "before the first published night")):
        with pytest.raises(forecast.InputError, match=message):
            run_night(1, as_of=day)
    with set_clock(get_night(1)):
        assert run_command("run", "--as-of", get_night(2), "--no-history", "--summary", "summary.md") == 0
    assert read_files(HISTORY) == before and nightly.read_site_json(Path("_site"))["as_of"] == str(
        get_night(2)
    )
    assert "match no poll: 2" in Path("summary.md").read_text().partition("## Warnings")[2]


def test_two_cycles_share_a_directory(write_settings, capsys):
    run_night(1)
    before = read_files(HISTORY)
    run_night(1, cycle=2024, polls=[])
    assert before.items() < read_files(HISTORY).items()
    assert list_published_days(run_night(2)) == [get_night(1), get_night(2)]
    assert run_command("history", "reproduce", "2024-11-05") == run_command("history", "list") == 0
    assert [line[:10] for line in capsys.readouterr().out.splitlines()[-2:]] == [
        str(get_night(1)),
        str(get_night(2)),
    ]


def test_a_new_nominee_excludes_the_old_polls_and_history_is_kept_and_marked(write_settings, server):
    """Case M10."""
    old = nightly.make_polls(30, dem_candidate="Joe Biden", rep_candidate="Donald Trump")
    new = nightly.make_polls(
        4, get_night(2), 1, firm="Newer", dem_candidate="Kamala Harris", rep_candidate="Donald Trump"
    )
    server.serve_polls(pd.concat([old, new]))
    named = [
        ("dem", "Joe Biden", get_night(-40)),
        ("rep", "Donald Trump", get_night(-40)),
        ("dem", "Kamala Harris", get_night(2)),
    ]
    nominees = [dict(zip(("party", "name", "date"), nominee, strict=True)) for nominee in named]
    before, after = run_night(1, nominees=nominees[:2]), run_night(2, nominees=nominees)
    assert (before.document.polls.used, after.document.polls.used) == (30, 4)
    pd.testing.assert_frame_equal(after.history.iloc[:-1], before.history)
    assert list_marks(after)[-1] == (
        get_night(2),
        "nominee",
        "Kamala Harris becomes the Democratic candidate",
    )
    assert after.movement.loc["nominees", "dem_share"] != 0 == after.movement.loc["model", "dem_share"]


def test_model_changes_and_corrections_are_marked(write_settings):
    run_night(1)
    stored = get_record_path(1).read_bytes()
    with set_clock(get_night(2)):
        assert run_command("history", "correct", get_night(1), "One poll was\n entered twice.") == 0
        assert run_command("history", "correct", get_night(7), "No such night") == 2
    changed = run_night(2, unskew="carryover")
    size = round(100 * changed.movement.loc["model", "p_dem"])
    assert changed.movement.loc["model", "dem_share"] != 0
    assert list_marks(run_night(3, unskew="carryover")) == [
        (get_night(1), "correction", f"Correction of {get_night(2)}: One poll was entered twice."),
        (
            get_night(2),
            "model",
            "The model changed: unskew is now carryover; "
            f"this moved the Democratic chance of the presidency by {size:+d} in 100",
        ),
    ]
    assert get_record_path(1).read_bytes() == stored


def test_the_site_is_rebuilt_byte_for_byte_without_fetching(write_settings, server):
    run_night(1)
    with set_clock(get_night(2)):
        assert run_command("run") == 0
    server.requests.clear()
    for file in HISTORY.rglob("*.json*"):  # as git checks them out on Windows
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert run_command("history", "rebuild", "--out", "again") == 0
    assert read_files(Path("again")) == read_files(SITE) and server.requests == []


def test_after_election_day_runs_rebuild_from_the_final_record(write_settings, server):
    eve = (ELECTION_DAY - nightly.FIRST_NIGHT).days
    final = run_night(eve)
    stored = read_files(HISTORY)
    server.requests.clear()
    with set_clock(dt.date(2029, 1, 20)):
        assert run_command("run", "--engine", "stan") == 0
        assert (read_site_json(SITE)["as_of"], read_site_json(SITE)["national"]["p_dem"]) == (
            "2028-11-06",
            final.p_dem,
        )
        assert read_files(HISTORY) == stored and server.requests == []
        get_record_path(eve).write_text("{")
        assert run_command("run") == 2


def test_a_day_is_reproduced_or_the_version_is_named(write_settings, server, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(record, "version", lambda name: "7.0")
        run_night(
            1, prior={"national_share": 0.47}, electoral_votes={"NE": 5, "NE-1": 0, "NE-2": 0, "NE-3": 0}
        )
    server.requests.clear()
    assert run_command("history", "reproduce", get_night(1)) == 0
    assert "is 0.000 points" in capsys.readouterr().out and server.requests == []
    nightly.shift_prior(monkeypatch, 0.01)
    assert run_command("history", "reproduce", get_night(1)) == 1
    assert "Reproducing it needs Two Seventy 7.0" in capsys.readouterr().err


def test_a_record_holds_nothing_derived_from_private_polls_but_the_forecast(write_settings):
    """Case S9. Two different private polls of a state give records that differ only in the forecast's figures."""
    write_settings(PRIVATE_SOURCE)
    histories = []
    for firm, dem in (("Confidential", 41.125), ("Secret", 49)):
        nightly.make_polls(1, firm=firm, state="OH", dem=dem).to_csv("paid.csv", index=False)
        run_night(1)
        histories.append(read_files(HISTORY.rename(firm)))
    first, second = (json.loads(files.pop(f"2028/{get_night(1)}.json")) for files in histories)
    assert histories[0] == histories[1]
    forecast_fields = {"published", "kalman", "day", "forecast", "posterior", "checksum"}
    assert {name for name in first if first[name] != second[name]} - {"made_at"} == forecast_fields
    ohio = [fields["forecast"]["units"]["OH"] for fields in (first, second)]
    assert ohio[0]["polls_alone"] is None and ohio[0]["poll_weight"] == ohio[1]["poll_weight"]
    assert "confidential" not in json.dumps(first).lower() and "paid.csv" not in json.dumps(first)


def test_private_polls_count_and_their_changes_have_a_cause_of_their_own(write_settings, capsys):
    write_settings(PRIVATE_SOURCE)
    paid = nightly.make_polls(8, firm="Confidential")
    paid.to_csv("paid.csv", index=False)
    first, second = run_night(1), run_night(2)
    assert first.document.polls.used == 38 and second.movement["dem_share"].abs().max() < 1e-4
    pd.testing.assert_frame_equal(second.history.iloc[:-1], first.history)
    assert run_command("history", "reproduce", get_night(1)) == 0

    paid.assign(dem=paid["dem"] - 4).to_csv("paid.csv", index=False)
    revised = run_night(4)
    assert list(revised.movement.query("abs(dem_share) > 1e-4").index) == ["private_polls"]
    assert list_marks(revised) == []
    assert run_command("history", "reproduce", get_night(1)) == 2
    assert "used 8 private polls" in capsys.readouterr().err

    Path("paid.csv").unlink()
    rebuilt = run_night(5, as_of=get_night(4))
    assert rebuilt.national == revised.national and np.array_equal(rebuilt.draws, revised.draws)
    assert "holds no private polls" in rebuilt.document.notes[-1]


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: text[:5000], "is corrupt"),
        (lambda text: "[]", "is corrupt"),
        (lambda text: text.replace('"p_dem"', '"p"'), "is corrupt"),
        (lambda text: json.dumps({"record_version": 3, "code": {"version": "3.1"}}), "newer version .*3.1"),
    ],
)
def test_a_corrupt_or_newer_record_is_named_and_left_untouched(write_settings, caplog, corrupt, message):
    run_night(1)
    get_record_path(1).write_text(corrupt(get_record_path(1).read_text()))
    before = read_files(HISTORY)
    with pytest.raises(forecast.InputError, match=f"{get_night(1)}.json.*{message}"):
        run_night(1)
    later = run_night(2, polls=nightly.make_polls(5, firm="Other"))
    assert before.items() < read_files(HISTORY).items()
    assert get_record_path(1).name in later.document.notes[-1] and str(get_record_path(1)) in caplog.text


def test_a_corrupt_blob_is_named(write_settings, capsys):
    run_night(1)
    blob_path = next(HISTORY.glob("2028/inputs/*"))
    blob_path.write_bytes(blob_path.read_bytes()[:-3])
    assert run_command("history", "reproduce", get_night(1)) == 2
    assert f"{blob_path} is missing or corrupt" in capsys.readouterr().err


@pytest.mark.parametrize(("cycle", "day"), [(2028, get_night(1)), (2026, dt.date(2026, 6, 1))])
def test_every_office_is_stored_explained_reproduced_and_rebuilt(write_settings, server, capsys, cycle, day):
    def run_day(offset, polls):
        server.serve_polls(polls)
        with set_clock(day + dt.timedelta(offset)):
            return forecast.run(cycle=cycle, offices="all", history=HISTORY, out=SITE if offset else None)

    polls = pd.concat(
        nightly.make_polls(6, day, firm=office, office=office, state=state) for office, state in RACES[cycle]
    )
    first = run_day(0, polls)
    new_poll = nightly.make_polls(1, day + dt.timedelta(1), 1, office="senate", state="GA", dem=49, rep=44)
    run_day(1, pd.concat([polls, new_poll]))
    senate = read_site_json(SITE, "senate")
    steps = {step["cause"]: step for step in senate["movement"]["steps"]}
    before = read_site_json(SITE, "history")["days"][-2]["offices"]["senate"]["p_dem"]
    assert first.document.polls.used == 12 and steps["new_polls"]["polls"] == 1
    assert steps["model"]["dem_seats"] == 0 < steps["new_polls"]["dem_seats"]
    assert senate["movement"]["total"]["p_dem"] == pytest.approx(
        senate["control"]["p_dem"] - before, abs=1e-6
    )

    with set_clock(day + dt.timedelta(1)):
        for arguments in (["reproduce", day], ["rebuild", "--out", "again"], ["list"]):
            assert run_command("history", *arguments, "--history", HISTORY, "--config", os.devnull) == 0
    assert read_files(Path("again")) == read_files(SITE)
    header, _, last_row = capsys.readouterr().out.splitlines()[-3:]
    row = dict(zip(header.split(","), last_row.split(","), strict=True))
    assert float(row["p_dem_senate"]) == senate["control"]["p_dem"] and bool(row["p_dem"]) == (cycle == 2028)


def test_the_last_roster_and_approval_polls_replace_feeds_that_fail(write_settings, server, tmp_path):
    server.pages["/roster.json"] = nightly.make_roster_json()
    first = run_night(1, offices="senate")._report
    shutil.rmtree(tmp_path / "cache")
    del server.pages["/roster.json"], server.pages["/approval.csv"]
    second = run_night(2, offices="senate")._report
    assert second.offices["senate"].held_seats == first.offices["senate"].held_seats
    assert second.offices["senate"].roster_is_official and second.offices["senate"].roster_date == get_night(
        1
    )
    approval = [report.fit.inputs.indicators["net_approval"].iloc[-1] for report in (first, second)]
    assert approval == pytest.approx([-12, -12], abs=0.5)
