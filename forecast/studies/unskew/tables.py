"""The paper's tables that need no model."""

import numpy as np
import pandas as pd


def summarize_levels(past: pd.DataFrame, upcoming: pd.DataFrame) -> pd.DataFrame:
    """Return Tables 1 and 2: poll counts and past defects by state, by pollster and in total."""
    past, upcoming = past.assign(total="All"), upcoming.assign(total="All")
    tables = {}
    for kind in ("state", "pollster", "total"):
        past_groups, upcoming_groups = past.groupby(kind), upcoming.groupby(kind)
        counts = {
            "past_polls": past_groups.size(),
            "polls": upcoming_groups.size(),
            "past_pollsters": past_groups["pollster"].nunique(),
            "pollsters": upcoming_groups["pollster"].nunique(),
        }
        table = pd.DataFrame(counts).fillna(0).astype(int)
        tables[kind] = table.assign(
            error=100 * past_groups["error"].mean(),
            ddc_median=past_groups["ddc"].median(),
            wdc_mean=past_groups["wdc"].mean(),
        )
    return pd.concat(tables, names=["kind", "level"]).reset_index()


def compute_variance_shares(past: pd.DataFrame, defect: str) -> dict[str, float]:
    """Return the fraction of a defect's variance that states explain, and that pollsters then add."""

    def compute_r_squared(*kinds: str) -> float:
        design = pd.get_dummies(past[list(kinds)]).to_numpy(float)
        values = past[defect].to_numpy()
        fitted = design @ np.linalg.lstsq(design, values)[0]
        return float(fitted.var() / values.var()) if values.var() else 0.0

    return {
        "state": compute_r_squared("state"),
        "pollster": compute_r_squared("state", "pollster") - compute_r_squared("state"),
    }


def compare_with_baseline(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return for WDC and DDC* the median state's `shift` toward the Republican in points, and its `sd_ratio`."""
    mean, sd = (estimates.pivot(index="state", columns="model", values=name) for name in ("mean", "sd"))
    medians = {
        "shift": mean.sub(mean["baseline"], axis=0).median(),
        "sd_ratio": sd.div(sd["baseline"], axis=0).median(),
    }
    return pd.DataFrame(medians).loc[["wdc", "ddc"]].reset_index()


def pivot_estimates(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each state: each model's mean and sd, and the result if there is one."""
    columns: dict[str, pd.Series] = {}
    for model, rows in estimates.set_index("state").groupby("model", sort=False):
        columns |= {str(model): rows["mean"], f"{model}_sd": rows["sd"]}
    table = pd.DataFrame(columns).assign(result=estimates.groupby("state")["result"].first())
    return table.dropna(axis=1).reset_index()
