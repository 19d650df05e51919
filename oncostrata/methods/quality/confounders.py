"""Whether a grouping of the samples goes with the outcome and with the features, and so could pass for a biomarker."""

from collections.abc import Callable

import numpy as np

from oncostrata.methods.contributions import Contributions, standardise
from oncostrata.methods.design import Design, group_sums

OUTCOME_LEVEL = 0.1
"""Lenient, since a grouping that is missed here goes unadjusted, while one that is taken needlessly costs little."""
FEATURE_LEVEL = 0.05

_OUTCOME_DRAWS, _FEATURE_DRAWS = 999, 199
_CLEARLY_CHANCE = 40
_WILD = 3


def outcome_p(groups: np.ndarray, contributions: Contributions, *, seed: int) -> float:
    """Do the residuals of the model without features differ between the groups: all a little, or one a lot?"""
    sizes, residuals = np.bincount(groups), contributions.residuals
    return _permutation_p(
        lambda order: np.bincount(groups[order], residuals) ** 2 / sizes, contributions.design, _OUTCOME_DRAWS, seed
    )


def features_p(groups: np.ndarray, features: np.ndarray, design: Design, *, seed: int) -> float:
    """Do patients x ``features`` differ between the groups, within the design's batches: all a little, or one a lot?"""
    values = standardise(design.within_batches(features).T)[0].clip(-_WILD, _WILD).T
    values, sizes = np.ascontiguousarray(values - values.mean(axis=0)), np.bincount(groups)
    return _permutation_p(
        lambda order: (1 / sizes) @ group_sums(values, groups[order]) ** 2, design, _FEATURE_DRAWS, seed
    )


def ordered_groups(values: np.ndarray) -> np.ndarray:
    """Four to ten groups of neighbouring values and about equal size: with a scan or two a day, days show no drift."""
    _, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / len(values)
    return np.unique((middles * np.clip(len(values) // 20, 4, 10)).astype(int)[ranks], return_inverse=True)[1]


def _permutation_p(squares: Callable[[np.ndarray], np.ndarray], design: Design, draws: int, seed: int) -> float:
    """Of the sum and of the largest of ``squares(order of the rows)``, with Bonferroni's correction for the two."""
    rng, observed = np.random.default_rng([seed, 30]), squares(np.arange(len(design)))
    # Without the patients, so that rows are permuted freely within each batch.
    within_batches = Design(design.clinical, design.batches)
    bounds, reached, drawn = np.array([observed.sum(), observed.max()]) * (1 - 1e-9) - 1e-12, np.zeros(2), 0
    while drawn < draws and reached.min() < _CLEARLY_CHANCE:
        found = squares(within_batches.permutation(rng))
        reached, drawn = reached + (np.array([found.sum(), found.max()]) >= bounds), drawn + 1
    return min(1.0, 2 * float(reached.min() + 1) / (drawn + 1))
