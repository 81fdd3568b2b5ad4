"""`wdc` and `ddc`: expect each poll to have the defect that its state and pollster had in the previous election.

After Isakov and Kuriwaki (2020), in whose models a poll's error grows as (N / n) ** a for n respondents among
N voters. Errors do not in fact grow with N, so that factor is divided by its value for the state's median
poll of the previous election. N cancels, and what is left is the poll's *size factor*:

    error ~ Normal(size factor * (intercept + place + pollster), size factor * exp(their three log noises))
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from forecast.arrays import Floats
from forecast.elections.calendar import get_previous_presidential_year
from forecast.elections.geography import Geography
from forecast.model.measures import compute_two_party_size
from forecast.model.places import compute_share_per_logit
from forecast.model.specification import Effects, Specification, concatenate_effects
from forecast.resources import get_resource_directory

SIZE_EXPONENTS = frozendict(wdc=1.0, ddc=0.5)
"""The power a of N / n."""
MAX_SIZE_RATIO = 2
"""A sample counts as at most this many times smaller or larger than its state's median."""
MAX_BIAS = 4.0
"""In points. Without a limit, a small poll of a state with a large error would be moved by ten."""
MIN_SHARE_PER_LOGIT = 0.9 * 0.1
"""That of a 90-10 race. At DC's own value, its polls would move twice too far."""
DEFAULT_LEVEL = ""
"""The level of the intercept, and of any pollster that did not poll the previous election."""


def get_defect_effects_path(cycle: int) -> Path:
    return get_resource_directory("data") / "unskew" / f"{get_previous_presidential_year(cycle) + 4}.csv"


@cache
def load_defect_effects(cycle: int) -> pd.DataFrame | None:
    """Return the effects fitted to the presidential election before `cycle`, or None if it has no poll archive.

    The index is method, kind (intercept, place or pollster) and level. `bias` and its posterior `bias_sd` are
    points of the Democratic share, polls less result; `log_noise` is the log of a standard deviation in
    points; `median_size` is in two-party respondents, for the states that were polled.
    """
    if not (path := get_defect_effects_path(cycle)).exists():
        return None
    table = pd.read_csv(path, keep_default_na=False, na_values={"median_size": ""}, dtype={"level": str})
    return table.set_index(["method", "kind", "level"]).sort_index()


def describe_missing_defect_effects(cycle: int) -> str:
    """Return a sentence for readers if `wdc` and `ddc` have no effects for `cycle`, else an empty string."""
    if load_defect_effects(cycle) is not None:
        return ""
    return f"No polling errors were fitted for {cycle - 4}, so wdc and ddc leave the polls of {cycle} as they are."


def compute_size_factor(size: Floats, median_size: Floats, method: str) -> Floats:
    """Return how many times its state's usual defect a poll is expected to show; 1 where there is no median."""
    ratio = np.nan_to_num(median_size / size, nan=1.0)
    return ratio.clip(1 / MAX_SIZE_RATIO, MAX_SIZE_RATIO) ** SIZE_EXPONENTS[method]


def apply_defect_adjustment(
    spec: Specification,
    polls: pd.DataFrame,
    geography: Geography,
    cycle: int,
    method: str,
    replaced_bias: Floats,
) -> Specification:
    """Add each poll's expected bias, and effects for its uncertainty. No poll's row depends on another's.

    The fitted effects are whole errors, so they replace `replaced_bias`, which is already in the offsets.
    """
    fitted = load_defect_effects(cycle)
    if fitted is None or polls.empty:
        return spec
    intercept, by_place, by_pollster = (
        fitted.loc[method].loc[kind] for kind in ("intercept", "place", "pollster")
    )
    # A district takes its state's effect. Like the nation, it has no median size, and so a size factor of 1.
    states, groups = polls["unit"].str[:2], polls["pollster_group"]
    median_size = by_place["median_size"].reindex(polls["unit"]).to_numpy()
    size_factor = compute_size_factor(compute_two_party_size(polls), median_size, method)
    pollster_rows = by_pollster.index.get_indexer(pd.Index(groups))
    pollster_rows[pollster_rows < 0] = by_pollster.index.tolist().index(DEFAULT_LEVEL)
    terms = {
        "intercept": (pd.Series("all", polls.index), intercept.iloc[np.zeros(len(polls), int)]),
        "place": (states, by_place.reindex(states)),
        "pollster": (groups, by_pollster.iloc[pollster_rows]),
    }
    bias, log_noise = (
        sum(rows[name].to_numpy() for _, rows in terms.values()) for name in ("bias", "log_noise")
    )

    slope = compute_share_per_logit(geography).clip(min=MIN_SHARE_PER_LOGIT)
    logits_per_point = 0.01 / slope[geography.races.get_indices(polls["unit"])]
    adjusted = replace(
        spec.polls,
        offset=spec.polls.offset
        + logits_per_point * np.clip(size_factor * bias, -MAX_BIAS, MAX_BIAS)
        - replaced_bias,
        # The fitted noise includes sampling error, so it is a lower bound and is not added.
        variance=np.maximum(spec.polls.variance, (logits_per_point * size_factor * np.exp(log_noise)) ** 2),
    )
    uncertainty = [
        _build_uncertainty_effects(kind, levels, rows["bias_sd"].to_numpy(), logits_per_point)
        for kind, (levels, rows) in terms.items()
    ]
    return replace(spec, polls=adjusted, effects=concatenate_effects(spec.effects, *uncertainty))


def _build_uncertainty_effects(
    kind: str, levels: pd.Series, sd_points: Floats, logits_per_point: Floats
) -> Effects:
    """Return effects for the distance of each level's true effect from its fitted one, in logits at an even race.

    They do not grow with the size factor. If they did, the new polls would refit the effects from their sample
    sizes, which in the paper cancels two thirds of the correction.
    """
    columns, names = pd.factorize(levels, sort=True)
    sd = np.empty(len(names))
    sd[columns] = sd_points / 25
    design = csr_array(
        (25 * logits_per_point, (np.arange(len(levels)), columns)), shape=(len(levels), len(names))
    )
    return Effects(tuple((f"unskew {kind}", str(name)) for name in names), design, sd)
