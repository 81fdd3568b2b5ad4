import pytest

from forecast.config.election import PriorSettings
from forecast.errors import InputError
from forecast.model.parameters import apply_overrides, describe_overrides, load_parameters


def test_midterm_uses_the_next_presidential_cycles_parameters():
    assert load_parameters(2022) == load_parameters(2024)
    with pytest.raises(InputError, match="2030 needs a version that has the results of 2028"):
        load_parameters(2030)


def test_overrides_replace_only_the_named_values():
    fitted = load_parameters(2028)
    overrides = {"tail_df": 4, "campaign": {"walk": {"own": 0.01}}, "carryover": {"units": {"PA": 0.1}}}
    expected = fitted.model_dump()
    expected["tail_df"] = 4
    expected["campaign"]["walk"]["own"] = 0.01
    expected["carryover"]["units"]["PA"] = 0.1
    assert apply_overrides(fitted, overrides).model_dump() == expected
    assert load_parameters(2028).tail_df == 7


def test_every_fitted_value_can_be_overridden():
    earlier, later = load_parameters(2024), load_parameters(2028)
    overridden = apply_overrides(earlier, later.model_dump(mode="json", exclude={"before", "carryover"}))
    assert overridden == later.model_copy(update={"before": 2024, "carryover": earlier.carryover})


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"bias": {"natonal": 0.1}}, "parameters.bias: unknown key 'natonal'; did you mean 'national'"),
        ({"carryover": {"units": {"pa": 0.1}}}, "parameters.carryover.units: .pa. has no error"),
        ({"before": 2000}, "unknown key 'before'"),
        ({"bias": {"national": -0.1}}, "parameters.bias.national: .* greater than or equal to 0"),
        ({"ensemble": {"fair_bias": 5}}, "parameters.ensemble.fair_bias: .* less than or equal to 0.1"),
        (3, "parameters: give a table"),
        ({"bias": 0.1}, "parameters.bias: "),
        ({"tail_df": 2}, "parameters.tail_df: .* greater than or equal to 3"),
        ({"tail_df": float("nan")}, "parameters.tail_df: "),
        ({"understatement": True}, "parameters.understatement: give a number"),
        ({"campaign": {"walk": {"own": 0}}}, "parameters.campaign.walk: own must be at least 0.001"),
        ({"ensemble": {"blend_sd": [0.03]}}, "parameters.ensemble: blend_sd needs 10 values"),
    ],
)
def test_invalid_override_names_its_key(overrides, message):
    with pytest.raises(InputError, match=message):
        apply_overrides(load_parameters(2028), overrides)


def test_notes_disclose_each_override():
    assert describe_overrides(PriorSettings(), {}) == []
    prior = PriorSettings(units={"pa": {"share": 0.52, "sd": 0.03}})
    assert describe_overrides(prior, {"bias": {"national": 0.1}}) == [
        "The publisher set the starting point for Pennsylvania: 52% Democratic, with an uncertainty of 3 points.",
        "The publisher replaced fitted parameters of the model: bias.national = 0.1.",
    ]
