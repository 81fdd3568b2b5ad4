"""Both engines against the usual Stan program: `python -m benchmarks.stan [--no-baseline]`.

The measure is the lowest bulk ESS over the free units per CPU second, including warm-up and Python but not
compilation. Every row measures the same quantity, election-day opinion plus shared bias.
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import forecast
from forecast.config.stan import StanSettings
from forecast.core import build_specification
from forecast.elections.races import RaceIndex
from forecast.evaluation.synthetic import simulate_campaign
from forecast.inference.kalman.engine import fit_kalman_posterior
from forecast.inference.stan.compiler import get_executable
from forecast.inference.stan.draws import StanDraws
from forecast.inference.stan.engine import fit_stan_posterior
from forecast.inference.stan.program_data import encode_sparse_matrix
from forecast.inference.stan.runtime import NutsOptions, sample_program
from forecast.inputs import ForecastInputs
from forecast.model.specification import Diagnostics, Posterior, Specification
from forecast.threads import limit_blas_threads

BASELINE_PROGRAM = Path(__file__).with_name("baseline.stan")
SEED = 1


def build_baseline_data(spec: Specification, races: RaceIndex, noise_sd: float) -> dict[str, Any]:
    """`noise_sd` is the part of each poll's error that gets a parameter; the posterior does not depend on it."""
    assert not np.any(spec.cross_cov), "the baseline's bias is independent of opinion"
    aggregates, day_count = list(races.aggregates), int(spec.polls.days_out.max()) + 1
    place_row = np.array([[*races.free_units, *aggregates].index(place) for place in races.places])
    return {
        "n_units": len(races.free_units),
        "n_places": len(races.places),
        "n_days": day_count,
        "n_polls": len(spec.polls),
        "n_effects": len(spec.effects.sd),
        "prior_mean": spec.prior_mean,
        "prior_root": np.linalg.cholesky(spec.prior_cov),
        "bias_root": np.linalg.cholesky(spec.bias_cov),
        "walk_root": np.linalg.cholesky(spec.walk.cov),
        "step_sd": np.sqrt(np.diff(spec.walk.compute_elapsed_time(np.arange(day_count)))),
        "aggregate_loadings": spec.loadings[races.get_indices(aggregates)],
        "place": place_row[spec.polls.place] + 1,
        "day": spec.polls.days_out + 1,
        "poll_offset": spec.polls.offset,
        "logit_share": spec.polls.logit_share,
        "sampling_sd": np.sqrt(spec.polls.variance - noise_sd**2),
        "noise_sd": noise_sd,
        "effect_sd": spec.effects.sd,
        **encode_sparse_matrix("design", spec.effects.design),
    }


def fit_biased_opinion(spec: Specification) -> Posterior:
    """Return the exact posterior of opinion plus shared bias."""
    return fit_kalman_posterior(
        replace(spec, prior_cov=spec.polled_cov, bias_cov=0 * spec.bias_cov, cross_cov=0.0)
    )


def run_baseline(inputs: ForecastInputs, iteration_count: int) -> Diagnostics:
    """Run one chain with Stan's defaults: `iteration_count` iterations of warm-up, and as many draws."""
    spec = build_specification(inputs)
    noise_sd = min(inputs.parameters.campaign.excess_sd, spec.polls.variance.min() ** 0.5 / 2)
    data = build_baseline_data(spec, inputs.races, noise_sd)
    options = NutsOptions(warmup=iteration_count, draws=iteration_count)
    draws = sample_program(BASELINE_PROGRAM, data, options, variables=["election_day"], seed=SEED, chains=1)
    exact = fit_biased_opinion(spec)
    error = np.abs(draws["election_day"].mean(axis=0) - exact.mean) / np.sqrt(np.diag(exact.cov))
    print(f"The baseline's means are within {error.max():.2f} posterior sd of the exact ones.")
    return draws.compute_diagnostics()


def run_stan(inputs: ForecastInputs, settings: StanSettings) -> Diagnostics:
    diagnostics = fit_stan_posterior(build_specification(inputs), settings, SEED).diagnostics
    assert diagnostics
    return diagnostics


def run_kalman(inputs: ForecastInputs, draw_count: int) -> Diagnostics:
    exact = fit_biased_opinion(build_specification(inputs))
    draws = np.random.default_rng(SEED).multivariate_normal(exact.mean, exact.cov, (1, draw_count))
    return StanDraws({"election_day": draws}, 0, 0).compute_diagnostics()


def measure_ess_rate(
    name: str, run_engine: Callable[..., Diagnostics], *arguments: Any, baseline_rate: float | None = None
) -> float:
    """Print a row for `run_engine(*arguments)`, and return its bulk ESS per CPU second."""
    start = sum(os.times()[:4])
    diagnostics = run_engine(*arguments)
    seconds, chains = sum(os.times()[:4]) - start, diagnostics.chains
    rate, r_hat = diagnostics.ess_bulk / seconds, f"{diagnostics.r_hat:.3f}" if chains > 1 else "    -"
    print(
        f"{name:<36} {chains} x {diagnostics.draws // chains:<5} {seconds:8.2f} CPU s"
        f"  ESS {diagnostics.ess_bulk:5.0f}  tail {diagnostics.ess_tail:5.0f}  R-hat {r_hat}"
        f"  divergent {diagnostics.divergences}  {rate:9.2f} ESS/s"
        + (f"  {rate / baseline_rate:,.0f} times the baseline" if baseline_rate else ""),
        flush=True,
    )
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-baseline", action="store_true", help="omit the slow part")
    parser.add_argument("--iterations", type=int, default=300, help="the baseline's draws, and its warm-up")
    options = parser.parse_args()
    defaults, baseline_rate = StanSettings(), None
    real = forecast.run(cycle=2016, offline=True)._report.fit.inputs
    get_executable("election")
    if not options.no_baseline:
        get_executable(BASELINE_PROGRAM)
        baseline_rate = measure_ess_rate("2016, baseline", run_baseline, real, options.iterations)
        same_size = defaults.model_copy(
            update={"chains": 1, "warmup": options.iterations, "draws": options.iterations}
        )
        measure_ess_rate(
            "2016, Stan at the baseline's size", run_stan, real, same_size, baseline_rate=baseline_rate
        )
    synthetic = simulate_campaign(SEED, 4000, 1200, 200).inputs
    for name, inputs, rate in (("2016", real, baseline_rate), ("1,200 days, 4,000 polls", synthetic, None)):
        measure_ess_rate(f"{name}, Stan", run_stan, inputs, defaults, baseline_rate=rate)
        measure_ess_rate(
            f"{name}, Kalman", run_kalman, inputs, defaults.chains * defaults.draws, baseline_rate=rate
        )


if __name__ == "__main__":
    with limit_blas_threads():
        main()
