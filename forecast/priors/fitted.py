"""The base class of all fitted parameters."""

from pydantic import BaseModel, ConfigDict


class FittedValues(BaseModel):
    """Frozen, finite values with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
