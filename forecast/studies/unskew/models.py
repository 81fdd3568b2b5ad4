"""The paper's models, from tables of polls to posterior summaries. Shares are Republican, as in the paper.

A table of polls has `state`, `pollster`, `share` (two-party), `respondents`, `voters`, `sigma` (the standard
deviation of one voter's choice) and `result`: the result itself for a past election, the last one for the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecast.arrays import Floats
from forecast.studies.sampling import Sampler, StudyFit

WDC_UNIT = 1e-4
"""The priors on the effects' scales are in this unit, so it is part of the model."""
DDC_BOUND = 0.011
MODELS = ("baseline", "wdc", "ddc")


@dataclass(frozen=True)
class Levels:
    """The states and pollsters that have effects. Stan lists the intercept, then these."""

    states: Sequence[str]
    pollsters: Sequence[str]

    @classmethod
    def from_polls(cls, *tables: pd.DataFrame) -> Levels:
        polls = pd.concat(tables)
        return cls(sorted(polls["state"].unique()), sorted(polls["pollster"].unique()))

    @property
    def index(self) -> pd.MultiIndex:
        rows = [("state", s) for s in self.states] + [("pollster", p) for p in self.pollsters]
        return pd.MultiIndex.from_tuples([("intercept", ""), *rows], names=["kind", "level"])

    def build_stan_data(self, rows: pd.DataFrame) -> dict[str, object]:
        """Return the level counts, and the 1-based state and pollster index of each row."""
        return {
            "n_states": len(self.states),
            "n_pollsters": len(self.pollsters),
            "state": 1 + pd.Index(self.states).get_indexer(pd.Index(rows["state"])),
            "pollster": 1 + pd.Index(self.pollsters).get_indexer(pd.Index(rows["pollster"])),
        }


@dataclass(frozen=True)
class PastElectionFit:
    """Both models fitted to a finished election."""

    levels: Levels
    bound: float
    wdc: StudyFit
    ddc: StudyFit

    def tabulate_effects(self) -> pd.DataFrame:
        """Return the posterior mean and sd of every effect, indexed by model, kind and level."""
        by_model = {
            "wdc": summarize_effects(self.wdc, self.levels),
            "ddc": summarize_effects(self.ddc, self.levels),
        }
        return pd.concat(by_model, names=["model"])


def compute_wdc_factor(polls: pd.DataFrame) -> pd.Series:
    """Return each poll's error divided by its weighting deficiency coefficient."""
    return polls["sigma"] ** 2 * polls["voters"] / polls["respondents"]


def compute_ddc_factor(polls: pd.DataFrame) -> pd.Series:
    """Return each poll's error divided by its data defect correlation."""
    return polls["sigma"] * (polls["voters"] / polls["respondents"] - 1) ** 0.5


def add_defects(past: pd.DataFrame) -> pd.DataFrame:
    """Return the past polls with their `error`, `wdc` and `ddc`."""
    error = past["share"] - past["result"]
    return past.assign(
        error=error, wdc=error / compute_wdc_factor(past), ddc=error / compute_ddc_factor(past)
    )


def compute_ddc_bound(past: pd.DataFrame, upcoming: pd.DataFrame) -> float:
    """Return the paper's bound, widened if a past poll exceeds it or no swing fits all of a state's new polls."""
    deviation = upcoming["share"] - upcoming.groupby("state")["share"].transform("median")
    return max(
        DDC_BOUND, 1.5 * past["ddc"].abs().max(), 1.5 * (deviation / compute_ddc_factor(upcoming)).abs().max()
    )


def fit_defects(
    name: str, polls: pd.DataFrame, defect: pd.Series, levels: Levels, sampler: Sampler, bounded: bool = False
) -> StudyFit:
    """Fit one multilevel model. A level with no polls is drawn from its family's distribution."""
    cells = polls.groupby(["state", "pollster"], as_index=False)
    data = levels.build_stan_data(cells.size()) | {
        "n_cells": cells.ngroups,
        "n_polls": len(polls),
        "cell": 1 + cells.ngroup().to_numpy(),
        "defect": defect.to_numpy(),
        "weight": polls["weight"].to_numpy() if "weight" in polls else np.ones(len(polls)),
        "bounded": int(bounded),
    }
    variables = ["location", "spread", "location_sd", "spread_sd"]
    return sampler.fit_program(name, "defect_past", data, variables, init_radius=0.5, adapt_delta=0.9)


def fit_past_election(
    name: str, past: pd.DataFrame, upcoming: pd.DataFrame, sampler: Sampler
) -> PastElectionFit:
    """Fit WDC and DDC* to the output of `add_defects`, with an effect for every level in `upcoming` too."""
    levels = Levels.from_polls(past, upcoming)
    bound = compute_ddc_bound(past, upcoming)
    wdc = fit_defects(f"WDC: {name}", past, past["wdc"] / WDC_UNIT, levels, sampler)
    ddc = fit_defects(f"DDC*: {name}", past, (1 + past["ddc"] / bound) / 2, levels, sampler, bounded=True)
    return PastElectionFit(levels, bound, wdc, ddc)


def summarize_effects(fit: StudyFit, levels: Levels) -> pd.DataFrame:
    """Return the posterior mean and sd of each level's effects on the location and the spread."""
    columns: dict[str, Floats] = {}
    for name in ("location", "spread"):
        columns |= {name: fit.draws[name].mean(axis=0), f"{name}_sd": fit.draws[name].std(axis=0)}
    return pd.DataFrame(columns, levels.index)


def fit_next_election(
    name: str, upcoming: pd.DataFrame, past: PastElectionFit, inflation: float, sampler: Sampler
) -> StudyFit:
    """Fit all three models of the next election. `inflation` (lambda) multiplies the locations' prior sds."""
    data = past.levels.build_stan_data(upcoming) | {
        "n_polls": len(upcoming),
        "change": (upcoming["share"] - upcoming["result"]).to_numpy(),
        "respondents": upcoming["respondents"].to_numpy(),
        "wdc_factor": WDC_UNIT * compute_wdc_factor(upcoming).to_numpy(),
        "ddc_factor": past.bound * compute_ddc_factor(upcoming).to_numpy(),
    }
    for model, effects in past.tabulate_effects().groupby("model"):
        data[f"{model}_location"] = effects[["location", "location_sd"]].to_numpy() * [1, inflation]
        data[f"{model}_spread"] = effects[["spread", "spread_sd"]].to_numpy()
    return sampler.fit_program(
        name, "defect_next", data, [f"{model}_swing" for model in MODELS], init_radius=0.1
    )


def summarize_estimates(fit: StudyFit, states: Sequence[str], upcoming: pd.DataFrame) -> pd.DataFrame:
    """Return the Republican share in percent under each model, for the states that have polls."""
    previous_result = upcoming.groupby("state")["result"].first()
    columns = pd.Index(states).get_indexer(previous_result.index)
    shares = {
        model: 100 * (previous_result.to_numpy() + fit.draws[f"{model}_swing"][:, columns])
        for model in MODELS
    }
    tables = {
        model: _summarize_percent(draws).set_index(previous_result.index) for model, draws in shares.items()
    }
    return pd.concat(tables, names=["model"]).reset_index()


def _summarize_percent(percent: Floats) -> pd.DataFrame:
    quantiles = np.quantile(percent, [0.025, 0.25, 0.75, 0.975], axis=0)
    return pd.DataFrame(
        {"mean": percent.mean(axis=0), "sd": percent.std(axis=0)}
        | dict(zip(["q025", "q25", "q75", "q975"], quantiles, strict=True))
        | {"p_rep": (percent > 50).mean(axis=0)}
    )
