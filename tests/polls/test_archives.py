"""The real archives, reconciled with counts made apart from this reader."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecast.config.settings import Settings
from forecast.elections.ballot import build_ballot
from forecast.elections.calendar import get_election_day
from forecast.elections.nominees import resolve_nominees
from forecast.elections.states import NATION, PLACE_NAMES, STATES
from forecast.errors import InputError
from forecast.polls.columns import build_frame, take_rows
from forecast.polls.deduplication import group_rows_into_surveys
from forecast.polls.loading import load_polls
from forecast.polls.selection import select_polls
from tests.polls.factories import build_ledger, load_poll_data, make_settings, select_ledger

DISTRICTS = [place for place in PLACE_NAMES if "-" in place]


def read_archive(name, cycle):
    return build_ledger(make_settings(f"archive:polls/{name}", cycle=cycle, offline=True))


def count_polls_by_level(table, identity):
    """Count the distinct polls of states, of districts and of the nation."""
    states = table.drop_duplicates(identity)["state"]
    return tuple(int(states.isin(kind).sum()) for kind in (STATES, DISTRICTS, [NATION]))


@pytest.mark.parametrize(
    ("name", "cycle", "questions", "counts"),
    [
        ("2024_538_president_polls_asof_2024-11-03.parquet", 2024, 6627, (1917, 31, 1715)),
        ("2024_538_president_polls_asof_2024-07-30.csv", 2024, 4495, (955, 7, 1369)),
        ("2024_538_model_poll_list_2024-11-04.csv", 2024, 1217, (951, 21, 245)),
        ("2020_538_president_polls_asof_2020-10-21.csv", 2020, 5746, (1938, 29, 1017)),
        ("2020_538_model_polls_2020-11-03.csv", 2020, 3893, (2834, 38, 1021)),
        ("2016_538_president_general_polls.csv", 2016, 12624, (3073, 29, 1106)),
    ],
)
def test_fivethirtyeights_files(mirror, name, cycle, questions, counts):
    ledger = read_archive(name, cycle)
    assert ledger.used_count + sum(ledger.drop_counts.values()) == questions
    assert count_polls_by_level(ledger.table, "poll_id") == counts
    assert not ledger.table["reason"].str.contains("unreadable|unknown|impossible").any()


def test_the_economists_files(mirror):
    old = read_archive("2008_economist_all_polls.csv", 2008)
    new = read_archive("2012_economist_all_polls.csv", 2012)
    assert count_polls_by_level(old.table, "line") == (
        1004,
        0,
        319,
    )  # 1,001 state polls, three of them listed twice
    assert old.drop_counts["field dates after the election"] == 11
    assert old.table["sample_size"].isna().sum() == 12
    assert set(old.table["population"]) == set(old.table["mode"]) == set(new.table["mode"]) == {""}
    assert count_polls_by_level(new.table, "line") == (978, 6, 191)
    assert new.drop_counts["no sample size"] == 4


def test_reported_margins(mirror):
    names = sorted(
        f"archive:polls/2024_rcp_with_moe/{path.name}"
        for path in (mirror / "polls/2024_rcp_with_moe").iterdir()
    )
    table = build_ledger(make_settings(*names, offline=True)).table
    assert count_polls_by_level(table, ["source", "line"]) == (441, 0, 210)
    assert (table["moe"].isna().sum(), table["sample_size"].isna().sum()) == (74, 16)
    assert (table["population"] == "lv").sum() > 400


def test_rated_polls_give_one_elections_presidential_rows(mirror):
    ledger = read_archive("538_raw_polls_1998_2022.csv", 2004)
    elsewhere = ledger.drop_counts["another election"] + ledger.drop_counts["left out by its layout"]
    assert (len(ledger.table), len(ledger.table) - elsewhere) == (11475, 458)


def test_the_bundled_polls():
    ledger = build_ledger(Settings())
    assert count_polls_by_level(ledger.table, "line") == (3073, 29, 1106)
    assert ledger.drop_counts == {"same poll": 3, "no sample size": 1}


@pytest.fixture(scope="module")
def defaults(mirror):
    settings = {cycle: Settings(cycle=cycle, offline=True) for cycle in (2020, 2024)}
    return {cycle: (load_poll_data(settings), settings) for cycle, settings in settings.items()}


@pytest.mark.parametrize(("cycle", "added", "last"), [(2020, 1148, "2020-11-02"), (2024, 47, "2024-11-03")])
def test_the_model_list_extends_the_long_file_without_double_counting(defaults, cycle, added, last):
    poll_data, _ = defaults[cycle]
    ledger = select_ledger(*defaults[cycle], get_election_day(cycle))
    first, second = (ledger.table[ledger.table["source"] == source.name] for source in poll_data.sources)
    assert (~second["poll_id"].isin(first["poll_id"])).sum() == added
    assert ledger.table.query("status == 'used'")["poll_id"].is_unique
    assert ledger.observations["end_date"].max() == pd.Timestamp(last)
    assert ledger.observations["sample_size"].max() > 1500


def test_what_the_2020_snapshot_lacks_was_not_yet_public(defaults):
    earlier = select_ledger(*defaults[2020], dt.date(2020, 10, 21)).observations
    assert earlier["published_known"].all()
    last = select_ledger(*defaults[2020], dt.date(2020, 11, 3)).observations
    pd.testing.assert_frame_equal(earlier, last[last["published"] <= "2020-10-21"], check_exact=True)


def test_2024_follows_biden_and_then_harris(defaults):
    for day, candidate in ((21, "Joe Biden"), (22, "Kamala Harris")):
        table = select_ledger(*defaults[2024], dt.date(2024, 7, day)).table
        assert set(table.query("status == 'used'")["dem_candidate"]) == {candidate}


def test_most_pollsters_keep_their_group_from_one_election_to_the_next(defaults):
    earlier, later = (defaults[cycle][0].rows["pollster_group"] for cycle in (2020, 2024))
    assert {"New York Times/Siena College", "Fox News", "TIPP", "HarrisX"} <= set(earlier) & set(later)
    assert later.isin(earlier).mean() > 0.8


def test_an_election_without_a_default_source_says_what_to_do():
    with pytest.raises(InputError, match=r"no default source of polls for 2004.*--polls"):
        load_poll_data(Settings(cycle=2004))


@pytest.mark.parametrize(
    ("cycle", "row_count", "race", "dem", "rep"),
    [
        (2018, 1501, "ME-S1", "King", "Brakey"),
        (2020, 1245, "GA-S3", "Warnock", "Loeffler"),
        (2022, 1873, "UT-S3", "McMullin", "Lee"),
        (2024, 1360, "NE-S1", "Osborn", "Fischer"),
        (2026, 520, "NC-S2", "Cooper", "Whatley"),
    ],
)
def test_senate_and_governor_archives(mirror, cycle, row_count, race, dem, rep):
    settings = Settings(cycle=cycle, offices=("senate", "governor"), offline=True)
    offices = ("senate", "governor")
    poll_data = load_polls(cycle, settings.polls, True, offices=offices)
    ledger = select_ledger(
        poll_data, settings, contests=build_ballot(cycle, offices, get_election_day(cycle)).contests
    )
    assert len(ledger.table) == row_count
    assert (
        not ledger.table["reason"]
        .str.contains("unreadable|no such race|two Senate|misspelling|other party")
        .any()
    )
    observations = ledger.observations[ledger.observations["race"] == race]
    (names,) = set(zip(observations["dem_candidate"], observations["rep_candidate"], strict=True))
    assert dem in names[0] and rep in names[1]


def test_published_names_are_kept_beside_their_groups(defaults):
    rows = defaults[2024][0].rows
    groups = dict(zip(rows["pollster"], rows["pollster_group"], strict=True))
    assert groups["Kaplan Strategies"] == "Kaplan Strategies"
    assert groups["Hart/POS"] == "Hart Research/Public Opinion Strategies"


@pytest.mark.parametrize(
    ("cycle", "offices"),
    [(2016, ("president",)), (2020, ("president", "senate")), (2024, ("president", "senate"))],
)
def test_later_rows_of_an_archive_change_no_earlier_days_polls(mirror, cycle, offices):
    whole = load_polls(cycle, Settings().polls, True, (), offices)
    for days_out in (14, 60, 300):
        day = get_election_day(cycle) - dt.timedelta(days_out)
        known_rows = take_rows(whole.table, whole.table["published"] <= np.datetime64(day))
        truncated = replace(whole, rows=build_frame(group_rows_into_surveys(known_rows), is_categorical=True))
        contests = build_ballot(cycle, offices, day, ()).contests
        actual, expected = (
            select_polls(data, resolve_nominees(cycle, None), "full", day, contests).observations
            for data in (whole, truncated)
        )
        columns = ["key", "dem", "rep", "weight", "dem_candidate", "rep_candidate"]
        assert 0 < len(known_rows["line"]) < len(whole.rows)
        pd.testing.assert_frame_equal(actual[columns], expected[columns])
