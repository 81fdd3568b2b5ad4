"""The engines agree on real polls, with default settings. Run with `-s` to see the differences."""

import numpy as np
import pandas as pd
import pytest

import forecast
from forecast.inference.stan.agreement import find_disagreements
from forecast.simulation.summaries import summarize_shares

pytestmark = pytest.mark.full

CASES = {
    "election eve": {"cycle": 2016},
    "election eve, linzer": {"cycle": 2016, "preset": "linzer"},
    "sparse": {"cycle": 2016, "as_of": "2016-03-01"},
    "sparse, linzer": {"cycle": 2016, "as_of": "2016-03-01", "preset": "linzer"},
    "no polls": {"cycle": 2016, "polls": []},
    "no polls, linzer": {"cycle": 2016, "polls": [], "preset": "linzer"},
    "several match-ups": {"cycle": 2020, "as_of": "2020-01-15"},
    "every office": {"cycle": 2024, "offices": ["all"]},
    "midterm": {"cycle": 2022},
}


@pytest.mark.parametrize("case", CASES)
def test_the_engines_agree(mirror, case):
    result = forecast.run(engine="stan", offline=True, accept=True, **CASES[case])
    fit, settings = result._report.fit, result.settings
    exact, diagnostics = fit.kalman_fit.compute_posterior(), fit.posterior.diagnostics

    # As published, for every place.
    by_stan, by_kalman = (
        pd.DataFrame(summarize_shares(draws)).T
        for draws in (fit.draws, fit.simulator.draw_elections(exact.mean, exact.cov))
    )
    stan_width, width = (table["q975"] - table["q025"] for table in (by_stan, by_kalman))
    mean_error, width_error = (by_stan["mean"] - by_kalman["mean"]).abs(), (stan_width / width - 1).abs()
    print(
        f"\n{case}: means {100 * mean_error.max():.3f} points, widths {width_error.max():.1%}; {diagnostics}"
    )

    assert diagnostics.converged
    assert diagnostics.draws == settings.stan.chains * settings.stan.draws, "converged only on the retry"
    probabilities = (fit.kalman_summary.p_dem, fit.summary.p_dem) if settings.has_presidency else None
    assert find_disagreements(exact, fit.posterior, fit.inputs.races.free_units, probabilities) == []
    assert (mean_error <= np.maximum(0.0025, 4 * (width / 4) / np.sqrt(diagnostics.ess_bulk))).all()
    assert not (width_error >= 0.1).any()
