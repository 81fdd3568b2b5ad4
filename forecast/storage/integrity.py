"""Serializes a record with a checksum, and verifies stored records."""

import base64
import hashlib
import json
from collections.abc import Mapping
from typing import Any

lazy import numpy as np
lazy from scipy.special import expit

lazy from forecast.reports.invariants import ROUNDING_TOLERANCE

QUANTILE_RANGES = frozendict(
    q025=(-2.4, -1.7), q10=(-1.4, -1.0), q50=(-0.1, 0.1), q90=(1.0, 1.4), q975=(1.7, 2.4)
)
"""In standard deviations: each quantile of a normal or Student-t, with the sampling error of 10,000 draws."""
MEAN_TOLERANCE = 0.05
"""In standard deviations: five standard errors of the mean of 10,000 draws."""


def serialize_with_checksum(fields: Mapping[str, Any]) -> str:
    """Return JSON with one line per field, which keeps diffs readable. The last is the others' SHA-256."""
    body = "{\n" + "".join(f'"{key}":{json.dumps(fields[key], separators=(",", ":"))},\n' for key in fields)
    return f'{body}"checksum":"{_hash_body(body)}"\n}}\n'


def verify_fields(fields: dict[str, Any], text: str) -> dict[str, Any]:
    """Return the `fields` parsed from `text`, without the checksum. Raise `ValueError` if they were altered."""
    if fields["record_version"] == 1:
        _verify_version_1(fields)
        return fields
    checksum = fields.pop("checksum")
    # Hashing the text avoids serializing it again, unless a formatter changed the whitespace.
    if checksum != _hash_body(text.rpartition('"checksum":')[0]) and (
        checksum != json.loads(serialize_with_checksum(fields))["checksum"]
    ):
        raise ValueError("the checksum does not match")
    return fields


def _hash_body(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def _verify_version_1(fields: Mapping[str, Any]) -> None:
    """Version 1 has no checksum, so compare its forecast with its own headline and posterior."""
    forecast, headline = fields["forecast"], fields["published"]
    national = forecast["national"]
    units = forecast["units"]
    histogram = np.array(forecast["ev_histogram"])
    differences = [
        national["p_dem"] - headline["p_dem"],
        national["dem_ev"]["mean"] - headline["dem_ev"],
        national["dem_share"]["mean"] - headline["dem_share"],
        national["p_dem"] - histogram[270:].sum(),
        national["p_tie"] - histogram[269],
        national["p_rep"] - histogram[:269].sum(),
        sum(unit["ev"] * unit["p_dem"] for unit in units.values()) - headline["dem_ev"],
    ]
    if np.abs(differences).max() > ROUNDING_TOLERANCE:
        raise ValueError("the forecast contradicts the headline")

    shares = [unit["dem_share"] for code, unit in units.items() if code not in ("ME", "NE")]
    values = np.frombuffer(base64.b64decode(fields["posterior"]), "<f8")
    indices = np.arange(len(shares))
    mean, sd = values[indices], np.sqrt(values[len(shares) + indices * (indices + 3) // 2])
    bounds = {name: [expit(mean + z * sd) for z in z_range] for name, z_range in QUANTILE_RANGES.items()}
    # Three-point Gauss-Hermite quadrature gives the mean share.
    nodes = mean + np.sqrt(3) * np.outer([-1, 0, 1], sd)
    bounds["mean"] = [
        [1 / 6, 2 / 3, 1 / 6] @ expit(nodes + z * sd) for z in (-MEAN_TOLERANCE, MEAN_TOLERANCE)
    ]
    for name, (lower, upper) in bounds.items():
        published = np.array([share[name] for share in shares])
        if not ((lower <= published) & (published <= upper)).all():
            raise ValueError(f"a unit's {name} contradicts the posterior")
