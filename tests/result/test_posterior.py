"""`to_arviz`, from either engine."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from forecast import InputError
from tests.result.conftest import build_polls

RACES = [("president", "PA"), ("president", "US")]


@pytest.fixture(scope="module", params=["kalman", "stan"])
def result(request, run_small):
    return run_small(2016, RACES, engine=request.param)


def test_the_draws_agree_with_the_results_tables(result):
    posterior = result.to_arviz().posterior
    mean = posterior.to_dataset().mean(["chain", "draw"])
    assert posterior["opinion"].dims == ("chain", "draw", "date", "place")
    np.testing.assert_allclose(mean["dem_share"], result.draws.mean(), atol=0.002)
    np.testing.assert_allclose(posterior["opinion"].sel(date="2016-11-08"), posterior["dem_share"], atol=1e-5)
    paths = result.paths["q50"].loc[posterior["date"].to_index()]
    np.testing.assert_allclose(posterior["opinion"].median(["chain", "draw"]), paths, atol=0.003)
    np.testing.assert_allclose(
        mean["house_effect"] / 4, result.pollsters["house_effect"].sort_index(), atol=0.001
    )
    assert (mean["mode_effect"].size, mean["population_effect"].population.item()) == (2, "rv")


def test_opinion_and_bias_are_drawn_jointly(result):
    """The polls determine their sum, so the two are negatively correlated."""
    posterior = result.to_arviz(dates="2016-10-20").posterior
    opinion, bias = logit(posterior["opinion"].sel(place="PA")), posterior["bias"].sel(unit="PA")
    assert np.corrcoef(opinion.to_numpy().ravel(), bias.to_numpy().ravel())[0, 1] < -0.6


def test_stans_own_draws_are_exported_by_chain(run_small):
    result = run_small(2016, RACES, engine="stan", stan={"chains": 3})
    posterior, fit = result.to_arviz().posterior, result._report.fit
    actual = logit(posterior["dem_share"].sel(place="PA")) + posterior["bias"].sel(unit="PA")
    expected = fit.posterior.draws.by_chain["election_day"][:, :, fit.inputs.races.free_units.index("PA")]
    assert len(expected) == 3
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_every_office_is_exported(midterm):
    share = midterm.to_arviz().posterior["dem_share"].mean(["chain", "draw"]).to_pandas()
    assert share["GA-G"] == pytest.approx(midterm.governor.loc["GA", "dem_share"], abs=0.002)
    assert share["GA-S3"] == pytest.approx(midterm.senate.loc["GA-S3", "dem_share"], abs=0.002)


def test_a_private_pollster_is_not_named(run_small, tmp_path):
    public = build_polls(2016, RACES)
    build_polls(2016, [("president", "OH")]).assign(pollster="Secret").to_csv(tmp_path / "p.csv", index=False)
    sources = [public, {"location": str(tmp_path / "p.csv"), "private": True}]
    result = run_small(2016, [], polls={"sources": sources})
    assert (
        result.to_arviz().posterior["pollster"].to_index().equals(pd.Index(sorted(set(public["pollster"]))))
    )


@pytest.mark.parametrize("dates", [[], ["2016-11-09"], ["soon"]])
def test_invalid_dates_are_refused(presidential, dates):
    with pytest.raises(InputError, match="dates must"):
        presidential.to_arviz(dates)


def test_without_arviz_base_the_error_names_the_extra(tmp_path):
    script = (
        "import sys; sys.modules['arviz_base'] = None; import forecast; forecast.run(polls=[]).to_arviz()"
    )
    process = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "ForecastError: to_arviz() needs arviz-base: pip install arviz-base" in process.stderr
