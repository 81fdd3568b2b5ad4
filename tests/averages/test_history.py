import datetime as dt

import pandas as pd
import pytest

from forecast.averages.history import PRESIDENCY_STARTS, write_bundled_averages
from forecast.averages.reading import read_question_rows
from forecast.averages.results import PollingAverages
from forecast.indicators.bundled import INDICATORS_FILE, WEEKLY_AVERAGES_FILE, load_bundled_indicators
from forecast.resources import get_resource_directory


def test_no_president_inherits_the_approval_of_the_last():
    approval = load_bundled_indicators()["net_approval"]
    assert approval.reindex(pd.to_datetime(PRESIDENCY_STARTS[:-1]), method="ffill").isna().all()


def test_a_bundled_day_equals_the_average_as_of_that_day(mirror):
    rows = read_question_rows(
        (mirror / "feeds/nyt_approval_president_2026-08-22.csv").read_bytes(), "archive"
    )
    indicators = PollingAverages.from_rows([rows], 2028, dt.date(2025, 6, 30)).build_indicators()
    pd.testing.assert_frame_equal(indicators, load_bundled_indicators().loc[:"2025-06-30"], atol=0.11)


@pytest.mark.full
def test_the_bundled_tables_are_reproduced(mirror, tmp_path):
    write_bundled_averages(tmp_path)
    for name in (INDICATORS_FILE, WEEKLY_AVERAGES_FILE):
        assert (tmp_path / name).read_text() == (get_resource_directory("data") / name).read_text()
