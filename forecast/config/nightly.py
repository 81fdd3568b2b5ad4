"""The limits of the publish checks."""

from pydantic import Field

from forecast.config.section import Section


class GateSettings(Section):
    """The publish gate's limits. A change in a probability is absolute: 0.05 is 5 in 100."""

    max_poll_loss: float = Field(0.2, ge=0, le=1)
    """The fraction of a source's rows, or of the polls that count, that may vanish between two records."""
    max_jump: float = Field(0.05, ge=0, le=1)
    """The largest change in the Democrat's chance that no change in the inputs explains."""
    max_poll_effect: float = Field(0.1, ge=0, le=1)
    """The largest change in the Democrat's chance, or in that of Senate control, that one new poll causes."""
