"""Step 4: from weights on the dictionary to weights on as few genes as give nearly the same score."""

import numpy as np

from oncostrata.methods.coexpression.dictionary import Dictionary, blocks
from oncostrata.methods.coexpression.weights import Weighting
from oncostrata.methods.contributions import standardise

GENE_CORRELATION = 0.99
# Each neighbourhood costs a row of correlations to carry back, so those that hardly matter are dropped first.
_COLUMN_CORRELATION = 0.999


def prune(dictionary: Dictionary, weighting: Weighting) -> tuple[np.ndarray, np.ndarray]:
    """The kept genes' positions, heaviest first, and their weights on the original scale."""
    columns = _heaviest(dictionary, weighting.weights, weighting.score, _COLUMN_CORRELATION)
    weights = dictionary.to_genes(columns, weighting.weights[columns])
    genes = _heaviest(dictionary, weights, weighting.score, GENE_CORRELATION)
    return genes, weights[genes] / dictionary.spreads[genes]


def _heaviest(dictionary: Dictionary, weights: np.ndarray, score: np.ndarray, correlation: float) -> np.ndarray:
    """The fewest columns, in order of falling weight, whose weighted sum has that correlation with ``score``."""
    order = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
    target = standardise(score[None])[0][0] / len(score)
    so_far = np.zeros(len(score))
    for block in blocks(len(order)):
        sums = so_far + (weights[order[block], None] * dictionary.columns(order[block])).cumsum(axis=0)
        enough = np.flatnonzero(sums @ target > correlation * sums.std(axis=1))
        if len(enough):
            return order[: block.start + enough[0] + 1]
        so_far = sums[-1]
    return order
