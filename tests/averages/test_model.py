import datetime as dt

import numpy as np
import pandas as pd
import pytest

from benchmarks.averages import CASES, compute_errors
from forecast.averages.questions import QUESTIONS
from forecast.averages.reading import read_question_rows
from forecast.averages.results import PollingAverages
from tests.support.averages import (
    build_averages,
    get_final_means,
    list_end_dates,
    make_approval_rows,
    make_poll_fields,
    make_primary_rows,
)

DAY = dt.date(2027, 9, 1)
FIELD = {"Ann Alder": 40, "Bo Birch": 30, "Cy Cedar": 20}


def make_primary_campaign(fields):
    """Return one poll for each of `fields`, three days apart and ending on `DAY`."""
    ends = list_end_dates(DAY, len(fields))
    return [row for index, field in enumerate(fields) for row in make_primary_rows(index, ends[index], field)]


def simulate_primary(seed):
    """Return 40 polls with random fields, fieldwork and publication delays."""
    random, rows = np.random.default_rng(seed), []
    for index in range(40):
        end = DAY - dt.timedelta(days=int(random.integers(20, 120)))
        field = {
            name: share + random.integers(-4, 4) for name, share in FIELD.items() if random.random() < 0.8
        }
        published = end + dt.timedelta(days=int(random.integers(0, 20)))
        rows += make_primary_rows(index, end, field | {"Di Dogwood": 2}, created_at=str(published))
    return rows


@pytest.mark.parametrize("seed", range(3))
def test_later_polls_and_row_order_do_not_change_a_day(seed):
    rows, cutoff = simulate_primary(seed), DAY - dt.timedelta(days=50)
    later = build_averages(rows, DAY).get_series("primary_dem")
    shuffled = [rows[index] for index in np.random.default_rng(seed).permutation(len(rows))]
    earlier = build_averages(shuffled, cutoff).get_series("primary_dem")
    assert len(earlier) > 100
    pd.testing.assert_frame_equal(
        earlier.set_index(["date", "answer"]).sort_index(),
        later[later["date"] <= pd.Timestamp(cutoff)].set_index(["date", "answer"]).sort_index(),
        atol=1.1e-4,
    )
    assert later.groupby("date")["mean"].sum().max() <= 1.0002
    assert ((later["q10"] < later["mean"]) & (later["mean"] < later["q90"])).all()


def test_one_poll_gives_the_interval_computed_by_hand():
    rows = make_approval_rows(DAY, count=1, approve=50, disapprove=50)
    last = build_averages(rows, DAY + dt.timedelta(days=98)).get_series("approval").iloc[-1]
    # Sampling, the residual, the house effect, and 100 days of drift since the middle of the fieldwork.
    sd_points = np.sqrt(2500 / 1000 + 1**2 + 2.5**2 + 100 * 0.25**2)
    assert last["mean"] == pytest.approx(0.5)
    assert last["q90"] == pytest.approx(0.5 + np.sin(1.28155 * sd_points / 50) / 2, abs=1e-4)


def test_simulated_opinion_lies_in_the_80_percent_interval_that_often():
    question, random, covered = QUESTIONS["approval"], np.random.default_rng(0), []
    for _ in range(40):
        opinion = 50 + np.cumsum(random.normal(0, question.walk_sd, 61))
        houses, rows = random.normal(0, question.house_sd, 3), []
        for index, day in enumerate(range(2, 59, 4)):
            approve = opinion[day - 1] + houses[index % 3] + random.normal(0, np.sqrt(2.5 + 1))
            end = DAY - dt.timedelta(days=60 - day)
            rows.append(make_poll_fields(index, end, yes=round(approve, 1), no=round(100 - approve, 1)))
        last = build_averages(rows, DAY).get_series("approval").iloc[-2]
        covered.append(last["q10"] < opinion[-1] / 100 < last["q90"])
    assert 0.8 - 2 * 0.063 < np.mean(covered) < 0.8 + 2 * 0.063  # Two binomial standard errors.


def test_a_prolific_pollster_counts_as_one_house():
    others = make_approval_rows(DAY, count=30)
    prolific = make_approval_rows(DAY, count=30, approve=48, disapprove=48, pollster="Daily Tracker")
    assert get_final_means(build_averages(others + prolific, DAY), "approval")["approve"] == pytest.approx(
        43.6, abs=0.3
    )


def test_a_run_of_polls_from_a_known_house_is_not_a_trend():
    shared_end = DAY - dt.timedelta(days=15)
    others = make_approval_rows(shared_end, count=30)
    options = {"approve": 48, "disapprove": 48, "pollster": "Daily Tracker"}
    before = build_averages(others + make_approval_rows(shared_end, count=30, **options), shared_end)
    after = build_averages(others + make_approval_rows(DAY, count=35, **options), DAY)
    assert get_final_means(after, "approval") == pytest.approx(get_final_means(before, "approval"), abs=0.2)


def test_adults_are_adjusted_to_registered_voters():
    voters = make_approval_rows(DAY - dt.timedelta(days=60), count=20)
    adults = make_approval_rows(DAY + dt.timedelta(days=1), count=40, approve=39, population="a")
    # About 20 pairs of polls estimate the gap with variance 0.7, so its prior variance of 2.25 shrinks it by 24%.
    approve = get_final_means(build_averages(voters + adults, DAY), "approval")["approve"]
    assert approve == pytest.approx(39 + 3 * 0.76, abs=0.2)


def test_a_large_poll_with_swapped_answers_moves_the_average_under_a_point():
    swapped = make_approval_rows(DAY, count=1, approve=58, disapprove=38, sample_size=100_000)
    rows = make_approval_rows(DAY - dt.timedelta(days=3), count=20, approve=38, disapprove=58) + swapped
    assert 38 < get_final_means(build_averages(rows, DAY), "approval")["approve"] < 39


@pytest.mark.parametrize("gap_days", [3, 150])
def test_a_real_jump_is_followed(gap_days):
    count = 10 if gap_days == 3 else 1
    before = make_approval_rows(DAY - dt.timedelta(days=gap_days * count), approve=52, disapprove=43)
    after = make_approval_rows(DAY, count=count, approve=72, disapprove=23)
    assert 65 < get_final_means(build_averages(before + after, DAY), "approval")["approve"] < 72


def test_a_poll_that_omits_the_leader_does_not_raise_the_others():
    without_leader = {"Bo Birch": 50, "Cy Cedar": 33.3}
    averages = build_averages(make_primary_campaign([FIELD] * 8 + [without_leader, FIELD] * 6), DAY)
    assert get_final_means(averages, "primary_dem") == pytest.approx(FIELD, abs=0.2)


def test_a_candidate_who_leaves_is_dropped_and_the_others_gain():
    remaining = {"Ann Alder": 50, "Bo Birch": 37.5}
    averages = build_averages(make_primary_campaign([FIELD] * 8 + [remaining] * 6), DAY)
    assert get_final_means(averages, "primary_dem") == pytest.approx(remaining, abs=0.2)
    assert averages.get_series("primary_dem").query("answer == 'Cy Cedar'")["date"].max() == pd.Timestamp(
        DAY
    ) - pd.Timedelta(days=1)


def test_a_candidate_enters_with_the_second_poll():
    wider = {name: 0.8 * share for name, share in FIELD.items()} | {"Di Dogwood": 20}
    assert get_final_means(
        build_averages(make_primary_campaign([FIELD] * 8 + [wider]), DAY), "primary_dem"
    ) == pytest.approx(FIELD, abs=0.2)
    assert get_final_means(
        build_averages(make_primary_campaign([FIELD] * 8 + [wider] * 2), DAY), "primary_dem"
    ) == pytest.approx(wider, abs=0.2)


def test_an_ineligible_candidate_is_never_reported():
    field = {name: share / 2 for name, share in FIELD.items()} | {"Barack Obama": 50}
    averages = build_averages(make_primary_campaign([field] * 6), DAY)
    assert get_final_means(averages, "primary_dem") == pytest.approx(FIELD, abs=0.2)


def test_spellings_of_a_candidate_are_joined_and_a_zero_share_is_kept():
    fields = [
        {"JD Vance": 60, "Bo Birch": 30, "Cy Cedar": 0},
        {"J.D. Vance": 60, "Bo Birch": 30, "Cy Cedar": 0},
    ]
    means = get_final_means(build_averages(make_primary_campaign(fields * 3), DAY), "primary_dem")
    assert means == pytest.approx(fields[0], abs=0.1)


def test_a_primary_average_ends_90_days_after_its_last_poll():
    averages = build_averages(make_primary_campaign([FIELD] * 3), DAY + dt.timedelta(days=200))
    assert averages.get_series("primary_dem")["date"].max().date() == DAY + dt.timedelta(days=90)


@pytest.mark.parametrize(("question", "archive", "cycle", "as_of"), [CASES[2], CASES[5], CASES[6]])
def test_next_polls_are_predicted_better_than_by_a_30_day_mean(mirror, question, archive, cycle, as_of):
    rows = read_question_rows((mirror / archive).read_bytes(), archive)
    averages = PollingAverages.from_rows([rows], cycle, dt.date.fromisoformat(as_of))
    errors = compute_errors(averages, question)
    assert errors["origin"].nunique() >= 40
    assert (errors["model"] ** 2).mean() < 0.8 * (errors["baseline"] ** 2).mean()
