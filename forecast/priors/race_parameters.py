"""The fitted parameters of Senate and governor races. Scales are in logits: 0.04 is one point in an even race."""

from functools import cache

from pydantic import Field, NonNegativeFloat, PositiveFloat

from forecast.config.races import ContestOffice
from forecast.errors import InputError
from forecast.priors.fitted import FittedValues
from forecast.resources import get_resource_directory


class EnvironmentRegression(FittedValues):
    """Predicts the logit of the national House vote from the indicators of one horizon."""

    days_out: int
    intercept: float
    generic_ballot: float
    """The weight on the generic ballot's logit."""
    midterm: float
    """The shift toward the president's party in a midterm; negative for a penalty."""
    approval: float
    """The shift toward the president's party per 100 points of net approval."""
    sd: PositiveFloat
    """The error, apart from the national polling bias, which enters with the weight `generic_ballot`."""


class EnvironmentParameters(FittedValues):
    """Regressions in ascending order of `days_out`; predictions are interpolated between them."""

    with_generic_ballot: tuple[EnvironmentRegression, ...]
    without_generic_ballot: tuple[EnvironmentRegression, ...]
    correlation: float = Field(ge=-1, le=1)
    """Of the House vote with the presidential vote."""
    presidential_slope: float
    """The change in the House vote per unit of change in the presidential vote."""
    walk_sd: NonNegativeFloat
    """The environment's step per square root of a day."""


class FundamentalsParameters(FittedValues):
    """The regression of one office's results on what is known before any poll of the race."""

    intercept: float
    lean: float
    """The weight on the state's presidential lean."""
    environment: float
    """The weight on the logit of the national House vote."""
    elected_incumbent: float
    appointed_incumbent: float
    previous_margin: float
    """The fraction that an incumbent keeps of their last margin over the state's lean and the environment."""
    run_rate: float = Field(ge=0, le=1)
    """The fraction of eligible holders who were on the November ballot."""
    office_sd: NonNegativeFloat
    """The error that the office's races share in one year."""
    lean_sd: NonNegativeFloat
    """How far one year's weight on the lean is from `lean`."""
    own_sd: PositiveFloat
    previous_margin_sd: NonNegativeFloat
    """A race's additional error per logit of the incumbent's previous margin."""


class PollingParameters(FittedValues):
    """The errors of one office's polls, in addition to those that they share with presidential polls."""

    understatement: float
    """The fraction of the state's lean that polls are expected to miss."""
    office_bias_sd: NonNegativeFloat
    own_bias_sd: PositiveFloat
    excess_sd: NonNegativeFloat
    repeat_sd: NonNegativeFloat
    sponsor_shift: float
    own_walk_sd: PositiveFloat


class OfficeParameters(FittedValues):
    fundamentals: FundamentalsParameters
    polling: PollingParameters


class RaceParameters(FittedValues):
    """Everything fitted for one cycle's Senate and governor races."""

    before: int
    """Only elections before this year were used."""
    environment: EnvironmentParameters
    offices: dict[ContestOffice, OfficeParameters]


@cache
def load_race_parameters(cycle: int) -> RaceParameters:
    """Load the bundled parameters of `cycle`; raise `InputError` if there are none."""
    directory = get_resource_directory("data") / "parameters" / "races"
    paths = {int(path.stem): path for path in directory.glob("*.json")}
    if cycle not in paths:
        raise InputError(
            f"Senate and governor forecasts cover the even years from {min(paths)} to {max(paths)}, not {cycle}. "
            "Choose one of those with --cycle, or use --office president."
        )
    return RaceParameters.model_validate_json(paths[cycle].read_bytes())
