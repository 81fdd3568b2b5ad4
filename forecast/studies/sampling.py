"""Runs Stan for the studies and reports its diagnostics."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from forecast.inference.stan.draws import StanDraws
from forecast.inference.stan.runtime import NutsOptions, sample_program
from forecast.log import logger

MAX_R_HAT = 1.05
MAX_DIVERGENCE_RATE = 0.001
"""As a fraction of the draws."""
MAX_WARMUP = 200


@dataclass(frozen=True)
class StudyFit:
    """The named result of one run of the sampler."""

    name: str
    draws: StanDraws = field(repr=False)
    diagnostics: dict[str, float]


@dataclass(frozen=True)
class Sampler:
    """The settings of each run. Each chain keeps `draws` draws, after as many of warm-up up to `MAX_WARMUP`."""

    seed: int = 1
    draws: int = 500
    chains: int = 4
    offline: bool = False

    def fit_program(
        self, name: str, program: str, data: Mapping[str, Any], variables: Sequence[str], **options: Any
    ) -> StudyFit:
        """Sample `variables` from `program`, and log a warning if the diagnostics exceed their limits."""
        logger.info("Fitting %s", name)
        draws = sample_program(
            program,
            data,
            NutsOptions(warmup=min(self.draws, MAX_WARMUP), draws=self.draws, **options),
            variables=variables,
            seed=self.seed,
            chains=self.chains,
            offline=self.offline,
        )
        diagnostics = draws.compute_diagnostics()
        if diagnostics.divergences > MAX_DIVERGENCE_RATE * diagnostics.draws or diagnostics.r_hat > MAX_R_HAT:
            logger.warning(
                "The fit of %s may be unreliable: R-hat %.2f, %d divergences. Try more --draws or another --seed.",
                *(name, diagnostics.r_hat, diagnostics.divergences),
            )
        return StudyFit(name, draws, asdict(diagnostics))


def tabulate_diagnostics(fits: Sequence[StudyFit]) -> pd.DataFrame:
    """Return a row of diagnostics for each fit."""
    return pd.DataFrame([{"fit": fit.name, **fit.diagnostics} for fit in fits])
