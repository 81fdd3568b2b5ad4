"""The averaged questions, and the scales of the model for each."""

import datetime as dt
from dataclasses import dataclass

from forecast.elections.calendar import get_cycle_start

APPROVAL, GENERIC_BALLOT = "approval", "generic_ballot"
PRIMARY_BY_PARTY = frozendict(DEM="primary_dem", REP="primary_rep")


@dataclass(frozen=True)
class Question:
    """One question. Each standard deviation is in points, for an answer that has 50%."""

    name: str
    answers: tuple[str, ...]
    """The fixed answers. A primary has none, because each poll offers its own candidates."""
    walk_sd: float
    """The change in opinion over one day."""
    house_sd: float
    """The constant effect of one pollster."""
    max_age_days: int
    """The number of days after its last poll for which the average is still reported."""


QUESTIONS = frozendict(
    (question.name, question)
    for question in (
        Question(APPROVAL, ("approve", "disapprove"), walk_sd=0.25, house_sd=2.5, max_age_days=365),
        Question(GENERIC_BALLOT, ("dem", "rep"), walk_sd=0.15, house_sd=2.5, max_age_days=365),
        *(
            Question(name, (), walk_sd=0.5, house_sd=3.0, max_age_days=90)
            for name in PRIMARY_BY_PARTY.values()
        ),
    )
)


def get_window_start(question: str, cycle: int, as_of: dt.date) -> dt.date:
    """Return the first field day of the polls that count: the cycle's start, or its inauguration for approval."""
    cycle_start = get_cycle_start(cycle)
    inauguration = dt.date(cycle_start.year + 1, 1, 20)
    return inauguration if question == APPROVAL and as_of >= inauguration else cycle_start
