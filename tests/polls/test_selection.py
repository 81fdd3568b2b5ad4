"""Weights, presets, several sources, and the secrecy of private ones."""

import datetime as dt

import pandas as pd
import pytest

from tests.polls.factories import (
    build_ledger,
    list_reasons,
    load_poll_data,
    make_long_file,
    make_plain_file,
    make_question,
    make_settings,
    make_unrelated_polls,
    read_ledger,
    select_ledger,
    write_file,
)


def make_wave(start, end, published=None, **changes):
    days = {"start_date": start, "end_date": end, "published": published or end + 1}
    return {name: f"2024-10-{day:02}" for name, day in days.items()} | {"sample_size": 900 + end} | changes


def list_weights(ledger):
    return ledger.table["weight"].tolist()


def test_a_wave_counts_for_the_days_that_no_earlier_wave_covers(tmp_path):
    waves = [
        make_wave(1, 4),
        make_wave(2, 5),
        make_wave(4, 7),
        make_wave(8, 11),
        make_wave(2, 5, state="OH"),
        make_wave(2, 5, pollster="Borealis"),
    ]
    assert list_weights(read_ledger(tmp_path, make_plain_file(*waves))) == [1, 0.25, 0.5, 1, 1, 1]


def test_a_wave_published_late_does_not_change_the_others(tmp_path):
    early = [make_wave(3, 6), make_wave(7, 10)]
    assert list_weights(
        read_ledger(tmp_path, make_plain_file(*early, make_wave(1, 4, 20), make_wave(5, 8, 21)))
    ) == [1, 1, 0.5, 0.0625]


def test_a_trackers_unchanged_figures_are_not_a_duplicate(tmp_path):
    waves = [make_wave(1, 4, dem=47), make_wave(2, 5), make_wave(3, 6)]
    assert list_weights(
        read_ledger(tmp_path, make_plain_file(*(w | {"sample_size": 1500} for w in waves)))
    ) == [1, 0.25, 0.25]


def test_linzer_takes_likely_voter_state_polls_at_full_weight(tmp_path):
    rows = [
        make_wave(1, 4),
        make_wave(2, 5),
        make_wave(1, 4, state="NE-2", population=""),
        make_wave(1, 4, state="US"),
        make_wave(9, 12, population="rv"),
    ]
    ledger = read_ledger(tmp_path, make_plain_file(*rows), preset="linzer")
    assert list_weights(ledger) == [1, 1, 1, 0, 0]
    assert all("linzer" in reason for reason in list_reasons(ledger)[3:])


def test_sources_merge_by_id_or_fieldwork_and_the_first_counts(tmp_path):
    renamed = make_long_file(
        make_question(("Kamala Harris", 48.4), pollster="Acme/Daily Bugle", end_date="10/4/24")
    )
    own = make_plain_file(make_wave(1, 3, 5, dem=47), make_wave(13, 15))
    ledger = read_ledger(tmp_path, make_long_file(make_question()), renamed, own)
    assert ledger.table["status"].tolist() == ["used", "dropped", "dropped", "used"]
    assert ledger.observations["dem"].tolist() == [48, 48]


def test_extra_sources_add_to_the_others(tmp_path):
    extra = {"extra": [write_file(tmp_path, make_plain_file(*make_unrelated_polls(2)), "own.csv")]}
    assert read_ledger(tmp_path, make_plain_file({}), section=extra).observations[
        "source"
    ].value_counts().to_dict() == {
        "own.csv": 2,
        "polls0.csv": 1,
    }


def test_not_before_delays_only_polls_that_no_source_dates(tmp_path):
    undated = make_plain_file({"start_date": "2024-10-01", "end_date": "2024-10-03"}, {})
    late = {"location": write_file(tmp_path, undated, "late.csv"), "not_before": "2024-10-22"}
    observed = build_ledger(
        make_settings(late, write_file(tmp_path, make_long_file(make_question())))
    ).observations
    assert observed["published"].dt.day.tolist() == [5, 22]
    assert observed["published_known"].tolist() == [True, False]


@pytest.mark.parametrize(
    "make",
    [
        lambda dem: make_plain_file({"dem": dem}),
        lambda dem: make_long_file(make_question(("Kamala Harris", dem))),
    ],
)
def test_a_key_survives_a_revision(tmp_path, make):
    before, after = (read_ledger(tmp_path, make(dem)).observations for dem in (48, 49))
    assert (before["dem"][0], after["dem"][0]) == (48, 49)
    assert before["key"][0] == after["key"][0]


def test_private_polls_count_and_leave_the_public_ledger_as_it_was(tmp_path):
    public = write_file(tmp_path, make_plain_file(make_wave(3, 6), make_wave(13, 16, 20)))
    secret = make_plain_file(
        make_wave(1, 4, pollster="ACME RESEARCH"), make_wave(13, 16, 17, dem=51), make_wave(5, 8)
    )
    private = {"location": write_file(tmp_path, secret, "paid.csv"), "private": True}
    ledger = build_ledger(make_settings(private, public))
    assert ledger.observations[["private", "weight"]].values.tolist() == [
        [True, 1],
        [False, 1],
        [True, 0.5],
        [False, 1],
    ]
    pd.testing.assert_frame_equal(ledger.public, build_ledger(make_settings(public)).public)


def test_a_later_public_copy_does_not_change_a_day_on_which_the_private_one_counted(tmp_path):
    private = {
        "location": write_file(tmp_path, make_plain_file(make_wave(1, 3, 4)), "paid.csv"),
        "private": True,
    }
    settings = make_settings(private, write_file(tmp_path, make_plain_file(make_wave(1, 3, 20))))
    observations = [
        select_ledger(load_poll_data(settings), settings, dt.date(2024, 10, day)).observations
        for day in (10, 20)
    ]
    assert [table["private"].tolist() for table in observations] == [[True], [False]]


def test_no_sources_give_typed_empty_tables(tmp_path):
    empty, full = read_ledger(tmp_path), read_ledger(tmp_path, make_plain_file({}))
    assert (len(empty.table), empty.drop_counts) == (0, {})
    pd.testing.assert_series_equal(empty.observations.dtypes, full.observations.dtypes)


def test_a_replaced_private_poll_is_listed_as_superseded(tmp_path):
    private_waves = [make_wave(1, 3, 4, dem=50), make_wave(10, 12, 25)]
    private = {"location": write_file(tmp_path, make_plain_file(*private_waves), "paid.csv"), "private": True}
    public = write_file(tmp_path, make_plain_file(make_wave(1, 3, 20), make_wave(10, 12, 13)))
    ledger = build_ledger(make_settings(private, public))
    assert ledger.superseded[["dem", "weight", "row", "superseded_on"]].values.tolist() == [
        [50, 1, 0, pd.Timestamp("2024-10-20")]
    ]
    assert list_reasons(ledger) == ["duplicate: a public source has this poll"] * 2 + ["", ""]


def test_a_private_copy_does_not_date_a_public_row(tmp_path):
    public = write_file(tmp_path, make_plain_file({}))
    private = {
        "location": write_file(tmp_path, make_plain_file({"published": "2024-10-25"}), "paid.csv"),
        "private": True,
    }
    pd.testing.assert_frame_equal(
        build_ledger(make_settings(public, private)).public, build_ledger(make_settings(public)).public
    )
