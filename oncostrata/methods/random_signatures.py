"""Where a signature ranks among random ones of its size and weights (Venet, Dumont and Detours 2011)."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from oncostrata.methods.contributions import Adjustment, Contributions

DRAWS = 1_000
FEWEST_SETS = 20
"""With fewer, not even the first rank would be in the top 5%."""


@dataclass(frozen=True)
class Ranking:
    """Score statistics beyond the covariates. They take one pass for all, where Wald's would take a fit for each."""

    z: float
    """The signature's, which is positive in its stated direction."""
    random_z: np.ndarray
    """Empty if there are too few other features."""

    @property
    def as_strong(self) -> int:
        """A random signature states no direction, so it counts in whichever suits it, as its authors would have."""
        return int((np.abs(self.random_z) >= self.z).sum())

    @property
    def p(self) -> float:
        """The signature's rank, as a share of itself and the random ones."""
        return (1 + self.as_strong) / (1 + len(self.random_z)) if len(self.random_z) else math.nan


def rank_among_random(
    score: np.ndarray, weights: np.ndarray, others: np.ndarray, contributions: Contributions, *, seed: int
) -> Ranking:
    """``score`` is the signature's g, and ``others`` the features outside it x patients, of which each must vary."""
    rng = np.random.default_rng([seed, 11])
    sets = _random_sets(len(others), len(weights), rng)
    # Dividing the weights by the features' spreads standardises them. Their means cancel when the scores are centred.
    coefficients = weights / others.std(axis=1)[sets]
    starts = np.arange(len(sets) + 1) * len(weights)
    sums = csr_array((coefficients.ravel(), sets.ravel(), starts), shape=(len(sets), len(others))) @ others
    scores = np.vstack([score, sums])
    scores -= scores.mean(axis=1, keepdims=True)
    spreads = scores.std(axis=1, keepdims=True)
    adjustment = Adjustment.of(contributions)
    z = adjustment.z(adjustment.residuals[None], scores / np.where(spreads > 0, spreads, 1))[0]
    return Ranking(float(z[0]), z[1:])


def _random_sets(features: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Sets x ``size`` positions, each set in random order. Where there are no more than `DRAWS`, each is taken once."""
    possible = math.comb(features, size)
    # With so few features the random sets would overlap too much to serve as a null distribution.
    if features < 2 * size or possible < FEWEST_SETS:
        return np.empty((0, size), dtype=int)
    if possible <= DRAWS:
        return rng.permuted(np.array(list(combinations(range(features), size))), axis=1)
    return np.array([rng.choice(features, size, replace=False) for _ in range(DRAWS)])
