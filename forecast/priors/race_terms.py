"""The terms that place Senate and governor races in the joint model."""

from dataclasses import dataclass

from forecast.arrays import Floats


@dataclass(frozen=True)
class RaceTerms:
    """Each array has shape (contests,), in the ballot's order, on the logit of the `dem` slot's two-way share.

    With z for independent standard normal variables, a race's result and the bias of its polls are

        result = mean + lean_weight * state lean error + environment_sd * z_environment
                 + office_sd * z_office + own_sd * z_race - national_bias_weight * national polling bias
        bias   = expected_bias + bias_weight * state polling bias + office_bias_sd * z_office' + own_bias_sd * z_race'

    The state's lean error (net of the nation) and polling bias (with its national part) are the presidential
    model's, in a midterm too.
    """

    mean: Floats
    lean_weight: Floats
    environment_sd: Floats
    environment_correlation: float
    """Of z_environment with the error of the presidency's national prior."""
    national_bias_weight: Floats
    """The prior rests on generic-ballot polls, so it shares their bias. `environment_sd` excludes this part."""
    office_sd: Floats
    own_sd: Floats
    bias_weight: Floats
    office_bias_sd: Floats
    own_bias_sd: Floats

    # These describe single polls and the walk, so they must be the same on every day of a cycle.
    expected_bias: Floats
    """Polls less result."""
    excess_sd: Floats
    """A poll's error beyond sampling, house effects and the shared bias."""
    repeat_sd: Floats
    """The error that one pollster's polls of the race share."""
    sponsor_shift: Floats
    """The expected bias of a party's poll toward that party."""
    own_walk_sd: Floats
    """The race's own step, per square root of a day; above zero."""
    national_walk_sd: Floats
    """The step that all races share, per square root of a day."""
    swing_sd: Floats | float = 0.4
    """How far the race may be from its state's previous presidential result, before any poll."""

    office_lean_sd: Floats | float = 0.0
    """The signed loading on the office's shared error in this year's weight of the state lean."""
    min_presidential_slope: Floats | float = 0.0
    """The least loading on the error of the presidency's national prior."""
