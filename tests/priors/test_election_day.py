import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from forecast.elections.geography import load_geography
from forecast.errors import InputError
from forecast.model.parameters import load_parameters
from forecast.priors.covariance import CovarianceComponents
from tests.support.priors import build_test_prior

GEOGRAPHY = load_geography(2028)


def summarize_places(prior):
    """Return the share at the prior's mean, and its linearised sd, by place."""
    gradients = GEOGRAPHY.weights * expit(prior.mean) * expit(-prior.mean)
    sds = np.sqrt(np.diag(gradients @ prior.cov @ gradients.T))
    return pd.DataFrame({"share": GEOGRAPHY.weights @ expit(prior.mean), "sd": sds}, GEOGRAPHY.races.places)


@given(st.floats(0.2, 0.8), st.floats(0.01, 0.25))
def test_national_overrides_set_the_nations_share_and_sd(share, sd):
    prior = build_test_prior(2028, national_share=share, national_sd=sd)
    national = summarize_places(prior).loc["US"]
    assert national["share"] == pytest.approx(share) and national["sd"] == pytest.approx(sd, rel=0.25)
    assert (prior.fundamentals.share, prior.fundamentals.sd, prior.fundamentals.overridden) == (
        share,
        sd,
        True,
    )


@given(st.sampled_from(GEOGRAPHY.races.units), st.floats(0.01, 0.99), st.floats(0.001, 0.25))
def test_unit_override_sets_that_unit_and_no_other_state(unit, share, sd):
    prior = build_test_prior(2028, units={unit.lower(): {"share": share, "sd": sd}})
    actual, default = summarize_places(prior), summarize_places(build_test_prior(2028))
    assert actual.loc[unit].tolist() == pytest.approx([share, sd])
    others = [place for place in GEOGRAPHY.races.units if place[:2] != unit[:2]]
    pd.testing.assert_frame_equal(actual.loc[others], default.loc[others])
    assert np.linalg.eigvalsh(prior.cov).min() > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": {"XX": {"share": 0.5}}}, "'XX' is not a presidential unit"),
        ({"units": {"US": {"share": 0.5}}}, "national_share"),
        ({"units": {"PA": {"sd": 0.02}}, "preset": "linzer"}, "linzer"),
    ],
)
def test_invalid_unit_override_is_rejected(options, message):
    with pytest.raises(InputError, match=message):
        build_test_prior(2028, **options)


def test_home_state_effect_starts_when_its_candidate_is_named():
    nominee = {"party": "dem", "name": "Democrat A", "date": "2028-06-01", "home": "ky"}
    nominee |= {"running_mate_home": "NM", "running_mate_date": "2028-07-01"}

    def compute_leans(month, day):
        mean = build_test_prior(2028, dt.date(2028, month, day), nominees=[nominee]).mean
        return pd.Series(mean - np.median(mean), GEOGRAPHY.races.free_units)

    unnamed, named, with_running_mate = compute_leans(5, 31), compute_leans(6, 1), compute_leans(7, 1)
    assert (named - unnamed).idxmax() == "KY" and (named - unnamed).max() > 0.02
    assert (with_running_mate - named).idxmax() == "NM"


@pytest.mark.parametrize(
    ("cycle", "names", "is_open_race"),
    [
        (2028, [], True),
        (2028, ["Democrat A"], True),
        (2028, ["Harris"], False),
        (2028, ["Kamala D. Harris"], False),
        (2028, ["Another Harris"], True),
        (2024, [], False),
        (2024, ["Democrat A"], True),
        (2016, None, True),
        (2024, None, False),
    ],
)
def test_leans_are_wider_when_no_nominee_returns(cycle, names, is_open_race):
    nominees = names and [{"party": "dem", "name": name, "date": f"{cycle}-06-01"} for name in names]
    prior, parameters = build_test_prior(cycle, nominees=nominees), load_parameters(cycle)
    scales = parameters.open_lean_error if is_open_race else parameters.lean_error
    expected = CovarianceComponents.from_geography(
        load_geography(cycle), parameters.lean_size_exponent
    ).compute_cov(scales)
    assert prior.cov - prior.national_sd**2 == pytest.approx(expected)
    assert parameters.open_lean_error.similar > 1.2 * parameters.lean_error.similar
