"""Small specifications, and the program that runs the shared functions."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from forecast.model.specification import Effects, Polls, Specification, Walk

FUNCTIONS_PROGRAM = Path(__file__).with_name("functions.stan")

# Four units, a state made of the first two, the nation, and the zero row of a contrast.
LOADINGS = np.vstack([np.eye(4), [0.55, 0.45, 0, 0], [0.1, 0.1, 0.5, 0.3], np.zeros(4)])
SPLIT_STATE, NATION, CONTRAST = 4, 5, 6


def build_small_model(places, days_out, seed=0, pollster_count=3, factor_count=2):
    """Return a specification whose normal polls are far from the prior, so that misreading them shows."""
    random, count = np.random.default_rng(seed), len(places)
    polls = Polls(
        days_out=np.array(days_out, dtype=int),
        place=np.array(places, dtype=int),
        offset=random.normal(0, 0.1, count),
        logit_share=random.normal(0.3, 0.1, count),
        variance=random.uniform(0.04, 0.1, count) ** 2,
        successes=np.zeros(count, dtype=int),
        trials=np.zeros(count, dtype=int),
        truth_probability=np.ones(count),
    )
    design = (
        np.eye(pollster_count)[random.integers(pollster_count, size=count)]
        if pollster_count
        else np.empty((count, 0))
    )
    return Specification(
        prior_mean=np.array([0.2, -0.1, 0.0, -0.4]),
        prior_cov=0.03 + 0.02 * np.eye(4),
        bias_cov=0.003 + 0.002 * np.eye(4),
        walk=Walk(random.normal(0, 0.01, (4, factor_count)), random.uniform(0.005, 0.02, 4), late_excess=0.8),
        loadings=LOADINGS,
        polls=polls,
        effects=Effects(
            tuple(("house", f"Firm {index}") for index in range(pollster_count)),
            csr_array(design),
            random.uniform(0.03, 0.08, pollster_count),
        ),
    )


def replace_polls(spec, **changes):
    return replace(spec, polls=replace(spec.polls, **{name: np.array(v) for name, v in changes.items()}))
