from statistics import fmean

import pytest

from forecast.website.track_record import build_track_record_context
from tests.website.support import extract_text


@pytest.fixture(scope="module")
def page_text(empty_site):
    return extract_text(empty_site.read_text("track-record/index.html"))


def list_eve_briers(record, forecaster):
    return [score.brier for score in record.scores if (score.forecaster, score.days_out) == (forecaster, 0)]


def test_page_states_the_difference_from_fivethirtyeight_and_the_flat_prior(empty_site, page_text):
    own, flat, reference = (
        fmean(list_eve_briers(empty_site.report.track_record, name))
        for name in ("Two Seventy", "Two Seventy, flat national prior", "FiveThirtyEight")
    )
    assert "The record does not show that we beat FiveThirtyEight." in page_text
    assert f"averages {own:.4f} against its {reference:.4f}" in page_text
    assert f"is {own - reference:+.3f} ± ".replace("-", "−") in page_text
    assert f"the Brier score is {flat:.4f}" in page_text
    assert "We designed the model knowing how these elections ended." in page_text
    assert "not scores of this site’s own settings" not in page_text


def test_page_lists_the_odds_of_each_winner(empty_site, page_text):
    odds = {row.days_out: row for row in empty_site.report.track_record.national_odds if row.cycle == 2016}
    expected = " ".join(f"{100 * odds[days_out].p_rep:.0f}" for days_out in (600, 300, 60, 0))
    assert f"2016: Republican {expected}" in page_text


def test_page_marks_unverified_forecasts(page_text):
    assert "FiveThirtyEight† 2024 60" in page_text and "FiveThirtyEight 2024 0" in page_text


def test_even_split_has_its_known_error(empty_site):
    errors = build_track_record_context(empty_site.report.track_record)["prior_errors"]
    assert list(errors) == [670, 0] and list(errors[670]["by_cycle"]) == list(range(1976, 2025, 4))
    assert errors[670]["even"] == pytest.approx(3.80, abs=0.005)
