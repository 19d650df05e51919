"""Step 5: the score's slope, from its cross-fitted values, and the covariates' terms beside it."""

from concurrent.futures import Executor

import numpy as np

from oncostrata._support.parallel import one_blas_thread
from oncostrata.methods.coexpression.dictionary import Dictionary, build_dictionary
from oncostrata.methods.coexpression.pruning import prune
from oncostrata.methods.coexpression.weights import Weighting, feature_contributions, weigh
from oncostrata.methods.linear_fit import NO_GENES, GeneWeights, LinearFit
from oncostrata.methods.outcomes import Outcome


def fit_coexpression(
    features: np.ndarray | Dictionary, outcome: Outcome, *, seed: int, executor: Executor | None = None
) -> LinearFit:
    """Fit a weighted sum of genes beside the outcome's covariates.

    Parameters
    ----------
    features : array of patients x genes, or its Dictionary
        Nearly all the work is the dictionary, so cross-validation passes rows of one.
    outcome : Survival, Labels or Benefit
    seed : int
    executor : Executor, optional
        Shares out the work.

    Returns
    -------
    LinearFit
        With ``genes`` (their ``positions`` and ``coefficients``) and ``linear_predictor(features, clinical)``.

    Examples
    --------
    >>> from oncostrata.methods.outcomes import Labels
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> outcome = Labels(X[:, 0] + X[:, 1] > 0, np.empty((60, 0)))
    >>> fit_coexpression(X, outcome, seed=0).linear_predictor(X, outcome.clinical).shape
    (60,)
    """
    dictionary = build_dictionary(features, executor=executor)
    with one_blas_thread(executor):
        contributions = feature_contributions(dictionary, outcome, seed=seed)
        weighting = weigh(dictionary, contributions, outcome.strata, np.random.default_rng([seed, 2]))
        genes = gene_weights(dictionary, weighting, outcome.effect(weighting.cross_fitted).coefficient)
        return LinearFit.beside(genes, dictionary, outcome)


def gene_weights(dictionary: Dictionary, weighting: Weighting, slope: float) -> GeneWeights:
    """The pruned weights, scaled to the cross-fitted ``slope``. There are none unless that is positive."""
    if not (slope > 0 and np.ptp(weighting.score) > 0):
        return NO_GENES
    positions, weights = prune(dictionary, weighting)
    values = dictionary.features(positions)
    return GeneWeights(positions, values.mean(axis=0), weights * slope / (values @ weights).std(), slope)
