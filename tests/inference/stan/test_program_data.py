"""The reduced walk and the sufficient statistics are exact, and the preconditioner whitens the posterior."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import norm

from forecast.inference.stan.preconditioner import (
    EFFECT_FREQUENCY,
    ELECTION_DAY_FREQUENCY,
    MAX_BLOCK_INFORMATION,
    build_preconditioner,
)
from forecast.inference.stan.program_data import build_design_matrix, build_program_data, compute_information
from forecast.inference.stan.walks import build_walks
from tests.inference.stan.support import CONTRAST, NATION, SPLIT_STATE, build_small_model, replace_polls

DAYS_OUT = st.integers(0, 6) | st.integers(0, 1400)


def compute_walk_loadings(walks):
    """Return (polls, shocks): each poll's coefficient on each step and bridge."""
    step_count = len(walks.step_sd)
    shocks = np.eye(step_count + walks.bridge_root.shape[1])
    return walks.compute_displacement(shocks[:step_count], shocks[step_count:])[walks.poll_cell]


@given(st.lists(st.tuples(st.integers(0, CONTRAST), DAYS_OUT), max_size=30), st.integers(0, 2))
@example([], 2)
@example([(NATION, 0), (0, 0)], 1)
@example([(0, 5), (1, 5), (SPLIT_STATE, 5), (NATION, 3), (NATION, 5), (NATION, 1400)], 0)
def test_the_reduced_walk_has_the_covariance_of_the_daily_walk(cells, factor_count):
    spec = build_small_model(
        [place for place, _ in cells], [day for _, day in cells], factor_count=factor_count
    )
    loadings, time = spec.loadings[spec.polls.place], spec.walk.compute_elapsed_time(spec.polls.days_out)
    actual = compute_walk_loadings(build_walks(spec))
    expected = np.minimum.outer(time, time) * (loadings @ spec.walk.cov @ loadings.T)
    np.testing.assert_allclose(actual @ actual.T, expected, atol=1e-10)


def test_a_unit_has_steps_only_on_the_days_when_it_was_polled():
    spec = build_small_model([0, 0, 0, 2, NATION, CONTRAST], [1400, 3, 3, 0, 700, 50], factor_count=2)
    assert len(build_walks(spec).step_sd) == 2 * 3 + 2


def test_the_sufficient_statistics_give_the_normal_likelihood():
    random = np.random.default_rng(0)
    spec = build_small_model(random.integers(CONTRAST + 1, size=200), random.integers(10, size=200))
    data, design, polls = build_program_data(spec), build_design_matrix(spec, build_walks(spec)), spec.polls
    information = csr_array(
        (data["information_values"], data["information_columns"] - 1, data["information_starts"] - 1)
    )

    def compute_log_likelihood(predictor):
        return norm.logpdf(polls.logit_share, polls.offset + design @ predictor, polls.variance**0.5).sum()

    predictor = random.normal(0, 0.1, design.shape[1])
    expected = compute_log_likelihood(predictor) - compute_log_likelihood(0 * predictor)
    assert data["score"] @ predictor - predictor @ (information @ predictor) / 2 == pytest.approx(expected)


def test_the_preconditioner_gives_each_shock_about_its_intended_frequency():
    random = np.random.default_rng(1)
    spec = build_small_model(
        random.integers(6, size=1500), random.integers(100, size=1500), pollster_count=20
    )
    root, walks = np.linalg.cholesky(spec.prior_cov), build_walks(spec)
    effects = spec.effects.design.toarray() * spec.effects.sd
    loadings = np.hstack([spec.loadings[spec.polls.place] @ root, compute_walk_loadings(walks), effects])
    identity = np.eye(loadings.shape[1])
    precision = identity + loadings.T @ (loadings / spec.polls.variance[:, None])

    information = compute_information(build_design_matrix(spec, walks), 1 / spec.polls.variance)
    preconditioner = build_preconditioner(spec, root, walks, information)
    basis = preconditioner.weight[:, None] * np.eye(len(preconditioner.correction))[preconditioner.direction]
    transform = identity + basis @ preconditioner.correction @ basis.T

    assert np.linalg.cond(precision) > 5000
    expected = np.repeat([1, EFFECT_FREQUENCY, ELECTION_DAY_FREQUENCY], [len(identity) - 24, 20, 4])
    ratio = np.linalg.eigvalsh(transform.T @ precision @ transform) ** 0.5 / expected
    max_ratio = (1 + MAX_BLOCK_INFORMATION) ** 0.5  # of a path inside a block, which is not rescaled
    assert 1 / max_ratio < ratio.min() < ratio.max() < max_ratio
    np.testing.assert_allclose(ratio[-4:], 1, atol=0.05)
    assert len(preconditioner.correction) < len(identity) / 2


def test_poll_results_reach_stan_only_through_the_likelihood():
    spec = build_small_model([0, 1, NATION, 1], [3, 9, 5, 40])
    first, second = (build_program_data(s) for s in (spec, replace_polls(spec, logit_share=[1, -1, 2, 0])))
    assert [name for name in first if not np.array_equal(first[name], second[name])] == ["score"]
