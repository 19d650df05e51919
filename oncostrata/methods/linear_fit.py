"""What every linear learner returns: weights on features by position, and the covariates' terms beside them."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from oncostrata.methods.covariates import Covariate, clinical_terms
from oncostrata.methods.limits import within
from oncostrata.methods.linear_model import LinearModel, Terms
from oncostrata.methods.outcomes.base import CovariateFit, Outcome


class HoldsFeatures(Protocol):
    """What can stand in for patients x features, as the coexpression learner's dictionary does."""

    def features(self, positions: np.ndarray) -> np.ndarray: ...


Features = np.ndarray | HoldsFeatures


@dataclass(frozen=True)
class GeneWeights:
    """The features' part of a linear predictor: the sum of coefficient x (value - mean). It may have no gene."""

    positions: np.ndarray
    """Among the columns that were fitted."""
    means: np.ndarray
    coefficients: np.ndarray
    slope: float
    """The part's standard deviation in training, which is its effect per standard deviation; 0 without genes."""
    limits: np.ndarray | None = None
    """2 x genes. A value beyond its limit counts as that limit."""

    @classmethod
    def by_size(cls, values: np.ndarray, weights: np.ndarray, limits: np.ndarray | None = None) -> Self:
        """The columns that have a weight, the largest per standard deviation first. ``values`` are within limits."""
        sizes = np.abs(weights) * values.std(axis=0)
        positions = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        values, weights = values.take(positions, axis=1), weights[positions]
        spread = float((values * weights).sum(axis=1).std())
        return cls(positions, values.mean(axis=0), weights, spread, None if limits is None else limits[:, positions])

    def values(self, features: Features) -> np.ndarray:
        """Patients x genes, from patients x all the columns that were fitted."""
        values = (
            features.take(self.positions, axis=1)
            if isinstance(features, np.ndarray)
            else features.features(self.positions)
        )
        return within(values, self.limits)

    def part(self, features: Features) -> np.ndarray:
        return ((self.values(features) - self.means) * self.coefficients).sum(axis=1)

    def score(self, features: Features) -> np.ndarray:
        """g: the part in training standard deviations; zero without genes."""
        return self.part(features) / (self.slope or 1)


NO_GENES = GeneWeights(np.empty(0, dtype=int), np.empty(0), np.empty(0), 0.0)


@dataclass(frozen=True)
class LinearFit:
    """The score is the intercept, the clinical terms about their means, and the genes' part."""

    genes: GeneWeights
    covariates: CovariateFit
    clinical_means: np.ndarray
    details: Any = None
    """What only its own learner reads, such as the curve that chose lambda."""

    @classmethod
    def beside(cls, genes: GeneWeights, features: Features, outcome: Outcome, details: Any = None) -> Self:
        """With the covariates fitted beside these genes."""
        return cls(genes, outcome.fit_beside(genes.part(features)), outcome.clinical.mean(axis=0), details)

    def linear_predictor(self, features: Features, clinical: np.ndarray) -> np.ndarray:
        clinical_part = ((clinical - self.clinical_means) * self.covariates.coefficients).sum(axis=1)
        return self.covariates.intercept + clinical_part + self.genes.part(features)

    def locked(self, features: pd.Index, covariates: tuple[Covariate, ...]) -> LinearModel:
        """With the names of the ``features`` and the covariates that were fitted, less the curves that it left flat."""
        coefficients, every_term = self.covariates.coefficients, clinical_terms(covariates)
        straight = tuple(replace(covariate, knots=()) for covariate in covariates)
        if not coefficients[~np.isin(every_term, clinical_terms(straight))].any():
            covariates = straight
        kept = np.isin(every_term, clinical_terms(covariates))
        clinical = Terms(tuple(compress(every_term, kept)), self.clinical_means[kept], coefficients[kept])
        names = tuple(map(str, features[self.genes.positions]))
        genes = Terms(names, self.genes.means, self.genes.coefficients, self.genes.limits)
        return LinearModel(float(self.covariates.intercept), covariates, clinical, genes, float(self.genes.slope))
