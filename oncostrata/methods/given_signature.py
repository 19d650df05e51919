"""A signature whose weights are given: g is the weighted sum of a cohort's standardised features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.methods.linear_fit import GeneWeights

LEAST_SLOPE = 0.01
"""A fitted slope is raised to this, per standard deviation of g. The score then keeps the signature's direction
whatever the training cohort shows, so that a validator's verdict on g is also one on the locked model."""
_CANCELLED = 1e-9
_MOSTLY, _BY_CHANCE, _PROPORTIONAL = 0.8, 1e-3, 0.9999


@dataclass(frozen=True)
class GivenSignature:
    """g is the sum of coefficient x (value - mean). It has a standard deviation of 1 in the training cohort."""

    features: tuple[str, ...]
    weights: np.ndarray
    """As given, per standard deviation of each feature; the largest come first."""
    means: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def standardised(cls, weights: pd.Series, matrix: pd.DataFrame) -> Self:
        """For ``weights`` by rows of the features x samples ``matrix`` that vary. It divides by n - 1, as R's scale."""
        weights = weights.sort_values(key=np.abs, ascending=False, kind="stable")
        values = matrix.loc[weights.index].to_numpy(dtype=float)
        means, coefficients = values.mean(axis=1), weights.to_numpy(dtype=float) / values.std(axis=1, ddof=1)
        spread = ((values.T - means) * coefficients).sum(axis=1).std(ddof=1)
        if not spread > _CANCELLED * weights.abs().sum():
            raise refuse("The signature's weights cancel, so every sample has the same score", "Check their signs")
        return cls(tuple(weights.index), weights.to_numpy(dtype=float), means, coefficients / spread)

    def is_taken_from(self, learnt: pd.Series, spreads: pd.Series) -> bool:
        """Whether it is a model's leading features, by that model's weights and all its candidates' spreads.

        It is if most of it lies among twice as many of them, beyond chance, or if it has their very weights.
        """
        given, learnt = pd.Series(self.weights, self.features), learnt[learnt != 0]
        from scipy.stats import hypergeom

        for weights in (learnt * spreads.reindex(learnt.index), learnt):
            leading = weights.abs().nlargest(2 * len(given)).index
            found = len(given.index.intersection(leading))
            chance = hypergeom.sf(found - 1, len(spreads), len(leading), min(len(given), len(spreads)))
            if found >= _MOSTLY * len(given) and chance < _BY_CHANCE:
                return True
            theirs = weights.reindex(given.index, fill_value=0.0)
            cosine = abs(given @ theirs) / (np.linalg.norm(given) * np.linalg.norm(theirs) or 1)
            if given.abs().nunique() > 1 and cosine > _PROPORTIONAL:
                return True
        return False

    def values(self, matrix: pd.DataFrame) -> np.ndarray:
        """Patients x the signature's features, from features x samples."""
        return np.ascontiguousarray(matrix.loc[list(self.features)].to_numpy(dtype=float).T)

    def score(self, values: np.ndarray) -> np.ndarray:
        return self.with_slope(1.0).part(values)

    def with_slope(self, fitted: float) -> GeneWeights:
        """Its part of a linear predictor in which g has the ``fitted`` slope."""
        slope = max(float(fitted), LEAST_SLOPE)
        return GeneWeights(np.arange(len(self.features)), self.means, slope * self.coefficients, slope)
