"""Draws from NUTS and their convergence diagnostics."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from forecast.arrays import Floats
from forecast.model.specification import Diagnostics


@dataclass(frozen=True)
class StanDraws:
    """The requested variables of a run of NUTS, after warm-up."""

    by_chain: dict[str, Floats]
    """Each (chains, draws per chain, *its shape in Stan)."""
    divergences: int
    tree_depth_hits: int

    def __getitem__(self, name: str) -> Floats:
        """Return one variable with its chains pooled: (draws, *its shape in Stan)."""
        return np.concatenate(self.by_chain[name])

    def compute_diagnostics(self, *names: str) -> Diagnostics:
        """Return the worst rank-normalised R-hat and ESS over the non-constant elements of `names`, or of all."""
        variables = [self.by_chain[name] for name in names or self.by_chain]
        chain_count, draw_count = variables[0].shape[:2]
        values = np.concatenate([v.reshape(chain_count, draw_count, v[0, 0].size) for v in variables], axis=2)
        values = values[:, :, np.ptp(values, axis=(0, 1)) > 0]
        r_hat, ess_bulk, ess_tail = np.inf, 0.0, 0.0
        if values.size:
            axes = {"chain_axis": 0, "draw_axis": 1}
            with np.errstate(all="ignore"):  # a constant chain has an infinite R-hat
                r_hat = array_stats.rhat(values, **axes).max()
            ess_bulk = array_stats.ess(values, method="bulk", **axes).min()
            ess_tail = array_stats.ess(values, method="tail", prob=(0.05, 0.95), **axes).min()
        return Diagnostics(
            chains=chain_count,
            draws=chain_count * draw_count,
            r_hat=float(r_hat),
            ess_bulk=float(ess_bulk),
            ess_tail=float(ess_tail),
            divergences=self.divergences,
            tree_depth_hits=self.tree_depth_hits,
        )
