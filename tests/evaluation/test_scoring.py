import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, ttest_rel

from forecast.evaluation.scoring import SCORE_NAMES, average_race_scores, compare_scores, score_races


def test_scores_match_their_formulas():
    draws = norm.ppf((np.arange(20_000) + 0.5) / 20_000, [[0.52], [0.40]], 0.02)
    races = score_races(["PA", "OH"], draws, np.array([0.49, 0.40]))
    p_dem, z_scores = norm.cdf(1), np.array([1.5, 0])
    expected = {
        "brier": p_dem**2 / 2,
        "brier_ev": 0.75 * p_dem**2,
        "log_loss": -(np.log(1 - p_dem) + np.log(0.999)) / 2,
        "rmse": 3 / 2**0.5,
        "crps": 2 * np.mean(z_scores * (2 * norm.cdf(z_scores) - 1) + 2 * norm.pdf(z_scores) - np.pi**-0.5),
        "coverage_80": 0.5,
        "coverage_95": 1,
    }
    assert average_race_scores(races.assign(electors=[30, 10])) == pytest.approx(expected, rel=1e-3)
    assert np.isnan(average_race_scores(races)["brier_ev"])
    assert races.loc[0, ["p_dem", "mean", "error"]].tolist() == pytest.approx([p_dem, 0.52, 3], rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_difference_is_a_paired_t_interval_over_the_shared_elections(seed):
    first, second = np.random.default_rng(seed).uniform(size=(2, 5))
    rows = [("A", cycle, value) for cycle, value in enumerate([*first, 9])]
    rows += [("B", cycle, value) for cycle, value in enumerate(second)]
    scores = pd.DataFrame(rows, columns=["forecaster", "cycle", "brier"]).assign(
        office="president", days_out=0
    )
    (row,) = compare_scores(scores.reindex(columns=[*scores, *SCORE_NAMES[1:]]), "A", "B").to_dict("records")
    interval = [row["difference"] - row["margin_95"], row["difference"] + row["margin_95"]]
    assert interval == pytest.approx(list(ttest_rel(first, second).confidence_interval()))
    assert (row["score"], row["election_count"]) == ("brier", 5)
