"""Checks a stored day by fitting it again."""

from collections.abc import Callable, Collection

import numpy as np

from forecast.analysis.poll_history import PollHistory
from forecast.core import compute_forecast
from forecast.errors import ForecastError, InputError
from forecast.polls.loading import PollData
from forecast.storage.capture import serialize_headline
from forecast.storage.history import History
from forecast.storage.record import CodeVersion, Record
from forecast.storage.restore import load_inputs, load_stored_parameters

TOLERANCES = frozendict(kalman=(0.001, 0.00001), stan=(0.02, 0.005))
"""Of the headline chance and of any mean share. Stan's chains differ between processors."""


def reproduce_record(
    history: History, record: Record, load_poll_data: Callable[[Collection[str]], PollData], offline: bool
) -> str:
    """Refit a record and return a sentence on how close it came. Raise if it needs other code or private polls.

    `load_poll_data` takes the offices. It is called only if the record had private polls, which are not stored.
    """
    libraries = ", ".join(f"{name} {version}" for name, version in record.code.libraries.items())
    requirement, running = f"Reproducing it needs {record.code}, with {libraries}.", CodeVersion.get_running()
    if not load_stored_parameters(history, record):
        raise ForecastError(f"The forecast of {record.date} was made with another model. {requirement}")
    settings, poll_history = record.load_settings(), None
    if record.private_poll_count:
        poll_history = PollHistory.from_poll_data(load_poll_data(settings.offices), settings)
    fit = compute_forecast(load_inputs(history, record, poll_history), offline)

    name, subject = ("p_dem", "the Democrat's chance")
    if not settings.has_presidency:
        name = f"p_{settings.offices[0]}"
        subject = f"the Democrats' chance in the {settings.offices[0]} races"
    chance, published_chance = serialize_headline(fit)[name], record.published[name]
    races = record.day.get("units", {}) | record.day["races"]
    shares = fit.summary.place_share[fit.inputs.races.get_indices(list(races))]
    share_gap = abs(shares - [race["dem_share"] for race in races.values()]).max()
    comparison = (
        f"{subject} is {chance:.4f} against {published_chance:.4f} as published, and "
        f"the largest gap in any race's share is {100 * share_gap:.3f} points"
    )
    chance_tolerance, share_tolerance = TOLERANCES[settings.engine]
    if abs(chance - published_chance) <= chance_tolerance and share_gap <= share_tolerance:
        return f"Reproduced {record.date}: {comparison}."
    if record.public and np.allclose(
        list(serialize_headline(fit.public, True).values()), [*record.public.values()], 1e-3
    ):
        raise InputError(
            f"The forecast of {record.date} used {record.private_poll_count:,} private polls, which are not stored. "
            "To reproduce it, the settings must name the private sources, holding those polls as they were then."
        )
    raise ForecastError(f"{running} does not reproduce {record.date}: {comparison}. {requirement}")
