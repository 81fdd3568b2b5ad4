"""The fitted parameters, as `forecast calibrate` writes them, and the publisher's overrides.

Values are on the logit scale unless stated otherwise. At an even race, 0.04 is one point of share.
"""

import difflib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, ValidationError, field_validator

from forecast.config.election import PriorSettings
from forecast.elections.calendar import get_previous_presidential_year
from forecast.elections.races import build_presidential_races
from forecast.elections.states import PLACE_NAMES
from forecast.errors import InputError
from forecast.priors.covariance import LogitSd, Scales, require_own_scale
from forecast.priors.election_day import PriorParameters
from forecast.priors.fitted import FittedValues
from forecast.resources import get_resource_directory

MODEL_VERSION = 2
"""Increment it when the same inputs and parameters give another forecast. Records store it."""
NOT_OVERRIDABLE = frozenset({"before"})
RACE_TABLE = "races"
"""The sub-table of `[parameters]` that overrides the parameters of the Senate and governors."""

Fraction = Annotated[float, Field(ge=0, le=1)]
LogitShift = Annotated[float, Field(ge=-1, le=1)]


class CampaignParameters(FittedValues):
    """The scales that are identified by differences between the polls of one campaign."""

    walk: Annotated[Scales, AfterValidator(require_own_scale)]
    """The sd of one day's step, long before the election."""
    late_excess: float = Field(gt=-1, le=100)
    """The extra variance of a step at the end of the campaign, as a multiple of the early variance."""
    design_effect: float = Field(ge=0.1, le=100)
    excess_sd: LogitSd
    """A poll's error beyond sampling and the effects below."""
    repeat_sd: LogitSd
    """The error shared by one pollster's polls of one state."""
    house_sd: LogitSd
    mode_sd: LogitSd
    population_sd: LogitSd
    sponsor_sd: LogitSd
    sponsor_shift: LogitShift
    """The expected bias of a party's poll toward that party."""


class Carryover(FittedValues):
    """The previous election's polling error (polls minus result), and the fractions expected to recur."""

    national: LogitShift = 0.0
    national_fraction: Fraction = 0.0
    units: dict[str, LogitShift] = {}
    """Net of the national error."""
    fraction: Fraction = 0.0
    pollsters: dict[str, LogitShift] = {}
    """By pollster group: the error in the last three weeks, net of the errors of the places polled."""
    pollster_fraction: Fraction = 0.0

    @field_validator("units")
    @classmethod
    def _validate_units(cls, errors: dict[str, float]) -> dict[str, float]:
        if unknown := sorted(errors.keys() - build_presidential_races().free_units):
            raise ValueError(f"'{unknown[0]}' has no error of its own; give a code such as PA or ME-2")
        return errors


class Parameters(PriorParameters):
    """All fitted values for one presidential cycle."""

    before: int
    """Only elections before this year were used."""
    bias: Scales
    understatement: LogitShift
    """The fraction of a unit's previous lean that its polls are expected to miss."""
    understatement_sd: LogitSd
    """The sd of that fraction in one election."""
    campaign: CampaignParameters
    hypothetical_sd: LogitSd
    """The further bias that all polls share a year or more before the election."""
    tail_df: float = Field(ge=3)
    """The degrees of freedom of the simulated elections' Student-t distribution."""
    carryover: Carryover


@cache
def load_parameters(cycle: int) -> Parameters:
    """Return the shipped parameters. A midterm has those of the next presidential cycle."""
    paths = {int(path.stem): path for path in (get_resource_directory("data") / "parameters").glob("*.json")}
    previous_year = get_previous_presidential_year(cycle)
    if previous_year + 4 not in paths:
        raise InputError(
            f"This version forecasts {min(paths)} to {max(paths)}. "
            f"{cycle} needs a version that has the results of {previous_year}."
        )
    return Parameters.model_validate_json(paths[previous_year + 4].read_bytes())


def apply_overrides[Fitted: BaseModel](
    parameters: Fitted, overrides: Mapping[str, Any], table_name: str = "parameters"
) -> Fitted:
    """Return `parameters` with the nested `overrides` merged in, ignoring the sub-table `RACE_TABLE`.

    Raise `InputError`, naming the key under `table_name`, for an unknown key or an invalid value.
    """
    if not isinstance(overrides, Mapping):
        raise InputError(f"Bad setting: {table_name}: give a table, not {overrides!r}.")
    overrides = {name: value for name, value in overrides.items() if name != RACE_TABLE}
    if not overrides:
        return parameters
    try:
        return type(parameters).model_validate(_merge_overrides(parameters, overrides, table_name))
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join([table_name, *map(str, problem["loc"])])
        raise InputError(f"Bad setting: {key}: {problem['msg'].removeprefix('Value error, ')}") from None


def _merge_overrides(current: Any, override: Any, key: str) -> Any:
    """Merge tables recursively; any other value replaces the current one."""
    if isinstance(override, bool):
        raise InputError(f"Bad setting: {key}: give a number, not {str(override).lower()}.")
    if not (isinstance(override, Mapping) and isinstance(current, BaseModel | Mapping)):
        return override
    values = dict(current)
    if isinstance(current, BaseModel):
        allowed = [name for name in values if name not in NOT_OVERRIDABLE]
        for name in override.keys() - allowed:
            nearest = difflib.get_close_matches(name, allowed, n=1)
            hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(allowed)}."
            raise InputError(f"Bad setting: {key}: unknown key '{name}'; {hint}")
    return values | {
        name: _merge_overrides(values.get(name), value, f"{key}.{name}") for name, value in override.items()
    }


def flatten_parameters(parameters: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield each value of a nested table as its dotted name and its text, with four significant digits."""
    for name, value in parameters.items():
        if isinstance(value, Mapping):
            yield from flatten_parameters(value, f"{prefix}{name}.")
        else:
            items = value if isinstance(value, list | tuple) else [value]
            yield prefix + name, ", ".join(f"{i:.4g}" if isinstance(i, float) else str(i) for i in items)


def describe_overrides(prior: PriorSettings, overrides: Mapping[str, Any]) -> list[str]:
    """Return the reader-facing sentences that disclose overridden unit priors, national sd and parameters."""
    notes = []
    if prior.national_sd:
        notes.append(
            f"The publisher set the national starting point’s uncertainty to {_format_points(prior.national_sd)}."
        )
    for unit, unit_prior in prior.units.items():
        changes = [f"{100 * unit_prior.share:g}% Democratic"] if unit_prior.share else []
        changes += [f"an uncertainty of {_format_points(unit_prior.sd)}"] if unit_prior.sd else []
        if changes:
            notes.append(
                f"The publisher set the starting point for {PLACE_NAMES.get(unit, unit)}: {', with '.join(changes)}."
            )
    if values := [f"{name} = {value}" for name, value in flatten_parameters(overrides)]:
        notes.append(f"The publisher replaced fitted parameters of the model: {'; '.join(values)}.")
    return notes


def _format_points(share: float) -> str:
    number = f"{100 * share:g}"
    return f"{number} point" if number == "1" else f"{number} points"
