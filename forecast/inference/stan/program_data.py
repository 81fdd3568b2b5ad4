"""A specification as the data block of stan/election.stan."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, hstack, tril

from forecast.arrays import Floats
from forecast.inference.stan.preconditioner import build_preconditioner
from forecast.inference.stan.walks import Walks, build_walks
from forecast.model.specification import Specification
from forecast.threads import limit_blas_threads

BRIDGE_DECIMALS = 9
CORRECTION_DECIMALS = 6
"""Rounding keeps the two large dense matrices from filling the temporary directory."""


@limit_blas_threads()  # the last digits depend on the number of threads, and the draws would too
def build_program_data(spec: Specification) -> dict[str, Any]:
    """Return the program's data, which its data block documents. Indices are 1-based."""
    polls, is_binomial = spec.polls, spec.polls.trials > 0
    prior_root, walks = np.linalg.cholesky(spec.polled_cov), build_walks(spec)
    design = build_design_matrix(spec, walks)
    preconditioner = build_preconditioner(
        spec, prior_root, walks, compute_information(design, 1 / polls.variance)
    )
    normal_design, normal_precision = design[~is_binomial], 1 / polls.variance[~is_binomial]
    information = compute_information(normal_design, normal_precision)
    return {
        "n_units": len(spec.prior_mean),
        "n_places": len(spec.loadings),
        "prior_mean": spec.prior_mean,
        "prior_root": prior_root,
        "loadings": spec.loadings,
        "n_steps": len(walks.step_sd),
        "step_sd": walks.step_sd,
        "first_step": walks.first_step + 1,
        "n_aggregate_cells": walks.bridge_root.shape[0],
        "n_bridges": walks.bridge_root.shape[1],
        "bridge_root": walks.bridge_root.round(BRIDGE_DECIMALS),
        "n_cells": len(walks.cell_place),
        **encode_sparse_matrix("cell", _build_cell_matrix(walks, len(spec.loadings))),
        "n_effects": len(spec.effects.sd),
        "effect_sd": spec.effects.sd,
        "score": normal_design.T @ (normal_precision * (polls.logit_share - polls.offset)[~is_binomial]),
        **encode_sparse_matrix("information", csr_array(tril(information) + tril(information, -1))),
        "n_binomial": int(is_binomial.sum()),
        "binomial_offset": polls.offset[is_binomial],
        **encode_sparse_matrix("design", design[is_binomial]),
        "successes": polls.successes[is_binomial],
        "trials": polls.trials[is_binomial],
        "truth_probability": polls.truth_probability[is_binomial],
        "n_directions": len(preconditioner.correction),
        "direction": preconditioner.direction + 1,
        "direction_weight": preconditioner.weight,
        "direction_starts": np.r_[0, np.bincount(preconditioner.direction).cumsum()] + 1,
        "correction": preconditioner.correction.round(CORRECTION_DECIMALS),
    }


def build_design_matrix(spec: Specification, walks: Walks) -> csr_array:
    """Return (polls, cells + effects): each poll's coefficients on its cell and its effects."""
    cell_indicator = eye_array(len(walks.cell_place), format="csr")[walks.poll_cell]
    return csr_array(hstack([cell_indicator, spec.effects.design], format="csr"))


def compute_information(design: csr_array, precision: Floats) -> csr_array:
    """Return X' W X, for the design matrix X and the polls' diagonal precision W."""
    return csr_array(design.T @ diags_array(precision) @ design)


def encode_sparse_matrix(name: str, matrix: csr_array) -> dict[str, Any]:
    """Return `matrix` as the Stan data `NAME_values`, `NAME_columns` and `NAME_starts`."""
    return {
        f"n_{name}_values": matrix.nnz,
        f"{name}_values": matrix.data,
        f"{name}_columns": matrix.indices + 1,
        f"{name}_starts": matrix.indptr + 1,
    }


def _build_cell_matrix(walks: Walks, place_count: int) -> csr_array:
    """Return (cells, places + steps + aggregate cells): each cell's coefficients on the program's `state`."""
    cell_count, aggregate_count = len(walks.cell_place), len(walks.bridge_root)
    place_indicator = eye_array(place_count, format="csr")[walks.cell_place]
    bridge_indicator = eye_array(cell_count, format="csr")[:, cell_count - aggregate_count :]
    return csr_array(hstack([place_indicator, walks.weights, bridge_indicator], format="csr"))
