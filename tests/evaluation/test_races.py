"""The backtest of Senate and governor races."""

import json

import pytest

from forecast.config.settings import Settings
from forecast.evaluation.names import MODEL_NAME, POLL_AVERAGE_NAME, PRIOR_ALONE_NAME
from forecast.evaluation.races import backtest_races, load_published_race_scores
from forecast.evaluation.scoring import average_race_scores
from forecast.resources import get_resource_directory


@pytest.fixture(scope="module")
def races_2020(mirror):
    settings = Settings(cycle=2020, offices=["senate", "governor"], offline=True)
    table = backtest_races(settings, (), [0], with_baselines=True)
    return table.set_index(["forecaster", "office", "race"]).sort_index()


def test_every_forecaster_has_the_races_of_the_published_scores(races_2020):
    published = load_published_race_scores().query("office == 'senate' and cycle == 2020 and days_out == 4")
    for name in (MODEL_NAME, POLL_AVERAGE_NAME, PRIOR_ALONE_NAME):
        assert len(races_2020.loc[name, "senate"]) == published["races"].item()
    assert "AR-S2" not in races_2020.loc[MODEL_NAME, "senate"].index


def test_runoff_scores_the_first_round_share_and_the_final_winner(races_2020):
    georgia = races_2020.loc[MODEL_NAME, "senate", "GA-S2"]
    assert georgia["result"] == pytest.approx(0.491, abs=0.001)
    assert georgia["brier"] == pytest.approx((1 - georgia["p_dem"]) ** 2)


def test_polls_count_where_a_governor_is_far_from_the_states_lean(races_2020):
    prior_error, error = (
        races_2020.loc[(name, "governor", "VT"), "error"] for name in (PRIOR_ALONE_NAME, MODEL_NAME)
    )
    assert abs(error) < 4 < abs(prior_error)


@pytest.mark.parametrize("office", ["senate", "governor"])
def test_bundled_scores_are_reproduced(races_2020, office):
    scores = json.loads((get_resource_directory("data") / "race_backtest.json").read_text())["scores"]
    key = {"forecaster": MODEL_NAME, "office": office, "cycle": 2020, "days_out": 0}
    (bundled,) = [score for score in scores if key.items() <= score.items()]
    computed = average_race_scores(races_2020.loc[MODEL_NAME, office])
    assert computed["rmse"] == pytest.approx(bundled["rmse"], abs=0.02)
    assert computed["brier"] == pytest.approx(bundled["brier"], abs=0.001)
