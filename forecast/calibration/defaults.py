"""The priors of calibration, and the values that it does not fit. Scales are in logits unless stated otherwise.

They are the same for every cycle, and each prior has about the weight of one election.
"""

from forecast.model.parameters import CampaignParameters, Carryover, Parameters
from forecast.priors.covariance import Scales
from forecast.priors.ensemble import EnsembleParameters
from forecast.priors.leans import LeanModel

DEFAULT_CAMPAIGN = CampaignParameters(
    walk=Scales(national=0.008, similar=0.004, own=0.004),
    late_excess=0.0,
    design_effect=1.3,
    excess_sd=0.02,
    repeat_sd=0.03,
    house_sd=0.04,
    mode_sd=0.02,
    population_sd=0.02,
    sponsor_sd=0.02,
    sponsor_shift=0.04,
)
DEFAULT_BIAS = Scales(national=0.06, similar=0.05, own=0.04)
DEFAULT_LEAN_ERROR = Scales(national=0, similar=0.1, own=0.06)
DEFAULT_NATIONAL_SD = 0.05
"""In share."""
UNDERSTATEMENT_PRIOR_SD = 0.1

# There are too few elections to estimate these three.
TAIL_DF = 7.0
HYPOTHETICAL_SD = 0.2
UNDERSTATEMENT_SD = 0.05

HALF_LIFE_YEARS = 12

DEFAULT_PARAMETERS = Parameters(
    before=0,
    fair_sd=DEFAULT_NATIONAL_SD,
    ensemble=EnsembleParameters(
        days_out=(0,),
        fair_bias=0,
        **dict.fromkeys(("party_effect", "approval_slope", "running_effect"), (0,)),
        **{name: (DEFAULT_NATIONAL_SD,) for name in EnsembleParameters.model_fields if name.endswith("_sd")},
    ),
    leans=LeanModel(last=1, before_last=0, home=0, running_mate_home=0),
    lean_error=DEFAULT_LEAN_ERROR,
    open_lean_error=DEFAULT_LEAN_ERROR,
    lean_size_exponent=0,
    bias=DEFAULT_BIAS,
    understatement=0,
    understatement_sd=UNDERSTATEMENT_SD,
    campaign=DEFAULT_CAMPAIGN,
    hypothetical_sd=HYPOTHETICAL_SD,
    tail_df=TAIL_DF,
    carryover=Carryover(),
)


def compute_recency_weight(year: int, before: int) -> float:
    """Return the weight of the election in `year`: 1 for the last one before `before`, halving with age."""
    return 0.5 ** ((before - 4 - year) / HALF_LIFE_YEARS)
