"""What `forecast.run` returns: lazy, picklable views of a forecast as pandas tables."""

from forecast.result.outcomes import ConditionalResult
from forecast.result.result import Result

__all__ = ["ConditionalResult", "Result"]
