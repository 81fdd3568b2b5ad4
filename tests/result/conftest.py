"""Small results, from invented polls."""

import datetime as dt

import pandas as pd
import pytest

import forecast


def build_polls(cycle, races):
    """Return eight daily polls of each (office, state) in `races`, from three pollsters in two modes."""
    return pd.DataFrame(
        {
            "office": office,
            "state": state,
            "pollster": f"Pollster {day % 3}",
            "start_date": dt.date(cycle, 10, 3 * day + 1),
            "end_date": dt.date(cycle, 10, 3 * day + 2),
            "dem": 48 + day % 3 + day / 2,
            "rep": 47,
            "sample_size": 700 + day,
            "population": ["lv", "rv"][day % 2],
            "mode": ["online", "live phone"][day // 4],
        }
        for office, state in races
        for day in range(8)
    )


@pytest.fixture(scope="session")
def run_small(tmp_path_factory):
    """Return a function that forecasts a cycle as of 28 October, from `build_polls`."""
    config = tmp_path_factory.mktemp("settings") / "forecast.toml"
    config.write_text("simulations = 10000\noffline = true")

    def run_forecast(cycle, races, **options):
        options = {"polls": build_polls(cycle, races), "as_of": dt.date(cycle, 10, 28)} | options
        return forecast.run(config=config, cycle=cycle, **options)

    return run_forecast


@pytest.fixture(scope="session")
def presidential(run_small):
    return run_small(2016, [("president", "PA"), ("president", "US")])


@pytest.fixture(scope="session")
def joint(run_small):
    return run_small(2024, [("president", "NC"), ("senate", "OH"), ("governor", "NC")], office="all")


@pytest.fixture(scope="session")
def midterm(run_small):
    return run_small(2022, [("senate", "GA"), ("governor", "GA")])
