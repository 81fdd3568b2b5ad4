"""The shared Stan functions, against values computed by hand."""

import pytest

from forecast.inference.stan.runtime import NutsOptions, sample_program
from tests.inference.stan.support import FUNCTIONS_PROGRAM

EXPECTED = {
    "walks": [1, 3, 10, -10, 5],
    "response_probability": [0.75, 0.6 * 0.75 + 0.2, 0.5],
    "product": [210, 0, 300],
    # The two directions hold 2.2 and 4, and change by -0.7 and -0.78. The third element is in neither.
    "rescaled": [1 - 0.6 * 0.7, 2 - 0.8 * 0.7, 3, 4 - 0.78],
    "empty": [],
}


@pytest.fixture(scope="module")
def computed():
    return sample_program(
        FUNCTIONS_PROGRAM, {"n_noise": 1}, NutsOptions(draws=1), variables=list(EXPECTED), seed=1, chains=1
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_a_function_returns_the_expected_values(computed, name):
    assert computed[name][0].tolist() == pytest.approx(EXPECTED[name])
