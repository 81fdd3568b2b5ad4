"""Fixtures and rules that all tests share."""

import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.nightly_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# A shell's background job ignores SIGINT, which the tests of Ctrl-C need.
signal.signal(signal.SIGINT, signal.default_int_handler)

if os.environ.get("FORECAST_MIRROR"):
    os.environ["FORECAST_MIRROR"] = str(Path(os.environ["FORECAST_MIRROR"]).resolve())


@pytest.fixture(scope="session")
def mirror():
    """The directory of poll archives. Tests never download them."""
    if not os.environ.get("FORECAST_MIRROR"):
        pytest.skip("needs the poll archives: set FORECAST_MIRROR to a directory that holds them")
    return Path(os.environ["FORECAST_MIRROR"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With FORECAST_NO_SKIP set, as in CI, a skipped test is a failure."""
    report = yield
    if report.skipped and os.environ.get("FORECAST_NO_SKIP"):
        report.outcome = "failed"
    return report
