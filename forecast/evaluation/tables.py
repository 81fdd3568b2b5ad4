"""The result of a backtest: its tables, and comparisons between its forecasters."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from forecast.calibration.national import hindcast_national_prior
from forecast.elections.results import load_results
from forecast.errors import InputError
from forecast.evaluation.names import FLAT_PRIOR_NAME, MODEL_NAME, REFERENCE_NAME
from forecast.evaluation.scoring import compare_scores
from forecast.indicators.bundled import load_bundled_indicators
from forecast.indicators.economy import load_bundled_economy

CALIBRATION_BIN_EDGES = (0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1)
NATIONAL_PRIOR_HORIZONS = (0, 670)
COMPARED_SCORE_NAMES = ("brier", "rmse")


@dataclass(frozen=True, eq=False)
class Backtest:
    """Forecasts of past elections, and their scores."""

    scores: pd.DataFrame
    """A row per forecaster, office, cycle and horizon. `published` marks other people's forecasts."""
    races: pd.DataFrame
    """A row per forecaster, office, cycle, horizon and race: its forecast, result and scores."""
    national: pd.DataFrame
    """A row per forecaster, cycle and horizon: the chances of the presidency, beside the winner."""

    def compare(self, forecaster: str, reference: str = MODEL_NAME) -> pd.DataFrame:
        """Return `forecaster`'s mean scores minus `reference`'s, with standard errors and 95% margins."""
        names = list(self.scores["forecaster"].unique())
        for name in (forecaster, reference):
            if name not in names:
                raise InputError(f"The backtest has no forecaster '{name}'. Choose from: {'; '.join(names)}.")
        return compare_scores(self.scores, forecaster, reference)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Brier score and RMSE: the model minus FiveThirtyEight, and each variant or baseline minus the model."""
        names = list(self.races["forecaster"].unique())
        has_reference = (self.scores["forecaster"] == REFERENCE_NAME).any()
        pairs = [
            (name, REFERENCE_NAME)
            for name in (MODEL_NAME, FLAT_PRIOR_NAME)
            if has_reference and name in names
        ]
        pairs += [(name, MODEL_NAME) for name in names]
        table = pd.concat([self.compare(*pair) for pair in pairs], ignore_index=True)
        is_listed = table["score"].isin(COMPARED_SCORE_NAMES) & (table["forecaster"] != table["reference"])
        return table[is_listed].reset_index(drop=True)

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """The model's race forecasts at the shortest horizon, grouped by the Democrat's chance."""
        races = self.races[self.races["forecaster"] == MODEL_NAME]
        races = races[races["days_out"] == races["days_out"].min()]
        groups = races.groupby(pd.cut(races["p_dem"], CALIBRATION_BIN_EDGES, include_lowest=True))
        bins = groups.agg(forecast=("p_dem", "mean"), observed=("dem_won", "mean"), count=("dem_won", "size"))
        return bins.reset_index(drop=True)

    @cached_property
    def national_prior(self) -> pd.DataFrame:
        """The default national prior and its members since 1976, on the eve and 670 days out, with the result."""
        before, economy = int(load_results()["year"].max()) + 4, load_bundled_economy()
        hindcasts = hindcast_national_prior(
            before, economy, load_bundled_indicators(), NATIONAL_PRIOR_HORIZONS
        )
        return hindcasts.reset_index()
