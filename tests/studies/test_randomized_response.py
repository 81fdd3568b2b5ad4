import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from forecast.studies.randomized_response import analyze_survey


def test_the_command_reports_the_posterior_and_the_sample_sizes(run_study):
    output = run_study(
        "randomized-response", "--yes", 550, "--respondents", 1000, "--truth-probability", 0.5
    ).out
    assert "0.60 with sd 0.031" in output
    # 0.55 * 0.45 / (0.5 ** 2 * 0.6 * 0.4) = 4.125 respondents for each direct one
    assert "takes 4,125 respondents" in output
    assert "direct poll of 242" in output


@pytest.mark.parametrize(("yes", "respondents"), [(0, 1), (3, 10), (0, 10**9), (400_000_000, 10**9)])
def test_a_direct_question_gives_the_beta_posterior(yes, respondents):
    survey, exact = analyze_survey(yes, respondents, 1), stats.beta(yes + 1, respondents - yes + 1)
    actual = [survey.mean, survey.sd, survey.q025, survey.q975]
    sd = (exact.mean() * (1 - exact.mean()) / (respondents + 3)) ** 0.5
    assert actual == pytest.approx([exact.mean(), sd, *exact.ppf([0.025, 0.975])], rel=1e-3)
    assert survey.required_size == survey.equivalent_size == respondents


def test_fewer_yeses_than_the_coin_gives_put_the_share_near_zero():
    survey = analyze_survey(100, 1000, 0.5)
    # The log likelihood falls from zero with slope 0.5 * (900 / 0.75 - 100 / 0.25) = 400.
    assert survey.mean == pytest.approx(1 / 400, rel=0.02)


def test_the_sample_needed_is_as_precise_as_the_direct_poll():
    random, required_size = np.random.default_rng(1), analyze_survey(325, 1000, 0.7).required_size
    truthful = random.binomial(required_size, 0.7, 20_000)
    yes_share = (
        random.binomial(truthful, 0.25) + random.binomial(required_size - truthful, 0.5)
    ) / required_size
    assert ((yes_share - 0.15) / 0.7).std() == pytest.approx((0.25 * 0.75 / 1000) ** 0.5, rel=0.02)


@given(st.integers(1, 10**9), st.floats(0, 1), st.floats(0.001, 1))
def test_any_survey_has_a_proper_posterior(respondents, yes_share, truth):
    survey = analyze_survey(round(yes_share * respondents), respondents, truth)
    assert 0 <= survey.q025 < survey.mean < survey.q975 <= 1
    assert survey.equivalent_size <= respondents <= survey.required_size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--yes", 1001], "from 0 to 1,000"),
        (["--respondents", 0], "respondents"),
        (["--truth-probability", 50], "write 0.5"),
        (["--truth-probability", "nan"], "truth probability"),
    ],
)
def test_an_impossible_survey_is_refused(run_study, arguments, message):
    assert message in run_study("randomized-response", *arguments, status=2).err
