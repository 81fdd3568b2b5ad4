"""Nothing from a cycle's own election, or later, reaches its parameters or its forecast."""

import datetime as dt
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from forecast.calibration.races import calibrate_race_parameters
from forecast.config.settings import Settings
from forecast.elections.calendar import get_election_day
from forecast.errors import InputError
from forecast.evaluation.races import fit_past_days
from forecast.priors.races import load_race_parameters
from forecast.resources import get_resource_directory

CYCLE = 2020
AS_OF = dt.date(2020, 6, 1)


def compute_outputs():
    """Return the refitted parameters, and the mean and variances of the forecast on `AS_OF`."""
    settings = Settings(cycle=CYCLE, offices=["senate", "governor"], offline=True)
    (fit,) = fit_past_days(settings, (), [(get_election_day(CYCLE) - AS_OF).days])
    parameters = calibrate_race_parameters([CYCLE], offline=True)[CYCLE]
    return list_numbers(parameters.model_dump()), [*fit.posterior.mean, *fit.posterior.cov.diagonal()]


def scramble_table(path, is_later, columns):
    """Permute `columns` among the rows for which the expression `is_later` holds."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    rows = table.index[table.eval(is_later)]
    assert len(rows) > 1
    table.loc[rows, columns] = table.loc[np.random.default_rng(0).permutation(rows), columns].to_numpy()
    table.to_csv(path, index=False)


def list_numbers(value):
    items = value.values() if isinstance(value, dict) else value
    return [value] if np.isscalar(value) else [number for item in items for number in list_numbers(item)]


def test_scrambled_future_changes_neither_parameters_nor_forecast(mirror, tmp_path):
    parameters, forecast = compute_outputs()
    assert parameters == pytest.approx(list_numbers(load_race_parameters(CYCLE).model_dump()), abs=1e-3)

    for name in ("forecast", "data"):
        shutil.copytree(get_resource_directory("data").parent / name, tmp_path / name)
    data = tmp_path / "data"
    scramble_table(data / "races/results.csv", f"cycle >= '{CYCLE}'", ["dem", "rep", "other", "winner"])
    scramble_table(data / "races/house_vote.csv", f"year >= '{CYCLE}'", ["dem", "rep"])
    scramble_table(data / "races/candidates.csv", f"date > '{AS_OF}'", ["name", "incumbent"])
    scramble_table(data / "results.csv", f"year >= '{CYCLE}'", ["dem", "rep"])
    scramble_table(data / "indicators.csv", f"date > '{AS_OF}'", ["net_approval", "generic_ballot"])
    script = shutil.copy(__file__, tmp_path)  # Its directory comes first on the child's import path.
    output = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, check=True).stdout
    data_directory, scrambled_parameters, scrambled_forecast = json.loads(output)
    assert data_directory == str(data.resolve())
    assert scrambled_parameters == pytest.approx(parameters, abs=1e-9)
    assert scrambled_forecast == pytest.approx(forecast, abs=1e-9)


def test_cycle_without_a_ballot_is_refused():
    with pytest.raises(InputError, match="even year from 2018 to 2028"):
        calibrate_race_parameters([2016], offline=True)


if __name__ == "__main__":
    print(json.dumps([str(get_resource_directory("data")), *compute_outputs()]))
