"""A signature's genes in their co-expressed groups, for a reader. Nothing that is fitted depends on them."""

import numpy as np

from oncostrata.methods.coexpression.dictionary import correlation_threshold
from oncostrata.methods.contributions import standardise

# In a large cohort a far weaker correlation is beyond chance, but nobody would call it co-expression.
_LEAST_CORRELATION = 0.4


def coexpressed_groups(values: np.ndarray) -> np.ndarray:
    """A group number from 0 for each column of patients x genes, which come in order of falling importance.

    The first gene without a group leads the next one, and takes every other such gene that correlates with it, either
    way, by more than 0.4 and by more than chance.

    Parameters
    ----------
    values : array of patients x genes

    Returns
    -------
    array of genes

    Examples
    --------
    >>> first, second = np.random.default_rng(0).normal(size=(2, 60))
    >>> coexpressed_groups(np.column_stack([first, second, -first]))
    array([0, 1, 0])
    """
    standardised = standardise(np.ascontiguousarray(values.T))[0]
    least = max(_LEAST_CORRELATION, correlation_threshold(len(values))) * len(values)
    groups = np.full(values.shape[1], -1)
    while len(free := np.flatnonzero(groups < 0)):
        members = np.abs(standardised @ standardised[free[0]])[free] > least
        members[0] = True
        groups[free[members]] = groups.max() + 1
    return groups
