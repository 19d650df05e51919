"""Step 3: the dictionary's weights, and the score that each patient gets from weights fitted without them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from oncostrata.methods.coexpression.dictionary import Dictionary, blocks
from oncostrata.methods.contributions import Adjustment, Contributions
from oncostrata.methods.design import group_sums
from oncostrata.methods.outcomes import Outcome

FOLDS = 10
SHARPNESS = 0.425
"""exp(SHARPNESS x z^2) is a column's Bayes factor, up to a constant, if a true z has a standard deviation of 2.4."""


@dataclass(frozen=True)
class Weighting:
    weights: np.ndarray
    """One for each dictionary column, from all the patients."""
    score: np.ndarray
    """Each patient's score by those weights."""
    cross_fitted: np.ndarray
    """Each patient's score by the other folds' weights, centred and scaled on those folds."""


def feature_contributions(dictionary: Dictionary, outcome: Outcome, *, seed: int) -> Contributions:
    """The outcome's contributions. For benefit, the model without features gets a cross-fitted prognostic score.

    Parameters
    ----------
    dictionary : Dictionary
    outcome : Survival, Labels or Benefit
    seed : int
        For the folds of that score.

    Returns
    -------
    Contributions
        For `score_test`.

    Examples
    --------
    >>> from oncostrata.methods.coexpression import build_dictionary
    >>> from oncostrata.methods.outcomes import Labels
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> outcome = Labels(X[:, 0] + X[:, 1] > 0, np.empty((60, 0)))
    >>> feature_contributions(build_dictionary(X), outcome, seed=0).residuals.shape
    (60,)
    """
    if (plain := outcome.wrapped) is None:
        return outcome.contributions()
    prognosis = weigh(dictionary, plain.contributions(), plain.strata, np.random.default_rng([seed, 3]))
    return outcome.contributions(prognosis.cross_fitted)


def weigh(
    dictionary: Dictionary, contributions: Contributions, strata: np.ndarray, rng: np.random.Generator
) -> Weighting:
    """The weights are z x softmax(0.425 z^2): the posterior mean if one column carries the signal.

    z is a sum over patients, so a fold is left out by setting its residuals to zero, and all the folds together cost
    two passes over the dictionary. The covariates are not refitted for each.
    """
    folds = contributions.design.folds(strata, FOLDS, rng)
    count = int(folds.max()) + 1
    # A row for each fold, True for its training patients, and a last row for the fit to everyone.
    training = folds != np.arange(count + 1)[:, None]
    adjustment = Adjustment.of(contributions)
    residuals = adjustment.residuals * training
    if (batches := contributions.design.batches) is not None:
        # A batch's residuals sum to zero, so the training patients' sum would reveal the held-out outcomes. They are
        # therefore centred again within each batch.
        means = group_sums(residuals.T, batches) / group_sums(training.T.astype(float), batches).clip(1)
        residuals -= means[batches].T * training

    z = np.empty((count + 1, dictionary.size))
    for block in blocks(dictionary.size):
        z[:, block] = adjustment.z(residuals, dictionary.columns(block))
    weights = z * softmax(SHARPNESS * z**2, axis=1) if dictionary.size else z
    # Numbers too small for single precision would slow the product many times over.
    weights[np.abs(weights) < 1e-20] = 0
    scores = np.zeros(training.shape)
    for block in blocks(dictionary.size):
        scores += weights[:, block].astype(np.float32) @ dictionary.columns(block)

    scores -= scores.mean(axis=1, where=training, keepdims=True)
    spreads = scores.std(axis=1, where=training)
    held_out = scores[folds, np.arange(len(folds))] / np.where(spreads > 0, spreads, np.inf)[folds]
    return Weighting(weights[-1], scores[-1], held_out)
