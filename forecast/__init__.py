"""Two Seventy: an open forecast of US elections.

>>> import forecast
>>> result = forecast.run(cycle=2016)
>>> result.units.loc["PA", "p_dem"]
"""

from forecast.errors import ForecastError, GateError, InputError, SourceError
lazy from forecast.api import run
lazy from forecast.evaluation.backtest import run_backtest
lazy from forecast.evaluation.tables import Backtest
lazy from forecast.result import ConditionalResult, Result

__all__ = [
    "Backtest",
    "ConditionalResult",
    "ForecastError",
    "GateError",
    "InputError",
    "Result",
    "SourceError",
    "run",
    "run_backtest",
]
