"""Step 5: the score's slope, from its cross-fitted values, and the covariates' terms beside it."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from oncostrata._support.parallel import one_blas_thread
from oncostrata.methods.coexpression.dictionary import Dictionary, build_dictionary
from oncostrata.methods.coexpression.pruning import prune
from oncostrata.methods.coexpression.weights import Weighting, weigh
from oncostrata.methods.outcomes import Labels, Survival


@dataclass(frozen=True)
class GeneWeights:
    """The features' part of a linear predictor: the sum of coefficient x (value - mean). It may have no gene."""

    positions: np.ndarray
    """Among the columns that were fitted, in order of falling standardised weight."""
    means: np.ndarray
    coefficients: np.ndarray
    slope: float
    """The part's standard deviation in training, which is its effect per standard deviation; 0 without genes."""

    def part(self, features: np.ndarray | Dictionary) -> np.ndarray:
        """For patients x all the columns that were fitted."""
        values = features.features(self.positions) if isinstance(features, Dictionary) else features[:, self.positions]
        return ((values - self.means) * self.coefficients).sum(axis=1)

    def score(self, features: np.ndarray | Dictionary) -> np.ndarray:
        """g: the part in training standard deviations; zero without genes."""
        return self.part(features) / (self.slope or 1)


@dataclass(frozen=True)
class CoexpressionFit:
    """The log hazard ratio or log odds is intercept + clinical terms about their means + the genes' part."""

    genes: GeneWeights
    intercept: float
    clinical_means: np.ndarray
    clinical_coefficients: np.ndarray

    def linear_predictor(self, features: np.ndarray | Dictionary, clinical: np.ndarray) -> np.ndarray:
        clinical_part = ((clinical - self.clinical_means) * self.clinical_coefficients).sum(axis=1)
        return self.intercept + clinical_part + self.genes.part(features)


def fit_coexpression(
    features: np.ndarray | Dictionary, outcome: Survival | Labels, *, seed: int, executor: Executor | None = None
) -> CoexpressionFit:
    """Fit patients x ``features``. Nearly all the work is the dictionary, so cross-validation passes rows of one."""
    dictionary = build_dictionary(features, executor=executor)
    with one_blas_thread(executor):
        weighting = weigh(dictionary, outcome.contributions(), outcome.strata, np.random.default_rng([seed, 2]))
        genes = gene_weights(dictionary, weighting, outcome.effect(weighting.cross_fitted).coefficient)
        intercept, coefficients = outcome.clinical_fit(genes.part(dictionary))
    return CoexpressionFit(genes, intercept, outcome.clinical.mean(axis=0), coefficients)


def gene_weights(dictionary: Dictionary, weighting: Weighting, slope: float) -> GeneWeights:
    """The pruned weights, scaled to the cross-fitted ``slope``. There are none unless that is positive."""
    if not (slope > 0 and np.ptp(weighting.score) > 0):
        return GeneWeights(np.empty(0, dtype=int), np.empty(0), np.empty(0), 0.0)
    positions, weights = prune(dictionary, weighting)
    values = dictionary.features(positions)
    return GeneWeights(positions, values.mean(axis=0), weights * slope / (values @ weights).std(), slope)
