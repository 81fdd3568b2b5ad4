"""The random walk of each preset."""

from dataclasses import replace

import numpy as np

from forecast.model.parameters import CampaignParameters
from forecast.model.specification import Walk
from forecast.priors.covariance import CovarianceComponents
from forecast.priors.race_terms import RaceTerms

SIMILARITY_FACTOR_COUNT = 4
"""Beside the national factor. Few factors keep the Stan program small."""
SHARED_TREND_FRACTION = 0.5
"""The part of the presidency's national variance that the other offices share. It is set by judgement."""
TREND_KNOTS = np.unique(np.geomspace(1, 1501, 34).round().astype(int)) - 1
"""Days out, a quarter further apart each time, since polls say less about the trend far from the election."""

# Daily variances in Linzer's model, as his followers ran it in 2020.
LINZER_STATE_VARIANCE, LINZER_STATE_COVARIANCE, LINZER_NATIONAL_VARIANCE = 0.017**2, 0.0002601, 0.017**2


def build_walk(components: CovarianceComponents, campaign: CampaignParameters) -> Walk:
    """Return the presidential walk: a national factor, the leading patterns of similarity, and own steps."""
    scales = campaign.walk
    values, vectors = np.linalg.eigh(components.similar)
    leading = vectors[:, -SIMILARITY_FACTOR_COUNT:] * np.sqrt(values[-SIMILARITY_FACTOR_COUNT:])
    remaining_variance = np.diag(components.similar) - (leading**2).sum(axis=1)
    return Walk(
        factors=np.column_stack([np.full(len(leading), scales.national), scales.similar * leading]),
        own_sd=np.sqrt(scales.own**2 + scales.similar**2 * remaining_variance),
        late_excess=campaign.late_excess,
    )


def add_contest_walks(walk: Walk, terms: RaceTerms, has_presidency: bool) -> Walk:
    """Append the contests, which have their own steps and share the national trend with the presidency."""
    units = slice(None if has_presidency else 0)
    factors = walk.factors[units].copy()
    trend_loadings = np.append(SHARED_TREND_FRACTION**0.5 * factors[:, 0], terms.national_walk_sd)
    factors[:, 0] *= (1 - SHARED_TREND_FRACTION) ** 0.5
    return replace(
        walk,
        factors=np.pad(factors, ((0, len(terms.mean)), (0, 0)))[:, units],
        own_sd=np.append(walk.own_sd[units], terms.own_walk_sd),
        trend_knots=TREND_KNOTS,
        trend_loadings=trend_loadings,
    )


def build_linzer_walk(unit_count: int) -> Walk:
    """Return the walk of Linzer's beta plus his national delta, whose steps join the common factor."""
    return Walk(
        factors=np.full((unit_count, 1), np.sqrt(LINZER_STATE_COVARIANCE + LINZER_NATIONAL_VARIANCE)),
        own_sd=np.full(unit_count, np.sqrt(LINZER_STATE_VARIANCE - LINZER_STATE_COVARIANCE)),
    )
